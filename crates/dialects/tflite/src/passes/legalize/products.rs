//! Products of matrices.

use mlir_analyzer_rewrite::{Match, Matched, Pattern, Val, pattern, require};

use crate::Tfl;
use crate::reasons::Known;

const BATCHED: &str = "tf.BatchMatMul tf.BatchMatMulV2 tf.BatchMatMulV3";

pub(super) const PATTERNS: &[Pattern] = &[
    pattern("tf.MatMul", |m| layer(m, ["transpose_a", "transpose_b"], false)),
    pattern(BATCHED, |m| {
        require!(m.operand(1)?.constant().is_ok() && m.operand(1)?.rank()? == 2);
        layer(m, ["adj_x", "adj_y"], true)
    }),
    pattern(BATCHED, |m| {
        m.build("tfl.batch_matmul", m.all_operands()).copy(m, "adj_x adj_y").replacing(m)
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
