//! Following one op through the dumps of a log. Nothing in a log says which op is which, so those of
//! neighbouring dumps are paired by how alike they are.

use std::hash::{BuildHasher, Hash};

use itertools::Itertools;
use mlir_analyzer_db::{Document, FileOp};
use mlir_analyzer_ir::{Fragment, Name, Value, checkpoint};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_syntax::{TextRange, TextSize};
use rustc_hash::{FxBuildHasher, FxHashMap};
use similar::DiffTag;

use crate::dumps::{dumps, name, title_for};
use crate::text::{diff, line_around, shortened};

const LONGEST_TEXT: usize = 200;

/// One thing that happened to an op.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// `first seen`, `made`, `changed`, `replaced` or `removed`.
    pub what: &'static str,
    /// Such as `After cse`.
    pub title: String,
    /// The op's name in that dump; the dump's header if it is gone.
    pub range: TextRange,
    /// The op's first line; empty if it is gone.
    pub text: String,
}

struct Node {
    range: Option<TextRange>,
    name: Name,
    /// A hash of its name, attributes and types.
    own: u64,
    /// The same, with that of all that it is computed from.
    deep: u64,
    location: Option<u64>,
    /// The op that gives each operand, or has it as an argument, and which of its values it is.
    sources: Vec<(Option<usize>, Option<usize>)>,
}

/// A function in one dump.
struct State {
    dump: usize,
    nodes: Vec<Node>,
}

fn hash(parts: impl Hash) -> u64 {
    FxBuildHasher.hash_one(parts)
}

fn nodes(document: &Document, function: FileOp<'_>) -> Vec<Node> {
    let body = function.to_body();
    let indices: FxHashMap<_, _> = body.walk().enumerate().map(|(at, op)| (op.id(), at)).collect();
    let source = |value: Value<'_>| {
        let owner = value.producer().or_else(|| value.block()?.parent_op());
        (owner.and_then(|op| indices.get(&op.id()).copied()), value.position())
    };
    let mut all: Vec<Node> = Vec::new();
    for op in body.walk() {
        checkpoint();
        let words = op.loose().into_iter().flat_map(|it| &it.fragments).filter_map(|it| match it {
            Fragment::Text(text) | Fragment::Constant(text, _) => Some(text),
            _ => None,
        });
        let types = op.operand_types().chain(op.result_types()).collect_vec();
        let own = hash((op.name(), op.attrs(), op.properties(), types, words.collect_vec()));
        let sources = op.operands().map(source).collect_vec();
        let before = |&(op, at): &(Option<usize>, _)| {
            (op.filter(|it| *it > 0).and_then(|it| Some(all.get(it)?.deep)), at)
        };
        let written = document.source_op(op).filter(|it| it.is_written());
        all.push(Node {
            range: written.map(FileOp::name_range),
            name: op.name(),
            own,
            deep: hash((own, sources.iter().map(before).collect_vec())),
            location: written.map(FileOp::location_parts).filter(|it| !it.is_empty()).map(hash),
            sources,
        });
    }
    all
}

/// For each op of one state, its counterpart in the other.
struct Pairs<'a> {
    old: &'a [Node],
    new: &'a [Node],
    forward: Vec<Option<usize>>,
    back: Vec<Option<usize>>,
}

impl<'a> Pairs<'a> {
    fn of(old: &'a [Node], new: &'a [Node]) -> Pairs<'a> {
        let mut pairs =
            Pairs { old, new, forward: vec![None; old.len()], back: vec![None; new.len()] };
        pairs.pair(0, 0);
        pairs.pair_in_order(|it| Some(it.deep));
        pairs.pair_unique(|it| Some(it.deep));
        pairs.pair_unique(|it| it.location);
        // The last op ends the function, whatever it is called by now.
        pairs.pair(old.len() - 1, new.len() - 1);
        pairs.pair_sources(|old, new| old.name == new.name);
        pairs.pair_in_order(|it| Some(it.own));
        pairs.pair_sources(|_, _| true);
        pairs.pair_in_order(|it| (!it.sources.is_empty()).then(|| hash(it.name)));
        pairs
    }

    fn pair(&mut self, old: usize, new: usize) {
        if self.forward[old].is_none() && self.back[new].is_none() {
            (self.forward[old], self.back[new]) = (Some(new), Some(old));
        }
    }

    /// The ops of each side that have no counterpart yet, with their keys.
    fn unpaired(&self, key: fn(&Node) -> Option<u64>) -> [Vec<(u64, usize)>; 2] {
        [(self.old, &self.forward), (self.new, &self.back)].map(|(nodes, paired)| {
            let free = (0..nodes.len()).filter(|&at| paired[at].is_none());
            free.filter_map(|at| Some((key(&nodes[at])?, at))).collect()
        })
    }

    fn pair_in_order(&mut self, key: fn(&Node) -> Option<u64>) {
        let [old, new] = self.unpaired(key);
        let [old_keys, new_keys] = [&old, &new].map(|all| all.iter().map(|it| it.0).collect_vec());
        for same in diff(&old_keys, &new_keys).iter().filter(|it| it.tag() == DiffTag::Equal) {
            same.old_range().zip(same.new_range()).for_each(|(a, b)| self.pair(old[a].1, new[b].1));
        }
    }

    /// Finds ops that have moved.
    fn pair_unique(&mut self, key: fn(&Node) -> Option<u64>) {
        let [old, new] = self.unpaired(key).map(|all| all.into_iter().into_group_map());
        for (key, olds) in old {
            if let ([old], Some([new])) = (&olds[..], new.get(&key).map(Vec::as_slice)) {
                self.pair(*old, *new);
            }
        }
    }

    /// An op that is gone has become the new one from which its user now takes that operand.
    fn pair_sources(&mut self, may_pair: fn(&Node, &Node) -> bool) {
        for user in (0..self.old.len()).rev() {
            let Some(counterpart) = self.forward[user] else { continue };
            let [old, new] = [&self.old[user].sources, &self.new[counterpart].sources];
            for (a, b) in old.iter().zip(new).filter(|_| old.len() == new.len()) {
                if let (Some(a), Some(b)) = (a.0, b.0)
                    && may_pair(&self.old[a], &self.new[b])
                {
                    self.pair(a, b);
                }
            }
        }
    }

    fn change(&self, old: usize, new: usize) -> Option<&'static str> {
        let (old, new) = (&self.old[old], &self.new[new]);
        let carried = old.sources.iter().map(|&(op, at)| (op.and_then(|it| self.forward[it]), at));
        match old.own == new.own && carried.eq(new.sources.iter().copied()) {
            true => None,
            false => Some(if old.name == new.name { "changed" } else { "replaced" }),
        }
    }
}

