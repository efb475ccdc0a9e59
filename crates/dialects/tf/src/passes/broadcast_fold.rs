//! `op(BroadcastTo(x), y)` becomes `op(x, y)` where `op` would broadcast `x` anyway.

use mlir_analyzer_rewrite::{Match, Matched, Miss, OrMiss, PassInfo, Patterns, Scope, pattern};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::{Shape, broadcast, require};

use crate::names::tf;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-broadcast-fold",
    summary: "Drops a BroadcastTo whose user broadcasts by itself.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tf"],
    options: &[],
    run: |run| run.greedily(&[&PATTERNS]),
};

static PATTERNS: Patterns = Patterns::new(&[&[
    pattern!("fold_*", &["*"], |at| bypass_broadcast(at, 0)),
    pattern!("fold_*", &["*"], |at| bypass_broadcast(at, 1)),
]]);

fn bypass_broadcast(at: Match<'_>, side: usize) -> Matched {
    let mut operands = at.operands::<2>()?;
    let input = operands[side].made_by(tf::BROADCAST_TO)?.operand(0)?;
    operands[side] = input;
    let (matrix_rank, result) = (matrix_rank(at)?, at.ty()?);

    let types = [operands[0].ty(), operands[1].ty(), result];
    let [Some(left), Some(right), Some(whole)] = types.map(|ty| ty.static_shape()) else {
        return Err(Miss::Near("the BroadcastTo stays, since a shape is not static".into()));
    };
    let batch = |sizes| Shape::new(sizes).skip_back(matrix_rank);
    require!(
        matrix_rank == 0 || keeps_matrices(at, left, right, whole),
        "the BroadcastTo stretches the matrices, and only batch dimensions broadcast"
    );
    require!(
        broadcast(&batch(left), &batch(right)).is_ok_and(|shape| shape == batch(whole)),
        "without the BroadcastTo, the operands would not broadcast to {result}"
    );
    at.set_operand(side, input)
}

/// How many of the last dimensions do not broadcast.
fn matrix_rank(at: Match<'_>) -> Matched<usize> {
    match at.op.name().as_str() {
        tf::BATCH_MAT_MUL_V2 => Ok(2),
        tf::EQUAL | tf::NOT_EQUAL => {
            require!(at.flag("incompatible_shape_error"), "`incompatible_shape_error` is false");
            Ok(0)
        }
        _ => at.has(Trait::ResultsBroadcastableShape).then_some(0).or_unrelated(),
    }
}

/// Whether matrices of these sizes multiply to those of `product`.
fn keeps_matrices(at: Match<'_>, left: &[i64], right: &[i64], product: &[i64]) -> bool {
    let matrix = |sizes: &[i64], is_adjoint| {
        sizes.last_chunk().map(|&[rows, columns]| match is_adjoint {
            true => (columns, rows),
            false => (rows, columns),
        })
    };
    let factors = matrix(left, at.flag("adj_x")).zip(matrix(right, at.flag("adj_y")));
    factors.is_some_and(|((rows, inner), (depth, columns))| {
        inner == depth && product.ends_with(&[rows, columns])
    })
}
