"""Functions of elements, and ops on arrays."""

from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from .base import FLOAT, TF, Model, Rng, each, floats, ints, raw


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
    yield Model("activations", FLOAT, [x], each("relu relu6 elu leaky_relu gelu softmax log_softmax"))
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
            tf.quantization.fake_quant_with_min_max_vars_per_channel(x, [-1.0, -2, -3, -7], [1.5, 2.1, 0, -1]),
            raw.QuantizeAndDequantizeV2(input=x, input_min=-3.0, input_max=5.0, range_given=True),
            raw.QuantizeAndDequantizeV4(
                input=x,
                input_min=0.0,
                input_max=0.0,
                num_bits=5,
                narrow_range=True,
                round_mode="HALF_UP",
            ),
            raw.QuantizeAndDequantizeV4(input=x, input_min=[0.0] * 4, input_max=[0.0] * 4, signed_input=False, axis=1),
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
            [tf.pad(x, [[1, 0], [2, 3], [0, 1]], mode) for mode in ["CONSTANT", "REFLECT", "SYMMETRIC"]]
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
            [getattr(tf.math, f"unsorted_segment_{name}")(x, rows[0], 4) for name in ["sum", "prod", "max", "min"]]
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
