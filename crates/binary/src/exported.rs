//! What `jax.export.Exported.serialize` gives: a flatbuffer around a portable artifact.

use std::sync::Arc;

use itertools::Itertools;
use mlir_analyzer_semantics::Registry;

use crate::table::{Flat, Table};
use crate::{Decoded, Result, bytecode};

const FUNCTION_NAME: u16 = 1;
const INPUTS: u16 = 3;
const PLATFORMS: u16 = 9;
const MODULE: u16 = 13;
const KEPT_INPUTS: u16 = 15;
const GRADIENT: u16 = 17;

/// A file that is cut short is still known by the start of its module.
pub(crate) fn is_exported(file: &[u8]) -> bool {
    let has_module = |at: usize| {
        file[at..].starts_with(bytecode::MAGIC) && file[at..].get(5..15) == Some(b"StableHLO_")
    };
    let whole =
        || Flat::new(file).root()?.range(MODULE).map(|it| file[it].starts_with(bytecode::MAGIC));
    matches!(file, [4..=255, 0, 0, 0, ..])
        && whole().unwrap_or_else(|_| (0..file.len().min(1 << 20)).any(has_module))
}

pub(crate) fn read(file: &Arc<Vec<u8>>, registry: &Registry) -> Result<Decoded> {
    let flat = Flat::new(file);
    let root = flat.root()?;
    let mut decoded = bytecode::read(file, root.range(MODULE)?, registry)?;
    decoded.text.insert_str(0, &summary(root)?);
    Ok(decoded)
}

/// What the artifact says beside its module, as comments.
fn summary(root: Table<'_>) -> Result<String> {
    let mut text = format!("// JAX's export of `{}`", root.string(FUNCTION_NAME)?.escape_default());
    let platforms = root.strings(PLATFORMS)?;
    text += &format!(" for {}.\n", platforms.iter().map(|it| it.escape_default()).format(", "));
    let (kept, inputs) = (root.numbers::<u16>(KEPT_INPUTS)?, root.tables(INPUTS)?.len());
    if kept.len() < inputs {
        text += &format!("// Of its {inputs} flattened arguments, `@main` takes {kept:?}.\n");
    }
    if root.table(GRADIENT)?.is_some() {
        text += "// The artifact also has the function's gradient, which is not shown.\n";
    }
    Ok(text)
}
