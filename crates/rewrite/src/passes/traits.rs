//! The folds that an op's traits imply.

use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::require;

use crate::{Conventions, Match, Matched, Pattern, Val, pattern};

pub(crate) const FOLDS: &[Pattern] =
    &[pattern!(&["*"], constants_last), pattern!(&["*"], repeated)];

fn constants_last(m: Match<'_>) -> Matched {
    require!(m.has(Trait::Commutative));
    require!(Conventions::of(m.op.name().dialect(), m.registry()).sorts_operands);
    let is_constant = |value: &Val<'_>| value.constant().is_ok();
    let mut operands = m.all_operands();
    require!(!operands.is_sorted_by_key(is_constant));
    operands.sort_by_key(is_constant);
    m.set_operands(operands)
}

/// `f(f(x))` is `f(x)` for an idempotent `f`, and `x` for an involution.
fn repeated(m: Match<'_>) -> Matched {
    if let Ok([left, right]) = m.operands() {
        require!(left == right && m.has(Trait::Idempotent));
        return m.fold_to(left);
    }
    let [operand] = m.operands()?;
    let inner = operand.made_by(m.name())?;
    if m.has(Trait::Idempotent) {
        return m.fold_to(operand);
    }
    require!(m.has(Trait::Involution));
    m.fold_to(inner.operand(0)?)
}
