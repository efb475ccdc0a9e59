//! The refusals that more knowledge of an operand could lift.

use mlir_analyzer_rewrite::{Matched, Val, require};

const NOT_CONSTANT: &str = "is not a constant";
const NOT_SIZED: &str = "has a shape that is not known";

/// `role` names the operand to the user.
pub(crate) trait Known<'a> {
    /// The value, if it is a constant.
    fn known(self, role: &str) -> Matched<Val<'a>>;

    fn known_rank(self, role: &str) -> Matched<usize>;

    fn known_shape(self, role: &str) -> Matched<&'static [i64]>;
}

impl<'a> Known<'a> for Val<'a> {
    fn known(self, role: &str) -> Matched<Val<'a>> {
        require!(self.constant().is_ok(), "{role} {NOT_CONSTANT}");
        Ok(self)
    }

    fn known_rank(self, role: &str) -> Matched<usize> {
        require!(self.rank().is_ok(), "{role} {NOT_SIZED}");
        self.rank()
    }

    fn known_shape(self, role: &str) -> Matched<&'static [i64]> {
        require!(self.static_shape().is_ok(), "{role} {NOT_SIZED}");
        self.static_shape()
    }
}
