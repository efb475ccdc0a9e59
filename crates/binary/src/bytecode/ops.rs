//! The section that has the ops.

use mlir_analyzer_ir::{
    Attr, BlockId, Body, Dict, Location, Name, NewOp, Op, Place, RegionId, Type, ValueId,
    checkpoint, with_stack,
};
use mlir_analyzer_syntax::Grammar;
use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::values::Values;
use super::{has, since};
use crate::Result;

/// As the text's own limit is.
const DEEPEST_REGION: usize = 2000;

#[derive(Clone, Copy)]
enum Slot {
    Empty,
    /// It is used before it is defined, and this stands in for it.
    Awaited(ValueId),
    Defined(ValueId),
}

/// An op's attributes and opaque properties, and how much text they take.
type Head = (Dict, Option<Attr>, usize);

struct Reader<'r, 'a> {
    values: &'r mut Values<'a>,
    body: Body,
    /// The values in sight, by their numbers.
    slots: Vec<Slot>,
    /// Holds the stand-ins.
    limbo: BlockId,
    depth: usize,
    /// By an op's name as it is stored, its properties and its attributes.
    known_attrs: FxHashMap<(u64, Option<u64>, Option<u64>), Head>,
    has_translated: bool,
}

/// The region that is being read.
struct Scope<'s> {
    blocks: &'s [BlockId],
    /// The numbers of its values that are not yet defined.
    undefined: std::ops::Range<usize>,
    is_function: bool,
}

pub(super) fn read(values: &mut Values<'_>) -> Result<Body> {
    let (mut cursor, mut body) = (values.sections.ir.clone(), Body::default());
    let (top, limbo) = (body.top().id(), body.new_block());
    let mut reader = Reader {
        values,
        body,
        slots: Vec::new(),
        limbo,
        depth: 0,
        known_attrs: FxHashMap::default(),
        has_translated: false,
    };
    reader.block(
        &mut cursor,
        top,
        &mut Scope { blocks: &[], undefined: 0..0, is_function: false },
    )?;
    cursor.end()?;
    if reader.has_translated {
        remove_needless_casts(&mut reader.body);
    }
    Ok(reader.body)
}

/// A portable artifact has casts between VHLO's types and those of other dialects' ops.
fn remove_needless_casts(body: &mut Body) {
    let is_needless = |op: &Op<'_>| {
        op.is("builtin.unrealized_conversion_cast") && op.operand_types().eq(op.result_types())
    };
    for cast in body.walk().filter(is_needless).map(Op::id).collect::<Vec<_>>() {
        for (old, new) in body
            .op(cast)
            .result_ids()
            .to_vec()
            .into_iter()
            .zip(body.op(cast).operand_ids().to_vec())
        {
            body.replace_uses(old, new);
        }
        if body.op(cast).is_unused() {
            body.erase(cast);
        }
    }
}

impl Reader<'_, '_> {
    fn version(&self) -> u64 {
        self.values.sections.version
    }

    fn define(&mut self, c: &Cursor<'_>, scope: &mut Scope<'_>, value: ValueId) -> Result<()> {
        let number = scope
            .undefined
            .next()
            .ok_or_else(|| c.fault("a region has more values than it says"))?;
        if let Slot::Awaited(stand_in) =
            std::mem::replace(&mut self.slots[number], Slot::Defined(value))
        {
            self.body.replace_uses(stand_in, value);
        }
        Ok(())
    }

    fn operand(&mut self, c: &mut Cursor<'_>) -> Result<ValueId> {
        let number = c.number()?;
        match *c.entry(&self.slots, number, "value")? {
            Slot::Awaited(value) | Slot::Defined(value) => Ok(value),
            Slot::Empty => {
                let stand_in = self.body.add_argument(self.limbo, Type::unknown(), None);
                self.slots[number as usize] = Slot::Awaited(stand_in);
                Ok(stand_in)
            }
        }
    }

    /// Text has no order of uses, so it is passed over.
    fn use_orders(&mut self, c: &mut Cursor<'_>, values: usize) -> Result<()> {
        for _ in 0..if values > 1 { c.number()? } else { 1 } {
            if values > 1 {
                c.number()?;
            }
            (0..c.flagged()?.0).try_for_each(|_| c.number().map(drop))?;
        }
        Ok(())
    }

    fn block(&mut self, c: &mut Cursor<'_>, block: BlockId, scope: &mut Scope<'_>) -> Result<()> {
        let (ops, has_arguments) = c.flagged()?;
        if has_arguments {
            let count = c.number()?;
            for _ in 0..count {
                let (ty, is_located) = if self.version() >= since::OPTIONAL_LOCATIONS {
                    c.flagged()?
                } else {
                    (c.number()?, true)
                };
                let ty = self.values.type_at(c, ty)?;
                let location =
                    if is_located { self.values.location(c)? } else { Location::Unknown.into() };
                let argument = self.body.add_argument(block, ty, Some(location));
                self.define(c, scope, argument)?;
            }
            if self.version() >= since::USE_ORDERS && c.byte()? != 0 {
                self.use_orders(c, count as usize)?;
            }
        }
        (0..ops).try_for_each(|_| self.op(c, block, scope))
    }

