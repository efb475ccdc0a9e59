//! The values of a file: where each is defined and used, and what is inferred of it.

use std::hash::{Hash, Hasher};

use itertools::Itertools;
use mlir_analyzer_analysis::deadness::Length;
use mlir_analyzer_ir::{Value, ValueId};
use mlir_analyzer_semantics::shape::Fact;
use mlir_analyzer_syntax::TextRange;
use rustc_hash::FxHashMap;

use super::{FileBlock, FileOp, FileValue};
use crate::affected::{affected, importers};
use crate::database::Db;
use crate::deadness::{analysed_copy, live_when};
use crate::document::Document;
use crate::inputs::Segment;
use crate::interface::name_hash;
use crate::link::resolve;
use crate::parse::Located;
use crate::parse::body;
use crate::shapes::shown_facts;

/// A place at which the text names a value.
#[derive(Clone, Copy)]
pub struct ValueName<'a> {
    pub range: TextRange,
    pub value: FileValue<'a>,
    pub is_definition: bool,
}

impl Document {
    /// The values that are defined in `range`, and some near it. Those of one name are together.
    pub fn values_near(&self, range: TextRange) -> impl Iterator<Item = FileValue<'_>> {
        self.segments_near(range).flat_map(move |segment| {
            body(self.db(), segment).defined_values().map(move |it| self.handle(segment, it))
        })
    }

    /// The names in `range`, and some near it. A loose op's mention of a name may be listed twice,
    /// and is then a use if it has a definition.
    pub fn value_names_near(&self, range: TextRange) -> impl Iterator<Item = ValueName<'_>> {
        self.segments_near(range).flat_map(move |segment| {
            let Located { body, map } = self.located(segment);
            let defined =
                body.defined_values().filter_map(|it| Some((map.value(it.id())?, it, true)));
            let used = body.walk().flat_map(|op| map.operands(op.id()).iter().zip(op.operands()));
            let all = defined.chain(used.map(|(&range, value)| (range, value, false)));
            all.map(move |(range, value, is_definition)| ValueName {
                range: self.absolute(segment, range),
                value: self.handle(segment, value),
                is_definition,
            })
        })
    }
}

impl Hash for FileValue<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.segment, self.id()).hash(state);
    }
}