/// The function, or the other symbol of a module, that has the op at `offset`.
fn subject_at(document: &Document, offset: TextSize) -> Option<(FileOp<'_>, FileOp<'_>)> {
    let op = document.op_at(offset).filter(|_| document.is_log())?;
    let is_member =
        |it: &FileOp<'_>| it.symbol_name().is_some() && !it.has_trait(Trait::SymbolTable);
    Some((op, op.ancestors().filter(is_member).last()?))
}

pub fn has_history(document: &Document, offset: TextSize) -> bool {
    subject_at(document, offset).is_some()
}

/// What the passes of a log did to the op at `offset`, from first to last.
pub fn history(document: &Document, offset: TextSize) -> Result<Vec<Event>, String> {
    let nothing = || "there is no op of a function here, in an `IR Dump` of a log".to_owned();
    let (op, function) = subject_at(document, offset).ok_or_else(nothing)?;
    let (all, subject) = (dumps(document), name(function));
    let own = all.iter().rposition(|it| it.range.start() <= offset).ok_or_else(nothing)?;
    // `None` for a dump of something else. A module that lacks the function has no ops of it.
    let state = |dump: usize| {
        let shown = &all[dump];
        (shown.subject.is_none() || shown.subject == subject).then_some(())?;
        let is_it = |it: &FileOp<'_>| name(*it) == subject && !it.has_trait(Trait::SymbolTable);
        match document.symbols_in(shown.range).find(is_it) {
            Some(found) => Some(State { dump, nodes: nodes(document, found) }),
            None => {
                let outermost = document.symbols_in(shown.range).next();
                outermost
                    .filter(|it| it.is("builtin.module"))
                    .map(|_| State { dump, nodes: Vec::new() })
            }
        }
    };
    let event = |what, state: &State, node: Option<usize>| {
        let range = node.and_then(|at| state.nodes[at].range);
        let line = range.map(|it| line_around(document, it.start()));
        Event {
            what,
            title: title_for(&all[..=state.dump], subject.as_ref()),
            range: range.unwrap_or(all[state.dump].header),
            text: line.map_or(String::new(), |(a, b)| {
                shortened([a, b].concat().trim().into(), LONGEST_TEXT)
            }),
        }
    };
    let start = || State { dump: own, nodes: nodes(document, function) };
    let mut later = start();
    let index =
        later.nodes.iter().position(|it| it.range == Some(op.name_range())).ok_or_else(nothing)?;
    let (mut events, mut at) = (Vec::new(), index);
    let mut origin = "first seen";
    for earlier in (0..own).rev().filter_map(state) {
        let pairs = (!earlier.nodes.is_empty()).then(|| Pairs::of(&earlier.nodes, &later.nodes));
        let Some((before, pairs)) = pairs.and_then(|it| Some((it.back[at]?, it))) else {
            origin = "made";
            break;
        };
        events.extend(pairs.change(before, at).map(|what| event(what, &later, Some(at))));
        (later, at) = (earlier, before);
    }
    events.push(event(origin, &later, Some(at)));
    events.reverse();
    let (mut earlier, mut at) = (start(), index);
    for later in (own + 1..all.len()).filter_map(state) {
        let pairs = (!later.nodes.is_empty()).then(|| Pairs::of(&earlier.nodes, &later.nodes));
        let Some((after, pairs)) = pairs.and_then(|it| Some((it.forward[at]?, it))) else {
            events.push(event("removed", &later, None));
            break;
        };
        events.extend(pairs.change(at, after).map(|what| event(what, &later, Some(after))));
        (earlier, at) = (later, after);
    }
    Ok(events)
}
