"""Times one image through ResNet-50, in TensorFlow and in `mlir-analyzer run`.

Usage: python benchmark.py PROGRAM [FOLDER]

It needs TensorFlow and Keras, and a Unix. The weights are Keras's random ones. FOLDER keeps the
exported model, for a profiler.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

TURNS = 5


def least_time(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(TURNS))


def main(program: str, folder: Path) -> None:
    def call(arguments: str) -> None:
        subprocess.run([program, *arguments.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL)

    keras.utils.set_random_seed(0)
    model = keras.applications.ResNet50(weights=None, classifier_activation=None)
    image = np.random.default_rng(0).random((1, 224, 224, 3), dtype=np.float32)
    traced = tf.function(lambda x: model(x, training=False)).get_concrete_function(tf.TensorSpec(image.shape))
    frozen = convert_variables_to_constants_v2(traced)
    np.save(folder / "image.npy", image)
    (folder / "whole.mlir").write_text(tf.mlir.experimental.convert_function(frozen))
    call("opt whole.mlir --extract-weights weights.npz -o resnet50.mlir")

    expected = traced(tf.constant(image)).numpy()
    theirs = least_time(lambda: traced(tf.constant(image)).numpy())
    ours = least_time(lambda: call("run resnet50.mlir --weights weights.npz --input image.npy --output results"))
    [result] = (folder / "results").iterdir()
    error = np.abs(np.load(result) - expected).max() / np.abs(expected).max()
    print(f"{os.cpu_count()} cores; the results differ by {error:.1e} of the largest")
    print(f"TensorFlow, warm: {theirs:.3f} s")
    print(f"run, with loading: {ours:.3f} s, {ours / theirs:.1f} times that")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        kept = Path(sys.argv[2] if len(sys.argv) > 2 else scratch)
        kept.mkdir(parents=True, exist_ok=True)
        main(str(Path(sys.argv[1]).resolve()), kept)