/// The values that the name at `range` of a segment's text defines.
pub(super) fn defined_at(parsed: Located<'_>, range: TextRange) -> impl Iterator<Item = Value<'_>> {
    parsed.body.defined_values().filter(move |value| parsed.map.value(value.id()) == Some(range))
}

impl<'a> FileValue<'a> {
    /// The value in scope that this mention names.
    pub fn binding(self) -> Option<FileValue<'a>> {
        let found = resolve(self.db(), self.segment, self.ir)?;
        Some(self.document.handle(found.segment, found.value))
    }

    /// The same, looking through the names that loose ops only seem to bind.
    pub fn definition(self) -> Option<FileValue<'a>> {
        let found = crate::link::definition(self.db(), self.segment, self.ir)?;
        Some(self.document.handle(found.segment, found.value))
    }

    /// Where its name is defined, if the text has it.
    pub fn range(self) -> Option<TextRange> {
        Some(self.absolute(self.parsed().map.value(self.id())?))
    }

    /// All that its name defines: a group, or an argument of each of some regions.
    pub fn group(self) -> impl Iterator<Item = FileValue<'a>> {
        let name = self.parsed().map.value(self.id()).into_iter();
        name.flat_map(move |name| defined_at(self.document.located(self.segment), name))
            .map(move |it| self.with(it))
    }

    pub fn producer(self) -> Option<FileOp<'a>> {
        Some(self.with(self.ir.producer()?))
    }

    pub fn block(self) -> Option<FileBlock<'a>> {
        Some(self.with(self.ir.block()?).whole())
    }

    /// Its producer, or the op of whose block it is an argument.
    pub fn owner(self) -> Option<FileOp<'a>> {
        self.producer().or_else(|| self.block()?.parent_op())
    }

    /// Each use of a definition: the op, and which of its operands it is.
    pub fn direct_uses(self) -> impl Iterator<Item = (FileOp<'a>, usize)> {
        uses_of(self.document, vec![self], self.document.range())
    }

    /// The same, with the uses in the regions of loose ops that only seem to bind its name.
    pub fn uses(self) -> Vec<(FileOp<'a>, usize)> {
        self.uses_near(self.document.range())
    }

    /// At least those of [`FileValue::uses`] that are in `range`.
    pub fn uses_near(self, range: TextRange) -> Vec<(FileOp<'a>, usize)> {
        let (mut uses, mut names, mut next) = (Vec::new(), vec![self], 0);
        while let Some(&value) = names.get(next) {
            for (op, index) in uses_of(self.document, vec![value], range) {
                uses.push((op, index));
                for inner in op.bound_names().filter(|it| it.key() == self.key()) {
                    names.extend(Some(op.with(inner)).filter(|it| !names.contains(it)));
                }
            }
            next += 1;
        }
        uses
    }

    /// What is inferred of a definition.
    pub fn fact(self) -> Fact {
        shown_facts(self.db(), self.segment).of(self.ir)
    }

    /// Whether a result of a node of an executor graph is dead in every run.
    pub fn is_never_live(self) -> bool {
        analysed_copy(self.db(), self.segment, self.ir)
            .is_some_and(|(deadness, copy)| deadness.is_never_live(copy))
    }

    /// The predicate of a definition in an executor graph.
    pub fn live_when(self, length: Length) -> Option<String> {
        live_when(self.db(), self.segment, self.ir, length)
    }
}

impl<'a> FileOp<'a> {
    /// The op of each use of its results.
    pub fn users(self) -> impl Iterator<Item = FileOp<'a>> {
        uses_of(self.document, self.results().collect(), self.document.range()).map(|(op, _)| op)
    }
}

/// Sorted by the hashes of their names.
#[salsa::tracked(returns(deref))]
fn imports_by_name(db: &dyn Db, segment: Segment) -> Vec<(u64, ValueId)> {
    body(db, segment).imports().map(|it| (name_hash(it.key()), it.id())).sorted().collect()
}

/// The uses of some definitions, but for those in the segments that have no text in `range`.
fn uses_of<'a>(
    document: &'a Document,
    values: Vec<FileValue<'a>>,
    range: TextRange,
) -> impl Iterator<Item = (FileOp<'a>, usize)> {
    let db = document.db();
    affected(db);
    let hashes: Vec<u64> = values.iter().map(|value| name_hash(value.key())).collect();
    let mut wanted = FxHashMap::<Segment, Vec<(u64, FileValue<'a>)>>::default();
    for (&hash, &value) in hashes.iter().zip(&values) {
        for user in importers(db, hash).into_iter().chain([value.segment]).unique() {
            wanted.entry(user).or_default().push((hash, value));
        }
    }
    let mut users: Vec<_> = wanted.keys().copied().collect();
    document.sort(&mut users);
    users.retain(|&user| document.extent(user).intersect(range).is_some());
    let imports = users.into_iter().flat_map(move |user| {
        let all = imports_by_name(db, user);
        wanted.remove(&user).into_iter().flatten().flat_map(move |(hash, value)| {
            let named = all[all.partition_point(|it| it.0 < hash)..]
                .iter()
                .take_while(move |it| it.0 == hash);
            let named = named.map(move |it| document.handle(user, body(db, user).value(it.1)));
            named.filter(move |it| it.binding() == Some(value))
        })
    });
    values.into_iter().chain(imports).flat_map(|value| {
        let uses = value.ir.uses().rev();
        uses.map(move |usage| (value.with(value.body().op(usage.op)), usage.operand as usize))
    })
}
