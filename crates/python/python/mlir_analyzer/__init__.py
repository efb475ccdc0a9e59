"""An incremental analyzer for textual MLIR: diagnostics, shapes, queries, passes and an interpreter."""

from ._loading import load
from ._native import Attribute, Block, File, Function, Op, Query, Region, Type, Value
from ._records import (
    Diagnostic,
    Diagnostics,
    DiagnosticsError,
    Error,
    Finding,
    Fix,
    Graph,
    Label,
    Match,
    PatternError,
    SourceLine,
    StaleError,
    Summary,
    Total,
    Validation,
)

__all__ = [
    "Attribute",
    "Block",
    "Diagnostic",
    "Diagnostics",
    "DiagnosticsError",
    "Error",
    "File",
    "Finding",
    "Fix",
    "Function",
    "Graph",
    "Label",
    "Match",
    "Op",
    "PatternError",
    "Query",
    "Region",
    "SourceLine",
    "StaleError",
    "Summary",
    "Total",
    "Type",
    "Validation",
    "Value",
    "load",
]
