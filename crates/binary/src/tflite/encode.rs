//! The bytes of a model.

use std::borrow::Cow;

use flatbuffers::{FlatBufferBuilder, Push, UnionWIPOffset, WIPOffset};
use indexmap::IndexSet;
use itertools::Itertools;
use mlir_analyzer_ir::{Attr, DYNAMIC, Dense, Type};
use mlir_analyzer_semantics::types::quant::Uniform;
use rustc_hash::FxHashSet;

use super::model::{Graph, Kind, Model, Operation, Signature, Tensor};
use super::schema::{
    self, blocks, buffer, code, dimension, external, graph, model, named, operator, quantization,
    signature, sparsity, tensor, variant,
};
use super::types::element_code;
use crate::table::slot;

/// Of every buffer, as LiteRT's vector instructions need it.
const ALIGNMENT: usize = 16;

type Offset = WIPOffset<UnionWIPOffset>;

enum Part {
    Byte(i8),
    Int(i32),
    Long(i64),
    At(Offset),
    Absent,
}

impl From<Option<Offset>> for Part {
    fn from(offset: Option<Offset>) -> Part {
        offset.map_or(Part::Absent, Part::At)
    }
}

struct Encoder<'m> {
    builder: FlatBufferBuilder<'static>,
    /// The first is the empty one.
    buffers: IndexSet<Buffer<'m>>,
    codes: IndexSet<(i32, &'m [u8], i32)>,
    externals: IndexSet<&'m Attr>,
}

#[derive(PartialEq, Eq, Hash)]
enum Buffer<'m> {
    Bytes(Cow<'m, [u8]>),
    /// With the code of the type that they are stored as.
    Elements(&'m Dense, i8),
}

/// A string of any bytes, which the crate's own method would not take.
pub(super) fn string(builder: &mut FlatBufferBuilder<'_>, bytes: &[u8]) -> Offset {
    builder.start_vector::<u8>(bytes.len() + 1);
    [&0].into_iter().chain(bytes.iter().rev()).for_each(|&byte| _ = builder.push(byte));
    builder.end_vector::<u8>(bytes.len()).as_union_value()
}

impl Buffer<'_> {
    fn bytes(&self) -> Cow<'_, [u8]> {
        let (data, code) = match self {
            Buffer::Bytes(bytes) => return Cow::from(&**bytes),
            Buffer::Elements(data, code) => (*data, *code),
        };
        let width = super::types::element_type(code).and_then(Type::width);
        if let Some(strings) = data.strings() {
            let all = (0..data.len()).map(|index| &*strings[index % strings.len()]);
            let ends = all.clone().scan(4 * (data.len() + 2), |end, string| {
                Some(std::mem::replace(end, *end + string.len()) + string.len())
            });
            let header = [data.len(), 4 * (data.len() + 2)]
                .into_iter()
                .chain(ends)
                .flat_map(|it| (it as u32).to_le_bytes());
            return header.chain(all.flatten().copied()).collect();
        }
        match width {
            Some(width @ (2 | 4)) if data.is_splat() => {
                let byte = (0..8 / width)
                    .fold(0, |byte, _| byte << width | data.bytes()[0] & ((1 << width) - 1));
                vec![byte; (data.len() * width as usize).div_ceil(8)].into()
            }
            Some(2 | 4) => data.packed_bytes().into(),
            Some(64) if data.ty().element().width() < Some(64) => (0..data.len())
                .flat_map(|index| (data.int(index).unwrap_or(0) as i64).to_le_bytes())
                .collect(),
            _ if data.is_splat() || data.is_empty() => data.bytes().repeat(data.len()).into(),
            _ => data.bytes().into(),
        }
    }
}

