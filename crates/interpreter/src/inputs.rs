//! The arguments that a run's inputs stand for.

use mlir_analyzer_ir::{Body, Value};
use mlir_analyzer_semantics::Registry;

use crate::RunError;
use crate::program::Program;

/// Those of the first function that [`crate::run`] would run, but for the ones bound to globals.
pub fn entry_inputs<'a>(
    body: &'a Body,
    registry: &'a Registry,
    entry: Option<&str>,
) -> Result<Vec<Value<'a>>, RunError> {
    let program = Program::new(body, registry);
    let Some(&function) = crate::run::entries(&program, entry)?.first() else {
        return Ok(Vec::new());
    };
    let arguments = function.entry(0).into_iter().flat_map(|block| block.arguments());
    Ok(arguments
        .zip(program.parameters(function))
        .filter(|(_, it)| it.bound.is_none())
        .map(|it| it.0)
        .collect())
}
