//! Ops that upstream has renamed or removed. They are still read, with a hint.

use mlir_analyzer_syntax::{Parse, Parser};

/// Notes that the op in hand is now called `name`.
pub(crate) fn renamed(p: &mut Parser<'_>, name: &str) -> Parse<()> {
    let at = p.op_name_range();
    let replacement =
        if p.text_of(at).starts_with('"') { format!("\"{name}\"") } else { name.to_owned() };
    p.old_spelling(at, format!("this op is now `{name}`"), replacement);
    Ok(())
}

/// Notes that an op with another syntax has taken the place of the one in hand.
pub(crate) fn replaced(p: &mut Parser<'_>, successor: &str) -> Parse<()> {
    p.old_construct(
        p.op_name_range(),
        format!("upstream has removed this op in favour of `{successor}`"),
    );
    Ok(())
}
