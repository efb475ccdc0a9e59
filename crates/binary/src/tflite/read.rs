//! From a model to a module, and from each subgraph to a function.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use mlir_analyzer_ir::{
    Attr, BlockId, Body, Dict, Name, NewOp, Place, RegionId, Type, ValueId, Weights,
};
use mlir_analyzer_semantics::Registry;
use rustc_hash::{FxHashMap, FxHashSet};

use super::schema::{self, buffer, graph, model, named, signature, tensor};
use crate::table::{Flat, Table};
use crate::{Decoded, Result};

pub(super) struct Reader<'a> {
    pub(super) file: &'a Arc<Vec<u8>>,
    pub(super) registry: &'a Registry,
    pub(super) model: Table<'a>,
    pub(super) codes: Vec<Table<'a>>,
    pub(super) buffers: Vec<Table<'a>>,
    pub(super) graphs: Vec<Table<'a>>,
    /// Of the function for each subgraph.
    pub(super) names: Vec<String>,
    /// The subgraphs that are regions of ops, and no functions.
    pub(super) inlined: FxHashSet<usize>,
    /// For each subgraph, the operators that must come before each.
    pub(super) control_edges: Vec<Vec<(usize, usize)>>,
    pub(super) keeps_stablehlo_constants: bool,
    pub(super) has_blocks: bool,
    pub(super) depth: usize,
    /// How many variable tensors have been met.
    pub(super) variables: u32,
    pub(super) body: Body,
    pub(super) weights: Weights,
}

/// A subgraph that is being read into a block.
pub(super) struct Scope<'a> {
    pub(super) block: BlockId,
    pub(super) tensors: Vec<Table<'a>>,
    pub(super) values: FxHashMap<i32, ValueId>,
}

pub(super) fn entry<T: Copy>(
    list: &[T],
    index: impl TryInto<usize> + Copy + std::fmt::Display,
    noun: &str,
) -> Result<T> {
    let found = index.try_into().ok().and_then(|index| list.get(index).copied());
    found.ok_or_else(|| format!("it names {noun} {index} of {}", list.len()))
}

pub(crate) fn read(file: &Arc<Vec<u8>>, registry: &Registry) -> Result<Decoded> {
    let flat = Flat::new(file);
    let model = flat.root()?;
    let (codes, buffers, graphs) =
        (model.tables(model::CODES)?, model.tables(model::BUFFERS)?, model.tables(model::GRAPHS)?);
    let (
        names,
        inlined,
        control_edges,
        keeps_stablehlo_constants,
        has_blocks,
        variables,
        depth,
        body,
        weights,
    ) = Default::default();
    let mut reader = Reader {
        file,
        registry,
        model,
        codes,
        buffers,
        graphs,
        names,
        inlined,
        control_edges,
        keeps_stablehlo_constants,
        has_blocks,
        variables,
        depth,
        body,
        weights,
    };
    reader.module()?;
    let located =
        reader.has_blocks.then_some("the scales of the weights that are quantized in blocks");
    Ok(Decoded {
        text: crate::text::text_of(reader.body, registry),
        weights: reader.weights,
        located,
    })
}

impl<'a> Reader<'a> {
    /// Where a buffer's data lies: in the flatbuffer, or after it.
    pub(super) fn buffer(&self, index: u32) -> Result<Range<usize>> {
        if index == 0 && self.buffers.is_empty() {
            return Ok(0..0);
        }
        let table = entry(&self.buffers, index, "buffer")?;
        self.outside(table, buffer::OFFSET, buffer::SIZE)?
            .map_or_else(|| table.range(buffer::DATA), Ok)
    }

    pub(super) fn outside(
        &self,
        table: Table<'_>,
        offset: u16,
        size: u16,
    ) -> Result<Option<Range<usize>>> {
        let (offset, size) = (table.number(offset, 0u64)?, table.number(size, 0u64)?);
        match offset.checked_add(size) {
            _ if offset <= 1 => Ok(None),
            Some(end) if end <= self.file.len() as u64 => Ok(Some(offset as usize..end as usize)),
            _ => Err(format!(
                "it is cut short: it has data at byte {offset}, and ends at {}",
                self.file.len()
            )),
        }
    }

    pub(super) fn new_region(&mut self) -> (RegionId, BlockId) {
        let (region, block) = (self.body.new_region(), self.body.new_block());
        self.body.append_block(region, block);
        (region, block)
    }

    fn metadata(&mut self) -> Result<Dict> {
        let mut all = Dict::default();
        for table in self.model.tables(model::METADATA)? {
            let (name, data) = (
                table.string(named::NAME)?,
                table.bytes_in(self.buffer(table.number(named::INDEX, 0)?)?)?,
            );
            match &*name {
                schema::CONTROL_EDGES => {
                    self.control_edges =
                        control_edges(data).ok_or("the order of its operators is damaged")?
                }
                // It counts the operators, and would be wrong for any other model.
                "debug_metadata" => {}
                _ if name.is_empty() || all.contains(&name) => {}
                schema::KEEPS_STABLEHLO_CONSTANTS => {
                    self.keeps_stablehlo_constants = true;
                    all.set(&*name, Attr::string("true"));
                }
                _ => _ = all.set(&*name, Attr::string(data)),
            }
        }
        Ok(all)
    }

