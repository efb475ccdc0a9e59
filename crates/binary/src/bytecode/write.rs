//! Writes bytecode that needs no more of its reader than text would.
//!
//! An op's attributes all go into its dictionary, from which a reader takes its properties by name.
//! So the file suits any version of a dialect, whatever other properties that has.

use indexmap::IndexSet;
use itertools::Itertools;
use mlir_analyzer_ir::{
    Attr, Block, Body, Code, Diagnostic, Dict, Location, Name, Op, Region, checkpoint, index_of,
    with_stack,
};
use mlir_analyzer_semantics::Registry;

use super::cursor::Bytes;
use super::properties::{Kind, layout, native};
use super::write_values::Tables;
use super::{MAGIC, NEWEST, Resource, ResourceValue, has, section};

type Outcome = Result<(), Box<Diagnostic>>;

struct Writer<'a> {
    registry: &'a Registry,
    tables: Tables,
    op_names: IndexSet<Name>,
    properties: IndexSet<Bytes>,
    /// Of each value, by its index.
    numbers: Vec<usize>,
    /// How many values are in sight.
    in_sight: usize,
}

/// `body` is one module. `resources` are those of its file.
pub fn write_bytecode(
    body: &Body,
    registry: &Registry,
    resources: &[Resource],
) -> Result<Vec<u8>, Box<Diagnostic>> {
    let (tables, op_names, properties) = Default::default();
    let mut writer = Writer {
        registry,
        tables,
        op_names,
        properties,
        numbers: vec![0; body.value_capacity()],
        in_sight: 0,
    };
    let mut ir = Bytes::default();
    writer.block(&mut ir, body.top())?;
    Ok(writer.finish(&ir, resources))
}

fn unwritable(op: Op<'_>, why: &str) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(
        Code::Unwritable,
        op,
        format!("`{}` cannot be written as bytecode: {why}", op.name()),
    ))
}

