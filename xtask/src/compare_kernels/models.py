"""Small models, each of which exercises a family of ops."""

import dataclasses
from collections.abc import Callable, Iterator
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


def elementwise(rng: Rng) -> Iterator[Model]:
    x, y, positive = (
        floats(rng, 3, 4, low=-8, high=8),
        floats(rng, 4),
        floats(rng, 3, 4, low=0.1, high=0.9),
    )
    a, b = ints(rng, 3, 4), np.array([-3, -2, 2, 5], np.int32)
    yield Model(
        "unary",
        FLOAT,
        [x],
        each("abs ceil cos exp floor negative round sigmoid sign sin square tanh"),
    )
    yield Model("positive", FLOAT, [positive], each("log rsqrt sqrt"))
    yield Model(
        "special",
        TF,
        [positive],
        each(
            "acos asin atan atanh asinh cosh sinh tan digamma erf erfc erfinv expm1 lgamma log1p reciprocal bessel_i0e bessel_i1e"
        ),
    )
    yield Model(
        "activations", FLOAT, [x], each("relu relu6 elu leaky_relu gelu softmax log_softmax")
    )
    yield Model("rare activations", TF, [x], each("selu softplus softsign"))
    yield Model(
        "idioms",
        FLOAT,
        [x],
        lambda x: [
            x * tf.nn.relu6(x + 3) * (1 / 6),
            tf.nn.gelu(x, True),
            tf.math.l2_normalize(x, -1),
            tf.clip_by_value(x, -1, 1),
        ],
    )
    yield Model(
        "binary",
        FLOAT,
        [x, y],
        each(
            "add subtract multiply divide maximum minimum floordiv floormod squared_difference less less_equal greater greater_equal equal not_equal"
        ),
    )
    yield Model("powers", FLOAT, [positive, x / 4], each("pow atan2"))
    yield Model("integers", FLOAT, [a, b], each("add multiply floordiv floormod maximum"))
    yield Model(
        "truncation",
        TF,
        [a, b],
        lambda a, b: [
            raw.TruncateDiv(x=a, y=b),
            raw.TruncateMod(x=a, y=b),
            raw.LeftShift(x=a, y=b),
            raw.RightShift(x=a, y=b),
            raw.BitwiseAnd(x=a, y=b),
            raw.Invert(x=a),
        ],
    )
    yield Model(
        "guards",
        TF,
        [np.floor(positive * 3), np.floor(positive[::-1] * 3)],
        each("divide_no_nan multiply_no_nan xdivy xlogy xlog1py nextafter"),
    )
    yield Model("zeta", TF, [np.ceil(positive * 4) + 1, positive], each("zeta polygamma"))
    yield Model(
        "casts",
        FLOAT,
        [x],
        lambda x: [
            tf.cast(x, tf.int32),
            tf.cast(x, tf.bool),
            tf.where(x > 0, x, 2.0),
            raw.Bucketize(input=x, boundaries=[-1.0, 2.0]),
        ],
    )
    yield Model(
        "bits",
        TF,
        [x],
        lambda x: [
            tf.bitcast(x, tf.uint8),
            tf.cast(tf.cast(x, tf.bfloat16), tf.float32),
            tf.cast(x, tf.float16),
            raw.Select(condition=x[:, 0] > 0, x=x, y=-x),
        ],
    )
    yield Model(
        "fake quantization",
        TF,
        [x],
        lambda x: [
            tf.quantization.fake_quant_with_min_max_args(x, -3.1, 5.0, 4),
            tf.quantization.fake_quant_with_min_max_vars(x, 0.5, 6.0, narrow_range=True),
            tf.quantization.fake_quant_with_min_max_vars_per_channel(
                x, [-1.0, -2, -3, -7], [1.5, 2.1, 0, -1]
            ),
            raw.QuantizeAndDequantizeV2(input=x, input_min=-3.0, input_max=5.0, range_given=True),
            raw.QuantizeAndDequantizeV4(
                input=x,
                input_min=0.0,
                input_max=0.0,
                num_bits=5,
                narrow_range=True,
                round_mode="HALF_UP",
            ),
            raw.QuantizeAndDequantizeV4(
                input=x, input_min=[0.0] * 4, input_max=[0.0] * 4, signed_input=False, axis=1
            ),
        ],
    )


