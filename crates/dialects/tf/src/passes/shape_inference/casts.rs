//! Changes the type of a value, and casts it back for the users that need the old one.

use mlir_analyzer_ir::{Block, NewOp, Op, OpId, Place, Type, Value, ValueId};
use mlir_analyzer_rewrite::{insert_value, meet, returns};
use mlir_analyzer_upstream::names::{func, tensor};

use super::Inference;
use crate::names::{tf, tf_device, tf_executor};
use crate::passes::conventions::new_cast;
use crate::passes::ops::place_after;

/// The TFLite ops that infer their own result types.
const INFERRING: &[&str] =
    &["tfl.conv_2d", "tfl.reshape", "tfl.unidirectional_sequence_lstm", "tfl.unpack"];

impl Inference<'_, '_> {
    /// Adds what `ty` knows to the type of a value, unless that needs a cast which TensorFlow lacks.
    pub(super) fn refine(&mut self, id: ValueId, ty: Type) {
        let value = self.run.body.value(id);
        let ty = meet(value.ty(), ty);
        if ty != value.ty() && (is_castable(ty) || value.users().all(takes_refined_operands)) {
            self.overwrite(id, ty);
        }
    }

    pub(super) fn overwrite(&mut self, id: ValueId, ty: Type) {
        let value = self.run.body.value(id);
        let old = value.ty();
        if old == ty {
            return;
        }
        let shared_place = place_after(value).filter(|_| !is_in_graph(value));
        let body = &*self.run.body;
        let strict: Vec<_> =
            value.uses().filter(|it| !takes_refined_operands(body.op(it.op))).collect();
        self.run.body.set_type(id, ty);
        self.note_change();
        let mut shared = None;
        for usage in strict {
            let cast = match shared_place {
                Some(place) => *shared.get_or_insert_with(|| self.cast(usage.op, place, id, old)),
                None => self.cast(usage.op, Place::Before(usage.op), id, old),
            };
            self.run.body.set_operand(usage.op, usage.operand as usize, cast);
        }
    }

    pub(super) fn cast(&mut self, source: OpId, place: Place, value: ValueId, to: Type) -> ValueId {
        let new = match is_castable(to) && !to.element().is_index() {
            true => new_cast(value, to),
            false => NewOp::new(tensor::CAST).operands([value]).results([to]),
        };
        insert_value(self.run.body, source, place, new)
    }

    /// A cast stays as it is where each of its users would only need another.
    pub(super) fn infer_cast(&mut self, id: OpId) {
        let op = self.op(id);
        let (Some(input), Some(result)) = (op.operand(0), op.result(0)) else { return };
        if result.users().any(|user| takes_refined_operands(user) && !user.is(func::RETURN)) {
            self.refine(result.id(), input.ty());
        }
    }

    /// Returns the input of a cast where that is more exact, or else a more exact cast of it.
    pub(super) fn bypass_returned_casts(&mut self, function: OpId) {
        let Some(last) = returns(self.op(function)).next().map(Op::id) else { return };
        for (index, returned) in self.op(last).operand_ids().to_vec().into_iter().enumerate() {
            let value = self.run.body.value(returned);
            let Some(cast) = value.producer().filter(|&op| is_cast(op)) else { continue };
            let Some(input) = cast.operand(0) else { continue };
            let (cast, ty) = (cast.id(), meet(value.ty(), input.ty()));
            let better = match input.id() {
                _ if ty == value.ty() => continue,
                id if ty == input.ty() => id,
                id => self.recast(cast, Place::Before(last), id, ty),
            };
            self.run.body.set_operand(last, index, better);
            self.note_change();
            if self.op(cast).is_unused() {
                self.run.body.erase(cast);
            }
        }
    }

    /// A copy of `cast` with another result type. It keeps `Truncate`, which decides the value.
    fn recast(&mut self, cast: OpId, place: Place, input: ValueId, to: Type) -> ValueId {
        let op = self.op(cast);
        let new = NewOp { attrs: op.attrs().clone(), ..NewOp::new(op.name()) };
        insert_value(self.run.body, cast, place, new.operands([input]).results([to]))
    }
}

/// Only an island can hold a cast in a graph.
fn is_in_graph(value: Value<'_>) -> bool {
    value.block().and_then(Block::parent_op).is_some_and(|op| op.is(tf_executor::GRAPH))
}

pub(super) fn is_cast(op: Op<'_>) -> bool {
    op.is_exact() && (op.is(tf::CAST) || op.is(tensor::CAST))
}

fn is_castable(ty: Type) -> bool {
    ty.element().as_dialect().is_none_or(|element| element.name().dialect() == "tf_type")
}

/// Whether an op outside TensorFlow's dialects works out its result types from its operands.
pub(super) fn infers_types(op: Op<'_>) -> bool {
    let is_hlo = matches!(op.name().dialect(), "stablehlo" | "mhlo" | "chlo");
    is_hlo && !op.result_ids().is_empty() && op.regions().len() == 0
        || INFERRING.contains(&op.name().as_str())
}

fn takes_refined_operands(op: Op<'_>) -> bool {
    let is_listed = matches!(
        op.name().parts(),
        ("tf" | "tf_executor", _) | ("func", "return") | ("tf_device", "cluster" | "launch")
    );
    // Other parents, such as `replicate`, tie their results to what is returned.
    let ends_launch = op.is(tf_device::RETURN) && op.parent().is_some_and(is_launch);
    op.is_exact() && (is_listed || ends_launch || infers_types(op))
}

pub(super) fn is_launch(op: Op<'_>) -> bool {
    op.is(tf_device::LAUNCH) || op.is(tf_device::CLUSTER)
}
