//! The FLOPs of a run of a function, through its calls and loops. Each function's plan is memoized.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use mlir_analyzer_analysis::shapes::{Amount, Plan, Program, Work, plan};
use mlir_analyzer_db::{Document, FileOp, FileValue, Function, QueryKey, Read};
use mlir_analyzer_ir::{Attr, Op, Value, checkpoint, with_stack};
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::shape::Fact;
use mlir_analyzer_syntax::TextRange;
use mlir_analyzer_tensor::{Axis, Dim};
use rustc_hash::FxHashMap;

static PLANS: LazyLock<QueryKey> = LazyLock::new(QueryKey::default);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    Op,
    /// Of the user's program.
    Line,
    Scope,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub flops: Amount,
    /// How many ops run.
    pub runs: Amount,
}

#[derive(Clone, Debug, Default)]
pub struct Breakdown {
    /// Ops whose location does not say are under the empty name.
    pub groups: BTreeMap<String, Cost>,
    /// The loops of unknown length, which count as one turn, and the calls that recur.
    pub open_ends: Vec<TextRange>,
}

/// The FLOPs alone.
pub fn cost(document: &Document, function: Function) -> Amount {
    breakdown(document, function, None).groups.remove("").unwrap_or_default().flops
}

/// Without a grouping, all is in one group.
pub fn breakdown(document: &Document, function: Function, grouping: Option<Grouping>) -> Breakdown {
    let mut adder =
        Adder { document, grouping, known: FxHashMap::default(), open_ends: Vec::new() };
    let groups = adder.function(function).map_or_else(BTreeMap::new, |it| it.0.clone());
    Breakdown {
        groups,
        open_ends: adder.open_ends.into_iter().unique().sorted_by_key(|it| it.start()).collect(),
    }
}

/// With each dynamic size and each unknown length taken as 1.
#[derive(Clone, Copy, Debug)]
pub struct OpFlops {
    /// Its own, in all turns of the loops around it.
    pub flops: u64,
    /// How often what it calls runs, in one run of its function.
    pub turns: u64,
    pub is_product: bool,
}

/// For the ops that have FLOPs or callees.
pub fn op_flops(document: &Document, function: Function) -> FxHashMap<FileOp<'_>, OpFlops> {
    let mut all = FxHashMap::default();
    let Some((plan, body)) = plan_of(document, function) else { return all };
    let (ops, mut pending) = (body.walk().collect_vec(), vec![(&plan.work, 1u64)]);
    while let Some((list, turns)) = pending.pop() {
        let times = |size: Dim| Amount::from(size).rough().saturating_mul(turns);
        for work in list {
            match work {
                Work::Op(_, flops) if flops.is(0) => {}
                Work::Op(op, flops) => all.extend(
                    document
                        .source_op(ops[*op])
                        .map(|it| (it, OpFlops { flops: times(*flops), turns, is_product: true })),
                ),
                Work::Call(op, ..) => all.extend(
                    document
                        .source_op(ops[*op])
                        .map(|it| (it, OpFlops { flops: 0, turns, is_product: false })),
                ),
                Work::Loop(_, length, inner) => {
                    pending.push((inner, if length.is(0) { 0 } else { times(*length).max(turns) }))
                }
                Work::Either(branches) => pending.extend(branches.iter().map(|it| (it, turns))),
            }
        }
    }
    all
}

fn plan_of(document: &Document, function: Function) -> Option<(Arc<Plan>, Op<'_>)> {
    let body = document.function_body(function).top().first()?;
    Some((
        document
            .memoized(&PLANS, document.function_op(function)?, || plan(&Functions(document), body)),
        body,
    ))
}

struct Functions<'a>(&'a Document);

impl<'a> Functions<'a> {
    fn named(&self, from: FileOp<'a>, reference: &Attr) -> Option<Function> {
        from.symbol(reference.as_symbol()?)
            .filter(|it| self.0.registry().is_function(**it))?
            .function()
    }
}

impl<'a> Program<'a> for Functions<'a> {
    fn registry(&self) -> &Registry {
        self.0.registry()
    }

    fn fact(&self, value: Value<'_>) -> Fact {
        Read::Facts.note();
        self.0.source_value(value).map_or(Fact::of(value.ty()), FileValue::fact)
    }

    fn function(&self, from: Op<'a>, reference: &Attr) -> Option<Op<'a>> {
        Read::Outside.note();
        self.0.function_body(self.named(self.0.source_op(from)?, reference)?).top().first()
    }
}

type Groups = BTreeMap<String, Cost>;

