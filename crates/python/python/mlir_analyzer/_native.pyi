import os
from collections.abc import Callable, Iterable
from typing import Any, Generic, Literal, TypeVar, final

from numpy.typing import ArrayLike, NDArray

from ._records import Diagnostics, Finding, Graph, Match, Severity, SourceLine, Summary, Validation

__all__ = ["Attribute", "Block", "File", "Function", "Op", "Query", "Region", "Type", "Value", "main"]

_Answer = TypeVar("_Answer")
_Check = TypeVar("_Check", bound=Callable[[Function], Iterable[Finding | tuple[Op, str]] | Finding | None])

def main(arguments: list[str]) -> int: ...

@final
class File:
    """A text, and what has been computed about it. Offsets index `text`."""

    def __new__(
        cls,
        text: str,
        *,
        settings: str | os.PathLike[str] | None = None,
        inputs: Callable[..., Iterable[ArrayLike]] | None = None,
    ) -> File:
        """`settings` is the path of an `mlir-analyzer.toml`. `inputs` turns what `run` is given into `main`'s arguments."""
    @staticmethod
    def open(path: str | os.PathLike[str]) -> File: ...
    text: str
    def edit(self, start: int, end: int, text: str) -> None:
        """Replaces `self.text[start:end]`. Handles that were taken before are then stale."""
    def diagnostics(self) -> Diagnostics: ...
    @property
    def functions(self) -> dict[str, Function]:
        """By name, in the order of the text. A second `@f` is `f#2`."""
    def ops(self) -> list[Op]: ...
    def op_at(self, offset: int) -> Op | None: ...
    def query(self, pattern: str) -> list[Op]:
        """The ops that fit a pattern such as `tf.Relu(tf.BiasAdd(tf.Conv2D, *))`."""
    def matches(self, pattern: str) -> list[Match]:
        """The same, with what the pattern's `$names` stand for."""
    def run(self, *inputs: Any, function: str | None = None) -> list[NDArray[Any]]:
        """Runs `function`, or else the only one, or `main`. bfloat16 and float8 results come as float32."""
    def graph(self, function: str | None = None) -> Graph:
        """The dataflow of a function and its callees; by default of `@main`, or else of the first."""
    def run_passes(self, pipeline: str) -> str:
        """The text after the passes. The file stays as it is."""
    def validate_passes(self, pipeline: str) -> list[Validation]: ...
    def assume_shapes(self, *shapes: str) -> None:
        """Infers as if arguments had other shapes, each written as `main:0=1x?x3`."""
    def diff(self, later: File) -> str:
        """A unified diff without regard to renumbering."""
    def add_lint(self, check: _Check, *, name: str | None = None, severity: Severity = "warning") -> _Check:
        """Has `diagnostics` call `check` for each function that has changed. It is also a decorator."""

@final
class Query(Generic[_Answer]):
    """A function of a function, which runs again only when something that it has read has changed.

    An answer outlives edits, so it should hold no op or value.
    """

    def __new__(cls, compute: Callable[[Function], _Answer]) -> Query[_Answer]: ...
    @classmethod
    def __class_getitem__(cls, key: Any) -> Any: ...
    def __call__(self, function: Function) -> _Answer: ...
    @property
    def executions(self) -> int: ...

@final
class Function:
    @property
    def name(self) -> str: ...
    @property
    def op(self) -> Op: ...
    @property
    def arguments(self) -> list[Value]: ...
    @property
    def blocks(self) -> list[Block]: ...
    def ops(self) -> list[Op]:
        """At any depth, in the order of the text."""
    def callers(self) -> list[Op]: ...
    def summary(self) -> Summary | None:
        """`None` for a declaration."""

@final
class Op:
    @property
    def name(self) -> str: ...
    @property
    def line(self) -> int: ...
    @property
    def column(self) -> int: ...
    @property
    def is_written(self) -> bool:
        """False for an op that another's syntax implies. It then has no `span` and no `text`."""
    @property
    def span(self) -> tuple[int, int] | None:
        """Where `text` is in the file's."""
    @property
    def text(self) -> str: ...
    @property
    def operands(self) -> list[Value]: ...
    @property
    def results(self) -> list[Value]: ...
    @property
    def regions(self) -> list[Region]: ...
    @property
    def attributes(self) -> dict[str, Attribute]:
        """Those that are written."""
    def attribute(self, name: str) -> Any:
        """The `value` of an attribute or of its default, or `None`."""
    @property
    def parent(self) -> Op | None: ...
    @property
    def function(self) -> Function | None: ...
    @property
    def source_lines(self) -> list[SourceLine]:
        """JAX puts the innermost call first, and TensorFlow the outermost."""
    @property
    def source_names(self) -> list[str]: ...
    def walk(self) -> list[Op]:
        """This op and all that are in it."""
    def callees(self) -> list[Function]: ...
    def slice(self) -> str:
        """A module with this op and all that it depends on."""

@final
class Value:
    @property
    def name(self) -> str | None: ...
    @property
    def type(self) -> Type:
        """As it is written."""
    @property
    def inferred_type(self) -> Type: ...
    @property
    def shape(self) -> tuple[int | None, ...] | None:
        """That of `inferred_type`."""
    @property
    def symbols(self) -> dict[int, str]:
        """The axes whose dynamic sizes have an identity, such as `2 * dim(%x, 0)`."""
    @property
    def live_when(self) -> str | None:
        """Its predicate in a `tf_executor.graph`."""
    @property
    def producer(self) -> Op | None: ...
    @property
    def uses(self) -> list[tuple[Op, int]]:
        """Each op that uses it, and as which operand."""
    @property
    def constant(self) -> NDArray[Any] | None: ...

@final
class Region:
    @property
    def blocks(self) -> list[Block]: ...

@final
class Block:
    @property
    def label(self) -> str | None: ...
    @property
    def arguments(self) -> list[Value]: ...
    @property
    def successors(self) -> list[Block]: ...
    def ops(self) -> list[Op]: ...

@final
class Type:
    """It prints as its spelling, and compares with one."""

    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    @property
    def kind(self) -> Literal["integer", "float", "tensor", "memref", "vector", "other", "unknown"]: ...
    @property
    def element(self) -> Type: ...
    @property
    def shape(self) -> tuple[int | None, ...] | None:
        """With `None` for a dynamic size, and itself `None` without a rank."""
    @property
    def width(self) -> int | None: ...

@final
class Attribute:
    """It prints as its spelling, and compares with one."""

    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    @property
    def value(self) -> Any:
        """A bool, a number, a string, a list, a dict, an array or a `Type`; else the attribute itself."""