/// Buffers follow the flatbuffer if they take more than `most_inline` bytes.
pub(super) fn encode(model: &Model, most_inline: usize) -> Vec<u8> {
    let mut encoder = Encoder {
        builder: FlatBufferBuilder::new(),
        buffers: IndexSet::new(),
        codes: IndexSet::new(),
        externals: IndexSet::new(),
    };
    encoder.buffers.insert(Buffer::Bytes(Cow::default()));
    let graphs = model.graphs.iter().map(|it| encoder.graph(it)).collect_vec();
    let all = std::mem::take(&mut encoder.buffers);
    let mut data = all.iter().map(Buffer::bytes).collect_vec();
    let (of_tensors, is_outside) =
        (data.len(), data.iter().map(|it| it.len()).sum::<usize>() > most_inline);

    let mut metadata = model
        .metadata
        .iter()
        .filter(|it| it.0 != "buffer_location")
        .map(|it| (it.0.as_str(), Cow::from(&it.1)))
        .collect_vec();
    metadata.extend(is_outside.then(|| ("buffer_location", Cow::from(b"outside flatbuffers"))));
    metadata.extend(
        model
            .graphs
            .iter()
            .any(|it| !it.control_edges.is_empty())
            .then(|| (schema::CONTROL_EDGES, control_edges(model).into())),
    );
    let metadata = metadata.into_iter().map(|(name, bytes)| {
        data.push(bytes);
        encoder.named(name.as_bytes(), data.len() as i32 - 1)
    });
    let metadata = metadata.collect_vec();

    // Where each offset is to be filled in, counted from the end.
    let mut gaps = Vec::new();
    let mut buffers = Vec::new();
    for (index, bytes) in data.iter().enumerate() {
        if is_outside && index < of_tensors && !bytes.is_empty() {
            let table = encoder.builder.start_table();
            encoder.builder.push_slot_always(slot(buffer::OFFSET), 1u64);
            gaps.push((encoder.builder.unfinished_data().len(), bytes));
            encoder.builder.push_slot_always(slot(buffer::SIZE), bytes.len() as u64);
            buffers.push(encoder.builder.end_table(table).as_union_value());
        } else {
            let bytes = (!bytes.is_empty()).then(|| encoder.aligned(bytes));
            buffers.push(encoder.table([(buffer::DATA, bytes.into())]));
        }
    }
    let mut file = encoder.finish(model, [graphs, buffers, metadata]);
    let length = file.len();
    file.reserve_exact(gaps.iter().map(|it| it.1.len() + ALIGNMENT).sum());
    for (from_end, bytes) in gaps {
        file.resize(file.len().next_multiple_of(ALIGNMENT), 0);
        let offset = (file.len() as u64).to_le_bytes();
        file[length - from_end..][..8].copy_from_slice(&offset);
        file.extend_from_slice(bytes);
    }
    file
}

