//! A `tf_executor.graph` as nodes and the edges between them.

use mlir_analyzer_ir::{Def, Op, OpId, Value};
use mlir_analyzer_semantics::types::is_control;
use rustc_hash::{FxHashMap, FxHashSet};

use super::predicate::Test;

/// The nodes are in the order of the text, and each comes after those that it reads.
pub(super) struct Graph<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    indices: FxHashMap<OpId, usize>,
}

pub(super) struct Node<'a> {
    pub(super) op: Op<'a>,
    pub(super) kind: Kind<'a>,
    /// What its liveness depends on: with an island's captures, but without a sink's token.
    pub(super) inputs: Vec<Input<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind<'a> {
    /// An island or a `LoopCond`.
    Plain,
    /// An island whose sender may pass on deadness.
    Receive,
    Switch(Value<'a>),
    SwitchN(Value<'a>),
    Merge,
    Enter(&'a str),
    Exit,
    /// With the index of its sink.
    Source(usize),
    Sink,
    Trigger,
    Fetch,
}

#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub(super) value: Value<'a>,
    /// `None` for a value from outside the graph.
    pub(super) port: Option<Port>,
}

/// A result of a node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Port {
    pub(super) node: usize,
    pub(super) result: usize,
}

impl<'a> Graph<'a> {
    /// `None` if a node is not understood, or reads what is not defined before it.
    pub(super) fn read(graph: Op<'a>) -> Option<Graph<'a>> {
        let ops = graph.entry(0)?.ops();
        let indices = ops.clone().map(Op::id).zip(0..).collect();
        let mut graph = Graph { nodes: Vec::new(), indices };
        for op in ops {
            let kind = graph.kind_of(op)?;
            let inputs = graph.inputs_of(op, kind)?;
            graph.nodes.push(Node { op, kind, inputs });
        }
        Some(graph)
    }

    pub(super) fn port(&self, value: Value<'_>) -> Option<Port> {
        Some(Port { node: *self.indices.get(&value.producer()?.id())?, result: value.position()? })
    }

    /// The index of the sink from which `input` comes, if it is a back edge.
    pub(super) fn sink_of(&self, input: &Input<'_>) -> Option<usize> {
        match self.nodes[input.port?.node].kind {
            Kind::Source(sink) => Some(sink),
            _ => None,
        }
    }

    /// The index of the sink that feeds `node`, if it is a loop's Merge.
    pub(super) fn back_edge(&self, node: &Node<'_>) -> Option<usize> {
        node.data().find_map(|input| self.sink_of(input))
    }

    fn kind_of(&self, op: Op<'a>) -> Option<Kind<'a>> {
        let ("tf_executor", mnemonic) = op.name().parts() else { return None };
        let has_results = !op.result_ids().is_empty();
        let receives = |op: Op<'_>| op.is("tf._Recv") || op.is("tf._HostRecv");
        Some(match mnemonic {
            _ if !op.is_exact() => return None,
            "fetch" => Kind::Fetch,
            "NextIteration.Sink" => Kind::Sink,
            _ if !has_results => return None,
            "island" if op.walk().any(receives) => Kind::Receive,
            "island" | "LoopCond" => Kind::Plain,
            "Switch" if op.result_ids().len() == 3 => Kind::Switch(op.operand(1)?),
            "_SwitchN" if op.result_ids().len() > 1 => Kind::SwitchN(op.operand(1)?),
            "Merge" => Kind::Merge,
            "Enter" => Kind::Enter(op.attr("frame_name")?.as_str()?),
            "Exit" => Kind::Exit,
            "ControlTrigger" => Kind::Trigger,
            "NextIteration.Source" => {
                let sink = op.result(1)?.sole_user()?;
                let index = self.indices.get(&sink.id())?;
                sink.is("tf_executor.NextIteration.Sink").then_some(Kind::Source(*index))?
            }
            _ => return None,
        })
    }

    fn inputs_of(&self, op: Op<'a>, kind: Kind<'a>) -> Option<Vec<Input<'a>>> {
        let mut inputs = Vec::new();
        for value in op.operands().skip(usize::from(kind == Kind::Sink)).chain(captures(op)) {
            let port = self.port(value);
            if value.def() == Def::Import || port.is_some_and(|it| it.node >= self.nodes.len()) {
                return None;
            }
            inputs.push(Input { value, port });
        }
        Some(inputs)
    }
}

impl<'a> Node<'a> {
    /// The inputs that are not control tokens.
    pub(super) fn data(&self) -> impl Iterator<Item = &Input<'a>> {
        self.inputs.iter().filter(|input| !is_control(input.value.ty()))
    }

    /// The predicate or index of a Switch.
    pub(super) fn selector(&self) -> Option<Value<'a>> {
        match self.kind {
            Kind::Switch(selector) | Kind::SwitchN(selector) => Some(selector),
            _ => None,
        }
    }
}

/// The values from outside `op` that the ops in it use, each once.
fn captures(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    let mut seen = FxHashSet::default();
    let used = op.walk().skip(1).flat_map(Op::operands);
    used.filter(move |&value| !value.is_inside(op) && seen.insert(value.id()))
}

/// What an island yields for its result `value`; any other value is itself.
pub(super) fn yielded(value: Value<'_>) -> Value<'_> {
    let island = value.producer().filter(|op| op.is("tf_executor.island"));
    island.and_then(|op| op.entry(0)?.last()?.operand(value.position()?)).unwrap_or(value)
}

/// The outcome of `test`, if `value` is a scalar `tf.Const` or an island yields one for it.
pub(super) fn decide(value: Value<'_>, test: Test) -> Option<bool> {
    let op = yielded(value).producer().filter(|op| op.is("tf.Const"))?;
    let number = op.attr("value")?.as_dense().filter(|it| it.ty().rank() == Some(0))?.int(0)?;
    match test {
        Test::IsLive => None,
        Test::IsTrue => Some(number != 0),
        Test::Equals(case) => Some(number == case as i128),
    }
}
