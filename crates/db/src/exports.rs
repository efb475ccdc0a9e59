//! All that other segments can observe of one, free of the ids that any edit changes. Those others
//! are looked at again only if this differs, so it must cover whatever they read of it.

use mlir_analyzer_ir::{Block, BlockId, Body, Form, Op, OpId, RegionId, Type, Value};
use mlir_analyzer_semantics::verify::Header;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::database::Db;
use crate::inputs::Segment;
use crate::interface::{name_hash, symbol_hash, symbol_of};
use crate::link::is_vouched;
use crate::parse::{body, is_function, is_table};

#[derive(Default)]
pub(crate) struct Exports {
    /// The values and symbols in sight of others, by the hashes of their names.
    named: FxHashMap<u64, SmallVec<[(Position, Export); 1]>>,
    /// What lies around its holes, which bears on all that is in them.
    pub(crate) frame: Vec<Framing>,
}

/// As far as dominance can tell from another segment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Position {
    region: usize,
    block: usize,
    /// How many ops before it in its block are holes or have some.
    holders: usize,
}

#[derive(PartialEq, Eq)]
enum Export {
    Argument(Type),
    Result {
        index: usize,
        producer: Header,
        is_binder: bool,
        is_vouched: bool,
        types: SmallVec<[Type; 4]>,
    },
    Symbol(Header),
}

#[derive(PartialEq, Eq)]
pub(crate) enum Framing {
    /// An op that is a hole or has one.
    Holder {
        at: Position,
        header: Header,
        is_function: bool,
        form: std::mem::Discriminant<Form>,
    },
    Block {
        successors: Vec<usize>,
        ends_exactly: bool,
        table: Option<BlockId>,
    },
}

impl Exports {
    pub(crate) fn of(db: &dyn Db, body: &Body) -> Exports {
        let holes = body.walk().filter(|op| op.as_hole().is_some());
        let holders: FxHashSet<OpId> = holes.flat_map(Op::ancestors).map(Op::id).collect();
        let mut exports = Exports::default();
        for (region, blocks) in open_regions(body).into_iter().enumerate() {
            let numbers: FxHashMap<_, _> = blocks.iter().map(|it| it.id()).zip(0..).collect();
            for (index, &block) in blocks.iter().enumerate() {
                exports.add_block(
                    db,
                    block,
                    Position { region, block: index, holders: 0 },
                    &holders,
                );
                if block.region().is_some() {
                    let successors = block.successors().filter_map(|it| numbers.get(&it.id()));
                    exports.frame.push(Framing::Block {
                        successors: successors.copied().collect(),
                        ends_exactly: blocks.len() == 1 || block.last().is_none_or(Op::is_exact),
                        table: block.parent_op().filter(|&op| is_table(db, op)).map(|_| block.id()),
                    });
                }
            }
        }
        exports
    }

    fn add_block(
        &mut self,
        db: &dyn Db,
        block: Block<'_>,
        mut at: Position,
        holders: &FxHashSet<OpId>,
    ) {
        for argument in block.arguments() {
            self.add(name_hash(argument.key()), at, Export::Argument(argument.ty()));
        }
        for op in block.ops() {
            if holders.contains(&op.id()) {
                let mut header = Header::of(op);
                // The few rules that read the signature around them are run again at every edit.
                let is_function = is_function(db, op);
                if is_function {
                    header.attrs = Default::default();
                }
                self.frame.push(Framing::Holder {
                    at,
                    header,
                    is_function,
                    form: std::mem::discriminant(op.form()),
                });
                at.holders += 1;
            }
            if let Some(name) = symbol_of(op) {
                self.add(symbol_hash(name), at, Export::Symbol(Header::of(op)));
            }
            for (index, result) in op.results().enumerate() {
                let types = op.operand_types().take(MOST_TYPES).chain([result.ty()]).collect();
                let (producer, is_binder) = (Header::of(op), *op.form() == Form::Binder);
                self.add(
                    name_hash(result.key()),
                    at,
                    Export::Result {
                        index,
                        producer,
                        is_binder,
                        is_vouched: is_vouched(result, db.registry()),
                        types,
                    },
                );
            }
        }
    }

    fn add(&mut self, hash: u64, at: Position, export: Export) {
        self.named.entry(hash).or_default().push((at, export));
    }

    /// The hashes of the names that stand for something else in `other`, or for nothing.
    pub(crate) fn differences<'a>(&'a self, other: &'a Exports) -> impl Iterator<Item = u64> {
        let changed = self.named.iter().filter(|(hash, all)| other.named.get(hash) != Some(all));
        let added = other.named.iter().filter(|(hash, _)| !self.named.contains_key(hash));
        changed.chain(added).map(|(&hash, _)| hash)
    }
}

/// No rule looks at more of the operands of another op.
const MOST_TYPES: usize = 16;

/// The blocks of the outermost level, and then those of each region that has a hole at any depth.
fn open_regions(body: &Body) -> Vec<Vec<Block<'_>>> {
    let (mut all, mut seen) = (vec![vec![body.top()]], FxHashSet::default());
    for hole in body.walk().filter(|op| op.as_hole().is_some()) {
        let regions = hole.ancestors().filter_map(|op| op.block()?.region());
        all.extend(regions.filter(|it| seen.insert(it.id())).map(|it| it.blocks().collect()));
    }
    all
}

/// The number that [`Position`] gives each region that has a hole.
#[salsa::tracked]
fn region_numbers(db: &dyn Db, segment: Segment) -> FxHashMap<RegionId, usize> {
    let regions = open_regions(body(db, segment)).into_iter().zip(0..);
    regions.filter_map(|(blocks, number)| Some((blocks.first()?.region()?.id(), number))).collect()
}

/// That number for the region that defines `value`, if other segments can see into that.
pub(crate) fn region_number(db: &dyn Db, segment: Segment, value: Value<'_>) -> Option<usize> {
    match value.block()?.region() {
        None => Some(0),
        Some(_) if segment.holes(db).is_empty() => None,
        Some(region) => region_numbers(db, segment).get(&region.id()).copied(),
    }
}
