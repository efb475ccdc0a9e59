//! Ops that update a variable become a read, arithmetic and an assignment.

mod optimizers;

use mlir_analyzer_ir::{Attr, Dense, Signedness, Type};
use mlir_analyzer_rewrite::{
    Fallible, Greedy, Match, Matched, OrMiss, PassInfo, Pattern, Patterns, Run, Scope, Val, pattern,
};
use mlir_analyzer_semantics::types::subtypes;
use mlir_analyzer_tensor::require;
use rustc_hash::FxHashSet;

use super::builders::TfBuilders;
use super::conventions::placement;
use super::resources::Callees;
use crate::names::{tf, tf_device};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-device-decompose-resource-ops",
    summary: "Turns each update of a variable into a read, arithmetic and an assignment.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tf"],
    options: &[],
    run: |run| run.greedily(&[&PATTERNS]),
};

pub(crate) const IN_CLUSTER: PassInfo = PassInfo {
    name: "tf-device-decompose-resource-ops-in-cluster",
    summary: "Decomposes the updates in clusters, and in the functions that clusters reach.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tf_device"],
    options: &[],
    run: decompose_in_clusters,
};

static PATTERNS: Patterns = Patterns::new(&[ACCESSES, optimizers::PATTERNS]);

const ACCESSES: &[Pattern] = &[
    pattern!("decompose_assign_add_variable_op", &[tf::ASSIGN_ADD_VARIABLE_OP], |m| combine(
        m,
        tf::ADD_V2
    )),
    pattern!("decompose_assign_sub_variable_op", &[tf::ASSIGN_SUB_VARIABLE_OP], |m| combine(
        m,
        tf::SUB
    )),
    pattern!(&[tf::RESOURCE_GATHER], gather),
    pattern!("decompose_resource_scatter_add", &[tf::RESOURCE_SCATTER_ADD], |m| scatter(
        m,
        tf::TENSOR_SCATTER_ADD
    )),
    pattern!("decompose_resource_scatter_update", &[tf::RESOURCE_SCATTER_UPDATE], |m| scatter(
        m,
        tf::TENSOR_SCATTER_UPDATE
    )),
    pattern!(&[tf::VARIABLE_SHAPE], shape),
    pattern!(&[tf::RNG_READ_AND_SKIP], read_and_skip),
    pattern!(&[tf::COLLECTIVE_REDUCE_V2], drop_ordering_tokens),
];

fn decompose_in_clusters(run: &mut Run<'_>) -> Fallible {
    let (callees, clusters) =
        (Callees::of(run.body, run.registry), run.ops_named(&[tf_device::CLUSTER]));
    let (mut scopes, mut seen) = (clusters.clone(), FxHashSet::default());
    let mut visited = 0;
    while let Some(&scope) = scopes.get(visited) {
        let named = run.body.op(scope).walk().flat_map(|op| callees.named_by(op));
        scopes.extend(named.filter(|&function| seen.insert(function)));
        visited += 1;
    }
    scopes.into_iter().enumerate().try_for_each(|(index, scope)| {
        let hoists_constants = index >= clusters.len();
        Greedy { hoists_constants, ..Greedy::new(&[&PATTERNS]) }.apply_in(run, scope).map(drop)
    })
}

/// The handle of a variable, with the type of its value.
#[derive(Clone, Copy)]
struct Variable<'a> {
    m: Match<'a>,
    handle: Val<'a>,
    ty: Type,
}

