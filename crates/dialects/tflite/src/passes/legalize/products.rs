//! Products of matrices.

use mlir_analyzer_rewrite::{Match, Matched, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;

use crate::names::tfl;
use crate::passes::builders::Tfl;
use crate::passes::reasons::Known;

const BATCHED: &[&str] = &[tf::BATCH_MAT_MUL, tf::BATCH_MAT_MUL_V2, tf::BATCH_MAT_MUL_V3];
pub(super) const PATTERNS: &[Pattern] = &[
    pattern!("legalize_mat_mul", &[tf::MAT_MUL], |m| layer(
        m,
        ["transpose_a", "transpose_b"],
        false
    )),
    pattern!("constant_batch_to_layer", BATCHED, |m| {
        require!(m.operand(1)?.constant().is_ok() && m.operand(1)?.rank()? == 2);
        layer(m, ["adj_x", "adj_y"], true)
    }),
    pattern!("batch_matmul", BATCHED, |m| {
        m.build(tfl::BATCH_MATMUL, m.all_operands()).copy(m, "adj_x adj_y").replacing(m)
    }),
];

/// `flags` name the attributes that say whether each operand is to be transposed first.
fn layer(m: Match<'_>, flags: [&str; 2], keep_num_dims: bool) -> Matched {
    let ([left, right], [flips_left, flips_right]) = (m.operands()?, flags.map(|it| m.flag(it)));
    let input = if flips_left { flipped(m, left)? } else { left };
    let weights = if flips_right { right } else { flipped(m, right)? };
    m.fully_connected([input, weights, m.no_value()], keep_num_dims).replacing(m)
}

/// With its last two axes exchanged.
fn flipped<'a>(m: Match<'a>, matrices: Val<'a>) -> Matched<Val<'a>> {
    let rank = matrices.known_rank("an operand")? as i64;
    require!(rank >= 2);
    Ok(m.transpose(matrices, &(0..rank - 2).chain([rank - 1, rank - 2]).collect::<Vec<_>>()))
}
