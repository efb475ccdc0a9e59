//! The result types of one op.

use mlir_analyzer_ir::{Attr, DYNAMIC, Op, OpId, Type, Value};
use mlir_analyzer_rewrite::{Snapshot, returns, signature};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::shape::Fact;

use super::Inference;
use super::calls::{Callees, callees};
use super::casts::{infers_types, is_cast, is_launch};
use crate::names::tf;

impl Inference<'_, '_> {
    pub(super) fn infer_op(&mut self, id: OpId) {
        let op = self.op(id);
        match op.name().parts() {
            ("tf", "While" | "StatelessWhile" | "WhileRegion") => return self.infer_loop(id),
            ("tf", "IfRegion" | "CaseRegion") => {
                let branches = (0..op.regions().len()).map(|index| yielded_types(op, index));
                return self.infer_branches(id, branches.collect());
            }
            ("tf_executor", "NextIteration.Sink") => return self.infer_source(id),
            ("tf", "EmptyTensorList" | "TensorListReserve") => _ = self.infer_list(id),
            ("tf", "TensorListFromTensor") => {
                if self.infer_list(id).is_none() && !self.run.catalog.has_fast_math() {
                    return self.infer_open_list(id).unwrap_or_default();
                }
            }
            // Another handle, here or in another program, may give the variable any shape.
            ("tf", "VarHandleOp") if self.run.catalog.has_fast_math() => {
                _ = self.infer_variable(id)
            }
            ("tf", "Restore" | "RestoreV2") => self.infer_restored(id),
            _ => match callees(op) {
                Some(Callees::Call(callee, _)) => {
                    return self
                        .functions
                        .referred(self.op(id), callee)
                        .map_or((), |it| self.infer_call(id, it));
                }
                Some(Callees::Branches(branches)) => {
                    let types = branches.iter().map(|branch| self.result_types(id, branch));
                    return self.infer_branches(id, types.collect());
                }
                _ => {}
            },
        }
        self.apply_rule(id);
    }

    fn apply_rule(&mut self, id: OpId) {
        let (op, registry) = (self.op(id), self.run.registry);
        let results = op.result_ids().to_vec();
        let facts = Snapshot::new(|value: Value<'_>| self.fact(value)).infer(op, registry);
        let facts = facts.unwrap_or_else(|_| {
            // Old graphs have constants whose value is not of their result's shape.
            let value = op.attr("value").filter(|_| registry.has_trait(op, Trait::ConstantLike));
            value.map(Fact::constant).into_iter().collect()
        });
        match op.name().parts() {
            _ if is_cast(op) => self.infer_cast(id),
            ("tf_executor", "graph" | "island") => self.overwrite_results(id, yielded_types(op, 0)),
            // Upstream takes the operand's type even where the written one says more.
            ("tf", "ZerosLike") if mirrors_operand(op) => {
                self.overwrite_results(id, op.operand_types().collect());
            }
            (dialect, _)
                if dialect == "tf"
                    || is_launch(op)
                    || infers_types(op)
                    || registry.has_trait(op, Trait::SameOperandsAndResultShape) =>
            {
                let types = facts.iter().map(|fact| as_upstream(op, fact.refined_type()));
                self.refine_results(id, types.collect());
            }
            _ => {}
        }
        for (result, fact) in results.into_iter().zip(facts) {
            self.note_elements(result, fact);
        }
    }

    pub(super) fn refine_results(&mut self, op: OpId, types: Vec<Type>) {
        for (result, ty) in self.op(op).result_ids().to_vec().into_iter().zip(types) {
            self.refine(result, ty);
        }
    }

    /// For results that must have exactly these types. A control token comes after them.
    fn overwrite_results(&mut self, op: OpId, types: Vec<Type>) {
        for (result, ty) in self.op(op).result_ids().to_vec().into_iter().zip(types) {
            if ty.is_tensor() && self.run.body.value(result).ty().is_tensor() {
                self.overwrite(result, ty);
            }
        }
    }

    /// Those of the function that `reference` names.
    fn result_types(&self, from: OpId, reference: &Attr) -> Vec<Type> {
        self.functions
            .referred(self.op(from), reference)
            .map_or(Vec::new(), |it| signature(self.op(it)).1.to_vec())
    }

    fn infer_call(&mut self, call: OpId, callee: OpId) {
        let types = signature(self.op(callee)).1.to_vec();
        match self.op(call).name().dialect() {
            "tf" => self.refine_results(call, types),
            _ => self.overwrite_results(call, types),
        }
        let returned = returns(self.op(callee)).take(1).flat_map(Op::operands);
        let facts: Vec<_> = returned.map(|value| self.fact(value)).collect();
        for (result, fact) in self.op(call).result_ids().to_vec().into_iter().zip(facts) {
            self.note_elements(result, fact);
        }
    }

    /// Refines the results for which all branches give one type.
    fn infer_branches(&mut self, op: OpId, branches: Vec<Vec<Type>>) {
        let agreed = |(index, old): (usize, Type)| {
            let first = branches.first().and_then(|types| types.get(index));
            *first.filter(|_| branches.iter().all(|it| it.get(index) == first)).unwrap_or(&old)
        };
        self.refine_results(op, self.op(op).result_types().enumerate().map(agreed).collect());
    }

    fn infer_loop(&mut self, id: OpId) {
        let op = self.op(id);
        let types = match forwards_from_condition(op) {
            true => yielded_types(op, 0).split_off(1),
            false => self.loop_types(op, op.result_types()),
        };
        self.refine_results(id, types);
    }

    /// A source has the type of what its sink takes.
    fn infer_source(&mut self, sink: OpId) {
        let op = self.op(sink);
        let source = op.operand(0).and_then(Value::producer);
        if let Some((source, input)) = source.zip(op.operand(1)) {
            self.overwrite_results(source.id(), vec![input.ty()]);
        }
    }
}

/// Forgets what our rules infer and upstream's do not, so that both give one output.
fn as_upstream(op: Op<'_>, inferred: Type) -> Type {
    let has_unranked = || op.operand_types().take(2).any(|ty| ty.rank().is_none());
    let nothing = || Type::unranked_tensor(inferred.element());
    match op.name().as_str() {
        tf::EQUAL | tf::NOT_EQUAL if op.attr("incompatible_shape_error").is_none() => nothing(),
        tf::XLA_CONV_V2 if has_unranked() => nothing(),
        tf::CONV2D if has_unranked() => {
            inferred.with_shape([inferred.dim(0).unwrap_or(DYNAMIC), DYNAMIC, DYNAMIC, DYNAMIC])
        }
        _ => inferred,
    }
}

fn yielded_types(op: Op<'_>, region: usize) -> Vec<Type> {
    let last = op.entry(region).and_then(|block| block.last());
    last.map_or(Vec::new(), |last| last.operand_types().collect())
}

/// Whether the condition of a `WhileRegion` passes values on to the body and the results.
pub(super) fn forwards_from_condition(op: Op<'_>) -> bool {
    yielded_types(op, 0).len() > 1
}

fn mirrors_operand(op: Op<'_>) -> bool {
    let mut types = op.operand_types().zip(op.result_types());
    types.all(|(operand, result)| {
        operand.element() == result.element()
            && operand.rank().is_some()
            && result.static_shape().is_none()
    })
}
