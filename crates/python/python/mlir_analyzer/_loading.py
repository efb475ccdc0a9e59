"""From a framework's object to its MLIR. No framework is imported unless it made the object."""

from __future__ import annotations

import importlib
import os
from typing import Any

from ._native import File


def load(source: object) -> File:
    """Opens a path, a JAX `Lowered` or `Exported`, or a TensorFlow `ConcreteFunction`.

    A path is read as the command line reads it, with its project's settings and dialects.
    """
    if isinstance(source, str) and "\n" in source:
        raise ValueError("`load` takes a path; `File(text)` takes text")
    if isinstance(source, (str, os.PathLike)):
        os.stat(source)  # Raises what Python's users expect of a missing file.
        return File.open(source)
    return File(_text_of(source))


def _text_of(source: Any) -> str:
    if hasattr(source, "mlir_module"):
        return str(source.mlir_module())
    if hasattr(source, "compiler_ir"):
        # Unlike `as_text`, this keeps the locations in every version of JAX.
        return str(source.compiler_ir("stablehlo").operation.get_asm(enable_debug_info=True))
    if hasattr(source, "function_def") and hasattr(source, "graph"):
        return _tensorflow_text(source)
    raise TypeError(
        f"cannot load a {type(source).__name__}: give a path, `jax.jit(f).lower(...)`, "
        "a JAX `Exported`, or `tf.function(f).get_concrete_function(...)`"
    )


def _tensorflow_text(function: Any) -> str:
    mlir = importlib.import_module("tensorflow").mlir.experimental
    if function.captured_inputs:
        # Its variables would be arguments that no caller has.
        freezing = importlib.import_module("tensorflow.python.framework.convert_to_constants")
        function = freezing.convert_variables_to_constants_v2(function, lower_control_flow=False)
    text = str(mlir.convert_function(function, pass_pipeline="tf-standard-pipeline", show_debug_info=True))
    # TensorFlow gives it a name such as `__inference_f_12`, which no caller can foresee.
    name = function.function_def.signature.name
    return text if "@main(" in text else text.replace(f"@{name}(", "@main(", 1)
