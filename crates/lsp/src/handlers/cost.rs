//! The lens that has a function's FLOPs.

use mlir_analyzer_driver::cost;
use tower_lsp::lsp_types::{CodeLens, Command};

use super::Context;

/// With the key `cost` in its data.
pub(super) fn is_its(lens: &CodeLens) -> bool {
    lens.data.as_ref().is_some_and(|data| data.get("cost").is_some())
}

pub(super) fn resolve(context: &Context<'_>, lens: CodeLens) -> CodeLens {
    let flops = context.file.and_then(|file| {
        let function = file.document.op_at(file.offset(lens.range.start))?.function()?;
        Some(cost(&file.document, function))
    });
    let rounded = |word: &str| {
        let count = word.parse::<u64>().ok()? as f64;
        let (unit, prefix) =
            [(1e12, 'T'), (1e9, 'G'), (1e6, 'M')].into_iter().find(|it| count >= it.0)?;
        Some(format!("{:.2} {prefix}", count / unit))
    };
    let exact = flops.unwrap_or_default().to_string();
    let total = exact
        .split(' ')
        .map(|word| rounded(word).unwrap_or_else(|| word.into()))
        .collect::<Vec<_>>()
        .join(" ");
    let gap = if exact.rsplit(' ').next().and_then(rounded).is_some() { "" } else { " " };
    let title = format!("{total}{gap}FLOPs");
    CodeLens { command: Some(Command::new(title, String::new(), None)), data: None, ..lens }
}
