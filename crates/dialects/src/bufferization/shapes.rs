//! The shape rule of each `bufferization` op.

use crate::Hooks;
use crate::shape::{Rule, rules};
use crate::tensor::shapes::sized;

pub(super) fn register(hooks: &mut Hooks) {
    hooks.shapes(RULES);
}

const RULES: &[(&str, Rule)] = &[
    ("alloc_tensor", |cx| match cx.group("copy")?.next() {
        Some(copy) => cx.set(0, cx.shape(copy)),
        None => sized::<0>(cx),
    }),
    ("clone materialize_in_destination", rules::like::<0>),
];