    fn module(&mut self) -> Result<()> {
        let (description, metadata) = (self.model.bytes(model::DESCRIPTION)?, self.metadata()?);
        let signatures = self
            .model
            .tables(model::SIGNATURES)?
            .into_iter()
            .map(|it| Ok((it.number(signature::GRAPH, 0u32)? as usize, it)));
        let signatures = signatures.collect::<Result<Vec<_>>>()?.into_iter().into_group_map();
        let mut attrs = Dict::default()
            .with("tfl.schema_version", Attr::i32(self.model.number(model::VERSION, 0)?));
        attrs.extend(
            (!description.is_empty()).then(|| ("tfl.description", Attr::string(description))),
        );
        attrs.extend((!metadata.is_empty()).then(|| ("tfl.metadata", metadata.into())));
        attrs.extend((!signatures.is_empty()).then(|| ("tf_saved_model.semantics", Attr::unit())));

        let (has_main, mut taken) = (signatures.len() <= 1, FxHashSet::default());
        for (index, table) in self.graphs.iter().enumerate() {
            let mut name = match table.string(graph::NAME)? {
                _ if index == 0 && has_main => "main".into(),
                name if name.is_empty() => format!("fn_{index}"),
                name => name,
            };
            while !taken.insert(name.clone()) {
                name = format!("{name}_{index}");
            }
            self.names.push(name);
        }
        let ((region, block), mut functions) = (self.new_region(), Vec::new());
        for index in 0..self.graphs.len() {
            let own = signatures.get(&index).map_or(&[][..], Vec::as_slice);
            let function = self.function(index, index == 0 && has_main || !own.is_empty(), own);
            functions.push(function.map_err(|cause| format!("in subgraph {index}, {cause}"))?);
        }
        for (_, function) in
            functions.into_iter().enumerate().filter(|(index, _)| !self.inlined.contains(index))
        {
            self.body.insert(Place::End(block), function);
        }
        self.body.insert(
            Place::End(self.body.top().id()),
            NewOp { attrs, ..NewOp::new("builtin.module").region(region) },
        );
        Ok(())
    }

    fn function(
        &mut self,
        index: usize,
        is_entry: bool,
        signatures: &[Table<'a>],
    ) -> Result<NewOp> {
        let (table, (region, block)) = (self.graphs[index], self.new_region());
        self.subgraph(index, block, None, "func.return".into())?;
        let block = self.body.block(block);
        let ty = Type::function(
            block.argument_types().collect_vec(),
            block.last().into_iter().flat_map(|it| it.operand_types()).collect_vec(),
        );
        let mut function = NewOp::new("func.func")
            .region(region)
            .attr("sym_name", Attr::string(&self.names[index]))
            .attr("function_type", ty);
        if !is_entry {
            return Ok(function.attr("sym_visibility", Attr::string("private")));
        }
        let (tensors, mut names) = (table.tables(graph::TENSORS)?, Dict::default());
        let sides = [
            ("inputs", "arg_attrs", graph::INPUTS, signature::INPUTS),
            ("outputs", "res_attrs", graph::OUTPUTS, signature::OUTPUTS),
        ];
        for (side, list, field, signed) in sides {
            let indices = table.numbers::<i32>(field)?;
            let name = |&index: &i32| {
                if index < 0 {
                    Ok(&[][..])
                } else {
                    entry(&tensors, index, "tensor")?.bytes(tensor::NAME)
                }
            };
            let own: Vec<_> = indices.iter().map(name).try_collect()?;
            names.extend(
                own.iter().any(|it| !it.is_empty()).then(|| (side, Attr::string(own.join(&b',')))),
            );
            let mut places = indices.iter().copied().zip(0..indices.len()).rev().into_group_map();
            let mut attrs = vec![Dict::default(); indices.len()];
            for entry in signatures.last().map_or(Ok(Vec::new()), |it| it.tables(signed))? {
                let place = places.get_mut(&entry.number(named::INDEX, 0)?).and_then(Vec::pop);
                let place = place.ok_or_else(|| {
                    format!("a signature names a tensor that is none of the {side}")
                })?;
                attrs[place].set(
                    "tf_saved_model.index_path",
                    Attr::array([Attr::string(entry.bytes(named::NAME)?)]),
                );
            }
            function.attrs.extend(
                attrs
                    .iter()
                    .any(|it| !it.is_empty())
                    .then(|| (list, Attr::array(attrs.iter().cloned().map(Attr::from)))),
            );
        }
        function
            .attrs
            .extend((!names.is_empty()).then(|| (Name::new("tf.entry_function"), names.into())));
        let keys: Vec<_> =
            signatures.iter().map(|it| it.bytes(signature::KEY).map(Attr::string)).try_collect()?;
        function.attrs.extend(
            (!keys.is_empty()).then(|| ("tf_saved_model.exported_names", Attr::array(keys))),
        );
        Ok(function)
    }
}

/// A version, and for each subgraph its pairs of operators, all in LEB128. The operators are zigzag encoded.
fn control_edges(mut data: &[u8]) -> Option<Vec<Vec<(usize, usize)>>> {
    let mut number = || {
        let bytes = data.split_off(..data.iter().take(5).position(|&byte| byte < 0x80)? + 1)?;
        Some(bytes.iter().rfold(0, |number, &byte| number << 7 | usize::from(byte & 0x7F)))
    };
    (number()? == 1).then_some(())?;
    (0..number()?)
        .map(|_| (0..number()?).map(|_| Some((number()? / 2, number()? / 2))).collect())
        .collect()
}
