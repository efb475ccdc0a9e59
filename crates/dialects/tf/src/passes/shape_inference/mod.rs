//! Refines the tensor types of a TensorFlow module, function by function, until none changes.

mod calls;
mod casts;
mod handles;
mod loops;
mod ops;
mod xla;

use std::collections::VecDeque;

use mlir_analyzer_ir::{Attr, DYNAMIC, Op, OpId, Type, Value, ValueId, with_stack};
use mlir_analyzer_rewrite::{
    Fallible, Functions, OptionInfo, OptionKind, PassInfo, Run, Scope, children, failure, returns,
    update_signature,
};
use mlir_analyzer_semantics::shape::Fact;
use mlir_analyzer_tensor::{Dim, Shape};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-shape-inference",
    summary: "Refines the tensor types of a TensorFlow module.",
    scope: Scope::Module,
    is_exact: true,
    dialects: &["tf", "tf_executor", "tf_device"],
    options: &[INPUT_SHAPES, MAX_ITERATIONS],
    run,
};

const INPUT_SHAPES: OptionInfo = OptionInfo {
    name: "input-arg-shapes",
    summary: "The shapes of the arguments of `@main`, as in `1,224,224,3:8`.",
    kind: OptionKind::Text,
    default: "",
};

const MAX_ITERATIONS: OptionInfo = OptionInfo {
    name: "max-iterations",
    summary: "How often a function may be walked before the pass gives up.",
    kind: OptionKind::Integer,
    default: "10",
};

/// How often a function is taken up again because a callee's results changed.
const MAX_VISITS: usize = 100;

fn run(run: &mut Run<'_>) -> Fallible {
    let functions = Functions::of(run.body, run.registry);
    // As upstream, which needs the version to pick its shape functions.
    let has_producer = |module: &OpId| {
        let versions = run.body.op(*module).attr("tf.versions").and_then(Attr::as_dict);
        versions.is_some_and(|versions| versions.contains("producer"))
    };
    let Some(module) = functions.module.filter(has_producer) else { return Ok(()) };
    let mut inference = Inference::new(run, functions);
    inference.specialise_main(module).and_then(|()| inference.run_queue())
}

struct Inference<'r, 'a> {
    run: &'r mut Run<'a>,
    functions: Functions,
    /// The ops that refer to each function, each with the function that it is in.
    users: FxHashMap<OpId, Vec<(OpId, OpId)>>,
    /// The elements of small values, which are worked out on the side and never written.
    elements: FxHashMap<ValueId, Fact>,
    loops: FxHashMap<OpId, loops::Rounds>,
    /// The functions that are yet to be inferred, or to be inferred again.
    stale: FxHashSet<OpId>,
    queue: VecDeque<OpId>,
    in_progress: FxHashSet<OpId>,
    warned: FxHashSet<OpId>,
    /// Counts changes, so that a walk can tell whether it made any.
    changes: usize,
}

impl<'r, 'a> Inference<'r, 'a> {
    fn new(run: &'r mut Run<'a>, functions: Functions) -> Inference<'r, 'a> {
        let mut users = FxHashMap::<_, Vec<_>>::default();
        for &function in &functions.defined {
            for op in run.body.op(function).walk() {
                for callee in functions.all_referred(op) {
                    users.entry(callee).or_default().push((op.id(), function));
                }
            }
        }
        let queue = functions.named("main").iter().chain(&functions.defined).copied().collect();
        let stale = functions.defined.iter().copied().collect();
        let (elements, loops, in_progress, warned) = Default::default();
        Inference {
            run,
            functions,
            users,
            elements,
            loops,
            stale,
            queue,
            in_progress,
            warned,
            changes: 0,
        }
    }

