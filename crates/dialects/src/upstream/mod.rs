//! The syntax and the rules that several of MLIR's own dialects share.

pub(crate) mod lists;
pub(crate) mod regions;
pub(crate) mod retired;
pub(crate) mod rules;
#[cfg(test)]
mod tests;
pub(crate) mod views;
