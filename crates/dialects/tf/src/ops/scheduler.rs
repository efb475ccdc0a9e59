//! `tf_executor` graphs. A node runs once for each turn of the loops around it, when its inputs for
//! that turn have come. Only the nodes that the fetch needs are run.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use mlir_analyzer_interpreter::budget::{self, Held};
use mlir_analyzer_interpreter::flow::{is_true, last_if_out_of_range};
use mlir_analyzer_interpreter::{Call, Fault, Machine, Result, Results, Tensor, Value};
use mlir_analyzer_ir::{self as ir, Block, Op, OpId, ValueId};
use mlir_analyzer_semantics::types::{is_control, is_data};
use mlir_analyzer_tensor::require;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::names::tf_executor;

/// The name and the turn of each loop that a value is in, outermost first.
type Tag<'a> = Vec<(&'a str, u64)>;
/// What an edge carries: `None` is a dead tensor.
type Token = Option<Value>;

struct Node<'a> {
    op: Op<'a>,
    /// The graph's values that it uses, in an island's body too.
    inputs: Vec<ir::Value<'a>>,
}

fn is_back_edge(value: &ir::Value<'_>) -> bool {
    value.producer().is_some_and(|op| op.is(tf_executor::NEXT_ITERATION_SOURCE))
}

impl<'a> Node<'a> {
    fn new(op: Op<'a>) -> Node<'a> {
        let is_edge = |value: &ir::Value<'_>| {
            value.block() == op.block() && !value.ty().is("tf_executor.token")
        };
        Node {
            op,
            inputs: op
                .walk()
                .flat_map(Op::operands)
                .filter(is_edge)
                .unique_by(|it| it.id())
                .collect(),
        }
    }

    fn is_ready(&self, arrived: &FxHashMap<ValueId, Token>) -> bool {
        if self.op.name() != tf_executor::MERGE {
            return arrived.len() == self.inputs.len();
        }
        let (controls, data): (Vec<_>, Vec<_>) =
            self.inputs.iter().copied().partition(|it| is_control(it.ty()));
        let has_come = |value: &ir::Value<'_>| arrived.contains_key(&value.id());
        let is_live = |value: &ir::Value<'_>| matches!(arrived.get(&value.id()), Some(Some(_)));
        // A back edge brings no dead tensor, so it is not waited for.
        controls.iter().all(has_come)
            && (data.iter().any(is_live)
                || data.iter().filter(|it| !is_back_edge(it)).all(has_come))
    }
}

/// One run of a loop.
#[derive(Default)]
struct Frame<'a> {
    last_turn: u64,
    /// The results of constant `Enter`s, which every turn gets.
    constants: Vec<(Op<'a>, Token)>,
    /// For each `Exit` that has run, whether it has been live.
    exits: BTreeMap<usize, bool>,
}

#[derive(Default)]
struct Executor<'a> {
    /// In the order of the text.
    nodes: Vec<Node<'a>>,
    readers: FxHashMap<ValueId, Vec<usize>>,
    arrived: FxHashMap<(Tag<'a>, usize), FxHashMap<ValueId, Token>>,
    started: FxHashSet<(Tag<'a>, usize)>,
    ready: BTreeSet<(Tag<'a>, usize)>,
    /// By the tag of the first turn.
    frames: BTreeMap<Tag<'a>, Frame<'a>>,
    /// For `started` and `frames`, which keep an entry for each turn of a loop.
    held: Held,
}

/// About the room that an entry for `tag` takes in a table, in elements.
fn weight(tag: &Tag<'_>) -> usize {
    16 + 3 * tag.len()
}

fn first_turn<'a>(tag: &Tag<'a>) -> Tag<'a> {
    let mut first = tag.clone();
    first.iter_mut().next_back().into_iter().for_each(|(_, turn)| *turn = 0);
    first
}

