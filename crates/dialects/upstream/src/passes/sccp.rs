//! Sparse conditional constant propagation, through branches, loops and private functions.
//!
//! Every value starts unknown and every block dead, so a constant that only a dead path or the
//! value itself would spoil is still found.

use itertools::Itertools;
use mlir_analyzer_analysis::is_removable;
use mlir_analyzer_ir::{Attr, Block, BlockId, NewOp, Op, OpId, Place, Value, ValueId};
use mlir_analyzer_rewrite::passes::evaluate::evaluate;
use mlir_analyzer_rewrite::passes::symbol_dce::mentioned;
use mlir_analyzer_rewrite::{
    Conventions, Fallible, Functions, PassInfo, Role, Run, Scope, insert_value, is_private, returns,
};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::names::{cf, func, scf};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "sccp",
    summary: "Finds the constants that flow through branches, loops and calls.",
    scope: Scope::Module,
    is_exact: true,
    dialects: &[],
    options: &[],
    run: |it| it.in_each_table(run),
};

#[derive(Clone, PartialEq)]
enum Known {
    /// With the dialect in whose op it is written.
    Constant(Attr, &'static str),
    Varies,
}

impl Known {
    fn constant(&self) -> Option<&Attr> {
        match self {
            Known::Constant(value, _) => Some(value),
            Known::Varies => None,
        }
    }
}

fn run(run: &mut Run<'_>) -> Fallible {
    let functions = Functions::of(run.body, run.registry);
    let mut solver = Solver::new(run, &functions);
    solver.solve();
    let found = solver.constants(run);
    let mut made = FxHashMap::default();
    for (value, function, constant, dialect) in found {
        let ty = run.body.value(value).ty();
        let Some(entry) = run.body.op(function).entry(0).map(Block::id) else { continue };
        let new = *made.entry((function, constant.clone(), ty, dialect)).or_insert_with(|| {
            let new = NewOp::new((Conventions::of(dialect, run.registry).constant)(&constant, ty))
                .attr("value", constant)
                .results([ty]);
            insert_value(run.body, function, Place::Start(entry), new)
        });
        run.body.replace_uses(value, new);
        let producer = run
            .body
            .value(value)
            .producer()
            .filter(|&op| op.is_unused() && is_removable(op, run.registry));
        producer.map(Op::id).into_iter().for_each(|op| run.body.erase(op));
    }
    Ok(())
}

struct Solver<'a> {
    registry: &'a Registry,
    functions: &'a Functions,
    known: FxHashMap<ValueId, Known>,
    live: FxHashSet<BlockId>,
    /// The calls of each function.
    callers: FxHashMap<OpId, Vec<Op<'a>>>,
    pending: Vec<Op<'a>>,
}

