"""Writes each JAX network to a folder: `model.jax`, as `jax.export` serializes it, `input.npy` and `expected.npy`.

Usage: export_jax.py SEED FOLDER
"""

from __future__ import annotations

import pathlib
import sys
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

Weights = Callable[..., Array]


def cnn(w: Weights, x: Array) -> Array:
    last = ("NHWC", "HWIO", "NHWC")
    x = jax.nn.relu(lax.conv_general_dilated(x, w(3, 3, 3, 8), (2, 2), "SAME", dimension_numbers=last) + w(8))
    x = lax.conv_general_dilated(x, w(3, 3, 8, 8), (1, 1), "SAME", rhs_dilation=(2, 2), dimension_numbers=last)
    x = lax.conv_general_dilated(x, w(3, 3, 4, 8), (1, 1), [(1, 0), (0, 1)], None, None, last, 2)
    x = lax.conv_general_dilated(x, w(3, 3, 1, 16), (1, 1), "SAME", None, None, last, 8)
    x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    x = lax.conv(x.transpose(0, 3, 1, 2), w(4, 16, 2, 2), (1, 1), "SAME")
    return jax.nn.softmax(x.reshape(2, -1) @ w(36, 5) + w(5))


def lstm(w: Weights, x: Array) -> Array:
    kernel, recurrent, bias = w(4, 20), w(5, 20), w(20)

    def cell(state: tuple[Array, Array], step: Array) -> tuple[tuple[Array, Array], Array]:
        hidden, memory = state
        enter, keep, new, leave = jnp.split(step @ kernel + hidden @ recurrent + bias, 4, axis=-1)
        memory = jax.nn.sigmoid(keep) * memory + jax.nn.sigmoid(enter) * jnp.tanh(new)
        hidden = jax.nn.sigmoid(leave) * jnp.tanh(memory)
        return (hidden, memory), hidden

    _, outputs = lax.scan(cell, (jnp.zeros((2, 5)), jnp.zeros((2, 5))), x.swapaxes(0, 1))
    return outputs.swapaxes(0, 1) @ w(5, 3)


def attention(w: Weights, x: Array) -> Array:
    query, key, value = (jnp.einsum("btd,dhk->bthk", x, w(8, 2, 4)) for _ in range(3))
    heads = jax.nn.dot_product_attention(query, key, value, is_causal=True)
    x = x + jnp.einsum("bthk,hkd->btd", heads, w(2, 4, 8))
    x = (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5) * w(8) + w(8)
    return x + jax.nn.gelu(x @ w(8, 16) + w(16)) @ w(16, 8)


def export(network: Callable[[Weights, Array], Array], shape: tuple[int, ...], seed: int, folder: pathlib.Path) -> None:
    def function(x: Array) -> Array:
        rng = np.random.default_rng(seed)
        return network(lambda *sizes: jnp.asarray(rng.normal(0, 0.25, sizes), jnp.float32), x)

    given = np.random.default_rng(seed + 1).normal(size=shape).astype(np.float32)
    folder.mkdir(parents=True)
    (folder / "model.jax").write_bytes(jax.export.export(jax.jit(function))(given).serialize())
    np.save(folder / "input.npy", given)
    np.save(folder / "expected.npy", jax.jit(function)(given))


def main(seed: str, folder: str) -> None:
    for network, shape in [(cnn, (2, 16, 16, 3)), (lstm, (2, 6, 4)), (attention, (2, 6, 8))]:
        export(network, shape, int(seed), pathlib.Path(folder, f"jax-{network.__name__}"))


if __name__ == "__main__":
    main(*sys.argv[1:])
