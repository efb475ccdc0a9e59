//! The shape rule of the casts of `quant` and `quantfork`.

use crate::shape::{Rule, rules};

pub(crate) const RULES: &[(&str, Rule)] = &[("dcast qcast scast", rules::like::<0>)];
