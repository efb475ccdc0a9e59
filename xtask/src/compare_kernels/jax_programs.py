"""Exports JAX programs, and runs each with JAX and with `mlir-analyzer run`.

Usage: jax_programs.py SEED FILTER COMMAND...
"""

from __future__ import annotations

import dataclasses
import functools
import pathlib
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy as jsp
import numpy as np
from jax import export, lax, random
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 8)

TOLERANCE = 2e-4
NARROW_TOLERANCE = 2e-2
Function = Callable[..., Any]
Draw = Callable[..., Any]


@dataclasses.dataclass
class Program:
    name: str
    function: Function
    inputs: list[Any]
    # The symbolic shape of each input, if the export is polymorphic.
    shapes: list[str | None] | None = None
    # Without this the results are compared within a tolerance.
    is_exact: bool = False


def attention(x: Any, weights: dict[str, Any]) -> Any:
    batch, length, width = x.shape
    normed = (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)
    q, k, v = (jnp.reshape(normed @ weights[it], (batch, length, 2, width // 2)) for it in "qkv")
    scores = jnp.where(jnp.tri(length, dtype=bool), jnp.einsum("bqhd,bkhd->bhqk", q, k), -1e9)
    mixed = jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores), v).reshape(batch * length, width)
    return x + jax.nn.gelu(mixed @ weights["o"]).reshape(x.shape)


def loss(weights: dict[str, Any], x: Any, labels: Any) -> Any:
    logits = jax.nn.relu(x @ weights["first"] + weights["bias"]) @ weights["second"]
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1).mean()


def training_step(weights: dict[str, Any], x: Any, labels: Any) -> Any:
    value, gradients = jax.value_and_grad(loss)(weights, x, labels)
    return value, jax.tree.map(lambda w, g: w - 0.1 * g / (jnp.sqrt(g * g) + 1e-2), weights, gradients)


def layers(draw: Draw) -> dict[str, Any]:
    return {"first": draw(4, 6), "bias": draw(6), "second": draw(6, 3)}


