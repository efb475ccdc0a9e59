//! Many small element-wise ops around a concatenation or an unpacking become one large one.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Dense, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::{constant, heir};
use crate::names::tf;

pub(crate) const CANONICAL: &[Pattern] = &[
    pattern!(&[tf::CONCAT_V2], binary_before_concat),
    pattern!(&[tf::CONCAT_V2], unary_before_concat),
    pattern!(&[tf::UNPACK], unary_after_unpack),
];

const UNARY: &[&str] = &[tf::LOG1P, tf::NEG];
/// Each with the right operand that leaves the left as it is, if it has one.
const BINARY: [(&str, Option<f64>); 5] = [
    (tf::ADD_V2, Some(0.0)),
    (tf::SUB, Some(0.0)),
    (tf::MUL, Some(1.0)),
    (tf::REAL_DIV, Some(1.0)),
    (tf::MAXIMUM, None),
];

fn parts_and_axis(concat: Match<'_>) -> Matched<(Vec<Val<'_>>, Val<'_>)> {
    let mut parts = concat.all_operands();
    let axis = parts.pop().or_unrelated()?;
    Ok((parts, axis))
}

fn unary_before_concat(m: Match<'_>) -> Matched {
    let (parts, axis) = parts_and_axis(m)?;
    let name = parts.first().or_unrelated()?.made_by(UNARY)?.name();
    let inputs: Vec<_> = parts.iter().map(|part| part.made_by(name)?.operand(0)).try_collect()?;
    let whole = heir(m, tf::CONCAT_V2, inputs.into_iter().chain([axis])).value(m.ty()?);
    heir(m, name, [whole]).replacing(m)
}

fn unary_after_unpack(m: Match<'_>) -> Matched {
    let (input, parts) = (m.operand(0)?, m.all_results());
    let name = parts.first().or_unrelated()?.used_by(UNARY)?.name();
    require!(parts.iter().all(|part| part.has_one_use()));
    let users: Vec<_> = parts.iter().map(|part| part.used_by(name)).try_collect()?;
    let whole = heir(m, name, [input]).value(input.ty());
    let types: Vec<_> = users.iter().map(|user| user.ty()).try_collect()?;
    let unpacked = m.rebuild([whole]).values(types);
    users.into_iter().zip(unpacked).try_for_each(|(user, part)| user.replace([part]))
}

/// Each part is a column, of size 1 in the last dimension, combined with a scalar. Then the columns
/// are joined, the scalars are packed, and one op broadcasts the latter over the former.
fn binary_before_concat(m: Match<'_>) -> Matched {
    let (parts, axis) = parts_and_axis(m)?;
    let rank = m.result()?.rank()?;
    require!(axis.int()? == rank as i64 - 1 && rank > 0);
    let (name, neutral) =
        BINARY.into_iter().find(|(name, _)| parts[0].made_by(*name).is_ok()).or_unrelated()?;
    let others = parts.iter().filter(|part| part.made_by(name).is_err()).count();
    // A part that lacks the op gets one that does nothing, if such parts are few.
    require!(others * 2 < parts.len() && others <= 1.max(parts.len() / 5));
    let is_column =
        |value: Val<'_>| value.ty().rank() == Some(rank) && value.ty().dim(rank - 1) == Some(1);
    let side = usize::from(!is_column(parts[0].made_by(name)?.operand(0)?));
    let (mut columns, mut scalars) = (Vec::new(), Vec::new());
    for part in parts {
        let (column, scalar) = match part.made_by(name) {
            Ok(op) => (op.operand(side)?, op.operand(1 - side)?),
            Err(_) => {
                let neutral = neutral.filter(|_| side == 0).or_unrelated()?;
                if part.element().as_complex().is_some() {
                    m.inexact("if a part of a number is infinite or -0");
                } else if name == tf::ADD_V2 && part.element().is_float() {
                    m.inexact("if an element is -0");
                }
                (part, constant(m, Dense::scalar(part.element(), neutral)))
            }
        };
        require!(is_column(column) && scalar.rank()? == 0);
        columns.push(column);
        scalars.push(scalar);
    }
    let (ty, row) = (m.ty()?, Type::tensor([scalars.len() as i64], m.ty()?.element()));
    let operands = [0, 1].map(|index| match index == side {
        true => heir(m, tf::CONCAT_V2, columns.iter().copied().chain([axis])).value(ty),
        false => heir(m, tf::PACK, scalars.iter().copied()).attr("axis", Attr::i64(0)).value(row),
    });
    heir(m, name, operands).replacing(m)
}