def arrays(rng: Rng) -> Iterator[Model]:
    x, rows, image = floats(rng, 3, 4, 5), ints(rng, 2, 3, low=0, high=3), floats(rng, 2, 4, 6, 4)
    yield Model(
        "layout",
        FLOAT,
        [x],
        lambda x: [
            tf.transpose(x, [2, 0, 1]),
            tf.reshape(x, [-1, 6]),
            tf.tile(x, [2, 1, 2]),
            tf.reverse(x, [1, -1]),
            tf.concat([x, -x], 1),
            tf.stack([x, -x], -2),
            *tf.unstack(x, axis=1),
            *tf.split(x, [1, -1, 2], 2),
            *tf.split(x, 2, 1),
            tf.broadcast_to(x[:, :1], [2, 3, 4, 5]),
        ],
    )
    yield Model(
        "slices",
        FLOAT,
        [x],
        lambda x: [
            x[1:, ::-2, -1],
            x[..., None, 3:0:-1],
            x[-1, None, :9],
            tf.slice(x, [1, 0, 2], [-1, 2, 2]),
        ],
    )
    yield Model(
        "pads",
        FLOAT,
        [x],
        lambda x: (
            [
                tf.pad(x, [[1, 0], [2, 3], [0, 1]], mode)
                for mode in ["CONSTANT", "REFLECT", "SYMMETRIC"]
            ]
            + [tf.pad(x, [[1, 1]] * 3, constant_values=7)]
        ),
    )
    yield Model(
        "gathers",
        FLOAT,
        [x, rows],
        lambda x, rows: [
            tf.gather(x, rows, axis=1),
            tf.gather(x[:2], rows, axis=2, batch_dims=1),
            tf.gather_nd(x, rows[:, :2]),
            tf.one_hot(rows, 3, 2.0, -1.0, axis=1),
            tf.scatter_nd(rows[0, :, None], x, [4, 4, 5]),
            tf.reverse_sequence(x, rows[0], 2, 0),
            tf.where(x > 0),
            *tf.unique(rows[0]),
        ],
    )
    yield Model(
        "scatters",
        TF,
        [x, rows],
        lambda x, rows: (
            [
                scatter(x, rows[:, :2], x[0, :2])
                for scatter in [
                    tf.tensor_scatter_nd_add,
                    tf.tensor_scatter_nd_sub,
                    tf.tensor_scatter_nd_max,
                    tf.tensor_scatter_nd_min,
                    tf.tensor_scatter_nd_update,
                ]
            ]
            + [tf.dynamic_stitch([[2, 0], 1], [x[:2], x[2]]), tf.roll(x, [2, -1], [1, 2])]
        ),
    )
    yield Model(
        "diagonals",
        TF,
        [x],
        lambda x: [
            tf.linalg.band_part(x, 1, -1),
            tf.linalg.diag(x, k=-1, padding_value=3),
            tf.linalg.diag_part(x, k=2),
            tf.linalg.set_diag(x, x[..., 0]),
        ],
    )
    yield Model(
        "reductions",
        FLOAT,
        [x],
        lambda x: (
            [
                reduce(x, [0, -1], keep)
                for keep in [False, True]
                for reduce in [
                    tf.reduce_sum,
                    tf.reduce_mean,
                    tf.reduce_max,
                    tf.reduce_min,
                    tf.reduce_prod,
                ]
            ]
            + [
                tf.reduce_any(x > 1, 1),
                tf.reduce_all(x > -1, 1),
                tf.argmax(x, 1),
                tf.argmin(x, 2),
                *tf.math.top_k(x, 2),
                tf.cumsum(x, 1, exclusive=True, reverse=True),
            ]
        ),
    )
    yield Model(
        "segments",
        FLOAT,
        [x, rows],
        lambda x, rows: (
            [
                getattr(tf.math, f"unsorted_segment_{name}")(x, rows[0], 4)
                for name in ["sum", "prod", "max", "min"]
            ]
            + [tf.math.segment_sum(x, [0, 0, 1])]
        ),
    )
    yield Model(
        "shapes",
        TF,
        [x],
        lambda x: [
            *raw.BroadcastGradientArgs(s0=[3, 1, 1], s1=[4, 1]),
            *raw.ConcatOffset(concat_dim=1, shape=[[2, 3], [2, 4], [2, 1]]),
            raw.InvertPermutation(x=[2, 0, 1]),
            raw.DataFormatVecPermute(x=[1, 2, 3, 4]),
            raw.DataFormatDimMap(x=[0, 1, -1]),
            tf.range(1, 2 + x[0, 0, 0] ** 2, 0.3),
            raw.Size(input=x),
            tf.math.segment_max(x, [0, 0, 2]),
            tf.math.cumprod(x, 2),
            tf.nn.l2_loss(x),
        ],
    )
    yield Model(
        "blocks",
        FLOAT,
        [image],
        lambda x: [
            tf.nn.space_to_depth(x, 2),
            tf.nn.depth_to_space(x, 2),
            tf.space_to_batch(x, [2, 3], [[1, 1], [0, 3]]),
            tf.batch_to_space(x, [1, 2], [[1, 0], [2, 1]]),
        ],
    )
    yield Model(
        "resizes",
        FLOAT,
        [image],
        lambda x: [
            resize(images=x, size=[7, 5], align_corners=corners, half_pixel_centers=centers)
            for resize in [raw.ResizeBilinear, raw.ResizeNearestNeighbor]
            for corners, centers in [(False, False), (True, False), (False, True)]
        ],
    )
    yield Model(
        "transforms",
        TF,
        [x],
        lambda x: [
            tf.signal.rfft2d(x, [4, 8]),
            tf.signal.ifft(tf.complex(x, -x * x)),
            tf.linalg.cholesky(tf.matmul(x, x, transpose_b=True) + tf.eye(4)),
        ],
    )


