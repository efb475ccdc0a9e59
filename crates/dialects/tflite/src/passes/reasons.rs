//! Asking for what must be known of an operand, with a reason if it is not.

use mlir_analyzer_rewrite::{Matched, Val};
use mlir_analyzer_tensor::require;

/// `role` names the operand to the user.
pub(crate) trait Known<'a> {
    /// The value, if it is a constant.
    fn known(self, role: &str) -> Matched<Val<'a>>;

    fn known_rank(self, role: &str) -> Matched<usize>;

    fn known_shape(self, role: &str) -> Matched<&'static [i64]>;
}

impl<'a> Known<'a> for Val<'a> {
    fn known(self, role: &str) -> Matched<Val<'a>> {
        require!(self.constant().is_ok(), "{role} is not a constant");
        Ok(self)
    }

    fn known_rank(self, role: &str) -> Matched<usize> {
        require!(self.rank().is_ok(), "the rank of {role} is not known");
        self.rank()
    }

    fn known_shape(self, role: &str) -> Matched<&'static [i64]> {
        require!(self.static_shape().is_ok(), "the shape of {role} is not static");
        self.static_shape()
    }
}
