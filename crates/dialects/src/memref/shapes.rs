//! The shape rule of each `memref` op that gives a buffer of dynamic sizes.

use crate::Hooks;
use crate::shape::{Rule, rules};
use crate::tensor::shapes::{collapse, dim, expand, sized, slice};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.shapes(RULES);
}

const RULES: &[(&str, Rule)] = &[
    ("alloc alloca", sized::<0>),
    ("realloc", sized::<1>),
    ("view", sized::<2>),
    ("cast memory_space_cast", rules::like::<0>),
    ("collapse_shape", collapse),
    ("expand_shape", expand),
    ("subview", slice),
    ("dim", dim),
    ("rank", rules::rank_of),
];
