//! Spells out the broadcasting that a kernel does only up to some rank.

use mlir_analyzer_ir::{DYNAMIC, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::{Shape, broadcast, require};
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_tf::passes::TfBuilders;

pub(super) const PATTERNS: &[Pattern] = &[pattern!(
    &[
        tf::ADD,
        tf::ADD_V2,
        tf::SUB,
        tf::MUL,
        tf::DIV,
        tf::REAL_DIV,
        tf::FLOOR_DIV,
        tf::FLOOR_MOD,
        tf::POW,
        tf::MAXIMUM,
        tf::MINIMUM,
        tf::SQUARED_DIFFERENCE,
        tf::EQUAL,
        tf::NOT_EQUAL,
        tf::LESS,
        tf::LESS_EQUAL,
        tf::GREATER,
        tf::GREATER_EQUAL,
        tf::SELECT_V2
    ],
    broadcast_operands
)];

/// Every kernel broadcasts up to this rank.
const SAFE_RANK: usize = 4;

fn broadcast_operands(m: Match<'_>) -> Matched {
    let operands = m.all_operands();
    let shapes: Vec<_> = operands.iter().map(|operand| operand.shape()).collect::<Matched<_>>()?;
    let widen = |all: Shape, shape: &&[i64]| broadcast(&all, &Shape::new(shape)).ok();
    let common = shapes.iter().try_fold(Shape::new(&[]), widen).or_unrelated()?;
    let dims = common.dims().or_unrelated()?.iter();
    let sizes: Vec<_> = dims.map(|dim| dim.size().unwrap_or(DYNAMIC)).collect();
    require!(sizes.len() > SAFE_RANK);
    let is_static = operands.iter().all(|operand| operand.static_shape().is_ok());
    let target = match is_static {
        true => {
            require!(shapes.iter().any(|&shape| shape != sizes));
            m.int_list(64, sizes.iter().copied())
        }
        false => common_shape(m, &operands)?,
    };
    let mut widened = Vec::new();
    for (operand, shape) in operands.into_iter().zip(shapes) {
        let ty = operand.ty().with_shape(sizes.clone());
        let is_wide = is_static && shape == sizes;
        widened.push(match is_wide {
            true => operand,
            false => m.build(tf::BROADCAST_TO, [operand, target]).value(ty),
        });
    }
    m.rebuild(widened).replacing(m)
}

/// Computes the shape to which `operands` broadcast.
fn common_shape<'a>(m: Match<'a>, operands: &[Val<'a>]) -> Matched<Val<'a>> {
    let shape_of = |&operand: &Val<'a>| match operand.static_shape() {
        Ok(sizes) => m.int_list(64, sizes.iter().copied()),
        Err(_) => m.shape_of(operand, Type::int(64)),
    };
    let mut shapes: Vec<_> = operands.iter().map(shape_of).collect();
    // A select's condition comes last.
    shapes.rotate_left(operands.len().saturating_sub(2));
    let join = |a: Val<'a>, b: Val<'a>| {
        let ty = if a.ty().dim(0) < b.ty().dim(0) { b.ty() } else { a.ty() };
        m.build(tf::BROADCAST_ARGS, [a, b]).value(ty)
    };
    shapes.into_iter().reduce(join).or_unrelated()
}
