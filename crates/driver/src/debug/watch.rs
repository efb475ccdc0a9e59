//! The values of one run, and its first NaN as a diagnostic.

use mlir_analyzer_db::Document;
use mlir_analyzer_interpreter::debug::{FirstNan, Keep, Record, Recorder};
use mlir_analyzer_interpreter::{RunOptions, path};
use mlir_analyzer_ir::{Anchor, Body, Code, Value, ValueId};

use super::places::{ValuePlace, frame, function_of};
use crate::Diagnostic;
use crate::execute::Executed;

/// Of a deep recursion, only the innermost calls are shown.
const MOST_FRAMES: usize = 12;

/// What is to be looked at in a run.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    pub keep: Keep,
    /// The values to show, each as `%x` or `@function:%x`.
    pub chosen: Vec<String>,
    pub stops_at_nan: bool,
}

#[derive(Clone, Debug)]
pub struct Seen {
    pub place: ValuePlace,
    pub record: Record,
    pub is_chosen: bool,
}

impl Watch {
    pub(crate) fn is_idle(&self) -> bool {
        self.keep == Keep::Nothing && self.chosen.is_empty() && !self.stops_at_nan
    }
}

/// A name with no function means the entry's value, if that has one.
pub(crate) fn values_named(
    document: &Document,
    body: &Body,
    wanted: &str,
    options: &RunOptions,
) -> Vec<ValueId> {
    let (function, name) =
        wanted.rsplit_once(':').map_or((None, wanted), |(function, name)| (Some(function), name));
    let name = name.trim_start_matches('%');
    let named: Vec<_> =
        body.defined_values().filter(|it| it.name() == name || it.key() == name).collect();
    let within = |function: &str| -> Vec<ValueId> {
        let is_in = |it: &&Value<'_>| {
            function_of(document, **it)
                .is_some_and(|it| path(it)[1..] == *function.trim_start_matches('@'))
        };
        named.iter().filter(is_in).map(|it| it.id()).collect()
    };
    match (function, within(options.entry.as_deref().unwrap_or("main"))) {
        (Some(function), _) => within(function),
        (None, own) if own.is_empty() => named.iter().map(|it| it.id()).collect(),
        (None, own) => own,
    }
}

/// Adds what `recorder` has seen.
pub(crate) fn collect(
    document: &Document,
    body: &Body,
    recorder: Recorder<'_>,
    executed: &mut Executed,
) {
    let place = |value| ValuePlace::of(document, body.value(value));
    for (value, record) in recorder.records.into_iter().flatten() {
        executed.values.push(Seen {
            place: place(value),
            record,
            is_chosen: recorder.chosen.contains(&value),
        });
    }
    executed
        .nans
        .extend(recorder.first_nans.iter().flatten().map(|it| described(document, body, it)));
    executed.first_with_nan = executed.first_with_nan.take().or(recorder.first_with_nan.map(place));
}

fn described(document: &Document, body: &Body, nan: &FirstNan) -> Diagnostic {
    let (op, range) = (body.op(nan.op), |anchor| document.source_range(body, anchor));
    let what =
        if nan.element.parts().iter().any(|it| it.is_nan()) { "a NaN" } else { "an infinity" };
    let at = range(op.into()).unwrap_or_default();
    let mut found = Diagnostic::new(Code::RunFailed, at, format!("`{}` makes {what}", op.name()));
    for (index, operand) in nan.operands.iter().enumerate() {
        let Some((summary, element)) = operand else { continue };
        let name = op.operand(index).map(Value::name).filter(|it| !it.is_empty());
        let name = name.map_or(format!("operand {index}"), |name| format!("%{name}"));
        let there =
            element.as_ref().map_or(String::new(), |it| format!(", and {it} at {:?}", nan.index));
        found = found.label(
            range(Anchor::Operand(nan.op, index)).unwrap_or(at),
            format!("{name} is {summary}{there}"),
        );
    }
    found.labels.extend(nan.frames.iter().take(MOST_FRAMES).map(|it| frame(document, body, it)));
    found = found.note(match nan.index.is_empty() {
        true => format!("the result is {}", nan.element),
        false => {
            format!("the result is {} at {:?}; in all it is {}", nan.element, nan.index, nan.result)
        }
    });
    found
}
