"""From a framework's object to its MLIR. No framework is imported unless it made the object."""

from __future__ import annotations

import os
from typing import Any

from . import _jax, _tensorflow
from ._native import File


def load(source: Any) -> File:
    """Opens a path, a JAX `Lowered` or `Exported`, or a TensorFlow `ConcreteFunction`.

    A path is read as the command line reads it, with its project's settings and dialects.
    """
    if isinstance(source, str) and "\n" in source:
        raise ValueError("`load` takes a path; `File(text)` takes text")
    if isinstance(source, (str, os.PathLike)):
        os.stat(source)  # Raises what Python's users expect of a missing file.
        return File.open(source)
    if hasattr(source, "mlir_module"):
        return _jax.load_exported(source)
    if hasattr(source, "compiler_ir"):
        return _jax.load_lowered(source)
    if hasattr(source, "function_def") and hasattr(source, "graph"):
        return _tensorflow.load(source)
    raise TypeError(
        f"cannot load a {type(source).__name__}: give a path, `jax.jit(f).lower(...)`, "
        "a JAX `Exported`, or `tf.function(f).get_concrete_function(...)`"
    )
