//! The canonical forms of ops that compute or change a shape.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, pattern};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::{Shape, broadcast, require};

use super::{constant, heir};
use crate::names::tf;
use crate::ops::shapes::shape_constant;

pub(crate) const CANONICAL: &[Pattern] = &[
    pattern!(&[tf::SHAPE_N], partly_static_shapes),
    pattern!(&[tf::RESHAPE], reshape_to_own_shape),
    pattern!(&[tf::RESHAPE], reshape_of_reshape),
    pattern!(&[tf::PACK], pack_of_one),
    pattern!(&[tf::TILE], tile_into_broadcasting_user),
];

fn partly_static_shapes(m: Match<'_>) -> Matched {
    let pairs: Vec<_> = m.all_operands().into_iter().zip(m.op.result_types()).collect();
    let known: Vec<_> =
        pairs.iter().map(|&(input, ty)| shape_constant(m, input.ty(), ty).ok()).collect();
    let left = pairs.iter().zip(&known).filter(|(_, known)| known.is_none()).map(|(&pair, _)| pair);
    let (inputs, types): (Vec<_>, Vec<_>) = left.unzip();
    require!(inputs.len() < pairs.len().max(2));
    let mut computed = match inputs.len() {
        0 => Vec::new(),
        1 => heir(m, tf::SHAPE, inputs).values(types),
        _ => heir(m, tf::SHAPE_N, inputs).values(types),
    }
    .into_iter();
    m.replace(known.into_iter().filter_map(|known| known.or_else(|| computed.next())))
}

fn reshape_to_own_shape(m: Match<'_>) -> Matched {
    let [input, shape] = m.operands()?;
    require!(shape.made_by(tf::SHAPE)?.operand(0)? == input);
    m.fold_to(input)
}

fn reshape_of_reshape(m: Match<'_>) -> Matched {
    let [reshaped, shape] = m.operands()?;
    heir(m, tf::RESHAPE, [reshaped.made_by(tf::RESHAPE)?.operand(0)?, shape]).replacing(m)
}

fn pack_of_one(m: Match<'_>) -> Matched {
    let [input] = m.operands()?;
    input.static_shape()?;
    let sizes = m.result()?.static_shape()?;
    heir(m, tf::RESHAPE, [input, constant(m, m.index_list(32, sizes.iter().copied()))]).replacing(m)
}

/// A tile of dimensions of size 1 is a broadcast, which its one user may make by itself.
fn tile_into_broadcasting_user(m: Match<'_>) -> Matched {
    let ([input, _], tiled) = (m.operands()?, m.result()?);
    let (before, after) = (input.static_shape()?, tiled.static_shape()?);
    require!(
        tiled.has_one_use() && before.iter().zip(after).all(|(&old, &new)| old == new || old == 1)
    );
    let user = tiled.users().next().or_unrelated()?;
    require!(
        user.has(Trait::ResultsBroadcastableShape) && user.op.name().dialect() == "tf"
            || user.is(tf::SELECT_V2)
    );
    require!(user.op.attr("incompatible_shape_error").and_then(Attr::as_bool) != Some(false));
    let operands = user.all_operands().into_iter().map(|it| if it == tiled { input } else { it });
    let mut shapes = operands.clone().map(|it| it.static_shape().ok().map(Shape::new));
    let whole = shapes.try_fold(Shape::new(&[]), |whole, shape| broadcast(&whole, &shape?).ok());
    require!(whole == Some(Shape::new(user.result()?.static_shape()?)));
    user.set_operands(operands)
}
