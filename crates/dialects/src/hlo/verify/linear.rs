//! The attributes of products, convolutions and solvers.

use mlir_analyzer_ir::{Attr, Code};

use crate::Hooks;
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("dot dot_general convolution", precision_config);
    hooks.verify("triangular_solve", |cx| {
        ensure!(
            cx,
            cx.case("transpose_a")? != "TRANSPOSE_INVALID",
            Code::InvalidAttribute,
            "`transpose_a` must be `NO_TRANSPOSE`, `TRANSPOSE` or `ADJOINT`"
        );
        Ok(())
    });
}

pub(crate) fn precision_config(cx: &Check<'_>) -> Verdict {
    let config = cx.attr("precision_config").and_then(Attr::as_array).or_unchecked()?;
    ensure!(
        cx,
        config.len() <= 2,
        Code::InvalidAttribute,
        "`precision_config` has an entry for each of two operands, not {}",
        config.len()
    );
    let is_default = config.iter().all(|precision| precision.as_case() == Some("DEFAULT"));
    ensure!(
        cx,
        is_default || cx.attr("algorithm").is_none(),
        Code::InvalidAttribute,
        "with an algorithm, each precision must be `DEFAULT`"
    );
    Ok(())
}