impl<'a> Variable<'a> {
    /// `element` is for a handle that does not say what it holds.
    fn new(m: Match<'a>, handle: Val<'a>, element: Type) -> Variable<'a> {
        Variable { m, handle, ty: held_type(handle).unwrap_or(Type::unranked_tensor(element)) }
    }

    fn read(self) -> Val<'a> {
        self.m.build(tf::READ_VARIABLE_OP, [self.handle]).value(self.ty)
    }

    /// Gives `value` back.
    fn assign(self, value: Val<'a>) -> Val<'a> {
        let assignment = self.m.build(tf::ASSIGN_VARIABLE_OP, [self.handle, value]);
        assignment.attr("validate_shape", Attr::bool(false)).emit();
        value
    }

    /// Assigns `name(old value, operand)`.
    fn update(self, name: &str, operand: Val<'a>) -> Val<'a> {
        self.assign(self.m.apply(name, [self.read(), operand]))
    }
}

fn held_type(handle: Val<'_>) -> Option<Type> {
    <[Type; 1]>::try_from(subtypes(handle.ty())).ok().map(|[only]| only)
}

fn combine(m: Match<'_>, name: &str) -> Matched {
    let [handle, operand] = m.operands()?;
    Variable::new(m, handle, operand.element()).update(name, operand);
    m.erase()
}

fn gather(m: Match<'_>) -> Matched {
    let [handle, indices] = m.operands()?;
    let batch = m.int("batch_dims")?;
    let axis = if batch < 0 { batch.saturating_add(indices.rank()? as i64) } else { batch };
    let table = Variable::new(m, handle, m.ty()?.element()).read();
    m.build(tf::GATHER_V2, [table, indices, m.int_scalar(64, axis)])
        .attrs(&placement(m.op))
        .attr("batch_dims", Attr::i64(axis))
        .replacing(m)
}

fn scatter(m: Match<'_>, name: &str) -> Matched {
    let [handle, indices, updates] = m.operands()?;
    let variable = Variable::new(m, handle, updates.element());
    let old = variable.read();
    // One number may stand for all updates, which the op on tensors does not allow.
    let updates = match updates.ty().rank() {
        _ if m.has_fast_math() => updates,
        None | Some(0) => {
            let (positions, whole) =
                (m.shape_of(indices, Type::int(64)), m.shape_of(old, Type::int(64)));
            let row = m.apply(tf::SLICE, [whole, m.int_list(32, [1]), m.int_list(32, [-1])]);
            m.apply(tf::BROADCAST_TO, [updates, m.concat([positions, row], m.int_scalar(32, 0))])
        }
        Some(_) => updates,
    };
    let indices = m.apply(tf::EXPAND_DIMS, [indices, m.int_scalar(32, -1)]);
    let new = m.build(name, [old, indices, updates]).attr("bad_indices_policy", Attr::string(""));
    variable.assign(new.value(old.ty()));
    m.erase()
}

fn shape(m: Match<'_>) -> Matched {
    let [handle] = m.operands()?;
    let ty = held_type(handle).because("the handle does not say what it holds")?;
    m.replace_with(tf::SHAPE, [Variable { m, handle, ty }.read()])
}

/// The state is a counter of one or two words, the lowest first, and then a key.
fn read_and_skip(m: Match<'_>) -> Matched {
    let [handle, algorithm, delta] = m.operands()?;
    let words = match algorithm.int().because("the algorithm is not a constant")? {
        1 | 3 => 2,
        2 => 1,
        _ => return None.because("the algorithm is neither Philox nor ThreeFry"),
    };
    let (signed, unsigned) = (Type::int(64), Type::integer(64, Signedness::Unsigned));
    let ty = Type::tensor([words as i64 + 1], signed);
    require!(m.ty()? == Type::tensor([3], signed), "the result is not a tensor<3xi64>");
    require!(held_type(handle) == Some(ty), "the state is not known to be a {ty}");

    let variable = Variable { m, handle, ty };
    let old = variable.read();
    let mut state = m.unpack(old, 0, words + 1, Type::tensor([], signed));
    let [zero, one, step] = [0.0, 1.0, 256.0].map(|number| m.scalar(unsigned, number));
    let mut carry = m.mul(step, delta);
    for word in &mut state[..words] {
        let before = m.cast(*word, unsigned);
        let after = m.add(before, carry);
        *word = m.cast(after, signed);
        carry = m.select(m.compare(tf::LESS, after, before), one, zero);
    }
    variable.assign(m.pack(state));
    let margins = Dense::from_ints(Type::tensor([1, 2], signed), [0, 2 - words as i64]);
    m.replace_with(tf::PAD, [old, m.tf_const(margins)])
}

/// XLA keeps collectives in the order of the program by itself.
fn drop_ordering_tokens(m: Match<'_>) -> Matched {
    let operands = m.all_operands();
    require!(operands.len() > 4);
    m.set_operands(operands.into_iter().take(4))
}
