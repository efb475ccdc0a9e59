//! The `arith` ops of which sizes are computed. The shapes of all follow from their traits.

use crate::Hooks;
use crate::shape::values::{self, elementwise};
use crate::shape::{Context, Rule, rules};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.shapes(RULES);
}

const RULES: &[(&str, Rule)] = &[
    ("addi", |cx| elementwise(cx, |a, b| a + b)),
    ("subi", |cx| elementwise(cx, |a, b| a - b)),
    ("muli", |cx| elementwise(cx, values::times)),
    ("divsi divui floordivsi", |cx| elementwise(cx, values::quotient)),
    ("ceildivsi ceildivui", |cx| elementwise(cx, values::ceiling_quotient)),
    ("remsi remui", |cx| elementwise(cx, values::modulus)),
    ("maxsi", |cx| elementwise(cx, if is_bit(cx) { values::lesser } else { values::greater })),
    ("minsi", |cx| elementwise(cx, if is_bit(cx) { values::greater } else { values::lesser })),
    ("index_cast extsi trunci", |cx| match is_bit(cx) {
        true => rules::like::<0>(cx),
        false => rules::cast(cx),
    }),
    ("select", |cx| {
        let sides = cx.facts_from(1);
        match cx.shape(0).rank() {
            None | Some(0) => rules::set_either(cx, &sides),
            _ => rules::same_shape(cx),
        }
    }),
];

/// True is 1 in a fact, but -1 to a signed op.
fn is_bit(cx: &Context<'_>) -> bool {
    cx.fact(0).base_type().element().is_int(1)
}