impl<'a> Executor<'a> {
    fn new(block: Block<'a>) -> Executor<'a> {
        let mut needed: FxHashMap<OpId, Node<'a>> = FxHashMap::default();
        let mut pending: Vec<_> = block.last().into_iter().collect();
        while let Some(op) = pending.pop() {
            needed.entry(op.id()).or_insert_with(|| {
                let node = Node::new(op);
                pending.extend(node.inputs.iter().filter_map(|input| input.producer()));
                pending.extend(
                    op.results()
                        .filter(|it| it.ty().is("tf_executor.token"))
                        .flat_map(|it| it.users()),
                );
                node
            });
        }
        let mut executor = Executor::default();
        for (index, node) in block.ops().filter_map(|op| needed.remove(&op.id())).enumerate() {
            node.inputs
                .iter()
                .for_each(|input| executor.readers.entry(input.id()).or_default().push(index));
            if node.inputs.is_empty() && !node.op.results().any(|it| is_back_edge(&it)) {
                executor.ready.insert((Tag::new(), index));
            }
            executor.nodes.push(node);
        }
        executor
    }

    fn run(&mut self, machine: &mut Machine<'a>) -> Result<Vec<Value>> {
        loop {
            let Some(key) = self.ready.pop_first() else {
                budget::work(self.frames.len())?;
                require!(self.close_innermost_loop(), "the graph stops before its fetch");
                continue;
            };
            let (op, arrived) =
                (self.nodes[key.1].op, self.arrived.remove(&key).unwrap_or_default());
            let token = |value: ir::Value<'a>| arrived.get(&value.id()).cloned();
            if op.name() == tf_executor::FETCH {
                let fetch = |value| {
                    token(value).map_or_else(
                        || machine.take(value),
                        |it| it.ok_or_else(|| Fault::trap("a fetched value is dead").at(op)),
                    )
                };
                return op.operands().filter(|it| !is_control(it.ty())).map(fetch).collect();
            }
            budget::step()
                .and_then(|()| self.fire(machine, key, &arrived))
                .map_err(|fault| fault.at(op))?;
        }
    }

    fn fire(
        &mut self,
        machine: &mut Machine<'a>,
        (mut tag, index): (Tag<'a>, usize),
        arrived: &FxHashMap<ValueId, Token>,
    ) -> Result<()> {
        let op = self.nodes[index].op;
        let is_live = arrived.values().all(Option::is_some);
        let mut data = Vec::new();
        for operand in op.operands().filter(|it| is_data(it.ty())) {
            let is_edge = operand.block() == op.block();
            data.push(if is_edge {
                arrived.get(&operand.id()).cloned().flatten()
            } else {
                Some(machine.take(operand)?)
            });
        }
        let first = data.first().cloned().flatten().filter(|_| is_live);
        match op.name().as_str() {
            tf_executor::MERGE => {
                let live = data.into_iter().enumerate().find_map(|(at, token)| Some((at, token?)));
                let results = live.map(|(at, value)| {
                    Ok::<_, Fault>(vec![Some(value), Some(Tensor::from_size(at)?.into())])
                });
                self.send(op, &tag, results.transpose()?)
            }
            tf_executor::CONTROL_TRIGGER => self.send(op, &tag, Some(Vec::new())),
            tf_executor::ENTER => {
                tag.push((op.attr("frame_name").and_then(|it| it.as_str()).unwrap_or_default(), 0));
                self.enter(op, tag, first)
            }
            tf_executor::EXIT => self.exit(index, tag, first),
            tf_executor::NEXT_ITERATION_SINK => {
                first.map_or(Ok(()), |value| self.next_turn(op, tag, value))
            }
            _ if !is_live => self.send(op, &tag, None),
            tf_executor::LOOP_COND => self.send(op, &tag, Some(data)),
            tf_executor::SWITCH | tf_executor::_SWITCH_N => {
                let selector: Vec<_> = data.into_iter().skip(1).flatten().collect();
                let outputs = op.result_ids().len().saturating_sub(1);
                let taken = match &selector[..] {
                    [index] if op.name() == tf_executor::_SWITCH_N => {
                        last_if_out_of_range(index.tensor()?.to_int()?, outputs)
                    }
                    _ => is_true(&selector)?.into(),
                };
                self.send(
                    op,
                    &tag,
                    Some((0..outputs).map(|at| first.clone().filter(|_| at == taken)).collect()),
                )
            }
            tf_executor::ISLAND => {
                let inputs = self.nodes[index].inputs.iter().copied();
                machine.define(
                    inputs.clone(),
                    inputs.filter_map(|it| arrived.get(&it.id())?.clone()).collect(),
                );
                let results = machine.run_region(op.region(0), Vec::new())?;
                self.send(op, &tag, Some(results.into_iter().map(Some).collect()))
            }
            _ => Err(Fault::unsupported("this op")),
        }
    }

    /// Sends the results of a node, which is dead if it has none. `results` may leave out the control.
    fn send(&mut self, op: Op<'a>, tag: &Tag<'a>, results: Option<Vec<Token>>) -> Result<()> {
        let control = results.as_ref().map(|_| Value::Nothing);
        let tokens = results.into_iter().flatten().chain(std::iter::repeat(control));
        for (result, token) in op.results().zip(tokens) {
            let token = token.map(|value| value.fit(result.ty())).transpose()?;
            for &reader in self.readers.get(&result.id()).into_iter().flatten() {
                let key = (tag.clone(), reader);
                if self.started.contains(&key) && !self.ready.contains(&key) {
                    continue;
                }
                let arrived = self.arrived.entry(key.clone()).or_default();
                arrived.insert(result.id(), token.clone());
                if self.nodes[reader].is_ready(arrived) {
                    // Only a merge can get an input after it has run.
                    if self.nodes[reader].op.is(tf_executor::MERGE) {
                        self.held.grow(weight(tag))?;
                        self.started.insert(key.clone());
                    }
                    self.ready.insert(key);
                }
            }
        }
        Ok(())
    }

    fn forward(&mut self, op: Op<'a>, tag: &Tag<'a>, token: Token) -> Result<()> {
        self.send(op, tag, token.map(|value| vec![Some(value)]))
    }

    fn enter(&mut self, op: Op<'a>, mut tag: Tag<'a>, token: Token) -> Result<()> {
        if !self.frames.contains_key(&tag) {
            self.held.grow(weight(&tag))?;
        }
        let frame = self.frames.entry(tag.clone()).or_default();
        let is_constant = op.attr("is_constant").and_then(|it| it.as_bool()) == Some(true);
        frame.constants.extend(is_constant.then(|| (op, token.clone())));
        for turn in 0..=if is_constant { frame.last_turn } else { 0 } {
            tag.iter_mut().next_back().into_iter().for_each(|it| it.1 = turn);
            self.forward(op, &tag, token.clone())?;
        }
        Ok(())
    }

    fn next_turn(&mut self, sink: Op<'a>, mut tag: Tag<'a>, value: Value) -> Result<()> {
        let frame = self.frames.entry(first_turn(&tag)).or_default();
        let (_, turn) = tag.last_mut().ok_or_else(|| Fault::trap("the node is in no loop"))?;
        *turn += 1;
        if *turn > frame.last_turn {
            budget::iteration()?;
            frame.last_turn = *turn;
            frame
                .constants
                .clone()
                .into_iter()
                .try_for_each(|(op, token)| self.forward(op, &tag, token))?;
        }
        let source = sink.operand(0).and_then(|token| token.producer());
        source.map_or(Ok(()), |source| self.forward(source, &tag, Some(value)))
    }

    fn exit(&mut self, index: usize, mut tag: Tag<'a>, token: Token) -> Result<()> {
        *self.frames.entry(first_turn(&tag)).or_default().exits.entry(index).or_default() |=
            token.is_some();
        require!(tag.pop().is_some(), "the node is in no loop");
        if token.is_some() { self.forward(self.nodes[index].op, &tag, token) } else { Ok(()) }
    }

    /// An exit that was never live is dead once its loop has ended. Tells whether there was a loop.
    fn close_innermost_loop(&mut self) -> bool {
        let has_dead_exit = |frame: &Frame<'_>| frame.exits.values().any(|is_live| !is_live);
        let Some((tag, frame)) =
            self.frames.iter_mut().filter(|it| has_dead_exit(it.1)).max_by_key(|it| it.0.len())
        else {
            return false;
        };
        let outer = tag[..tag.len().saturating_sub(1)].to_vec();
        let dead: Vec<_> =
            std::mem::take(&mut frame.exits).into_iter().filter(|(_, is_live)| !is_live).collect();
        dead.into_iter().all(|(index, _)| self.send(self.nodes[index].op, &outer, None).is_ok())
    }
}

pub(crate) fn run_graph<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Results {
    let block = call.op.entry(0).ok_or_else(|| Fault::unsupported("an empty region"))?;
    Executor::new(block).run(machine)
}
