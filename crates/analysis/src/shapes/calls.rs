//! Which calls are followed into their callees, and what a function's callers agree on.

use mlir_analyzer_ir::{Attr, Block, Dict, Op, Region};
use mlir_analyzer_semantics::shape::Fact;

/// Calls are followed only where the chain below them is at most this long, which bounds the stack.
const MAX_HEIGHT: u32 = 64;
/// A callee is inferred anew for each set of arguments only if that makes at most this many calls.
const MAX_CALLS: u32 = 1024;

/// A reference to a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub callee: Attr,
    /// Of those that it lacks, nothing is known.
    pub arguments: Vec<Fact>,
}

/// The symbol references in the attributes of `op`.
pub fn references(op: Op<'_>) -> Vec<&Attr> {
    let mut found = Vec::new();
    for attr in op.attrs().iter().map(|(_, attr)| attr).chain(op.properties()) {
        attr.walk(&mut |attr| found.extend(attr.as_symbol_path().map(|_| attr)));
    }
    found
}

/// Whether a function may be called from outside its module. In TensorFlow's modules, where every
/// function of the library is public, attributes tell.
pub fn is_entry_point(function: &Dict, module: &Dict) -> bool {
    let text = |name| function.get(name).and_then(Attr::as_str);
    let is_marked = text("sym_name") == Some("main")
        || function.contains("tf.entry_function")
        || function.contains("tf_saved_model.exported_names");
    text("sym_visibility") != Some("private") && (is_marked || !module.contains("tf.versions"))
}

/// Whether the values that `op` defines all have static types. A function of only such ops is
/// inferred without asking what its callers pass.
pub fn is_static(op: Op<'_>) -> bool {
    let arguments = op.regions().flat_map(Region::blocks).flat_map(Block::argument_types);
    op.result_types().chain(arguments).all(Fact::is_static_type)
}

/// How far a call is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Into the callee, with the facts of its arguments.
    Arguments,
    /// Into the callee, with its arguments' written types.
    Body,
    /// Not at all.
    Signature,
}

impl Reach {
    /// The facts from which the callee is inferred, if it is.
    pub fn arguments(self, given: Vec<Fact>) -> Option<Vec<Fact>> {
        match self {
            Reach::Arguments => Some(given),
            Reach::Body => Some(Vec::new()),
            Reach::Signature => None,
        }
    }
}

/// The references among functions, which are numbered from 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallGraph {
    /// Callers come before their callees, but within a cycle.
    order: Vec<usize>,
    nodes: Vec<Node>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Node {
    /// Shared by the functions that can reach each other.
    component: usize,
    is_recursive: bool,
    /// The longest chain of followed calls from here, and their number.
    height: u32,
    calls: u32,
}

impl CallGraph {
    /// `references` has each function's callees, once for each reference, with whether the op's
    /// results are dynamic: only then is a call followed.
    pub fn new(references: &[Vec<(usize, bool)>]) -> CallGraph {
        let mut graph = petgraph::Graph::<(), ()>::new();
        references.iter().for_each(|_| _ = graph.add_node(()));
        for (caller, callees) in references.iter().enumerate() {
            graph.extend_with_edges(
                callees.iter().map(|&(callee, _)| (caller as u32, callee as u32)),
            );
        }
        let mut this =
            CallGraph { order: Vec::new(), nodes: vec![Node::default(); references.len()] };
        // Callees come first. Unlike petgraph's other algorithm, this one does not recurse.
        for (component, members) in petgraph::algo::kosaraju_scc(&graph).into_iter().enumerate() {
            let members: Vec<_> = members.into_iter().map(|member| member.index()).collect();
            members.iter().for_each(|&member| this.nodes[member].component = component);
            for &member in &members {
                let mut node = this.nodes[member];
                for &(callee, is_dynamic) in &references[member] {
                    let inner = this.nodes[callee];
                    node.is_recursive |= inner.component == component;
                    let reach = this.reach(member, callee);
                    if is_dynamic && reach != Reach::Signature {
                        node.height = node.height.max(inner.height + 1);
                        let further = if reach == Reach::Arguments { inner.calls } else { 0 };
                        node.calls = node.calls.saturating_add(1 + further);
                    }
                }
                this.nodes[member] = node;
            }
            this.order.extend(members);
        }
        this.order.reverse();
        this
    }

    pub fn reach(&self, caller: usize, callee: usize) -> Reach {
        let inner = self.nodes[callee];
        if inner.component == self.nodes[caller].component || inner.height >= MAX_HEIGHT {
            Reach::Signature
        } else if inner.calls > MAX_CALLS {
            Reach::Body
        } else {
            Reach::Arguments
        }
    }

    /// What holds for each function's arguments at all of its calls. `is_open` tells the functions
    /// that may get any arguments, and `calls` gives the calls of a function whose arguments are
    /// settled, by callee.
    pub fn arguments(
        &self,
        is_open: impl Fn(usize) -> bool,
        mut calls: impl FnMut(usize, &[Fact]) -> Vec<(usize, Vec<Fact>)>,
    ) -> Vec<Vec<Fact>> {
        let is_fixed = |function: usize| self.nodes[function].is_recursive || is_open(function);
        let mut joined: Vec<Option<Vec<Fact>>> = vec![None; self.nodes.len()];
        for &caller in &self.order {
            let made = calls(caller, joined[caller].as_deref().unwrap_or_default());
            for (callee, arguments) in made.into_iter().filter(|&(callee, _)| !is_fixed(callee)) {
                joined[callee] = Some(match &joined[callee] {
                    Some(known) => known.iter().zip(&arguments).map(|(a, b)| a.join(b)).collect(),
                    None => arguments,
                });
            }
        }
        joined.into_iter().map(Option::unwrap_or_default).collect()
    }
}