    fn op(&self, id: OpId) -> Op<'_> {
        self.run.body.op(id)
    }

    fn note_change(&mut self) {
        self.changes += 1;
    }

    /// A value's type as it stands, with what is known of its elements.
    fn fact(&self, value: Value<'_>) -> Fact {
        let plain = Fact::of(value.ty());
        match self.elements.get(&value.id()) {
            Some(known) if known.refined_type() == value.ty() => known.as_type(value.ty()),
            Some(known) => plain.with_values(known.values().map(<[_]>::to_vec)),
            None => plain,
        }
    }

    /// Returns whether that is news.
    fn note_elements(&mut self, value: ValueId, fact: Fact) -> bool {
        if fact.values().is_none() && fact.literal().is_none() {
            return self.elements.remove(&value).is_some();
        }
        let fact = fact.map_dims(&|dim| dim.with_source(None));
        self.elements.insert(value, fact.clone()) != Some(fact)
    }

    fn specialise_main(&mut self, module: OpId) -> Fallible {
        let given = self.run.options.text(&INPUT_SHAPES);
        if given.is_empty() {
            return Ok(());
        }
        let error = |at, why: &str| failure(at, format!("`input-arg-shapes` {why}"));
        let main =
            self.functions.named("main").and_then(|main| Some((main, self.op(main).entry(0)?)));
        let (main, entry) = main.ok_or_else(|| {
            failure(module, "Input shapes provided but no `main` function found.")
        })?;
        let arguments = entry.argument_ids().to_vec();
        if given.split(':').any(|shape| shape.trim() == "*") {
            return Err(failure(main, "Missing input argument shapes: `*` gives none"));
        }
        if given.split(':').count() != arguments.len() {
            return Err(error(main, "needs one shape for each argument"));
        }
        for (argument, text) in arguments.into_iter().zip(given.split(':')) {
            let old = self.run.body.value(argument).ty();
            let ty = with_sizes(old, text);
            let ty =
                ty.ok_or_else(|| error(main, &format!("gives `{text}`, which {old} cannot have")))?;
            self.overwrite(argument, ty);
        }
        Ok(())
    }

    fn run_queue(&mut self) -> Fallible {
        let mut visits = FxHashMap::<_, usize>::default();
        while let Some(function) = self.queue.pop_front() {
            let count = visits.entry(function).or_default();
            *count += usize::from(self.stale.contains(&function));
            if *count > MAX_VISITS {
                return Err(failure(function, "the types of this function do not settle"));
            }
            self.infer_if_stale(function)?;
        }
        Ok(())
    }

    fn infer_if_stale(&mut self, function: OpId) -> Fallible {
        if self.in_progress.contains(&function) || !self.stale.remove(&function) {
            return Ok(());
        }
        if returns(self.op(function)).count() > 1 {
            return Err(failure(
                function,
                "shapes are inferred only in a function with one return",
            ));
        }
        self.in_progress.insert(function);
        self.walk_until_settled(function)?;
        self.in_progress.remove(&function);
        self.bypass_returned_casts(function);
        if update_signature(self.run.body, function) {
            self.note_change();
            for &(_, caller) in self.users.get(&function).into_iter().flatten() {
                self.queue.extend(self.stale.insert(caller).then_some(caller));
            }
        }
        Ok(())
    }

    fn walk_until_settled(&mut self, function: OpId) -> Fallible {
        let limit = self.run.options.integer(&MAX_ITERATIONS);
        for _ in 0..limit {
            let before = self.changes;
            self.walk_inside(function)?;
            if self.changes == before {
                return Ok(());
            }
        }
        let message =
            format!("shape inference did not reach stable state after {limit} iterations");
        Err(failure(function, message + "; `max-iterations` allows more"))
    }

    fn walk_inside(&mut self, op: OpId) -> Fallible {
        for child in children(self.op(op)) {
            self.follow_rounds(child);
            self.enter_regions(child);
            with_stack(|| self.walk_inside(child))?;
            if self.op(child).is_exact() {
                with_stack(|| self.enter_callees(child))?;
                self.infer_op(child);
                self.visit_xla(child)?;
            }
        }
        Ok(())
    }
}

/// The tensor type `old` with the sizes that `text` lists. A bounded size gets a new bound instead.
fn with_sizes(old: Type, text: &str) -> Option<Type> {
    let size = |text: &str| match text {
        "?" | "-1" => Some(DYNAMIC),
        _ => text.parse().ok().filter(|size| *size >= 0),
    };
    let listed = text.split(',').map(str::trim).filter(|text| !text.is_empty());
    let sizes: Vec<i64> = listed.map(size).collect::<Option<_>>()?;
    if !old.is_tensor() || old.rank().is_some_and(|rank| rank != sizes.len()) {
        return None;
    }
    let written = Shape::of(old);
    let shape = Shape::new(&sizes).map(|axis, dim| match (written.dim(axis).bound(), dim.size()) {
        (Some(_), Some(size)) => Dim::bounded(size),
        _ => dim,
    });
    Some(Fact::of(old).with_shape(shape).refined_type())
}
