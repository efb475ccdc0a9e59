//! Where the runs of two files part.

use mlir_analyzer_db::Document;
use mlir_analyzer_interpreter::debug::{self, Outcome, Parting, Side};
use mlir_analyzer_interpreter::{RunError, RunOptions};
use mlir_analyzer_ir::{Body, Location, ValueId};
use mlir_analyzer_syntax::TextRange;

use super::only_chunk;
use super::places::{ValuePlace, frame, location_parts};
use crate::Diagnostic;
use crate::execute::{load_errors, located};
use crate::resources::with_blobs;

/// Loops and calls in words, with their places.
type Frames = Vec<(TextRange, String)>;

#[derive(Debug, Default)]
pub struct Compared {
    /// For each file, why it does not load or has stopped.
    pub diagnostics: [Vec<Diagnostic>; 2],
    pub outcome: Outcome,
    /// Those of the first values that differ, each with the loops and calls around it.
    pub first: Option<[(ValuePlace, Frames); 2]>,
    /// Those of each of the outcome's layers.
    pub layers: Vec<[ValuePlace; 2]>,
}

pub fn compare(
    documents: [&Document; 2],
    options: &RunOptions,
    tolerance: Option<f64>,
) -> Result<Compared, RunError> {
    let mut compared = Compared { diagnostics: documents.map(load_errors), ..Compared::default() };
    if compared.diagnostics.iter().any(|it| !it.is_empty()) {
        return Ok(compared);
    }
    let chunks = [only_chunk(documents[0])?, only_chunk(documents[1])?];
    let bodies = [0, 1].map(|at| {
        with_blobs(documents[at], chunks[at], documents[at].start_rewrite(chunks[at]).body)
    });
    let locations = [0, 1].map(|at| {
        let (document, body) = (documents[at], &bodies[at]);
        move |value| location_text(document, body, value)
    });
    let sides = [0, 1].map(|at| Side {
        body: &bodies[at],
        registry: documents[at].registry(),
        location: &locations[at],
    });
    let outcome = debug::compare(sides, options, tolerance)?;
    if let Some((at, fault)) = &outcome.fault {
        compared.diagnostics[*at].push(located(documents[*at], chunks[*at], &bodies[*at], fault));
    }
    let place = |pair: &Parting, at: usize| {
        ValuePlace::of(documents[at], bodies[at].value(pair.moments[at].value))
    };
    let frames = |pair: &Parting, at: usize| {
        pair.moments[at].frames.iter().map(|it| frame(documents[at], &bodies[at], it)).collect()
    };
    compared.first =
        outcome.first.as_ref().map(|pair| [0, 1].map(|at| (place(pair, at), frames(pair, at))));
    compared.layers =
        outcome.layers.iter().map(|it| [0, 1].map(|at| place(&it.pair, at))).collect();
    Ok(Compared { outcome, ..compared })
}

fn location_text(document: &Document, body: &Body, value: ValueId) -> String {
    let parts = body.value(value).producer().map_or(Vec::new(), |op| location_parts(document, op));
    let text = |part| match part {
        Location::File { path, start, .. } => {
            format!("{}{start:?}", String::from_utf8_lossy(&path))
        }
        Location::Name { name, .. } => format!("{};", String::from_utf8_lossy(&name)),
        _ => String::new(),
    };
    parts.into_iter().map(text).collect()
}
