//! The rule of an op that has none of its own: what its traits and relations imply.

use mlir_analyzer_schema::{Aspect, Derivation, Part, Relation, Trait};
use mlir_analyzer_tensor::Shape;

use super::context::Context;
use super::{Known, Outcome, rules};

pub fn by_definition(cx: &mut Context<'_>) -> Outcome {
    let def = cx.def()?;
    let has = |wanted| def.traits.has(wanted);
    if has(Trait::ConstantLike) {
        rules::constant(cx)
    } else if has(Trait::Call) {
        rules::call(cx)
    } else if has(Trait::ResultsBroadcastableShape) {
        rules::broadcast(cx)
    } else if has(Trait::SameOperandsAndResultType)
        || has(Trait::SameOperandsAndResultShape)
        || has(Trait::CompatibleOperandsAndResultType)
    {
        rules::same_shape(cx)
    } else if has(Trait::Elementwise) {
        rules::elementwise(cx)
    } else if cx.op().regions().len() == 0 {
        def.relations.iter().try_for_each(|relation| match *relation {
            Relation::Same(Aspect::Type | Aspect::Shape, ref parts) => share_shape(cx, parts),
            Relation::Derived { from, to, by: Derivation::WithElement(_) | Derivation::Tensor } => {
                share_shape(cx, &[from, to])
            }
            _ => Ok(()),
        })
    } else {
        Ok(())
    }
}

/// Gives the results among `parts` the shape of the operands among them. Operands of one written
/// type may differ when the op runs, as those of a select do, so their shapes are joined.
fn share_shape(cx: &mut Context<'_>, parts: &[Part]) -> Outcome {
    let (def, op) = (cx.def()?, cx.op());
    let (operands, results) = def.operand_groups(op).zip(def.result_groups(op)).known()?;
    let shapes = parts.iter().flat_map(|part| match *part {
        Part::Operand(group) => cx.shapes(operands[group].clone()),
        _ => Vec::new(),
    });
    let shape = shapes.reduce(|all, shape| all.join(&shape)).unwrap_or(Shape::UNRANKED);
    for part in parts {
        if let Part::Result(group) = *part {
            results[group].clone().try_for_each(|result| cx.set(result, shape.clone()))?;
        }
    }
    Ok(())
}
