//! Where each entity of a body stands in its segment's text. It is kept apart from the body, so
//! that moving text changes no meaning.

use mlir_analyzer_ir::{BlockId, Name, OpId, RegionId, ValueId, id_at, index_of};
use rowan::{TextRange, TextSize};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceMap {
    ops: Vec<OpSpans>,
    operands: Vec<TextRange>,
    attrs: Vec<(Name, TextRange)>,
    /// A definition, or an import's first use. Values that the text only implies are empty.
    values: Vec<TextRange>,
    /// In the order of their ids, as are the regions.
    labels: Vec<(BlockId, TextRange)>,
    regions: Vec<(RegionId, TextRange)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct OpSpans {
    whole: TextRange,
    name: TextRange,
    operands_end: u32,
    attrs_end: u32,
}

impl SourceMap {
    /// Ops are added in the order of their ids.
    pub(crate) fn add_op(
        &mut self,
        whole: TextRange,
        name: TextRange,
        operands: impl IntoIterator<Item = TextRange>,
        attrs: impl IntoIterator<Item = (Name, TextRange)>,
    ) {
        self.operands.extend(operands);
        self.attrs.extend(attrs);
        let (operands_end, attrs_end) = (self.operands.len() as u32, self.attrs.len() as u32);
        self.ops.push(OpSpans { whole, name, operands_end, attrs_end });
    }

    pub(crate) fn add_value(&mut self, value: ValueId, range: TextRange) {
        let index = index_of(value);
        if self.values.len() <= index {
            self.values.resize(index + 1, TextRange::default());
        }
        self.values[index] = range;
    }

    pub(crate) fn add_label(&mut self, block: BlockId, range: TextRange) {
        self.labels.push((block, range));
    }

    pub(crate) fn add_region(&mut self, region: RegionId, range: TextRange) {
        self.regions.push((region, range));
    }

    pub(crate) fn finish(&mut self) {
        self.labels.sort_by_key(|&(block, _)| block);
        self.regions.sort_by_key(|&(region, _)| region);
        // A copy has no spare room.
        *self = self.clone();
    }

    /// From its results to its location.
    pub fn op(&self, op: OpId) -> TextRange {
        self.ops[index_of(op)].whole
    }

    pub fn op_name(&self, op: OpId) -> TextRange {
        self.ops[index_of(op)].name
    }

    fn part<'a, T>(&self, op: OpId, all: &'a [T], end: fn(&OpSpans) -> u32) -> &'a [T] {
        let index = index_of(op);
        let start = index.checked_sub(1).map_or(0, |previous| end(&self.ops[previous]));
        &all[start as usize..end(&self.ops[index]) as usize]
    }

    /// Empty for an op that the text only implies.
    pub fn operands(&self, op: OpId) -> &[TextRange] {
        self.part(op, &self.operands, |spans| spans.operands_end)
    }

    /// With its name, where that is written.
    pub fn attr(&self, op: OpId, name: Name) -> Option<TextRange> {
        let attrs = self.part(op, &self.attrs, |spans| spans.attrs_end);
        attrs.iter().find(|(other, _)| *other == name).map(|&(_, range)| range)
    }

    pub fn value(&self, value: ValueId) -> Option<TextRange> {
        self.values.get(index_of(value)).copied().filter(|range| !range.is_empty())
    }

    pub fn label(&self, block: BlockId) -> Option<TextRange> {
        range_of(&self.labels, block)
    }

    /// With its braces, if it has any.
    pub fn region(&self, region: RegionId) -> Option<TextRange> {
        range_of(&self.regions, region)
    }

    /// The range of every region that has braces.
    pub fn regions(&self) -> impl Iterator<Item = TextRange> {
        self.regions.iter().map(|&(_, range)| range)
    }

    /// The op that is written at exactly `range`. One that it implies is added before it.
    pub fn op_at(&self, range: TextRange) -> Option<OpId> {
        self.ops.iter().rposition(|spans| spans.whole == range).map(id_at)
    }

    /// The first value whose name is defined at `offset`.
    pub fn value_at(&self, offset: TextSize) -> Option<ValueId> {
        self.values.iter().position(|range| range.contains(offset)).map(id_at)
    }
}

fn range_of<Id: Ord>(sorted: &[(Id, TextRange)], id: Id) -> Option<TextRange> {
    let (first, range) = sorted.get(sorted.partition_point(|(other, _)| *other < id))?;
    (*first == id).then_some(*range)
}
