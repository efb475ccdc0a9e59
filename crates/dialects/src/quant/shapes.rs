//! The shape rule of the casts of `quant` and `quantfork`.

use crate::Hooks;
use crate::shape::{Rule, rules};

pub(crate) fn register(hooks: &mut Hooks) {
    hooks.shapes(RULES);
}

const RULES: &[(&str, Rule)] = &[("dcast qcast scast", rules::like::<0>)];
