"""Layers of networks, and their gradients."""

from collections.abc import Callable, Iterator

import numpy as np
import tensorflow as tf

from .base import ALL, FLOAT, TF, Model, Rng, each, floats, raw


def with_gradients(function: Callable[..., list[tf.Tensor]]) -> Callable[..., list[tf.Tensor]]:
    def both(*inputs: tf.Tensor) -> list[tf.Tensor]:
        results = function(*inputs)
        gradients = [it for result in results for it in tf.gradients(tf.sin(result), inputs) if it is not None]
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

        def convolutions(x: tf.Tensor, w: tf.Tensor = kernel, padding: str = padding) -> list[tf.Tensor]:
            return [
                tf.nn.relu6(tf.nn.bias_add(tf.nn.conv2d(x, w, [2, 3], padding), bias)),
                tf.nn.depthwise_conv2d(x, w, [1, 2, 2, 1], padding),
            ]

        def pools(x: tf.Tensor, padding: str = padding) -> list[tf.Tensor]:
            return [pool(x, [3, 2], [2, 3], padding) for pool in [tf.nn.max_pool2d, tf.nn.avg_pool2d]]

        def transposed(x: tf.Tensor, padding: str = padding) -> tf.Tensor:
            return tf.nn.conv2d_transpose(
                x,
                np.swapaxes(kernel, 2, 3),
                [2, 14 if padding == "SAME" else 15, 16, 2],
                2,
                padding,
            )

        yield Model(f"convolutions {padding}", ALL, [image], convolutions)
        yield Model(f"convolution gradients {padding}", TF, [image, kernel], with_gradients(convolutions))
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
    yield Model("dense", ALL, [matrices[0]], lambda x: tf.nn.softmax(tf.nn.relu(x @ weights + bias)))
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
        with_gradients(each("relu relu6 elu selu leaky_relu softplus softsign sigmoid tanh reciprocal")),
    )
    yield Model(
        "root gradients",
        TF,
        [np.abs(image) + 0.5],
        with_gradients(lambda x: [tf.sqrt(x), tf.math.rsqrt(x), x[1:, ::2, None, -1]]),
    )
    vectors = [floats(rng, 4, low=0.5) for _ in range(4)]
    for training in [False, True]:

        def norm(x: tf.Tensor, scale: tf.Tensor, offset: tf.Tensor, training: bool = training) -> list[tf.Tensor]:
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
