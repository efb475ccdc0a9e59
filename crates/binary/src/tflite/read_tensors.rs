//! A tensor's type, its constant, and the facts about it that only a location can hold.

use itertools::Itertools;
use mlir_analyzer_ir::{
    Attr, Blob, DYNAMIC, Dense, Dict, Location, NewOp, Place, Signedness, Type, ValueId,
};
use mlir_analyzer_semantics::types::quant::Uniform;
use mlir_analyzer_syntax::parse_fragment;
use smol_str::format_smolstr;

use super::located;
use super::read::{Reader, Scope, entry};
use super::schema::{
    self, blocks, dimension, external, model, named, quantization, sparsity, tensor, variant,
};
use super::types::{STRING, VARIANT, element_type};
use crate::Result;
use crate::table::Table;

/// How a tensor is used, on which the spelling of its type depends.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Computed,
    Constant,
    /// Within an LSTM.
    Intermediate,
}

fn shaped(sizes: Vec<i32>, is_ranked: bool, element: Type) -> Type {
    match sizes.is_empty() && !is_ranked {
        true => Type::unranked_tensor(element),
        false => Type::tensor(
            sizes
                .into_iter()
                .map(|size| if size < 0 { DYNAMIC } else { size.into() })
                .collect_vec(),
            element,
        ),
    }
}

fn known_element(code: i8) -> Result<Type> {
    element_type(code).ok_or_else(|| format!("a tensor has the unknown element type {code}"))
}

