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
    let flops = flops.unwrap_or_default();
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M")]
        .into_iter()
        .find(|it| flops.constant() as f64 >= it.0 && !flops.is_symbolic());
    let title = match units {
        Some((unit, prefix)) => format!(
            "{}{:.2} {prefix}FLOPs",
            if flops.is_partial { "at least " } else { "" },
            flops.constant() as f64 / unit
        ),
        None => format!("{flops} FLOPs"),
    };
    CodeLens { command: Some(Command::new(title, String::new(), None)), data: None, ..lens }
}