    fn region(&mut self, c: &mut Cursor<'_>, region: RegionId, is_function: bool) -> Result<()> {
        let block_count = c.number()?;
        if block_count == 0 {
            return Ok(());
        }
        // A block and a value each take a byte or more.
        let (value_count, first) = (c.number()?, self.slots.len());
        c.clone().take(block_count.saturating_add(value_count))?;
        self.values.spend(64 * (block_count + value_count) as usize)?;
        self.slots.resize(first + value_count as usize, Slot::Empty);
        let blocks: Vec<_> = (0..block_count).map(|_| self.body.new_block()).collect();
        let mut scope = Scope { blocks: &blocks, undefined: first..self.slots.len(), is_function };
        for &block in &blocks {
            self.body.append_block(region, block);
            self.block(c, block, &mut scope)?;
        }
        self.slots.truncate(first);
        if scope.undefined.is_empty() {
            Ok(())
        } else {
            Err(c.fault("a region has fewer values than it says"))
        }
    }

    /// The name that an op has here, and its attributes and opaque properties.
    fn head(
        &mut self,
        c: &mut Cursor<'_>,
        stored: u64,
        mask: u8,
        scope: &Scope<'_>,
    ) -> Result<NewOp> {
        let (sections, registry) = (self.values.sections, self.values.registry);
        let (stored_name, was_defined) = *c.entry(&sections.op_names, stored, "op")?;
        let translation = registry.translation(stored_name.dialect());
        let name = translation.map_or(Some(stored_name), |it| {
            (it.op_name)(stored_name, scope.is_function).filter(|&it| registry.info(it).is_some())
        });
        let name: Name = name.ok_or_else(|| {
            format!(
                "`{stored_name}` is of a version of the `{}` dialect that is not known",
                stored_name.dialect()
            )
        })?;
        let [attrs, properties] = [has::ATTRS, has::PROPERTIES]
            .map(|part| (mask & part != 0).then(|| c.number()).transpose());
        let key = (stored, properties?, attrs?);
        if let Some((attrs, properties, size)) = self.known_attrs.get(&key) {
            self.values.spend(*size)?;
            return Ok(NewOp {
                attrs: attrs.clone(),
                properties: properties.clone(),
                ..NewOp::new(name)
            });
        }
        let (mut new, allowance) = (NewOp::new(name), self.values.allowance);
        if let Some(index) = key.2 {
            new.attrs = self
                .values
                .attr_at(c, index)?
                .as_dict()
                .cloned()
                .ok_or_else(|| c.fault("an op's attributes are damaged"))?;
        }
        if let Some(index) = key.1 {
            let mut properties = c.entry(&sections.properties, index, "property")?.clone();
            match was_defined {
                true => new.attrs.extend(self.values.properties(stored_name, &properties)?),
                false => new.properties = Some(self.values.attr(&mut properties)?),
            }
        }
        if let Some(info) = registry.info(name) {
            new.attrs.extend(
                new.properties.take().and_then(|it| it.as_dict().cloned()).unwrap_or_default(),
            );
            if let Some(translation) = translation {
                let attrs = (translation.attrs)(info.def(), new.attrs, registry);
                new.attrs = attrs.ok_or_else(|| {
                    c.fault(format_args!("the attributes of `{stored_name}` are damaged"))
                })?;
                self.has_translated = true;
            }
        }
        self.known_attrs.insert(
            key,
            (new.attrs.clone(), new.properties.clone(), allowance - self.values.allowance),
        );
        Ok(new)
    }

    fn op(&mut self, c: &mut Cursor<'_>, block: BlockId, scope: &mut Scope<'_>) -> Result<()> {
        checkpoint();
        let (stored, mask, location) = (c.number()?, c.byte()?, self.values.location(c)?);
        let mut new = NewOp { location: Some(location), ..self.head(c, stored, mask, scope)? };
        if mask & has::RESULTS != 0 {
            new.result_types = c.list(|c| self.values.ty(c))?.into();
        }
        if mask & has::OPERANDS != 0 {
            new.operands = c.list(|c| self.operand(c))?.into();
        }
        if mask & has::SUCCESSORS != 0 {
            new.successors = c.list(|c| c.indexed(scope.blocks, "block").copied())?.into();
        }
        if mask & has::USE_ORDERS != 0 && self.version() >= since::USE_ORDERS {
            self.use_orders(c, new.result_types.len())?;
        }
        let (region_count, is_isolated) =
            if mask & has::REGIONS != 0 { c.flagged()? } else { (0, false) };
        c.clone().take(region_count)?;
        self.values.spend(32 * region_count as usize)?;
        new.regions = (0..region_count).map(|_| self.body.new_region()).collect();
        let (regions, is_function) = (new.regions.clone(), new.name == "func.func");
        let op = self.body.insert(Place::End(block), new);
        for index in 0..self.body.op(op).result_ids().len() {
            self.define(c, scope, self.body.op(op).result_ids()[index])?;
        }
        if regions.is_empty() {
            return Ok(());
        }
        self.depth += 1;
        if self.depth > DEEPEST_REGION {
            return Err(c.fault(format_args!("regions are nested more than {DEEPEST_REGION} deep")));
        }
        let outer = is_isolated.then(|| std::mem::take(&mut self.slots));
        let mut own = (is_isolated && self.version() >= since::NESTED_SECTIONS)
            .then(|| c.section())
            .transpose()?;
        let inner = own.as_mut().map_or(c, |it| &mut it.1);
        with_stack(|| {
            regions.iter().try_for_each(|&region| self.region(inner, region, is_function))
        })?;
        self.depth -= 1;
        outer.into_iter().for_each(|outer| self.slots = outer);
        Ok(())
    }
}
