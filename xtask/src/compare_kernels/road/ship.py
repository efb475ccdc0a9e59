"""Takes each exported network to a `.tflite`, and compares what LiteRT gives with what its framework gave.

Usage: ship.py FOLDER COMMAND...
"""

from __future__ import annotations

import pathlib
import subprocess
import sys

import numpy as np
from ai_edge_litert import interpreter as litert

TOLERANCE = 1e-4


def fault(command: list[str], folder: pathlib.Path) -> str | None:
    (source,) = folder.glob("model.*")
    passes = ["-hlo-to-tfl"] if folder.name.startswith("jax") else ["-tf-to-tfl"]
    if (folder / "weights.npz").exists():
        passes.insert(0, f"-tf-saved-model-freeze-variables=file={folder / 'weights.npz'}")
    written = folder / "written.tflite"
    for arguments in [["opt", *passes, "--emit-tflite", "-o", str(written)], ["check", "--target", "tflite"]]:
        done = subprocess.run([*command, *arguments, str(source)], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            return f"`{arguments[0]}` fails: {(done.stdout + done.stderr)[:600]}"
    expected = np.load(folder / "expected.npy")
    for kernels in [litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES, litert.OpResolverType.AUTO]:
        try:
            run = litert.Interpreter(str(written), experimental_op_resolver_type=kernels).get_signature_runner()
            (result,) = run(**dict.fromkeys(run.get_input_details(), np.load(folder / "input.npy"))).values()
        except (RuntimeError, ValueError) as error:
            return f"LiteRT fails with {kernels.name}: {error}"
        if result.shape != expected.shape:
            return f"the result has the shape {result.shape}, but expected {expected.shape}"
        if not np.allclose(result, expected, TOLERANCE, TOLERANCE):
            return f"the result is up to {np.abs(result - expected).max()} off with {kernels.name}"
    return None


def main(folder: str, *command: str) -> int:
    networks = sorted(pathlib.Path(folder).iterdir())
    faults = {it.name: found for it in networks if (found := fault(list(command), it))}
    for name, found in faults.items():
        print(f"{name}: {found}")
    print(f"{'road':<6}{len(networks) - len(faults):>4} agreed{len(faults):>4} disagreed")
    return int(bool(faults) or not networks)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
