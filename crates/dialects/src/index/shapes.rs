//! The `index` ops of which sizes are computed.

use crate::Hooks;
use crate::shape::Rule;
use crate::shape::values::{self, combine};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.shapes(RULES);
}

const RULES: &[(&str, Rule)] = &[
    ("add", |cx| combine(cx, |a, b| a + b)),
    ("sub", |cx| combine(cx, |a, b| a - b)),
    ("mul", |cx| combine(cx, values::times)),
    ("divs divu floordivs", |cx| combine(cx, values::quotient)),
    ("ceildivs ceildivu", |cx| combine(cx, values::ceiling_quotient)),
    ("rems remu", |cx| combine(cx, values::modulus)),
    ("maxs", |cx| combine(cx, values::greater)),
    ("mins", |cx| combine(cx, values::lesser)),
];
