"""Exports each model, and runs it with the real runtime and with `mlir-analyzer run`.

Usage: compare.py SEED FILTER COMMAND...
"""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import io
import pathlib
import re
import subprocess
import sys
import tempfile

import numpy as np
import tensorflow as tf
from ai_edge_litert import interpreter as litert
from models import all_models
from models.base import Array, Model
from tensorflow.compiler.mlir.lite.python import wrap_converter

TOLERANCE = 1e-4
# LiteRT rescales in fixed point, so a layer may land one step from the exact result.
QUANTIZED_STEPS = 2


@dataclasses.dataclass
class Export:
    mlir: str
    inputs: list[Array]
    expected: list[Array]
    steps: int = 0


def trace(model: Model) -> tf.types.experimental.ConcreteFunction:
    specs = [tf.TensorSpec(it.shape, it.dtype, f"input_{at}") for at, it in enumerate(model.inputs)]
    return tf.function(lambda *inputs: model.function(*inputs), autograph=False).get_concrete_function(*specs)


def in_tensorflow(model: Model) -> Export:
    """The graph as it is imported, so that no pass replaces the op under test."""
    function = trace(model)
    state = {id(it.handle): it.numpy() for it in function.variables}
    captured = [state[id(it)] if it.dtype == tf.resource else it.numpy() for it in function.captured_inputs]
    mlir = tf.mlir.experimental.convert_function(function, pass_pipeline="")
    results = tf.nest.flatten(function(*map(tf.constant, model.inputs)))
    return Export(mlir, model.inputs + captured, [np.asarray(it) for it in results])


def in_litert(model: Model, quantized: bool) -> Export:
    converter = tf.lite.TFLiteConverter.from_concrete_functions([trace(model)], tf.Module())
    if quantized:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: [model.inputs]
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_output_type = tf.int8
    with contextlib.redirect_stdout(io.StringIO()):
        flatbuffer = converter.convert()
    runtime = litert.Interpreter(
        model_content=flatbuffer,
        experimental_op_resolver_type=litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )
    runtime.allocate_tensors()
    # The converter orders the inputs as it likes.
    inputs = [model.inputs[int(re.findall(r"input_(\d+)", it["name"])[0])] for it in runtime.get_input_details()]
    for details, value in zip(runtime.get_input_details(), inputs):
        runtime.set_tensor(details["index"], value)
    runtime.invoke()
    results = [runtime.get_tensor(it["index"]) for it in runtime.get_output_details()]
    mlir = wrap_converter.wrapped_flat_buffer_file_to_mlir(flatbuffer, False)
    return Export(mlir, inputs, results, QUANTIZED_STEPS if quantized else 0)


def disagreement(command: list[str], export: Export, folder: pathlib.Path) -> str | None:
    arguments = ["run", "-", "--output", str(folder / "results")]
    for index, value in enumerate(export.inputs):
        np.save(folder / f"{index}.npy", value)
        arguments += ["--input", str(folder / f"{index}.npy")]
    arguments += ["--entry", re.findall(r'func\.func @"?([^"(]+)', export.mlir)[0]]
    done = subprocess.run(command + arguments, input=export.mlir, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return done.stderr[:600]
    paths = sorted((folder / "results").iterdir(), key=lambda path: int(path.suffixes[-2][1:]))
    if len(paths) != len(export.expected):
        return f"{len(paths)} results, but expected {len(export.expected)}"
    for index, (ours, theirs) in enumerate(zip(map(np.load, paths), export.expected)):
        if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
            return f"result {index} is {ours.dtype}{ours.shape}, but expected {theirs.dtype}{theirs.shape}"
        relative, absolute = (TOLERANCE, TOLERANCE) if np.issubdtype(ours.dtype, np.inexact) else (0, export.steps)
        close = np.isclose(ours.astype(complex), theirs.astype(complex), relative, absolute, equal_nan=True)
        if not close.all():
            at = tuple(np.argwhere(~close)[0].tolist())
            return f"result {index} at {list(at)} is {ours[at]}, but expected {theirs[at]}"
    return None


def export(model: Model, runtime: str) -> Export:
    return in_tensorflow(model) if runtime == "tf" else in_litert(model, quantized=runtime == "int8")


def main(seed: str, wanted: str, *command: str) -> int:
    tally: collections.Counter[tuple[str, bool]] = collections.Counter()
    ops: set[str] = set()
    for model in all_models(np.random.default_rng(int(seed))):
        for runtime in model.runtimes if wanted in model.name else ():
            exported = export(model, runtime)
            with tempfile.TemporaryDirectory() as folder:
                fault = disagreement(list(command), exported, pathlib.Path(folder))
            tally[runtime, fault is None] += 1
            ops.update(re.findall(r'(?:= "?|wraps ")(tfl?\.\w+)', exported.mlir))
            if fault:
                print(f"{model.name} ({runtime}): {fault}", flush=True)
    for runtime in ["tf", "lite", "int8"]:
        print(f"{runtime:<6}{tally[runtime, True]:>4} agreed{tally[runtime, False]:>4} disagreed")
    print(f"{sum(op.startswith('tf.') for op in ops)} tf ops, {sum(op.startswith('tfl.') for op in ops)} tfl ops")
    return int(not tally or any(not agreed for _, agreed in tally))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
