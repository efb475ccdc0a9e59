"""JAX's programs, to be run with the arguments that the Python function takes."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Collection
from typing import Any

from ._native import File


def load_exported(exported: Any) -> File:
    platforms = list(exported.platforms)
    # One that is for several platforms first takes the index of the one on which it runs.
    first = [platforms.index("cpu") if "cpu" in platforms else 0] if len(platforms) > 1 else []
    return File(exported.mlir_module(), inputs=_inputs(len(exported.in_avals), exported.module_kept_var_idx, first))


def load_lowered(lowered: Any) -> File:
    # Unlike `as_text`, this keeps the locations in every version of JAX.
    text = lowered.compiler_ir("stablehlo").operation.get_asm(enable_debug_info=True)
    count = lowered.in_tree.num_leaves
    # JAX has no public way to ask which arguments it has kept.
    details = getattr(getattr(lowered, "_lowering", None), "compile_args", {})
    return File(text, inputs=_inputs(count, details.get("kept_var_idx", range(count)), []))


def _inputs(count: int, kept: Collection[int], first: list[int]) -> Callable[..., list[Any]]:
    """JAX flattens the arguments, and drops those that the function does not use."""

    def adapt(*given: Any) -> list[Any]:
        leaves: list[Any] = importlib.import_module("jax.tree_util").tree_leaves(given)
        if len(leaves) != count:
            raise TypeError(f"the function was traced with {count} arrays, but is given {len(leaves)}")
        return first + [leaves[index] for index in sorted(kept)]

    return adapt