def with_gradients(function: Callable[..., list[tf.Tensor]]) -> Callable[..., list[tf.Tensor]]:
    def both(*inputs: tf.Tensor) -> list[tf.Tensor]:
        results = function(*inputs)
        gradients = [
            it
            for result in results
            for it in tf.gradients(tf.sin(result), inputs)
            if it is not None
        ]
        return results + [tf.convert_to_tensor(it) for it in gradients]

    return both


def layers(rng: Rng) -> Iterator[Model]:
    image, kernel, bias = floats(rng, 2, 7, 8, 4), floats(rng, 3, 2, 4, 2), floats(rng, 2)
    volume, cube, matrices, weights = (
        floats(rng, 1, 4, 5, 6, 2),
        floats(rng, 2, 3, 2, 2, 3),
        floats(rng, 2, 3, 4),
        floats(rng, 4, 2),
    )
    for padding in ["SAME", "VALID"]:

        def convolutions(
            x: tf.Tensor, w: tf.Tensor = kernel, padding: str = padding
        ) -> list[tf.Tensor]:
            return [
                tf.nn.relu6(tf.nn.bias_add(tf.nn.conv2d(x, w, [2, 3], padding), bias)),
                tf.nn.depthwise_conv2d(x, w, [1, 2, 2, 1], padding),
            ]

        def pools(x: tf.Tensor, padding: str = padding) -> list[tf.Tensor]:
            return [
                pool(x, [3, 2], [2, 3], padding) for pool in [tf.nn.max_pool2d, tf.nn.avg_pool2d]
            ]

        def transposed(x: tf.Tensor, padding: str = padding) -> tf.Tensor:
            return tf.nn.conv2d_transpose(
                x,
                np.swapaxes(kernel, 2, 3),
                [2, 14 if padding == "SAME" else 15, 16, 2],
                2,
                padding,
            )

        yield Model(f"convolutions {padding}", ALL, [image], convolutions)
        yield Model(
            f"convolution gradients {padding}", TF, [image, kernel], with_gradients(convolutions)
        )
        yield Model(f"pools {padding}", ALL, [image], pools)
        yield Model(f"pool gradients {padding}", TF, [image], with_gradients(pools))
        yield Model(f"transposed {padding}", ALL, [image], transposed)
    yield Model(
        "dilated and grouped",
        FLOAT,
        [image],
        lambda x: [
            tf.nn.conv2d(x, kernel, 1, "SAME", dilations=[2, 3]),
            tf.nn.conv2d(x, kernel[:, :, :2], 1, [[0, 0], [1, 2], [0, 3], [0, 0]]),
        ],
    )
    yield Model(
        "volumes",
        FLOAT,
        [volume],
        lambda x: [
            tf.nn.conv3d(x, cube, [1, 2, 1, 2, 1], "SAME"),
            tf.nn.conv3d_transpose(x, np.swapaxes(cube, 3, 4), [1, 8, 5, 12, 3], [2, 1, 2], "SAME"),
        ],
    )
    yield Model(
        "dense", ALL, [matrices[0]], lambda x: tf.nn.softmax(tf.nn.relu(x @ weights + bias))
    )
    yield Model(
        "quantized arithmetic",
        ("int8",),
        [matrices],
        lambda x: [
            tf.tanh(x) * x + x[:1],
            tf.reduce_mean(x, 1),
            tf.sigmoid(x),
            tf.pad(x, [[0, 0], [1, 1], [0, 2]]),
        ],
    )
    yield Model(
        "products",
        FLOAT,
        [matrices, weights],
        lambda x, w: [x @ w, tf.matmul(x, x, adjoint_a=True), tf.einsum("bij,jk->kib", x, w)],
    )
    yield Model(
        "einsums",
        TF,
        [matrices, weights],
        lambda x, w: [
            tf.einsum("...j,jk->...", x, w),
            tf.einsum("bii->b", x[..., :3]),
            tf.einsum("abc,ce->abce", x, w),
        ],
    )
    yield Model(
        "response norm",
        FLOAT,
        [image],
        lambda x: tf.nn.local_response_normalization(x, 1, 2.0, 0.3, 0.7),
    )
    yield Model(
        "activation gradients",
        TF,
        [image],
        with_gradients(
            each("relu relu6 elu selu leaky_relu softplus softsign sigmoid tanh reciprocal")
        ),
    )
    yield Model(
        "root gradients",
        TF,
        [np.abs(image) + 0.5],
        with_gradients(lambda x: [tf.sqrt(x), tf.math.rsqrt(x), x[1:, ::2, None, -1]]),
    )
    vectors = [floats(rng, 4, low=0.5) for _ in range(4)]
    for training in [False, True]:

        def norm(
            x: tf.Tensor, scale: tf.Tensor, offset: tf.Tensor, training: bool = training
        ) -> list[tf.Tensor]:
            y, mean, variance = tf.compat.v1.nn.fused_batch_norm(
                x, scale, offset, *vectors[2:], is_training=training, exponential_avg_factor=0.25
            )
            return [y, tf.stop_gradient(mean), tf.stop_gradient(variance)]

        yield Model(f"batch norm {training}", TF, [image, *vectors[:2]], with_gradients(norm))
    yield Model(
        "losses",
        TF,
        [matrices[0]],
        lambda x: [
            *raw.SparseSoftmaxCrossEntropyWithLogits(features=x, labels=[3, 0, 1]),
            *raw.SoftmaxCrossEntropyWithLogits(features=x, labels=tf.nn.softmax(-x)),
        ],
    )


def control(rng: Rng) -> Iterator[Model]:
    x = floats(rng, 4, 3)

    def lists(x: tf.Tensor) -> list[tf.Tensor]:
        rows = tf.TensorArray(tf.float32, 4).unstack(x)
        start = (0, tf.TensorArray(tf.float32, 6, element_shape=[3]))
        _, filled = tf.while_loop(
            lambda i, _: i < 4, lambda i, out: (i + 1, out.write(i, rows.read(3 - i) * 2)), start
        )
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
    scalars = {
        it: float(rng.uniform(0.1, 0.9)) * (-1 if it == "lr_power" else 1) for it in numbers.split()
    }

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


def all_models(rng: Rng) -> Iterator[Model]:
    for family in [elementwise, arrays, layers, control, state]:
        yield from family(rng)