fn parameters(tensor: Table<'_>) -> Result<Table<'_>> {
    Ok(tensor.table(tensor::QUANTIZATION)?.unwrap_or_else(Table::empty))
}

/// `stored` with the tensor's quantization, if it has one.
fn quantized(tensor: Table<'_>, stored: Type, is_weight: bool) -> Result<Option<Type>> {
    let parameters = parameters(tensor)?;
    let (scales, mut zero_points) = (
        parameters.numbers::<f32>(quantization::SCALES)?,
        parameters.numbers::<i64>(quantization::ZERO_POINTS)?,
    );
    if parameters.number(quantization::DETAILS_KIND, 0u8)? == 1 {
        return Err("a tensor has a custom quantization, which only its own kernel knows".into());
    }
    let Some((width, signedness)) =
        stored.as_integer().filter(|_| !zero_points.is_empty() && !scales.is_empty())
    else {
        return Ok(None);
    };
    if zero_points.len() == 1 {
        zero_points.resize(scales.len(), zero_points[0]);
    }
    if width > 32
        || zero_points.len() != scales.len()
        || scales.iter().any(|it| !(0.0..f32::INFINITY).contains(it))
    {
        return Err(format!(
            "the tensor `{}` has a quantization that MLIR has no type for",
            tensor.string(tensor::NAME)?
        ));
    }
    let (min, max) = if signedness == Signedness::Unsigned {
        (0, (1 << width) - 1)
    } else {
        (-1 << (width - 1), (1 << (width - 1)) - 1)
    };
    let axis = (scales.len() != 1)
        .then(|| parameters.number(quantization::AXIS, 0i32))
        .transpose()?
        .map(i64::from);
    let scales = scales
        .into_iter()
        .map(|scale| if scale == 0.0 { f32::MIN_POSITIVE } else { scale }.into())
        .collect();
    let min = min + i64::from(is_weight && width == 8);
    Ok(Some(
        Uniform { storage: stored, min, max, expressed: Type::f32(), axis, scales, zero_points }
            .to_type(),
    ))
}

/// Quantized types are stored in at most 32 bits, so one of 64 becomes the narrowest that has room.
fn narrowed(values: &Dense) -> Dense {
    let all = values.to_ints().unwrap_or_default();
    let fits =
        |width: &u32| all.iter().all(|&it| it > -1 << (width - 1) && it < (1 << (width - 1)) - 1);
    [8, 16, 32].into_iter().find(fits).map_or_else(
        || values.clone(),
        |width| Dense::from_ints(values.ty().with_element(Type::int(width)), all.iter().copied()),
    )
}

/// A count, an offset for each string and for the end, and the bytes.
fn strings(bytes: &[u8], count: usize) -> Option<Vec<Box<[u8]>>> {
    let number =
        |index: usize| Some(u32::from_le_bytes(*bytes.get(4 * index..)?.first_chunk()?) as usize);
    (count == 0 || number(0)? == count).then_some(())?;
    (1..=count).map(|index| bytes.get(number(index)?..number(index + 1)?).map(Box::from)).collect()
}

impl<'a> Reader<'a> {
    pub(super) fn parsed(&self, text: &str) -> Result<Attr> {
        parse_fragment(text, self.registry, |p| p.attr()).ok_or_else(|| {
            format!("`{}` makes no sense", text.chars().take(200).collect::<String>())
        })
    }

    /// Without its quantization.
    fn stored_type(&self, tensor: Table<'_>, role: Role) -> Result<Type> {
        let code = tensor.number(tensor::TYPE, 0)?;
        let mut element = known_element(code)?;
        let subtype = |it: &Table<'_>| {
            Ok::<_, String>(shaped(
                it.numbers(variant::SHAPE)?,
                it.flag(variant::HAS_RANK)?,
                known_element(it.number(variant::TYPE, 0)?)?,
            ))
        };
        let subtypes: Vec<_> =
            tensor.tables(tensor::VARIANTS)?.iter().map(subtype).try_collect()?;
        if code == VARIANT && !subtypes.is_empty() {
            element = self
                .parsed(&format!("{element}<{}>", subtypes.iter().format(", ")))?
                .as_type()
                .unwrap_or(element);
        }
        let (shape, signature) =
            (tensor.numbers(tensor::SHAPE)?, tensor.numbers(tensor::SIGNATURE)?);
        let is_ranked = role == Role::Constant || tensor.flag(tensor::HAS_RANK)?;
        Ok(shaped(
            if signature.is_empty() || shape.is_empty() && is_ranked { shape } else { signature },
            is_ranked,
            element,
        ))
    }

    pub(super) fn tensor_type(&self, tensor: Table<'_>, role: Role) -> Result<Type> {
        let stored = self.stored_type(tensor, role)?;
        let range = [quantization::MIN, quantization::MAX]
            .map(|field| parameters(tensor).and_then(|it| it.numbers::<f32>(field)));
        Ok(match (quantized(tensor, stored.element(), role == Role::Constant)?, &range) {
            (Some(element), _) => stored.with_element(element),
            (None, [Ok(min), Ok(max)])
                if role == Role::Intermediate
                    && let Some((min, max)) = min.first().zip(max.first()) =>
            {
                let [min, max] = [min, max].map(|&it| {
                    mlir_analyzer_ir::display::spell(|writer| {
                        writer.attr_without_type(&Attr::float(it.into(), Type::f64()))
                    })
                });
                let calibrated =
                    self.parsed(&format!("!quant.calibrated<{}<{min}:{max}>>", stored.element()));
                calibrated
                    .ok()
                    .and_then(|it| it.as_type())
                    .map_or(stored, |it| stored.with_element(it))
            }
            _ => stored,
        })
    }

    fn elements(&mut self, tensor: Table<'_>, ty: Type) -> Result<Dense> {
        let index = tensor.number(tensor::BUFFER, 0u32)?;
        let (range, element) = (self.buffer(index)?, ty.element());
        let (size, count) =
            (range.len(), ty.element_count().map_or(usize::MAX, |count| count as usize));
        let dense = if tensor.number(tensor::TYPE, 0)? == STRING {
            strings(tensor.bytes_in(range)?, count).map(|all| Dense::from_strings(ty, all))
        } else {
            let is_packed = matches!(element.width(), Some(2 | 4));
            let is_whole = is_packed
                || Dense::element_bytes(element).and_then(|it| it.checked_mul(count)) == Some(size);
            let key = if is_packed {
                format_smolstr!("buffer_{index}_{element}")
            } else {
                format_smolstr!("buffer_{index}")
            };
            self.weights
                .add(ty, key, Blob { file: self.file.clone(), range, is_packed })
                .filter(|_| is_whole)
        };
        let name = tensor.string(tensor::NAME)?;
        dense.ok_or_else(|| {
            format!(
                "nothing computes the tensor `{name}`, and its {size} bytes do not make a `{ty}`"
            )
        })
    }

    /// What the writer needs of a tensor beyond its type `ty`.
    pub(super) fn facts(&mut self, scope: &Scope<'a>, tensor: Table<'a>, ty: Type) -> Result<Dict> {
        let (mut facts, parameters) = (Dict::default(), parameters(tensor)?);
        let shape = tensor.numbers::<i32>(tensor::SHAPE)?.into_iter().map(i64::from).collect_vec();
        if ty.shape().is_some_and(|sizes| {
            sizes.len() == shape.len()
                && sizes.iter().zip(&shape).any(|(&size, &first)| size == DYNAMIC && first != 1)
        }) {
            facts.set("first_shape", Attr::i64_array(shape));
        }
        if Uniform::of(ty).is_some()
            && self.stored_type(tensor, Role::Constant)?.element().is_int(64)
        {
            facts.set("stored_as", Type::int(64));
        }
        if tensor.flag(tensor::IS_VARIABLE)? {
            facts.set("is_variable", Attr::unit());
        }
        let kind = parameters.number(quantization::DETAILS_KIND, 0u8)?;
        if let Some(details) = parameters.table(quantization::DETAILS)?.filter(|_| kind != 0) {
            self.has_blocks = true;
            for (name, field) in [("scales", blocks::SCALES), ("zero_points", blocks::ZERO_POINTS)]
            {
                if let index @ 0.. = details.number(field, 0i32)? {
                    let part = entry(&scope.tensors, index, "tensor")?;
                    facts.set(name, self.elements(part, self.stored_type(part, Role::Constant)?)?);
                }
            }
            facts.set("block_size", Attr::i32(details.number(blocks::SIZE, 0)?));
            facts.set("axis", Attr::i32(parameters.number(quantization::AXIS, 0)?));
            if kind == schema::MULTI_AXIS {
                facts.set(
                    "axes",
                    Attr::i64_array(
                        details.numbers::<i32>(blocks::AXES)?.into_iter().map(i64::from),
                    ),
                );
            }
        }
        // They hold for no other value that a pass gives this location.
        facts.extend((!facts.is_empty()).then(|| ("shape", ty.with_element(Type::f32()).into())));
        Ok(facts)
    }

    /// The location of these tensors' values. `facts` are those of their op.
    pub(super) fn location(
        &mut self,
        scope: &Scope<'a>,
        tensors: &[(Table<'a>, Type)],
        mut facts: Dict,
    ) -> Result<Attr> {
        let each: Vec<_> =
            tensors.iter().map(|&(tensor, ty)| self.facts(scope, tensor, ty)).try_collect()?;
        if each.iter().any(|it| !it.is_empty()) {
            facts.set("tensors", Attr::array(each.into_iter().map(Attr::from)));
        }
        let names: Vec<_> = tensors.iter().map(|it| it.0.bytes(tensor::NAME)).try_collect()?;
        let names = names
            .into_iter()
            .filter(|it| !it.is_empty())
            .map(|name| Location::Name { name: name.into(), child: None }.into());
        Ok(located(Some(Location::fuse(None, names)), facts))
    }

    pub(super) fn add(&mut self, scope: &Scope<'_>, new: NewOp) -> ValueId {
        let op = self.body.insert(Place::End(scope.block), new);
        self.body.op(op).result_ids()[0]
    }

    /// `value`, after the range that calibration found for it, if there is one.
    pub(super) fn with_statistics(
        &mut self,
        scope: &Scope<'_>,
        tensor: Table<'_>,
        value: ValueId,
    ) -> Result<ValueId> {
        let (parameters, ty) = (parameters(tensor)?, self.body.value(value).ty());
        let (min, max) = (
            parameters.numbers::<f32>(quantization::MIN)?,
            parameters.numbers::<f32>(quantization::MAX)?,
        );
        if !ty.element().is_float() || min.is_empty() || min.len() != max.len() {
            return Ok(value);
        }
        let ranges = |shape: &[i64], count| {
            Dense::from_floats(
                Type::tensor(shape, Type::f32()),
                min.iter().interleave(&max).take(2 * count).map(|&it| it.into()),
            )
        };
        let mut stats = NewOp::new("quantfork.stats")
            .operands([value])
            .results([ty])
            .attr("layerStats", ranges(&[2], 1));
        if min.len() > 1 {
            stats = stats
                .attr("axisStats", ranges(&[min.len() as i64, 2], min.len()))
                .attr("axis", Attr::i64(parameters.number(quantization::AXIS, 0i32)?.into()));
        }
        Ok(self.add(scope, stats))
    }

    fn sparsity(&self, table: Table<'_>) -> Result<Attr> {
        let list = |table: Table<'_>, kind: u16| -> Result<Vec<i32>> {
            let values = table.table(kind + 1)?.unwrap_or_else(Table::empty);
            Ok(match table.number(kind, 0u8)? {
                2 => values.numbers::<u16>(0)?.into_iter().map(i32::from).collect(),
                3 => values.numbers::<u8>(0)?.into_iter().map(i32::from).collect(),
                _ => values.numbers(0)?,
            })
        };
        let dimension = |it: Table<'_>| -> Result<String> {
            let (format, size) = if it.flag(dimension::FORMAT)? {
                ("SPARSE_CSR", 0)
            } else {
                ("DENSE", it.number(dimension::DENSE_SIZE, 0i32)?)
            };
            let (segments, indices) =
                (list(it, dimension::SEGMENTS_KIND)?, list(it, dimension::INDICES_KIND)?);
            Ok(format!(
                "<format = {format}, dense_size = {size}, segments = {segments:?}, indices = {indices:?}>"
            ))
        };
        let dimensions: Vec<_> =
            table.tables(sparsity::DIMENSIONS)?.into_iter().map(dimension).try_collect()?;
        let (order, block_map) =
            (table.numbers::<i32>(sparsity::ORDER)?, table.numbers::<i32>(sparsity::BLOCK_MAP)?);
        self.parsed(&format!("#tfl.sparsity_parameter<traversal_order = {order:?}, block_map = {block_map:?}, dim_metadata = {}>", dimensions.join(", ")))
    }

    /// Where a constant lies in another file.
    fn external(&self, id: u32) -> Result<Attr> {
        let found = self
            .model
            .tables(model::EXTERNALS)?
            .into_iter()
            .find(|it| it.number(external::ID, 0) == Ok(id));
        let found = found.ok_or_else(|| format!("it lacks the external buffer {id}"))?;
        let group = entry(
            &self.model.tables(model::GROUPS)?,
            found.number(external::GROUP, 0u32)?,
            "group",
        )?;
        let (group, packing) = (
            Attr::string(group.bytes(named::NAME)?),
            Attr::string(found.bytes(external::PACKING)?),
        );
        let (offset, length) =
            (found.number(external::OFFSET, 0u64)?, found.number(external::LENGTH, 0u64)?);
        self.parsed(&format!("#tfl.external_buffer<group_name = {group}, offset = {offset}, length = {length}, packing = {packing}>"))
    }

    /// The value of a tensor that no operator computes.
    pub(super) fn constant(&mut self, scope: &Scope<'a>, tensor: Table<'a>) -> Result<ValueId> {
        let mut stored = self.stored_type(tensor, Role::Constant)?;
        let (is_variable, external) =
            (tensor.flag(tensor::IS_VARIABLE)?, tensor.number(tensor::EXTERNAL, 0u32)?);
        if stored.static_shape().is_none() {
            stored = shaped(tensor.numbers(tensor::SHAPE)?, true, stored.element());
        }
        let is_quantized =
            !parameters(tensor)?.numbers::<i64>(quantization::ZERO_POINTS)?.is_empty()
                && stored.element().is_integer();
        let signless = if is_quantized {
            stored.with_element(Type::int(stored.element().width().unwrap_or(8)))
        } else {
            stored
        };
        let zeros = || {
            Dense::from_bytes(signless, &vec![0; Dense::element_bytes(stored.element())?])
                .or_else(|| Dense::from_bytes(signless, &[]))
        };
        let zeros =
            || zeros().ok_or_else(|| format!("a `{stored}` can be neither a variable nor sparse"));
        let mut new =
            NewOp::new(if is_quantized { "tfl.pseudo_qconst" } else { "tfl.pseudo_const" });
        if external != 0 {
            new =
                NewOp::new("tfl.external_const").attr("external_buffer", self.external(external)?);
        } else if let Some(table) = tensor.table(tensor::SPARSITY)? {
            let count = self.buffer(tensor.number(tensor::BUFFER, 0)?)?.len()
                / Dense::element_bytes(stored.element()).unwrap_or(1);
            new.name =
                if is_quantized { "tfl.pseudo_sparse_qconst" } else { "tfl.pseudo_sparse_const" }
                    .into();
            new = new.attr("value", zeros()?).attr("s_param", self.sparsity(table)?);
            new = new.attr(
                "compressed_data",
                self.elements(tensor, signless.with_shape([count as i64]))?,
            );
        } else if is_variable {
            new.attrs.extend((!is_quantized).then(|| ("tfl.is_variable", Attr::unit())));
            // It starts at zero. Its value is a number that keeps it from being merged with another.
            new = new.attr(
                "value",
                if self.variables == 0 {
                    zeros()?
                } else {
                    Dense::splat(zeros()?.ty(), self.variables.into())
                },
            );
            self.variables += 1;
        } else {
            let mut values = self.elements(tensor, signless)?;
            if is_quantized && stored.element().is_int(64) {
                tensor.spend(values.len())?;
                values = narrowed(&values);
                stored = values.ty();
            }
            new.name = if self.keeps_stablehlo_constants && !is_quantized {
                "stablehlo.constant".into()
            } else {
                new.name
            };
            new = new.attr("value", values);
        }
        let ty = quantized(tensor, stored.element(), true)?
            .map_or(stored, |element| stored.with_element(element));
        new.attrs.extend((is_quantized && external == 0).then(|| ("qtype", ty.into())));
        new.location = Some(self.location(scope, &[(tensor, ty)], Dict::default())?);
        let value = self.add(scope, new.results([ty]));
        if is_variable { self.with_statistics(scope, tensor, value) } else { Ok(value) }
    }
}
