//! From the values of a run to their places in the file, and in the program that it was made from.

use mlir_analyzer_db::Document;
use mlir_analyzer_interpreter::debug::Frame;
use mlir_analyzer_interpreter::path;
use mlir_analyzer_ir::{Body, Location, Name, Op, Value};
use mlir_analyzer_syntax::TextRange;

#[derive(Clone, Debug)]
pub struct ValuePlace {
    /// Such as `@main`.
    pub function: String,
    /// Such as `%3#1`; empty if the text gives it none.
    pub name: String,
    /// An argument has none.
    pub op: Option<Name>,
    /// Of its name, or else of its op.
    pub range: TextRange,
    /// Such as `loss.py:12:8`.
    pub source: Option<String>,
    /// The name in its location, such as `model/conv1/Relu`.
    pub layer: Option<String>,
}

pub(super) fn location_parts(document: &Document, op: Op<'_>) -> Vec<Location> {
    document.source_op(op).map_or(Vec::new(), |it| it.location_parts())
}

/// The line of the user's program from which `op` was made.
pub(crate) fn source_line(document: &Document, op: Op<'_>) -> Option<String> {
    document
        .source_op(op)?
        .source()
        .line()
        .map(|it| format!("{}:{}:{}", it.path, it.line, it.column))
}

pub(super) fn function_of<'a>(document: &Document, value: Value<'a>) -> Option<Op<'a>> {
    value.block()?.parent_op()?.ancestors().find(|&it| document.registry().is_function(it))
}

impl ValuePlace {
    pub(super) fn of(document: &Document, value: Value<'_>) -> ValuePlace {
        let (body, op) = (value.body(), value.producer());
        let own = document.source_value(value).and_then(|it| it.range());
        let owner = op.or_else(|| value.block()?.parent_op());
        ValuePlace {
            function: function_of(document, value).map(path).unwrap_or_default(),
            name: if value.name().is_empty() {
                String::new()
            } else {
                format!("%{}", value.name())
            },
            op: op.map(Op::name),
            range: own.or_else(|| document.source_range(body, owner?.into())).unwrap_or_default(),
            source: op.and_then(|op| source_line(document, op)),
            layer: op
                .and_then(|op| mlir_analyzer_db::Source::name_in(&location_parts(document, op))),
        }
    }
}

/// A loop or a call in words, with its place.
pub(super) fn frame(document: &Document, body: &Body, frame: &Frame) -> (TextRange, String) {
    let op = body.op(frame.op);
    let what = match frame.turn {
        Some(turn) => format!("in turn {} of this loop", turn + 1),
        None => "in this call".into(),
    };
    let from = source_line(document, op).map_or(String::new(), |line| format!(", from {line}"));
    // Within a callee, JAX names scopes from the call on.
    let scope =
        document.source_op(op).and_then(|it| it.source().scope).filter(|_| frame.turn.is_none());
    let layer = scope.map_or(String::new(), |scope| format!(", in {scope}"));
    (document.source_range(body, op.into()).unwrap_or_default(), what + &from + &layer)
}