impl Writer<'_> {
    fn location(&mut self, location: Option<&Attr>) -> usize {
        self.tables.attr(location.unwrap_or(&Location::Unknown.into()))
    }

    fn block(&mut self, out: &mut Bytes, block: Block<'_>) -> Outcome {
        out.flagged(block.ops().count(), block.arguments().len() > 0);
        if block.arguments().len() > 0 {
            out.number(block.arguments().len());
            for argument in block.arguments() {
                out.flagged(self.tables.ty(argument.ty()), true);
                out.number(self.location(argument.location()));
            }
            // No order of uses.
            out.0.push(0);
        }
        block.ops().try_for_each(|op| self.op(out, op))
    }

    fn region(&mut self, out: &mut Bytes, region: Region<'_>) -> Outcome {
        out.number(region.blocks().len());
        if region.is_empty() {
            return Ok(());
        }
        let outer = self.in_sight;
        for value in region
            .blocks()
            .flat_map(|block| block.arguments().chain(block.ops().flat_map(Op::results)))
        {
            self.numbers[index_of(value.id())] = self.in_sight;
            self.in_sight += 1;
        }
        out.number(self.in_sight - outer);
        with_stack(|| region.blocks().try_for_each(|block| self.block(out, block)))?;
        self.in_sight = outer;
        Ok(())
    }

    /// Takes them out of `attrs`.
    fn properties(
        &mut self,
        op: Op<'_>,
        attrs: &mut Dict,
    ) -> Result<Option<usize>, Box<Diagnostic>> {
        let mut out = Bytes::default();
        match (op.properties(), self.registry.info(op.name())) {
            (Some(opaque), _) => out.number(self.tables.attr(opaque)),
            (None, Some(info)) if !native(op.name()).is_empty() => {
                for (name, kind) in layout(info.def(), NEWEST) {
                    let value = attrs.remove(&name);
                    let number = value
                        .as_ref()
                        .map_or(Some(0), Attr::as_int)
                        .ok_or_else(|| unwritable(op, &format!("`{name}` is no number")));
                    match kind {
                        Kind::Required => {
                            out.number(self.tables.attr(&value.unwrap_or_else(Attr::unit)))
                        }
                        Kind::Optional => out.flagged(
                            value.as_ref().map_or(0, |it| self.tables.attr(it)),
                            value.is_some(),
                        ),
                        Kind::Flag => {
                            out.0.push(value.is_some_and(|it| it.as_bool() != Some(false)).into())
                        }
                        Kind::Number(_) => out.number(number?),
                        Kind::OptionalNumber(_) => {
                            out.0.push(value.is_some().into());
                            value.map_or(Ok(()), |_| number.map(|it| out.number(it)))?;
                        }
                        Kind::Segments(_) => {
                            let sizes = value.and_then(|it| it.as_ints()).unwrap_or_default();
                            out.flagged(sizes.len(), false);
                            sizes.into_iter().for_each(|size| out.number(size));
                        }
                    }
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(self.properties.insert_full(out).0))
    }

    fn op(&mut self, out: &mut Bytes, op: Op<'_>) -> Outcome {
        checkpoint();
        if !op.is_exact() {
            return Err(unwritable(
                op,
                "its custom syntax is not known in full; the generic form can be written",
            ));
        }
        if op.result_types().any(|ty| ty.is_unknown()) {
            return Err(unwritable(
                op,
                "its text does not tell the type of its result; the generic form does",
            ));
        }
        let mut attrs = op.attrs().clone();
        let properties = self.properties(op, &mut attrs)?;
        let parts = [
            (has::ATTRS, attrs.len()),
            (has::PROPERTIES, properties.iter().len()),
            (has::RESULTS, op.results().len()),
            (has::OPERANDS, op.operands().len()),
            (has::SUCCESSORS, op.successors().len()),
            (has::REGIONS, op.regions().len()),
        ];
        out.number(self.op_names.insert_full(op.name()).0);
        out.0.push(parts.iter().filter(|it| it.1 > 0).map(|it| it.0).sum());
        out.number(self.location(op.location()));
        for (part, _) in parts.into_iter().filter(|it| it.1 > 0) {
            match part {
                has::ATTRS => out.number(self.tables.attr(&attrs.clone().into())),
                has::PROPERTIES => out.number(properties.unwrap_or_default()),
                has::RESULTS => out.list(op.result_types().map(|ty| self.tables.ty(ty))),
                has::OPERANDS => {
                    out.list(op.operand_ids().iter().map(|&id| self.numbers[index_of(id)]))
                }
                has::SUCCESSORS => out.list(op.successors().map(|to| {
                    to.region()
                        .and_then(|it| it.blocks().position(|it| it == to))
                        .unwrap_or_default()
                })),
                _ => {
                    // No region is marked as isolated, which only lets a reader put it off.
                    out.flagged(op.regions().len(), false);
                    op.regions().try_for_each(|region| self.region(out, region))?;
                }
            }
        }
        Ok(())
    }

    /// The sizes, the data, and the alignment that the data needs.
    fn resources(&mut self, all: &[Resource]) -> (Bytes, Bytes, usize) {
        let (mut sizes, mut data, mut widest) = (Bytes::default(), Bytes::default(), 1);
        let named =
            |key: &str| all.iter().find(|it| it.is_builtin() && it.key == key).map(|it| &it.value);
        let handles = std::mem::take(&mut self.tables.handles);
        let others = all.iter().filter(|it| !it.is_builtin()).collect_vec();
        let groups = others.chunk_by(|a, b| (a.is_external, &a.group) == (b.is_external, &b.group));
        let mut groups = groups
            .map(|all| {
                (
                    all[0].is_external,
                    &*all[0].group,
                    all.iter().map(|it| (&it.key, Some(&it.value))).collect_vec(),
                )
            })
            .collect_vec();
        // Handles count from the first dialect's first resource.
        groups.insert(0, (false, "builtin", handles.iter().map(|key| (key, named(key))).collect()));
        groups.sort_by_key(|it| !it.0);
        sizes.number(groups.iter().filter(|it| it.0).count());
        for (is_external, group, entries) in groups {
            sizes.number(if is_external {
                self.tables.string(group.as_bytes())
            } else {
                self.tables.dialect(group)
            });
            sizes.number(entries.len());
            for (key, value) in entries {
                let start = data.0.len();
                match value {
                    Some(ResourceValue::Blob(alignment, blob)) => {
                        data.number(*alignment);
                        data.number(blob.range.len());
                        data.align(*alignment as usize);
                        data.0.extend(blob.bytes());
                        widest = widest.max(*alignment as usize);
                    }
                    Some(ResourceValue::Bool(value)) => data.0.push((*value).into()),
                    Some(ResourceValue::String(bytes)) => data.number(self.tables.string(bytes)),
                    None => {}
                }
                sizes.number(self.tables.string(key.as_bytes()));
                sizes.number(data.0.len() - start);
                sizes.0.push(match value {
                    Some(ResourceValue::Bool(_)) => 1,
                    Some(ResourceValue::String(_)) => 2,
                    _ => 0,
                });
            }
        }
        (sizes, data, widest)
    }

    fn finish(mut self, ir: &Bytes, resources: &[Resource]) -> Vec<u8> {
        let (resource_sizes, resource_data, alignment) = self.resources(resources);
        let mut names = Bytes::default();
        names.number(self.op_names.len());
        for name in &self.op_names {
            names.number(self.tables.dialect(name.dialect()));
            names.number(1);
            names.flagged(
                self.tables.string(name.mnemonic().as_bytes()),
                self.registry.info(*name).is_some(),
            );
        }
        let mut properties = Bytes::default();
        properties.number(self.properties.len());
        self.properties.iter().for_each(|it| properties.blob(&it.0));

        let mut out = Bytes(MAGIC.into());
        out.number(NEWEST);
        out.0.extend(concat!("mlir-analyzer ", env!("CARGO_PKG_VERSION"), "\0").as_bytes());
        self.tables.write(&mut out, &names);
        out.section(section::IR, ir);
        out.section(section::PROPERTIES, &properties);
        out.section(section::RESOURCE_SIZES, &resource_sizes);
        out.0.push(section::RESOURCES | section::IS_ALIGNED);
        out.number(resource_data.0.len());
        out.number(alignment);
        out.align(alignment);
        out.0.extend(resource_data.0);
        out.0
    }
}
