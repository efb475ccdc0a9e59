//! Changing what a function takes and returns, along with its calls.

use std::cell::{RefCell, RefMut};
use std::collections::HashMap;

use mlir_analyzer_ir::{Attr, Body, Dict, NewOp, Op, OpId, Place, Type, ValueId};
use mlir_analyzer_rewrite::remove_operand;
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;

/// Makes a value out of nothing, where there is no function to take it as an argument.
pub(super) const CAST: &str = "builtin.unrealized_conversion_cast";

/// The result types of a function of any dialect, if it has a body.
pub(super) fn returned(op: Op<'_>) -> Option<&'static [Type]> {
    op.entry(0).filter(|_| op.is_exact())?;
    Some(op.attrs().get("function_type")?.as_type()?.as_function()?.1)
}

fn edit_list(body: &mut Body, op: OpId, name: &str, edit: impl FnOnce(&mut Vec<Attr>)) {
    if let Some(mut items) = body.op(op).attr(name).and_then(Attr::as_array).map(<[Attr]>::to_vec) {
        edit(&mut items);
        body.attrs_mut(op).set(name, Attr::array(items));
    }
}

fn remove_from_list(body: &mut Body, op: OpId, name: &str, index: usize) {
    edit_list(body, op, name, |items| {
        items.splice(index.min(items.len())..items.len().min(index + 1), []).for_each(drop)
    });
}

/// The changes to the functions of one candidate.
pub(super) struct Signatures<'a> {
    pub(super) registry: &'a Registry,
    /// The ops that name each symbol.
    referrers: HashMap<String, Vec<OpId>>,
    /// The result types of the functions that have changed. A type is never freed, so each gets
    /// its new one only in the end.
    changed: RefCell<HashMap<OpId, Vec<Type>>>,
}

impl<'a> Signatures<'a> {
    pub(super) fn of(body: &Body, registry: &'a Registry) -> Signatures<'a> {
        let mut referrers = HashMap::<_, Vec<_>>::new();
        for op in body.walk() {
            op.mentioned_symbols(|name| {
                referrers.entry(name.to_owned()).or_default().push(op.id())
            });
        }
        referrers.values_mut().for_each(Vec::dedup);
        Signatures { registry, referrers, changed: RefCell::default() }
    }

    pub(super) fn finish(self, body: &mut Body) {
        for (function, results) in self.changed.into_inner() {
            let Some(entry) = body.op(function).entry(0) else { continue };
            let ty = Type::function(entry.argument_types().collect::<Vec<_>>(), results);
            body.attrs_mut(function).set("function_type", ty);
        }
    }

    pub(super) fn referrers(&self, body: &Body, symbol: OpId) -> Vec<OpId> {
        let all = body.op(symbol).symbol_name().and_then(|name| self.referrers.get(name));
        all.into_iter().flatten().copied().filter(|&op| body.op(op).block().is_some()).collect()
    }

    /// Notes that a function changes, and gives its result types to change too.
    fn change(&self, function: Op<'_>) -> RefMut<'_, Vec<Type>> {
        let written = || returned(function).unwrap_or_default().to_vec();
        RefMut::map(self.changed.borrow_mut(), |all| {
            all.entry(function.id()).or_insert_with(written)
        })
    }
    /// A value of that type for use at `user`: a new argument, if its function is not called.
    pub(super) fn fresh(&self, body: &mut Body, user: OpId, ty: Type) -> ValueId {
        self.passed_down(body, user, ty, &mut Vec::new())
    }

    fn passed_down(&self, body: &mut Body, user: OpId, ty: Type, below: &mut Vec<OpId>) -> ValueId {
        /// Each call needs a value of its own, so these would multiply up a deep tree of calls.
        const DEEPEST: usize = 3;
        let is_wall = |op: &Op<'_>| {
            returned(*op).is_some()
                || op.is_loose_function()
                || self.registry.has_trait(*op, Trait::IsolatedFromAbove)
        };
        let function = body.op(user).ancestors().skip(1).find(is_wall);
        let function = function.filter(|it| below.len() < DEEPEST && !below.contains(&it.id()));
        let found = function.and_then(|it| Some((it.id(), returned(it).and(it.entry(0))?.id())));
        if let Some((function, entry)) = found {
            let calls = self.referrers(body, function);
            if calls.iter().all(|&call| body.op(call).attrs().contains("callee")) {
                self.change(body.op(function));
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
        let count = Some(self.change(body.op(function)).len()).filter(|count| index < *count)?;
        let ends = body.op(function).region(0)?.blocks().filter_map(|block| block.last());
        let returns = ends.filter(|op| op.successors().len() == 0 && op.operands().len() == count);
        for end in returns.map(Op::id).collect::<Vec<_>>() {
            remove_operand(body, end, index);
        }
        self.change(body.op(function)).remove(index);
        remove_from_list(body, function, "res_attrs", index);
        for call in self.referrers(body, function) {
            self.replace(body, body.op(call).result(index)?.id(), call)?;
            body.remove_result(call, index);
        }
        Some(())
    }
    /// Of an argument that is not used.
    pub(super) fn drop_argument(
        &self,
        body: &mut Body,
        function: OpId,
        index: usize,
    ) -> Option<()> {
        let entry = body.op(function).entry(0)?;
        entry.argument(index).filter(|it| it.is_unused())?;
        body.remove_argument(entry.id(), index);
        self.change(body.op(function));
        remove_from_list(body, function, "arg_attrs", index);
        for call in self.referrers(body, function) {
            body.op(call).operand(index).filter(|_| body.op(call).is_exact())?;
            remove_operand(body, call, index);
        }
        Some(())
    }
}