type Added = Rc<(Groups, Arc<Plan>)>;

struct Adder<'a> {
    document: &'a Document,
    grouping: Option<Grouping>,
    /// `None` while a function is being added up.
    known: FxHashMap<Function, Option<Added>>,
    open_ends: Vec<TextRange>,
}

fn add(groups: &mut Groups, name: String, cost: &Cost, change: impl Fn(&Amount) -> Amount) {
    let sum = groups.entry(name).or_default();
    sum.flops.add(&change(&cost.flops));
    sum.runs.add(&change(&cost.runs));
}

impl<'a> Adder<'a> {
    /// `None` if it calls itself.
    fn function(&mut self, function: Function) -> Option<Added> {
        if let Some(known) = self.known.get(&function) {
            return known.clone();
        }
        self.known.insert(function, None);
        let (plan, body) = plan_of(self.document, function)?;
        let groups = with_stack(|| self.work(&plan.work, &body.walk().collect_vec()));
        self.known.entry(function).or_default().insert(Rc::new((groups, plan))).clone().into()
    }

    fn group(&self, op: Op<'a>) -> String {
        let source = || self.document.source_op(op).map(FileOp::source).unwrap_or_default();
        match self.grouping {
            None => String::new(),
            Some(Grouping::Op) => op.name().to_string(),
            Some(Grouping::Line) => {
                source().line().map_or(String::new(), |it| format!("{}:{}", it.path, it.line))
            }
            Some(Grouping::Scope) => source().scope.unwrap_or_default(),
        }
    }

    fn leave_open(&mut self, op: Op<'_>) {
        self.open_ends.extend(self.document.origin_range(op.origin()));
    }

    fn work(&mut self, all: &[Work], ops: &[Op<'a>]) -> Groups {
        let (mut groups, unknown) = (Groups::new(), Amount::from(Dim::UNKNOWN));
        for work in all {
            checkpoint();
            match work {
                Work::Op(_, flops) if self.grouping.is_none() && flops.is(0) => {}
                Work::Op(op, flops) => add(
                    &mut groups,
                    self.group(ops[*op]),
                    &Cost { flops: (*flops).into(), runs: Dim::ONE.into() },
                    Amount::clone,
                ),
                Work::Loop(op, turns, inner) => {
                    let (mut turns, inner) =
                        (Amount::from(*turns), with_stack(|| self.work(inner, ops)));
                    if turns.is_partial {
                        turns.add(&Dim::ONE.into());
                        self.leave_open(ops[*op]);
                    }
                    inner.into_iter().for_each(|(name, cost)| {
                        add(&mut groups, name, &cost, |it| it.times(&turns))
                    });
                }
                Work::Either(branches) => {
                    let branches = branches.iter().map(|it| with_stack(|| self.work(it, ops)));
                    let dearest = branches.max_by_key(|it| {
                        it.values().fold(0u64, |sum, cost| sum.saturating_add(cost.flops.rough()))
                    });
                    dearest
                        .into_iter()
                        .flatten()
                        .for_each(|(name, cost)| add(&mut groups, name, &cost, Amount::clone));
                }
                Work::Call(op, callee, shapes) => {
                    let call = self.document.source_op(ops[*op]);
                    let Some(callee) =
                        call.and_then(|it| Functions(self.document).named(it, callee))
                    else {
                        continue;
                    };
                    let outer = self.group(ops[*op]);
                    let Some(known) = self.function(callee) else {
                        self.leave_open(ops[*op]);
                        add(
                            &mut groups,
                            outer,
                            &Cost { flops: unknown.clone(), runs: unknown.clone() },
                            Amount::clone,
                        );
                        continue;
                    };
                    let (inner, plan) = &*known;
                    let size = |axis: Axis| {
                        let argument = plan.arguments.iter().position(|&it| it == axis.value)?;
                        Some(
                            shapes
                                .get(argument)
                                .map_or(Dim::UNKNOWN, |it| it.dim(axis.index as usize)),
                        )
                    };
                    for (name, cost) in inner {
                        // Within a callee, JAX names scopes from the call on.
                        let is_within = self.grouping == Some(Grouping::Scope)
                            && !outer.is_empty()
                            && !name.starts_with(&outer);
                        let name = if name.is_empty() {
                            outer.clone()
                        } else if is_within {
                            format!("{outer}/{name}")
                        } else {
                            name.clone()
                        };
                        add(&mut groups, name, cost, |it| it.substituted(size));
                    }
                }
            }
        }
        groups
    }
}
