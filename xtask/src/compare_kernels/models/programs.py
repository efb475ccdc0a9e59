"""Control flow, variables and optimizers."""

from collections.abc import Iterator

import tensorflow as tf

from .base import FLOAT, TF, Model, Rng, floats, ints, raw


def control(rng: Rng) -> Iterator[Model]:
    x = floats(rng, 4, 3)

    def lists(x: tf.Tensor) -> list[tf.Tensor]:
        rows = tf.TensorArray(tf.float32, 4).unstack(x)
        start = (0, tf.TensorArray(tf.float32, 6, element_shape=[3]))
        _, filled = tf.while_loop(lambda i, _: i < 4, lambda i, out: (i + 1, out.write(i, rows.read(3 - i) * 2)), start)
        return [filled.stack(), filled.gather([2, 0]), filled.size()]

    yield Model(
        "branches",
        FLOAT,
        [x],
        lambda x: [
            tf.cond(x[0, 0] > 0, lambda: x + 1, lambda: -x),
            tf.cond(x[0, 0] <= 0, lambda: x + 1, lambda: -x),
        ],
    )
    yield Model(
        "cases",
        TF,
        [x, ints(rng, low=0, high=4)],
        lambda x, index: tf.switch_case(index, [lambda: x, lambda: -x, lambda: x * x]),
    )
    yield Model(
        "loop",
        FLOAT,
        [x],
        lambda x: tf.while_loop(lambda i, _: i < 5, lambda i, y: (i + 1, tf.tanh(y) + x), (0, x)),
    )
    yield Model("lists", TF, [x], lists)


# For each op: its variables, its scalars, the name of its gradient, and a flag to try too.
OPTIMIZERS = {
    "GradientDescent": ("var", "alpha", "delta", ""),
    "ProximalGradientDescent": ("var", "alpha l1 l2", "delta", ""),
    "Momentum": ("var accum", "lr momentum", "grad", "use_nesterov"),
    "KerasMomentum": ("var accum", "lr momentum", "grad", "use_nesterov"),
    "Adagrad": ("var accum", "lr", "grad", ""),
    "AdagradV2": ("var accum", "lr epsilon", "grad", ""),
    "ProximalAdagrad": ("var accum", "lr l1 l2", "grad", ""),
    "Adadelta": ("var accum accum_update", "lr rho epsilon", "grad", ""),
    "Adam": ("var m v", "beta1_power beta2_power lr beta1 beta2 epsilon", "grad", "use_nesterov"),
    "AdaMax": ("var m v", "beta1_power lr beta1 beta2 epsilon", "grad", ""),
    "RMSProp": ("var ms mom", "lr rho momentum epsilon", "grad", ""),
    "CenteredRMSProp": ("var mg ms mom", "lr rho momentum epsilon", "grad", ""),
    "AddSign": ("var m", "lr alpha sign_decay beta", "grad", ""),
    "PowerSign": ("var m", "lr logbase sign_decay beta", "grad", ""),
    "Ftrl": ("var accum linear", "lr l1 l2 lr_power", "grad", "multiply_linear_by_lr"),
    "FtrlV2": (
        "var accum linear",
        "lr l1 l2 l2_shrinkage lr_power",
        "grad",
        "multiply_linear_by_lr",
    ),
}


def optimizer(rng: Rng, name: str, flags: dict[str, bool]) -> Model:
    slots, numbers, gradient, _ = OPTIMIZERS[name]
    variables = {slot: tf.Variable(floats(rng, 6, low=0.1, high=0.9)) for slot in slots.split()}
    scalars = {it: float(rng.uniform(0.1, 0.9)) * (-1 if it == "lr_power" else 1) for it in numbers.split()}

    def step(change: tf.Tensor) -> list[tf.Tensor]:
        handles = {slot: variable.handle for slot, variable in variables.items()}
        getattr(raw, f"ResourceApply{name}")(**handles, **scalars, **{gradient: change}, **flags)
        return [variable.read_value() for variable in variables.values()]

    return Model(f"optimizer {name} {' '.join(flags)}", TF, [floats(rng, 6)], step)


def state(rng: Rng) -> Iterator[Model]:
    table = tf.Variable(floats(rng, 4, 3))

    def updates(x: tf.Tensor) -> list[tf.Tensor]:
        table.assign_add(x)
        table.scatter_add(tf.IndexedSlices(x[:3], [1, 3, 1]))
        table.scatter_nd_sub([[0, 2]], x[0, :1])
        table[2, ::2].assign(x[0, 1:])
        return [table.sparse_read([3, 0]), table.read_value()]

    yield Model("variable", TF, [floats(rng, 4, 3)], updates)
    for name, (*_, flag) in OPTIMIZERS.items():
        yield optimizer(rng, name, {})
        if flag:
            yield optimizer(rng, name, {flag: True})
