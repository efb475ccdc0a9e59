//! The list of passes.

use crate::step::Run;
use crate::{OptionInfo, shapes, tf};

static PASSES: &[PassInfo] = &[
    shapes::stablehlo::PASS,
    tf::broadcast_fold::PASS,
    tf::fused_kernel_matcher::PASS,
    shapes::tf::PASS,
];

#[derive(Debug)]
pub struct PassInfo {
    /// The flag of `opt`, without dashes.
    pub name: &'static str,
    pub summary: &'static str,
    pub scope: Scope,
    pub options: &'static [OptionInfo],
    pub(crate) run: fn(&mut Run<'_>),
}

/// How much of a file a pass sees at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// One function, and nothing around it.
    Function,
    Module,
}

/// Every pass, in the order of their names.
pub fn passes() -> &'static [PassInfo] {
    PASSES
}

pub fn find(name: &str) -> Option<&'static PassInfo> {
    PASSES.iter().find(|pass| pass.name == name)
}
