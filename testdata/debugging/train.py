"""Three steps of logistic regression. `python train.py > train.mlir` exports them."""

import jax
import jax.numpy as jnp


def loss(w: jax.Array, x: jax.Array, y: jax.Array) -> jax.Array:
    p = jax.nn.sigmoid(x @ w)
    return -jnp.mean(y * jnp.log(p) + (1 - y) * jnp.log(1 - p))


def train() -> tuple[jax.Array, jax.Array]:
    x = jnp.array([[1.0, 2.0], [-1.0, 0.5], [9.0, 7.0], [0.5, -1.0]])
    y = jnp.array([1.0, 0.0, 1.0, 1.0])

    def step(w: jax.Array, _: None) -> tuple[jax.Array, jax.Array]:
        value, gradient = jax.value_and_grad(loss)(w, x, y)
        return w - 2.0 * gradient, value

    return jax.lax.scan(step, jnp.zeros(2), length=3)


jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
print(jax.jit(train).lower().as_text(debug_info=True))
