"""What a model is, and seeded inputs for one."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt
import tensorflow as tf

Array = npt.NDArray[Any]
Rng = np.random.Generator
raw = tf.raw_ops

TF = ("tf",)
FLOAT = ("tf", "lite")
ALL = ("tf", "lite", "int8")


@dataclasses.dataclass
class Model:
    name: str
    runtimes: tuple[str, ...]
    inputs: list[Array]
    function: Callable[..., Any]


def floats(rng: Rng, *shape: int, low: float = -2, high: float = 2) -> Array:
    return np.asarray(rng.uniform(low, high, shape), np.float32)


def ints(rng: Rng, *shape: int, low: int = -9, high: int = 10) -> Array:
    return np.asarray(rng.integers(low, high, shape), np.int32)


def each(names: str) -> Callable[..., list[tf.Tensor]]:
    """Applies each of the functions of `tf.math` or `tf.nn` to the same inputs."""
    functions = [getattr(tf.math, name, None) or getattr(tf.nn, name) for name in names.split()]
    return lambda *inputs: [function(*inputs) for function in functions]
