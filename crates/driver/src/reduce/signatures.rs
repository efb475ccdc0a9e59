//! Changing what a function takes and returns, along with its calls.

use mlir_analyzer_ir::{Attr, Body, Dict, NewOp, Op, OpId, Place, Type, ValueId};
use mlir_analyzer_rewrite::remove_operand;
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;

/// Makes a value out of nothing, where there is no function to take it as an argument.
pub(super) const CAST: &str = "builtin.unrealized_conversion_cast";

/// The inputs and results of a function of any dialect, if it has a body.
pub(super) fn signature(op: Op<'_>) -> Option<(Vec<Type>, Vec<Type>)> {
    let (inputs, results) = op.attr("function_type")?.as_type()?.as_function()?;
    let is_plain = op.is_exact() && op.entry(0)?.arguments().len() == inputs.len();
    (is_plain && op.attrs().contains("function_type")).then(|| (inputs.to_vec(), results.to_vec()))
}

/// The ops that name a symbol.
pub(super) fn referrers(body: &Body, symbol: OpId) -> Vec<OpId> {
    let Some(wanted) = body.op(symbol).symbol_name() else { return Vec::new() };
    let refers = |op: &Op<'_>| {
        let mut found = false;
        op.mentioned_symbols(|name| found |= name == wanted);
        found
    };
    body.walk().filter(refers).map(Op::id).collect()
}

fn edit_list(body: &mut Body, op: OpId, name: &str, edit: impl FnOnce(&mut Vec<Attr>)) {
    if let Some(mut items) = body.op(op).attr(name).and_then(Attr::as_array).map(<[Attr]>::to_vec) {
        edit(&mut items);
        body.attrs_mut(op).set(name, Attr::array(items));
    }
}

/// Gives out values that depend on no op.
pub(super) struct Inputs<'a>(pub(super) &'a Registry);

impl Inputs<'_> {
    /// A value of that type for use at `user`: a new argument, if its function is not called.
    pub(super) fn fresh(&self, body: &mut Body, user: OpId, ty: Type) -> ValueId {
        self.passed_down(body, user, ty, &mut Vec::new())
    }

    fn passed_down(&self, body: &mut Body, user: OpId, ty: Type, below: &mut Vec<OpId>) -> ValueId {
        /// Each call needs a value of its own, so these would multiply up a deep tree of calls.
        const DEEPEST: usize = 3;
        let is_wall = |op: &Op<'_>| {
            signature(*op).is_some()
                || op.is_loose_function()
                || self.0.has_trait(*op, Trait::IsolatedFromAbove)
        };
        let function = body.op(user).ancestors().skip(1).find(is_wall);
        let function = function.filter(|it| below.len() < DEEPEST && !below.contains(&it.id()));
        let found = function.and_then(|it| Some((it.id(), it.entry(0)?.id(), signature(it)?)));
        if let Some((function, entry, (mut inputs, results))) = found {
            let calls = referrers(body, function);
            if calls.iter().all(|&call| body.op(call).attrs().contains("callee")) {
                inputs.push(ty);
                body.attrs_mut(function).set("function_type", Type::function(inputs, results));
                edit_list(body, function, "arg_attrs", |it| it.push(Dict::default().into()));
                let argument = body.add_argument(entry, ty, None);
                below.push(function);
                for call in calls {
                    let mut operands = body.op(call).operand_ids().to_vec();
                    operands.push(self.passed_down(body, call, ty, below));
                    body.set_operands(call, operands);
                }
                below.pop();
                return argument;
            }
        }
        let cast = body.insert(Place::Before(user), NewOp::new(CAST).results([ty]));
        body.op(cast).result_ids()[0]
    }

    /// Leaves `value` unused, unless its type is not known. `at` must dominate its uses.
    pub(super) fn replace(&self, body: &mut Body, value: ValueId, at: OpId) -> Option<()> {
        let ty = body.value(value).ty();
        if !body.value(value).is_unused() {
            let new = (!ty.is_unknown()).then(|| self.fresh(body, at, ty))?;
            body.replace_uses(value, new);
        }
        Some(())
    }

    pub(super) fn drop_result(&self, body: &mut Body, function: OpId, index: usize) -> Option<()> {
        let (inputs, mut results) = signature(body.op(function)).filter(|it| index < it.1.len())?;
        let count = results.len();
        let ends = body.op(function).region(0)?.blocks().filter_map(|block| block.last());
        let returns = ends.filter(|op| op.successors().len() == 0 && op.operands().len() == count);
        for end in returns.map(Op::id).collect::<Vec<_>>() {
            remove_operand(body, end, index);
        }
        results.remove(index);
        body.attrs_mut(function).set("function_type", Type::function(inputs, results));
        edit_list(body, function, "res_attrs", |it| {
            _ = it.drain(index.min(it.len())..it.len().min(index + 1))
        });
        for call in referrers(body, function) {
            self.replace(body, body.op(call).result(index)?.id(), call)?;
            body.remove_result(call, index);
        }
        Some(())
    }
}

/// Of an argument that is not used.
pub(super) fn drop_argument(body: &mut Body, function: OpId, index: usize) -> Option<()> {
    let (mut inputs, results) = signature(body.op(function))?;
    let entry = body.op(function).entry(0)?;
    entry.argument(index).filter(|it| it.is_unused())?;
    body.remove_argument(entry.id(), index);
    inputs.remove(index);
    body.attrs_mut(function).set("function_type", Type::function(inputs, results));
    edit_list(body, function, "arg_attrs", |it| {
        _ = it.drain(index.min(it.len())..it.len().min(index + 1))
    });
    for call in referrers(body, function) {
        body.op(call).operand(index).filter(|_| body.op(call).is_exact())?;
        remove_operand(body, call, index);
    }
    Some(())
}