def plain(draw: Draw) -> Iterator[Program]:
    def pooled(x: Any, kernel: Any) -> Any:
        features = lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
        return lax.reduce_window(features, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID").sum()

    def recurrent(w: Any, xs: Any) -> Any:
        return lax.scan(lambda h, x: (jnp.tanh(h @ w + x), h.sum()), jnp.zeros(3), xs)[1].sum()

    def collatz(n: Any) -> Any:
        def step(state: Any) -> Any:
            return lax.cond(state[0] % 2 == 0, lambda n: n // 2, lambda n: 3 * n + 1, state[0]), state[1] + 1

        return lax.while_loop(lambda state: state[0] > 1, step, (n, 0))[1]

    def narrow_bias(bias: Any, x: Any) -> Any:
        return (x + bias).astype(jnp.float32).sum()

    integers, labels = np.array([7, -7, 0, 5, -(2**31)], np.int32), np.array([0, 2, 1, 1, 0], np.int32)
    divisors = np.array([0, 2, 0, -3, -1], np.int32)
    yield Program("training step", training_step, [layers(draw), draw(5, 4), labels])
    yield Program("attention", attention, [draw(2, 3, 4), {it: draw(4, 4) for it in "qkvo"}])
    yield Program("convolution gradient", jax.grad(pooled, (0, 1)), [draw(1, 4, 4, 2), draw(3, 3, 2, 2)])
    yield Program("recurrent gradient", jax.grad(recurrent), [draw(3, 3), draw(6, 3)])
    yield Program("mapped loop", jax.vmap(collatz), [np.array([6, 7, 1], np.int32)])
    yield Program("sorting", lambda x: (jnp.argsort(x), lax.top_k(x, 2), jnp.median(x, 1)), [draw(3, 7)])
    yield Program("approximate top k", lambda x: (lax.approx_max_k(x, 3), lax.approx_min_k(x, 2, 0)), [draw(4, 9)])
    yield Program(
        "segments", lambda x, i: (jax.ops.segment_sum(x, i, 3), jnp.bincount(i, length=3)), [draw(5, 2), labels]
    )
    yield Program("fourier", lambda x: (jnp.fft.irfft(jnp.fft.rfft(x) ** 2), jnp.fft.fft2(x)), [draw(4, 8)])
    yield Program(
        "special functions", lambda x: (jsp.special.gammaln(x), jsp.special.erfinv(x / 9), jnp.sinc(x)), [abs(draw(6))]
    )
    yield Program("division by zero", lambda a, b: (lax.div(a, b), lax.rem(a, b), a // b, a % b), [integers, divisors])
    yield Program(
        "bfloat16 bias", jax.grad(narrow_bias), [draw(2).astype(jnp.bfloat16), draw(1000, 2).astype(jnp.bfloat16)]
    )
    for kind in [jnp.float8_e4m3fn, jnp.float8_e5m2, jnp.int4]:
        yield Program(f"{kind.__name__} input", lambda x: x.astype(jnp.float32) * 2, [(draw(6) * 2).astype(kind)])
    yield Program("resize", lambda x: jax.image.resize(x, (5, 7), "cubic"), [draw(3, 4)])


def algebra(draw: Draw) -> Iterator[Program]:
    def magnitudes(function: Function) -> Function:
        """A vector of a basis is known only up to its sign."""
        return lambda a: jax.tree.map(jnp.abs, function(a))

    def eigen(a: Any) -> Any:
        values, left, right = lax.linalg.eig(a)
        order = jnp.argsort(values.real + values.imag / 8)
        return values[order], jnp.abs(left[:, order]), jnp.abs(right[:, order])

    def triangles(a: Any, b: Any) -> Any:
        a += 4 * jnp.eye(3)
        choices = [dict(zip(["left_side", "lower", "transpose_a", "conjugate_a"], it)) for it in np.ndindex(2, 2, 2, 2)]
        return [lax.linalg.triangular_solve(a, b, **{k: bool(v) for k, v in it.items()}) for it in choices]

    def reflections(a: Any, c: Any) -> Any:
        stored, taus = jnp.linalg.qr(a, mode="raw")
        return [lax.linalg.ormqr(stored.mT, taus, c, left=bool(i), transpose=bool(j)) for i, j in np.ndindex(2, 2)]

    def tridiagonal(a: Any) -> Any:
        return [lax.linalg.tridiagonal(a + a.conj().mT, lower=it) for it in [True, False]]

    def positive(a: Any) -> Any:
        return a @ a.conj().mT + jnp.eye(a.shape[-1])

    for kind, given in [("real", draw), ("complex", lambda *shape: draw(*shape) + 1j * draw(*shape))]:
        yield Program(f"{kind} cholesky", lambda a: jnp.linalg.cholesky(positive(a)), [given(2, 4, 4)])
        yield Program(
            f"{kind} solve",
            lambda a, b: (jnp.linalg.solve(positive(a), b), jsp.linalg.lu(b)),
            [given(4, 4), given(4, 2)],
        )
        yield Program(f"{kind} triangles", triangles, [given(3, 3), given(3, 3)])
        yield Program(
            f"{kind} qr",
            lambda a: (jnp.linalg.qr(a, "complete"), jnp.linalg.qr(a.mT), jsp.linalg.qr(a, pivoting=True)),
            [given(2, 5, 3)],
        )
        yield Program(f"{kind} reflections", reflections, [given(4, 3), given(4, 4)])
        yield Program(f"{kind} eigh", magnitudes(lambda a: jnp.linalg.eigh(a)), [given(2, 4, 4)])
        yield Program(
            f"{kind} svd", magnitudes(lambda a: (jnp.linalg.svd(a, False), jnp.linalg.svdvals(a.mT))), [given(5, 3)]
        )
        yield Program(
            f"{kind} least squares",
            lambda a, b: (jnp.linalg.lstsq(a, b)[0], jnp.linalg.pinv(a.mT)),
            [given(6, 3), given(6)],
        )
        yield Program(f"{kind} eig", eigen, [given(4, 4)])
        yield Program(f"{kind} hessenberg", lambda a: (lax.linalg.hessenberg(a), tridiagonal(a)), [given(4, 4)])
    singular = np.array([[0, 1, 2], [0, 2, 4], [0, 1, 1]], np.float32)
    yield Program("singular matrices", lambda a: (jnp.linalg.slogdet(a), jnp.linalg.cholesky(a)), [singular])
    yield Program("matrix exponential", jsp.linalg.expm, [draw(3, 3)])
    yield Program("determinant gradient", jax.grad(lambda a: jnp.linalg.slogdet(positive(a))[1]), [draw(4, 4)])
    yield Program(
        "tridiagonal solve",
        lax.linalg.tridiagonal_solve,
        [draw(5) * (np.arange(5) > 0), draw(5), draw(5) * (np.arange(5) < 4), draw(5, 2)],
    )


def randomness(draw: Draw) -> Iterator[Program]:
    def generated(state: Any) -> Any:
        shapes: list[tuple[int, ...]] = [(), (5,), (3, 4), (3, 5, 1), (0,)]
        kinds = [np.uint8, np.uint16, np.uint32]
        return [lax.rng_bit_generator(state, s, k, a) for s in shapes for k in kinds for a in lax.RandomAlgorithm]

    def dropout(key: Any, x: Any) -> Any:
        return lax.scan(
            lambda x, key: (jnp.where(random.bernoulli(key, 0.8, x.shape), x / 0.8, 0), None), x, random.split(key, 3)
        )[0]

    key = random.key(int(abs(draw(1)[0]) * 1000))
    yield Program("random normal", lambda k: (random.normal(k, (3, 4)), random.truncated_normal(k, -1, 2, (5,))), [key])
    yield Program(
        "random integers",
        lambda k: (random.randint(k, (6,), 0, 50), random.permutation(random.fold_in(k, 3), 9)),
        [key],
    )
    yield Program("random dropout", dropout, [key, draw(4, 5)])
    yield Program(
        "random choices", lambda k, x: (random.categorical(k, x), random.choice(k, 9, (3,), False)), [key, draw(4, 5)]
    )
    yield Program("random rejection", lambda k: (random.gamma(k, 2.0, (3,)), random.poisson(k, 3.0, (4,))), [key])
    yield Program("random rbg keys", lambda k: random.uniform(random.split(k)[1], (3, 3)), [random.key(5, impl="rbg")])
    yield Program(
        "random bit generators", generated, [np.array([1, 2, 2**32 - 2, 2**32 - 1], np.uint32)], is_exact=True
    )


def polymorphic(draw: Draw) -> Iterator[Program]:
    def convolved(x: Any, kernel: Any) -> Any:
        return lax.reduce_window(lax.conv(x, kernel, (2,), "SAME"), 0.0, lax.add, (1, 1, 2), (1, 1, 1), "SAME")

    def noise(key: Any, x: Any) -> Any:
        return x + random.normal(key, x.shape)

    labels = np.array([0, 2, 1, 1, 0], np.int32)
    yield Program(
        "polymorphic attention", attention, [draw(2, 3, 4), {it: draw(4, 4) for it in "qkvo"}], ["b, t, 4", None]
    )
    yield Program("polymorphic training step", training_step, [layers(draw), draw(5, 4), labels], [None, "b, 4", "b"])
    yield Program(
        "polymorphic running sums", lambda x: (jnp.cumsum(x, 0), lax.cummax(x, 1, True)), [draw(5, 3)], ["b, n"]
    )
    yield Program("polymorphic top k", lambda x: lax.top_k(x, x.shape[1] - 1), [draw(2, 5)], ["2, n + 1"])
    yield Program(
        "polymorphic layout",
        lambda x: jnp.pad(jnp.concatenate([x, x[1:]]), 1).reshape(-1)[::2],
        [draw(6, 2)],
        ["2*b, 2"],
    )
    yield Program("polymorphic convolution", convolved, [draw(2, 2, 9), draw(3, 2, 3)], ["b, 2, n + 4", None])
    yield Program(
        "polymorphic solve",
        lambda a: (jnp.linalg.inv(a + 4 * jnp.eye(3)), jnp.linalg.qr(a)),
        [draw(2, 3, 3)],
        ["b, 3, 3"],
    )
    yield Program("polymorphic noise", noise, [random.key(1), draw(3, 2)], [None, "b, 2"])
    yield Program("polymorphic rbg noise", noise, [random.key(1, impl="rbg"), draw(3, 2)], [None, "b, 2"])
    yield Program("polymorphic scan", lambda x: lax.scan(lambda c, x: (c / 2 + x, c), x[0], x), [draw(4, 2)], ["t, 2"])


def sharded(draw: Draw) -> Iterator[Program]:
    mesh = Mesh(np.array(jax.devices()).reshape(4, 2), ("data", "model"))
    mapped = functools.partial(jax.shard_map, mesh=mesh, check_vma=False)
    both, rows = P("data", "model"), P("data")

    def constrained(x: Any, w: Any) -> Any:
        return jnp.tanh(lax.with_sharding_constraint(x @ w, NamedSharding(mesh, both)))

    @mapped(in_specs=(P(), rows, rows), out_specs=P())
    def data_parallel(weights: Any, x: Any, labels: Any) -> Any:
        return lax.pmean(jax.grad(loss)(weights, x, labels), "data")

    @mapped(in_specs=(both, P("model")), out_specs=both)
    def product(x: Any, w: Any) -> Any:
        return lax.psum_scatter(x @ w, "model", scatter_dimension=1, tiled=True)

    @mapped(in_specs=rows, out_specs=rows)
    def ring(x: Any) -> Any:
        def step(turn: Any, state: Any) -> Any:
            passed = lax.ppermute(state[0], "data", [(i, (i + 1) % 4) for i in range(4)])
            return passed, state[1] + passed * turn

        return lax.fori_loop(0, 3, step, (x, x))[1] + lax.ppermute(x, "data", [(0, 2)])

    @mapped(in_specs=both, out_specs=(P(("model", "data")), P(None, "model"), P()))
    def exchanged(x: Any) -> Any:
        turned = lax.all_to_all(x, "data", 1, 0, tiled=True) + lax.axis_index("model")
        return turned, lax.all_gather(x, "data", tiled=True), lax.pmax(x, ("data", "model"))

    @mapped(in_specs=both, out_specs=both)
    def branching(x: Any) -> Any:
        return lax.cond(lax.axis_index("data") % 2 == 0, jnp.sin, jnp.exp, lax.psum(x, "model"))

    @mapped(in_specs=rows, out_specs=rows, axis_names={"data"})
    def nested(x: Any) -> Any:
        inner = jax.shard_map(
            lambda x: x * lax.psum(x, "model"),
            in_specs=P(None, "model"),
            out_specs=P(None, "model"),
            axis_names={"model"},
        )
        return inner(x) - lax.pmean(x, "data")

    @mapped(in_specs=(P(), rows), out_specs=rows)
    def noisy(key: Any, x: Any) -> Any:
        return x + random.normal(random.fold_in(key, lax.axis_index("data")), x.shape)

    yield Program("sharded by constraints", constrained, [draw(8, 3), draw(3, 4)])
    yield Program("sharded gradients", data_parallel, [layers(draw), draw(8, 4), np.arange(8, dtype=np.int32) % 3])
    yield Program("sharded product", product, [draw(8, 4), draw(4, 6)])
    yield Program(
        "sharded product gradient", jax.grad(lambda x, w: (product(x, w) ** 2).sum(), (0, 1)), [draw(8, 4), draw(4, 6)]
    )
    yield Program("sharded ring", ring, [draw(8, 2)])
    yield Program("sharded exchanges", exchanged, [draw(8, 8)])
    yield Program("sharded branches", branching, [draw(4, 4)])
    yield Program("sharded in two steps", nested, [draw(8, 4)])
    yield Program("sharded noise", noisy, [random.key(2), draw(8, 2)])


def as_array(value: Any) -> Any:
    return np.asarray(random.key_data(value) if jnp.issubdtype(value.dtype, jax.dtypes.prng_key) else value)


def disagreement(results: pathlib.Path, expected: list[Any], is_exact: bool) -> str | None:
    paths = sorted(results.iterdir(), key=lambda path: int(path.suffixes[-2][1:]))
    if len(paths) != len(expected):
        return f"{len(paths)} results, but expected {len(expected)}"
    for index, (ours, theirs) in enumerate(zip(map(np.load, paths), expected)):
        if ours.shape != theirs.shape:
            return f"result {index} has the shape {ours.shape}, but expected {theirs.shape}"
        tolerance = NARROW_TOLERANCE if theirs.dtype.itemsize < 4 else TOLERANCE
        tolerance *= not is_exact and jnp.issubdtype(theirs.dtype, jnp.inexact)
        close = np.isclose(ours, theirs.astype(ours.dtype), tolerance, tolerance, equal_nan=True)
        if not close.all():
            at = tuple(np.argwhere(~close)[0].tolist())
            return f"result {index} at {list(at)} is {ours[at]}, but expected {theirs[at]}"
    return None


def compare(command: list[str], program: Program, folder: pathlib.Path) -> str | None:
    """A polymorphic export is run as it is, and again after it is made static."""
    function = jax.jit(program.function, keep_unused=True)
    specs = export.symbolic_args_specs(program.inputs, program.shapes) if program.shapes else program.inputs
    unstable = [f"lapack_{kind}{name}_ffi" for kind in "sc" for name in ["geqp3", "ormqr", "unmqr"]]
    checks = [export.DisabledSafetyCheck.custom_call(it) for it in unstable]
    files = [folder / "exported.mlir"]
    files[0].write_text(export.export(function, disabled_checks=checks)(*specs).mlir_module())
    np.savez(folder / "inputs.npz", *map(as_array, jax.tree.leaves(program.inputs)))
    expected = [as_array(it) for it in jax.tree.leaves(function(*program.inputs))]
    steps = []
    if program.shapes:
        names = {"float32": "f32", "int32": "i32", "uint32": "ui32"}
        arrays = map(as_array, jax.tree.leaves(program.inputs))
        types = ",".join(f"tensor<{'x'.join([*map(str, it.shape), names[it.dtype.name]])}>" for it in arrays)
        passes = [
            f"--stablehlo-refine-arguments=types={types}",
            "--stablehlo-refine-shapes",
            "--stablehlo-canonicalize-dynamism",
        ]
        files.append(folder / "static.mlir")
        steps.append(["opt", str(files[0]), *passes, "-o", str(files[1])])
    steps += [
        ["run", str(it), "--input", str(folder / "inputs.npz"), "--output", str(folder / it.stem)] for it in files
    ]
    for step in [["check", "--deny", "warnings", str(files[0])], *steps]:
        done = subprocess.run(command + step, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            return f"{step[0]}: {(done.stderr + done.stdout)[:600]}"
    if program.shapes and any("?" in it for it in files[1].read_text().splitlines() if "tensor<" in it):
        return "a size is still dynamic"
    return next(filter(None, (disagreement(folder / it.stem, expected, program.is_exact) for it in files)), None)


def all_programs(seed: int) -> Iterator[Program]:
    generator = np.random.default_rng(seed)
    for group in [plain, algebra, randomness, polymorphic, sharded]:
        yield from group(lambda *shape: generator.standard_normal(shape, np.float32))


def main(seed: str, wanted: str, *command: str) -> int:
    faults = []
    for program in (it for it in all_programs(int(seed)) if wanted in it.name):
        with tempfile.TemporaryDirectory() as folder:
            faults.append(compare(list(command), program, pathlib.Path(folder)))
        if faults[-1]:
            print(f"{program.name}: {faults[-1]}", flush=True)
    print(f"{faults.count(None)} of {len(faults)} JAX programs agree")
    return int(not faults or any(faults))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
