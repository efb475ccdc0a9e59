"""Writes each Keras network to a folder: `model.mlir`, `weights.npz`, `input.npy` and `expected.npy`.

Usage: export_keras.py SEED FOLDER
"""

from __future__ import annotations

import pathlib
import re
import sys

import keras
import numpy as np
import tensorflow as tf
from keras import layers


def cnn() -> keras.Model:
    image = keras.Input((16, 16, 3), batch_size=2)
    x = layers.Conv2D(8, 3, strides=2, padding="same")(image)
    x = layers.ReLU()(layers.BatchNormalization()(x))
    x = layers.Conv2D(8, 3, dilation_rate=2, padding="same", activation="relu")(x)
    x = layers.Conv2D(8, 3, groups=2, padding="same")(x)
    x = layers.MaxPooling2D()(layers.DepthwiseConv2D(3, dilation_rate=2, padding="same")(x))
    return keras.Model(image, layers.Dense(5, activation="softmax")(layers.Flatten()(x)))


def lstm() -> keras.Model:
    steps = keras.Input((6, 4), batch_size=2)
    x = layers.Bidirectional(layers.LSTM(5, return_sequences=True))(steps)
    return keras.Model(steps, layers.Dense(3)(layers.LSTM(7)(x)))


def attention() -> keras.Model:
    tokens = keras.Input((6, 8), batch_size=2)
    x = layers.MultiHeadAttention(2, 4)(tokens, tokens, use_causal_mask=True)
    x = layers.LayerNormalization()(tokens + x)
    return keras.Model(tokens, x + layers.Dense(8)(layers.Dense(16, activation="gelu")(x)))


def export(model: keras.Model, rng: np.random.Generator, folder: pathlib.Path) -> None:
    # Biases start as zeros, which would hide a lost one.
    model.set_weights([it + rng.uniform(0, 0.2, it.shape) for it in model.get_weights()])
    given = rng.normal(size=model.input_shape).astype(np.float32)
    function = tf.function(lambda x: model(x, training=False)).get_concrete_function(tf.TensorSpec(given.shape))
    mlir = tf.mlir.experimental.convert_function(function, pass_pipeline="")
    names = re.findall(r'\binputs = "([^"]*)"', mlir)[0].split(",")[1:]
    values = {id(it.handle): it.numpy() for it in function.variables}
    folder.mkdir(parents=True)
    (folder / "model.mlir").write_text(mlir)
    np.savez(folder / "weights.npz", **{name: values[id(it)] for name, it in zip(names, function.captured_inputs)})
    np.save(folder / "input.npy", given)
    np.save(folder / "expected.npy", function(tf.constant(given)).numpy())


def main(seed: str, folder: str) -> None:
    keras.utils.set_random_seed(int(seed))
    for network in [cnn, lstm, attention]:
        export(network(), np.random.default_rng(int(seed)), pathlib.Path(folder, f"keras-{network.__name__}"))


if __name__ == "__main__":
    main(*sys.argv[1:])
