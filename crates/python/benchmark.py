"""Times loading a file and walking its ops, beside jaxlib's bindings: `python benchmark.py model.mlir`."""

import sys
import timeit
from pathlib import Path

import mlir_analyzer as ma
from jax._src.interpreters import mlir
from jaxlib.mlir import ir


def ours(text: str) -> list[tuple[str, list[object]]]:
    return [(op.name, [it.shape for it in op.results]) for op in ma.File(text).ops()]


def theirs(text: str) -> list[tuple[str, list[object]]]:
    seen = []

    def visit(op: ir.Operation) -> ir.WalkResult:
        seen.append((op.name, [getattr(it.type, "shape", None) for it in op.results]))
        return ir.WalkResult.ADVANCE

    with mlir.make_ir_context():
        module = ir.Module.parse(text)
        module.operation.walk(visit)
    return seen


if __name__ == "__main__":
    model = Path(sys.argv[1]).read_text()
    for name, walk in [("mlir_analyzer", ours), ("jaxlib", theirs)]:
        best = min(timeit.Timer(lambda walk=walk: walk(model)).repeat(10, 1))
        print(f"{name:14} {best * 1e3:7.1f} ms  {len(walk(model))} ops")
