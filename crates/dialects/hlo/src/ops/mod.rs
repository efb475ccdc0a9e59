//! A file for each topic, with a row for each op. A bare mnemonic stands for the op of both
//! `stablehlo` and `mhlo`.

pub(crate) mod all;
pub(crate) mod attrs;
mod bits;
pub(crate) mod calls;
pub(crate) mod check;
pub(crate) mod chlo;
pub(crate) mod collectives;
pub(crate) mod control;
pub(crate) mod elementwise;
pub(crate) mod movement;
pub(crate) mod products;
pub(crate) mod quantized;
pub(crate) mod reductions;
pub(crate) mod slices;
mod targets;
pub(crate) mod types;

use mlir_analyzer_semantics::Hooks;

pub(crate) fn register(rows: &mut Hooks) {
    all::register(rows);
    calls::register(rows);
    collectives::register(rows);
    control::register(rows);
    elementwise::register(rows);
    movement::register(rows);
    products::register(rows);
    reductions::register(rows);
    slices::register(rows);
}