fn control_edges(model: &Model) -> Vec<u8> {
    let edges = |graph: &Graph| {
        [graph.control_edges.len()]
            .into_iter()
            .chain(graph.control_edges.iter().flat_map(|it| [2 * it.0, 2 * it.1]))
            .collect_vec()
    };
    let mut bytes = Vec::new();
    for mut number in [1, model.graphs.len()].into_iter().chain(model.graphs.iter().flat_map(edges))
    {
        while number >= 0x80 {
            bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        bytes.push(number as u8);
    }
    bytes
}

/// Nothing, but aligned, so that the builder aligns the file for it.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Aligned;

impl Push for Aligned {
    type Output = Aligned;

    #[expect(unsafe_code, reason = "the trait's method is unsafe, and this writes nothing")]
    unsafe fn push(&self, _: &mut [u8], _: usize) {}
}

impl<'m> Encoder<'m> {
    fn table<const N: usize>(&mut self, parts: [(u16, Part); N]) -> Offset {
        let table = self.builder.start_table();
        for (field, part) in parts {
            match part {
                Part::Byte(number) => self.builder.push_slot_always(slot(field), number),
                Part::Int(number) => self.builder.push_slot_always(slot(field), number),
                Part::Long(number) => self.builder.push_slot_always(slot(field), number),
                Part::At(offset) => self.builder.push_slot_always(slot(field), offset),
                Part::Absent => {}
            }
        }
        self.builder.end_table(table).as_union_value()
    }

    fn list<T: Push<Output: 'static>>(&mut self, items: impl IntoIterator<Item = T>) -> Part {
        Part::At(
            self.builder
                .create_vector_from_iter(items.into_iter().collect_vec().into_iter())
                .as_union_value(),
        )
    }

    fn unless_empty<T: Push<Output: 'static>>(&mut self, items: Vec<T>) -> Part {
        if items.is_empty() { Part::Absent } else { self.list(items) }
    }

    fn ints(&mut self, list: Option<&Attr>) -> Part {
        self.list(list.and_then(Attr::as_ints).unwrap_or_default().into_iter().map(|it| it as i32))
    }

    fn string(&mut self, bytes: &[u8]) -> Part {
        Part::At(string(&mut self.builder, bytes))
    }

    /// The builder works from the end, so the padding comes first.
    fn aligned(&mut self, bytes: &[u8]) -> Offset {
        self.builder.push(Aligned);
        (bytes.len()..bytes.len().next_multiple_of(ALIGNMENT))
            .for_each(|_| _ = self.builder.push(0u8));
        self.builder.create_vector(bytes).as_union_value()
    }

    fn named(&mut self, name: &[u8], index: i32) -> Offset {
        let name = self.string(name);
        self.table([(named::NAME, name), (named::INDEX, Part::Int(index))])
    }

    fn quantization(&mut self, tensor: &Tensor) -> Option<Offset> {
        let uniform = Uniform::of(tensor.ty);
        let measured = tensor
            .statistics
            .get("axisStats")
            .or(tensor.statistics.get("layerStats"))
            .and_then(|it| it.as_dense()?.to_floats());
        let calibrated = || {
            ["min", "max"]
                .iter()
                .map(|name| tensor.ty.element().as_dialect()?.param(name)?.as_float())
                .collect()
        };
        let ranges: Vec<f64> = measured.or_else(calibrated).unwrap_or_default();
        if uniform.is_none() && ranges.is_empty() && tensor.blocks.is_none() {
            return None;
        }
        let [min, max] = [0, 1].map(|first| {
            self.unless_empty(ranges.iter().skip(first).step_by(2).map(|&it| it as f32).collect())
        });
        let axis = uniform
            .as_ref()
            .and_then(|it| it.axis)
            .or_else(|| tensor.statistics.get("axis").or(tensor.facts.get("axis"))?.as_int());
        let (scales, zero_points) =
            uniform.map(|it| (it.scales, it.zero_points)).unwrap_or_default();
        let (scales, zero_points) = (
            self.unless_empty(scales.into_iter().map(|it| it as f32).collect()),
            self.unless_empty(zero_points),
        );
        let axes = tensor.facts.get("axes");
        let details = tensor.blocks.map(|[scales, zero_points]| {
            let (size, axes) = (
                tensor.facts.get("block_size").and_then(Attr::as_int).unwrap_or(0),
                axes.map_or(Part::Absent, |_| self.ints(axes)),
            );
            self.table([
                (blocks::SCALES, Part::Int(scales)),
                (blocks::ZERO_POINTS, Part::Int(zero_points)),
                (blocks::SIZE, Part::Int(size as i32)),
                (blocks::AXES, axes),
            ])
        });
        let kind = details.map_or(Part::Absent, |_| {
            Part::Byte(if axes.is_some() { schema::MULTI_AXIS } else { schema::BLOCKWISE } as i8)
        });
        Some(self.table([
            (quantization::MIN, min),
            (quantization::MAX, max),
            (quantization::SCALES, scales),
            (quantization::ZERO_POINTS, zero_points),
            (quantization::DETAILS_KIND, kind),
            (quantization::DETAILS, details.into()),
            (quantization::AXIS, Part::Int(axis.unwrap_or(0) as i32)),
        ]))
    }

    fn dimension(&mut self, attr: &Attr) -> Offset {
        if attr.param("format").and_then(Attr::as_case) == Some("DENSE") {
            return self.table([(
                dimension::DENSE_SIZE,
                Part::Int(attr.param("dense_size").and_then(Attr::as_int).unwrap_or(0) as i32),
            )]);
        }
        let [segments, indices] = ["segments", "indices"].map(|name| {
            let values = self.ints(attr.param(name));
            Part::At(self.table([(0, values)]))
        });
        self.table([
            (dimension::FORMAT, Part::Byte(1)),
            (dimension::SEGMENTS_KIND, Part::Byte(1)),
            (dimension::SEGMENTS_KIND + 1, segments),
            (dimension::INDICES_KIND, Part::Byte(1)),
            (dimension::INDICES_KIND + 1, indices),
        ])
    }

    fn sparsity(&mut self, attr: &Attr) -> Offset {
        let dimensions = attr
            .param("dim_metadata")
            .and_then(Attr::as_array)
            .unwrap_or_default()
            .iter()
            .map(|it| self.dimension(it))
            .collect_vec();
        let parts = [
            (sparsity::ORDER, self.ints(attr.param("traversal_order"))),
            (sparsity::BLOCK_MAP, self.ints(attr.param("block_map"))),
            (sparsity::DIMENSIONS, self.list(dimensions)),
        ];
        self.table(parts)
    }

    /// With `open` for each dynamic size.
    fn shape(&mut self, ty: Type, open: i32) -> Part {
        self.list(
            ty.shape()
                .unwrap_or_default()
                .iter()
                .map(|&size| if size == DYNAMIC { open } else { size as i32 }),
        )
    }

    fn tensor(&mut self, tensor: &'m Tensor, name: &[u8]) -> Offset {
        let (ty, code) =
            (tensor.ty, element_code(tensor.stored_as.unwrap_or(tensor.ty)).unwrap_or(0));
        let subtype = |it: Type| {
            let parts = [
                (variant::SHAPE, self.shape(it, -1)),
                (variant::TYPE, Part::Byte(element_code(it).unwrap_or(0))),
                (variant::HAS_RANK, Part::Byte(it.rank().is_some().into())),
            ];
            self.table(parts)
        };
        let subtypes = ty
            .element()
            .as_dialect()
            .filter(|_| code == super::types::VARIANT)
            .and_then(|it| it.param("subtypes")?.as_array());
        let subtypes = subtypes
            .unwrap_or_default()
            .iter()
            .filter_map(Attr::as_type)
            .map(subtype)
            .collect_vec();
        let buffer = tensor
            .data
            .as_ref()
            .map_or(0, |data| self.buffers.insert_full(Buffer::Elements(data, code)).0);
        let first_shape = tensor.facts.get("first_shape");
        let parts = [
            (
                tensor::SHAPE,
                if first_shape.is_some() { self.ints(first_shape) } else { self.shape(ty, 1) },
            ),
            (tensor::TYPE, Part::Byte(code)),
            (tensor::BUFFER, Part::Int(buffer as i32)),
            (tensor::NAME, self.string(name)),
            (tensor::QUANTIZATION, self.quantization(tensor).into()),
            (tensor::IS_VARIABLE, Part::Byte(tensor.is_variable.into())),
            (tensor::SPARSITY, tensor.sparsity.as_ref().map(|it| self.sparsity(it)).into()),
            (
                tensor::SIGNATURE,
                if ty.shape().is_some_and(|it| it.contains(&DYNAMIC)) {
                    self.shape(ty, -1)
                } else {
                    Part::Absent
                },
            ),
            (tensor::HAS_RANK, Part::Byte(ty.rank().is_some().into())),
            (tensor::VARIANTS, self.unless_empty(subtypes)),
            (
                tensor::EXTERNAL,
                tensor.external.as_ref().map_or(Part::Absent, |it| {
                    Part::Int(self.externals.insert_full(it).0 as i32 + 1)
                }),
            ),
        ];
        self.table(parts)
    }

    fn operation(&mut self, operation: &'m Operation) -> Offset {
        let (code, [kind_field, field], kind, options) = match &operation.kind {
            Kind::Builtin { operator, version, options } => {
                let table = (operator.options != 0)
                    .then(|| operator.write_options(options, &mut self.builder));
                (
                    (operator.code, &[][..], *version),
                    operator.union_fields(),
                    Part::Byte(operator.options as i8),
                    table,
                )
            }
            Kind::Custom { name, options } => (
                (schema::CUSTOM_CODE, &name[..], 1),
                [0, operator::CUSTOM_OPTIONS],
                Part::Absent,
                Some(self.aligned(options)),
            ),
        };
        let parts = [
            (operator::CODE, Part::Int(self.codes.insert_full(code).0 as i32)),
            (operator::INPUTS, self.list(operation.inputs.clone())),
            (operator::OUTPUTS, self.list(operation.outputs.clone())),
            (operator::INTERMEDIATES, self.unless_empty(operation.intermediates.clone())),
            (kind_field, kind),
            (field, options.into()),
        ];
        self.table(parts)
    }

    fn graph(&mut self, graph: &'m Graph) -> Offset {
        // Tools find a tensor by its name, and those of inputs and outputs must stay.
        let ends: FxHashSet<_> = graph.inputs.iter().chain(&graph.outputs).copied().collect();
        let named = || (0..).zip(&graph.tensors);
        let mut taken: FxHashSet<_> =
            named().filter(|it| ends.contains(&it.0)).map(|it| &it.1.name).collect();
        let tensor = |(index, tensor): (i32, &'m Tensor)| match ends.contains(&index)
            || !tensor.name.is_empty() && taken.insert(&tensor.name)
        {
            true => self.tensor(tensor, &tensor.name),
            false => self.tensor(tensor, &[&tensor.name, format!("_{index}").as_bytes()].concat()),
        };
        let tensors = named().map(tensor).collect_vec();
        let operations = graph.operations.iter().map(|it| self.operation(it)).collect_vec();
        let parts = [
            (graph::TENSORS, self.list(tensors)),
            (graph::INPUTS, self.list(graph.inputs.clone())),
            (graph::OUTPUTS, self.list(graph.outputs.clone())),
            (graph::OPERATORS, self.list(operations)),
            (graph::NAME, self.string(graph.name.as_bytes())),
        ];
        self.table(parts)
    }

    fn signature(&mut self, signature: &Signature, graph: &Graph) -> Offset {
        let [inputs, outputs] =
            [(&signature.names[0], &graph.inputs), (&signature.names[1], &graph.outputs)].map(
                |(names, tensors)| {
                    let entries = names
                        .iter()
                        .zip(tensors)
                        .filter(|it| *it.1 >= 0)
                        .map(|(name, &tensor)| self.named(name, tensor))
                        .collect_vec();
                    self.list(entries)
                },
            );
        let key = self.string(&signature.key);
        self.table([
            (signature::INPUTS, inputs),
            (signature::OUTPUTS, outputs),
            (signature::KEY, key),
            (signature::GRAPH, Part::Int(signature.graph as i32)),
        ])
    }

    /// The tables of the files that hold external buffers, and of those buffers.
    fn externals(&mut self) -> [Vec<Offset>; 2] {
        let (mut groups, mut buffers) = (IndexSet::new(), Vec::new());
        for (id, attr) in (1..).zip(std::mem::take(&mut self.externals)) {
            let [group, packing] = ["group_name", "packing"]
                .map(|name| attr.param(name).and_then(Attr::as_bytes).unwrap_or_default());
            let [offset, length] = ["offset", "length"]
                .map(|name| Part::Long(attr.param(name).and_then(Attr::as_int).unwrap_or(0)));
            let (group, packing) =
                (Part::Int(groups.insert_full(group).0 as i32), self.string(packing));
            buffers.push(self.table([
                (external::ID, Part::Int(id)),
                (external::GROUP, group),
                (external::OFFSET, offset),
                (external::LENGTH, length),
                (external::PACKING, packing),
            ]));
        }
        let group = |name: &[u8]| {
            let name = self.string(name);
            self.table([(named::NAME, name)])
        };
        [groups.into_iter().map(group).collect(), buffers]
    }

    fn finish(mut self, model: &Model, [graphs, buffers, metadata]: [Vec<Offset>; 3]) -> Vec<u8> {
        let codes = std::mem::take(&mut self.codes);
        let code = |(code, name, version): (i32, &[u8], i32)| {
            let name = if code == schema::CUSTOM_CODE { self.string(name) } else { Part::Absent };
            self.table([
                (code::SHORT, Part::Byte(code.min(127) as i8)),
                (code::CUSTOM, name),
                (code::VERSION, Part::Int(version)),
                (code::LONG, Part::Int(code)),
            ])
        };
        let codes = codes.into_iter().map(code).collect_vec();
        let signatures = model
            .signatures
            .iter()
            .map(|it| self.signature(it, &model.graphs[it.graph]))
            .collect_vec();
        let [groups, externals] = self.externals();
        let parts = [
            (model::VERSION, Part::Int(3)),
            (model::CODES, self.list(codes)),
            (model::GRAPHS, self.list(graphs)),
            (model::DESCRIPTION, self.string(&model.description)),
            (model::BUFFERS, self.list(buffers)),
            (model::METADATA, self.list(metadata)),
            (model::SIGNATURES, self.list(signatures)),
            (model::GROUPS, self.unless_empty(groups)),
            (model::EXTERNALS, self.unless_empty(externals)),
        ];
        let root = self.table(parts);
        self.builder.finish(root, Some(super::IDENTIFIER));
        let (mut file, start) = self.builder.collapse();
        file.drain(..start);
        file
    }
}