impl<'a> Solver<'a> {
    fn new(run: &'a Run<'_>, functions: &'a Functions) -> Solver<'a> {
        let (known, live, callers, pending) = Default::default();
        let mut solver =
            Solver { registry: run.registry, functions, known, live, callers, pending };
        let mut escaping = FxHashSet::default();
        for op in run.body.walk() {
            match solver.callee(op) {
                Some(callee) => solver.callers.entry(callee.id()).or_default().push(op),
                None => escaping
                    .extend(mentioned(op).into_iter().filter_map(|name| functions.named(&name))),
            }
        }
        for function in functions.defined.iter().map(|&function| run.body.op(function)) {
            if !is_private(function) || escaping.contains(&function.id()) {
                function.entry(0).into_iter().for_each(|entry| solver.enter_blindly(entry));
            }
        }
        solver
    }

    fn callee(&self, op: Op<'a>) -> Option<Op<'a>> {
        let is_call = op.is(func::CALL) && op.is_exact();
        let callee = self.functions.referred(op, op.attr("callee").filter(|_| is_call)?)?;
        Some(op.body().op(callee)).filter(|callee| callee.entry(0).is_some())
    }

    fn learn(&mut self, value: Value<'a>, new: Known) {
        let old = self.known.get(&value.id());
        let agrees = |old: &Known| old.constant().is_some() && old.constant() == new.constant();
        if old.is_some_and(|old| *old == Known::Varies || agrees(old)) {
            return;
        }
        let new = if old.is_some() { Known::Varies } else { new };
        self.known.insert(value.id(), new);
        self.pending.extend(value.users().dedup());
    }

    fn flow(&mut self, from: impl Iterator<Item = Value<'a>>, to: impl Iterator<Item = Value<'a>>) {
        for (from, to) in from.zip(to) {
            if let Some(known) = self.known.get(&from.id()) {
                self.learn(to, if from.ty() == to.ty() { known.clone() } else { Known::Varies });
            }
        }
    }

    fn enter(&mut self, block: Block<'a>) {
        if self.live.insert(block.id()) {
            let start = self.pending.len();
            self.pending.extend(block.ops());
            self.pending[start..].reverse();
        }
    }

    fn enter_blindly(&mut self, block: Block<'a>) {
        block.arguments().for_each(|argument| self.learn(argument, Known::Varies));
        self.enter(block);
    }

    fn is_live(&self, op: Op<'_>) -> bool {
        op.block().is_some_and(|block| self.live.contains(&block.id()))
    }

    fn solve(&mut self) {
        while let Some(op) = self.pending.pop() {
            if self.is_live(op) {
                self.visit(op);
            }
        }
    }

    /// Which of its two ways a condition may take.
    fn ways(&self, op: Op<'_>) -> &'static [usize] {
        match op.operand_ids().first().and_then(|condition| self.known.get(condition)) {
            None => &[],
            Some(Known::Constant(value, _)) if value.as_bool() == Some(true) => &[0],
            Some(Known::Constant(value, _)) if value.as_bool() == Some(false) => &[1],
            Some(_) => &[0, 1],
        }
    }

    fn visit(&mut self, op: Op<'a>) {
        if let Some(callee) = self.callee(op) {
            callee.entry(0).into_iter().for_each(|entry| self.pass(op.operands(), entry, 0));
            let ends: Vec<_> = returns(callee).filter(|&end| self.is_live(end)).collect();
            return ends.into_iter().for_each(|end| self.flow(end.operands(), op.results()));
        }
        let holder = op.parent().filter(|holder| holder.is_exact());
        match (op.name().as_str(), holder.map_or("", |holder| holder.name().as_str())) {
            _ if !op.is_exact() => self.give_up(op),
            (func::RETURN, _) => {
                let calls = holder.and_then(|function| self.callers.get(&function.id()));
                self.pending.extend(calls.into_iter().flatten());
            }
            (cf::BR, _) => op.successors().for_each(|target| self.pass(op.operands(), target, 0)),
            (cf::COND_BR, _) => self.branch(op),
            (scf::IF, _) => {
                self.ways(op).iter().filter_map(|&way| op.entry(way)).for_each(|it| self.enter(it))
            }
            (scf::YIELD, scf::IF) => {
                holder.into_iter().for_each(|it| self.flow(op.operands(), it.results()))
            }
            (scf::FOR, _) => self.iterate(op, op.operands().skip(3)),
            (scf::YIELD, scf::FOR) => {
                holder.into_iter().for_each(|it| self.iterate(it, op.operands()))
            }
            _ => self.compute(op),
        }
    }

    fn pass(&mut self, values: impl Iterator<Item = Value<'a>>, block: Block<'a>, skipped: usize) {
        self.flow(values, block.arguments().skip(skipped));
        self.enter(block);
    }

    fn branch(&mut self, op: Op<'a>) {
        for &way in self.ways(op) {
            let name = ["trueDestOperands", "falseDestOperands"][way];
            let passed =
                self.registry.info_of(op).and_then(|info| info.def().operands_named(op, name));
            if let Some((passed, target)) = passed.zip(op.successors().nth(way)) {
                self.pass(passed, target, 0);
            }
        }
    }

    /// What a loop carries is what the next step takes, and what the loop may give.
    fn iterate(&mut self, of: Op<'a>, carried: impl Iterator<Item = Value<'a>> + Clone) {
        let Some(body) = of.entry(0) else { return };
        body.arguments().take(1).for_each(|index| self.learn(index, Known::Varies));
        self.pass(carried.clone(), body, 1);
        self.flow(carried, of.results());
    }

    fn give_up(&mut self, op: Op<'a>) {
        op.results().for_each(|result| self.learn(result, Known::Varies));
        let blocks = op.regions().flat_map(|region| region.blocks());
        blocks.chain(op.successors()).for_each(|block| self.enter_blindly(block));
    }

    fn compute(&mut self, op: Op<'a>) {
        let is_plain = op.regions().len() == 0 && op.successors().len() == 0;
        if is_plain && op.operand_ids().iter().any(|operand| !self.known.contains_key(operand)) {
            return;
        }
        let Some(values) = self.results_of(op) else { return self.give_up(op) };
        for (result, value) in op.results().zip(values) {
            let is_exact = value.value_type() == Some(result.ty());
            self.learn(
                result,
                if is_exact { Known::Constant(value, op.name().dialect()) } else { Known::Varies },
            );
        }
    }

    /// What `op` gives, if it is a constant or can be run on the constants that are known.
    fn results_of(&self, op: Op<'a>) -> Option<Vec<Attr>> {
        if self.registry.has_trait(op, Trait::ConstantLike) {
            let value = op.attr("value").filter(|it| it.value_type().is_some())?;
            return Some(vec![value.clone()]);
        }
        let operands = op.operand_ids().iter().map(|operand| self.known.get(operand)?.constant());
        evaluate(op, &operands.collect::<Option<Vec<_>>>()?, self.registry)
    }

    /// Each value that is constant and used, with the op at whose start a constant can stand for it.
    fn constants(&self, run: &Run<'_>) -> Vec<(ValueId, OpId, Attr, &'static str)> {
        let is_home = |op: &Op<'_>| {
            Role::KeepsConstants.is_of(*op, self.registry)
                || self.registry.has_trait(*op, Trait::Masking)
                || self.registry.info_of(*op).is_none_or(|it| it.has(Trait::IsolatedFromAbove))
        };
        let mut found = Vec::new();
        for op in run.body.walk().filter(|&op| !self.registry.has_trait(op, Trait::ConstantLike)) {
            let arguments = op.regions().flat_map(|it| it.blocks()).flat_map(|it| it.arguments());
            for value in
                op.results().chain(arguments).filter(|it| !it.is_unused() && !it.is_pinned())
            {
                let home = value
                    .block()
                    .and_then(Block::parent_op)
                    .and_then(|it| it.ancestors().find(is_home));
                if let (Some(Known::Constant(constant, dialect)), Some(home)) =
                    (self.known.get(&value.id()), home)
                    && !self.registry.has_trait(home, Trait::Masking)
                {
                    found.push((value.id(), home.id(), constant.clone(), *dialect));
                }
            }
        }
        found
    }
}
