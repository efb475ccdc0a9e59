"""The plain values and the exceptions that the native module makes."""

from __future__ import annotations

import html
import io
import os
import pathlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from ._native import Op, Value

Severity = Literal["error", "warning", "hint"]

# A notebook slows down with a longer table.
_MOST_ROWS = 500


def _table(heads: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def row(tag: str, cells: Iterable[object]) -> str:
        inside = (f'<{tag} style="text-align: left">{html.escape(str(it))}</{tag}>' for it in cells)
        return f"<tr>{''.join(inside)}</tr>"

    body = "".join(row("td", it) for it in rows[:_MOST_ROWS])
    more = f"<p>and {len(rows) - _MOST_ROWS:,} more</p>" if len(rows) > _MOST_ROWS else ""
    # The classes keep a notebook from reading `$a$` as a formula.
    return f'<table class="tex2jax_ignore mathjax_ignore">{row("th", heads)}{body}</table>{more}'


class Label(NamedTuple):
    """Another place that explains a diagnostic."""

    start: int
    end: int
    message: str


class Fix(NamedTuple):
    """`file.edit(fix.start, fix.end, fix.replacement)` mends the diagnostic."""

    title: str
    start: int
    end: int
    replacement: str


class Diagnostic(NamedTuple):
    """`line` and `column` count from 1; `start` and `end` index the file's text."""

    severity: Severity
    code: str
    message: str
    line: int
    column: int
    start: int
    end: int
    labels: tuple[Label, ...]
    notes: tuple[str, ...]
    fix: Fix | None

    def __str__(self) -> str:
        return f"{self.line}:{self.column}: {self.severity}[{self.code}]: {self.message}"


class Diagnostics(list[Diagnostic]):
    """A list that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        rows = [(it.line, it.column, it.severity, it.code, it.message) for it in self]
        return _table(["Line", "Column", "Severity", "Code", "Message"], rows) if rows else "<p>No diagnostics</p>"


class Total(NamedTuple):
    """A sum. If it `is_partial`, terms that are not known are missing from it."""

    known: int
    is_partial: bool

    def __str__(self) -> str:
        return f"{'at least ' if self.is_partial else ''}{self.known:,}"


class Summary(NamedTuple):
    """What a function holds, and what running it costs. A notebook shows it as tables."""

    function: str
    ops: dict[str, int]
    parameters: Total
    flops: Total
    peak_bytes: Total

    def _repr_html_(self) -> str:
        totals = [(self.function, self.parameters, self.flops, self.peak_bytes)]
        ops = sorted(self.ops.items(), key=lambda it: -it[1])
        return _table(["Function", "Parameters", "FLOPs", "Peak live bytes"], totals) + _table(["Op", "Count"], ops)


class SourceLine(NamedTuple):
    """A place in the program that an op was made from."""

    path: str
    line: int
    column: int


class Match(NamedTuple):
    """An op that fits a pattern, and the value of each `$name`, by the name alone."""

    op: Op
    captures: dict[str, Value]


class Graph(NamedTuple):
    """A dataflow graph, which a notebook shows. `html` is a whole page that needs no network."""

    html: str

    def save(self, path: str | os.PathLike[str]) -> None:
        pathlib.Path(path).write_text(self.html, encoding="utf-8")

    def __repr__(self) -> str:
        return "<Graph: show it in a notebook, or save(path) it as a page>"

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 640px; border: 1px solid #8884; resize: vertical"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


class Validation(NamedTuple):
    """What running one function before and after passes has shown."""

    function: str
    verdict: Literal["same", "different", "not checked"]
    reason: str


class Finding(NamedTuple):
    """What a lint yields. A `replacement` for the op's whole text is offered as a fix."""

    op: Op
    message: str
    replacement: str | None = None
    title: str = "Replace the op"


class Error(Exception):
    """A call was refused."""

    diagnostics: Sequence[Diagnostic] = ()


class DiagnosticsError(Error):
    """The file has errors, or a pass or a run has failed on it."""

    def __init__(self, diagnostics: Diagnostics) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        more = f" (and {len(self.diagnostics) - 1} more)" if len(self.diagnostics) > 1 else ""
        return "".join(map(str, self.diagnostics[:1])) + more


class PatternError(Error, ValueError):
    """A pattern is wrong at `column`, which counts from 1."""

    def __init__(self, message: str, column: int) -> None:
        super().__init__(message, column)
        self.column = column

    def __str__(self) -> str:
        return str(self.args[0])


class StaleError(Error):
    """A function, op or value was taken from its file before an edit."""


def as_finding(given: Any) -> Finding:
    if not isinstance(given, tuple) or not 2 <= len(given) <= len(Finding._fields):
        raise TypeError(f"a lint must yield `Finding(op, message)`, not {given!r}")
    return Finding(*given)


def lint_name(check: object) -> str:
    name = str(getattr(check, "__name__", ""))
    return name.replace("_", "-") if name.isidentifier() else "lint"


# NumPy is imported late, since the program starts through this package and needs none.
def from_npy(data: bytes) -> NDArray[Any]:
    import numpy

    array: NDArray[Any] = numpy.load(io.BytesIO(data), allow_pickle=False)
    return array


def to_npy(given: ArrayLike) -> bytes:
    import numpy

    array, data = numpy.asarray(given), io.BytesIO()
    if array.dtype.isbuiltin == 2:  # bfloat16, float8 and int4, which the format lacks
        array = array.astype(numpy.int8 if "int" in array.dtype.name else numpy.float32)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"an input must be an array of numbers, not of {array.dtype}")
    numpy.save(data, array.copy(order="C"), allow_pickle=False)
    return data.getvalue()
