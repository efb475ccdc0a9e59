"""TensorFlow's functions, with what they capture written into the text.

TensorFlow's own freezing would replace each op's source lines with those of the freezing, and
refuses a function that assigns to a variable.
"""

from __future__ import annotations

import importlib
import re
from typing import Any

from ._native import File, Value

_ENTRY = re.compile(r'func\.func @(?:"(?:[^"\\]|\\.)*"|[\w$.]+)(?=\(.*tf\.entry_function)')
_NUMBERS = re.compile(r"bool|(u?int|b?float|complex)(8|16|32|64|128)")


def load(function: Any) -> File:
    convert = importlib.import_module("tensorflow").mlir.experimental.convert_function
    text = convert(function, pass_pipeline="tf-standard-pipeline", show_debug_info=True)
    # TensorFlow gives it a name such as `__inference_f_12`, which no caller can foresee.
    file = File(_ENTRY.sub("func.func @main", text, count=1))
    variables = {it.handle.ref(): it for it in function.variables}
    captures = [variables.get(it.ref(), it) for it in function.captured_inputs]
    # A table or a string stays an argument, and with it all that are captured.
    if captures and all(_NUMBERS.fullmatch(it.dtype.name) for it in captures):
        file.text = _with_captures(file, [it.numpy() for it in captures])
    return file


def _with_captures(file: File, arrays: list[Any]) -> str:
    main, text = file.functions["main"], file.text
    kept = len(main.arguments) - len(arrays)
    first_lines: list[str] = []
    edits: list[tuple[int, int, str]] = []
    for argument, array in zip(main.arguments[kept:], arrays):
        first_lines += _definition(argument, array)
        if _is_only_read(argument):
            edits += [(*op.span, _reading(argument, op.results[0], array)) for op, _ in argument.uses if op.span]
    start = text.index("func.func @main(")
    end = text.index("\n", start)
    header = re.sub(rf"(?:, )?%arg{kept}: .*?\)(?= -> | attributes \{{)", ")", text[start:end], count=1)
    header = re.sub(r'(?<=\binputs = ")[^"]*', lambda it: ",".join(it[0].split(",")[:kept]), header, count=1)
    edits.append((start, end, "\n    ".join([header, *first_lines])))
    parts, done = [], 0
    for start, end, new in sorted(edits):
        parts += [text[done:start], new]
        done = end
    return "".join([*parts, text[done:]])


def _is_variable(argument: Value) -> bool:
    return "!tf_type.resource" in str(argument.type)


def _is_only_read(argument: Value) -> bool:
    return _is_variable(argument) and all(op.name == "tf.ReadVariableOp" for op, _ in argument.uses)


def _type_of(array: Any) -> str:
    bits = array.dtype.itemsize * 8
    by_kind = {"b": "i1", "i": f"i{bits}", "u": f"ui{bits}", "f": f"f{bits}", "c": f"complex<f{bits // 2}>"}
    element = "bf16" if array.dtype.name == "bfloat16" else by_kind[array.dtype.kind]
    return f"tensor<{''.join(f'{size}x' for size in array.shape)}{element}>"


def _constant(array: Any, result_type: object) -> str:
    elements = str(array.tolist()).lower() if array.dtype == bool else f'"0x{array.tobytes().hex().upper()}"'
    value = f"dense<{elements if array.size else ''}> : {_type_of(array)}"
    return f'"tf.Const"() <{{value = {value}}}> : () -> {result_type}'


def _reading(argument: Value, result: Value, array: Any) -> str:
    """A variable that never changes is written once, however often it is read."""
    if len(argument.uses) == 1:
        return f"{result.name} = {_constant(array, result.type)}"
    return f'{result.name} = "tf.Identity"({argument.name}) : ({_type_of(array)}) -> {result.type}'


def _definition(argument: Value, array: Any) -> list[str]:
    name, own_type = argument.name, _type_of(array)
    if not _is_variable(argument):
        return [f"{name} = {_constant(array, argument.type)}"]
    if _is_only_read(argument):
        return [f"{name} = {_constant(array, own_type)}"] if len(argument.uses) > 1 else []
    handle = f"tensor<!tf_type.resource<{own_type}>>"
    return [
        f'{name}_handle = "tf.VarHandleOp"() <{{container = "", shared_name = "{name}"}}> : () -> {handle}',
        f"{name}_value = {_constant(array, own_type)}",
        f'"tf.AssignVariableOp"({name}_handle, {name}_value) : ({handle}, {own_type}) -> ()',
        f'{name} = "tf.Cast"({name}_handle) : ({handle}) -> {argument.type}',
    ]
