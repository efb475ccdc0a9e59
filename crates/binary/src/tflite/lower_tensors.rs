//! The tensors of the subgraph that is being made.

use mlir_analyzer_ir::{Attr, AttrKind, DYNAMIC, Dense, Dict, Location, Op, Type, Value, ValueId};
use mlir_analyzer_semantics::types::quant::Uniform;
use rustc_hash::{FxHashMap, FxHashSet};

use super::facts_in;
use super::model::{Graph, Tensor};
use super::types::element_code;

pub(super) const NO_DATA: &str = "its elements are elided, or in a file that was not given";
/// A splat is written out, but not at any size.
const MOST_SPLAT_BYTES: usize = 1 << 31;

#[derive(Default)]
pub(super) struct Tensors {
    pub(super) graph: Graph,
    pub(super) indices: FxHashMap<ValueId, i32>,
    /// Those that an operator keeps its state in.
    states: FxHashSet<i32>,
}

/// Whether it needs no operator, and can be made again in each subgraph that uses it.
pub(super) fn is_constant(op: Op<'_>) -> bool {
    let name = op.name().as_str();
    name.starts_with("tfl.pseudo_")
        || matches!(
            name,
            "tfl.external_const"
                | "tfl.no_value"
                | "arith.constant"
                | "stablehlo.constant"
                | "tf.Const"
        )
}

fn name_in(location: &Attr, index: usize) -> Option<&[u8]> {
    match location.as_location()? {
        Location::Name { name, .. } => Some(name),
        Location::Fused { metadata: Some(_), locations } => name_in(locations.first()?, index),
        Location::Fused { locations, .. } => name_in(locations.get(index).or(locations.last())?, 0),
        _ => None,
    }
}

fn check_type(ty: Type) -> Result<(), String> {
    let is_too_long = |&size: &i64| size != DYNAMIC && i32::try_from(size).is_err();
    match ty.shape() {
        _ if !ty.is_tensor() || element_code(ty).is_none() => {
            Err(format!("TFLite has no type for `{ty}`"))
        }
        Some(shape) if shape.iter().any(is_too_long) => {
            Err(format!("`{ty}` has a size that takes over 31 bits"))
        }
        _ => Ok(()),
    }
}

impl Tensors {
    pub(super) fn add(&mut self, tensor: Tensor) -> Result<i32, String> {
        check_type(tensor.ty)?;
        self.graph.tensors.push(tensor);
        Ok(self.graph.tensors.len() as i32 - 1)
    }

    pub(super) fn get(&mut self, index: i32) -> Option<&mut Tensor> {
        self.graph.tensors.get_mut(usize::try_from(index).ok()?)
    }

    /// A new tensor like `value`, with no data.
    fn like(&mut self, value: Value<'_>) -> Result<Tensor, String> {
        let (location, position) = match value.producer() {
            Some(op) => (op.location(), value.position().unwrap_or(0)),
            None => (value.location(), 0),
        };
        let mut tensor = Tensor::new(
            location.and_then(|it| name_in(it, position)).unwrap_or_default().into(),
            value.ty(),
        );
        let facts = facts_in(location)
            .and_then(|it| it.get("tensors")?.as_array()?.get(position)?.as_dict());
        let is_its_own = |facts: &&Dict| {
            facts
                .get("shape")
                .and_then(Attr::as_type)
                .is_some_and(|it| it.shape() == value.ty().shape())
        };
        tensor.facts = facts.filter(is_its_own).cloned().unwrap_or_default();
        tensor.is_variable = tensor.facts.contains("is_variable");
        tensor.stored_as = tensor
            .facts
            .get("stored_as")
            .and_then(Attr::as_type)
            .filter(|_| Uniform::of(value.ty()).is_some());
        if tensor.facts.contains("block_size") && value.ty().element().is_integer() {
            let mut part = |name: &str| match tensor.facts.get(name) {
                Some(attr) => {
                    let data = attr.as_dense().ok_or(NO_DATA)?;
                    self.add(Tensor {
                        data: Some(data.clone()),
                        ..Tensor::new(Vec::new(), data.ty())
                    })
                }
                None => Ok(-1),
            };
            tensor.blocks = Some([part("scales")?, part("zero_points")?]);
        }
        Ok(tensor)
    }

    /// The tensor of a value that is computed here.
    pub(super) fn define(&mut self, value: Value<'_>) -> Result<i32, String> {
        // After a fault, its users still find it.
        self.indices.insert(value.id(), -1);
        let index = self.unnamed(value)?;
        self.indices.insert(value.id(), index);
        Ok(index)
    }

    /// A further tensor with the type of `value`.
    pub(super) fn unnamed(&mut self, value: Value<'_>) -> Result<i32, String> {
        if value.ty().is_none() {
            Ok(-1)
        } else {
            self.like(value).and_then(|tensor| self.add(tensor))
        }
    }

    fn constant(&mut self, op: Op<'_>, value: Value<'_>) -> Result<Tensor, String> {
        let mut tensor = self.like(value)?;
        (tensor.sparsity, tensor.external) =
            (op.attr("s_param").cloned(), op.attr("external_buffer").cloned());
        tensor.is_variable |= op.attrs().contains("tfl.is_variable");
        match op.attr("compressed_data").or(op.attr("value")).map(Attr::kind) {
            _ if tensor.external.is_some() => {}
            Some(AttrKind::Dense(data)) => {
                let size = Dense::element_bytes(data.ty().element()).unwrap_or(8);
                if data.is_splat() && data.len().saturating_mul(size) > MOST_SPLAT_BYTES {
                    return Err(format!(
                        "a `{}` that is all one value would take over 2 GiB",
                        data.ty()
                    ));
                }
                if data.strings().is_none()
                    && Some(size)
                        != Dense::element_bytes(
                            Uniform::of(tensor.ty).map_or(tensor.ty.element(), |it| it.storage),
                        )
                {
                    return Err(format!(
                        "a `{}` does not hold the elements of a `{}`",
                        data.ty(),
                        tensor.ty
                    ));
                }
                tensor.ty = if tensor.sparsity.is_some() {
                    tensor.ty
                } else {
                    data.ty().with_element(tensor.ty.element())
                };
                tensor.is_variable &= data.is_splat();
                tensor.data = Some(data.clone()).filter(|_| !tensor.is_variable);
            }
            Some(AttrKind::Resource { .. }) | None => return Err(NO_DATA.into()),
            Some(_) => return Err("its value is not a dense tensor".into()),
        }
        Ok(tensor)
    }

    /// The tensor of an operand. A fault is one of the operand's constant.
    pub(super) fn of(&mut self, value: Value<'_>) -> Result<i32, String> {
        if let Some(&index) = self.indices.get(&value.id()) {
            return Ok(index);
        }
        self.indices.insert(value.id(), -1);
        let op = value
            .producer()
            .filter(|&op| is_constant(op))
            .ok_or("it uses a value from outside its region, or before that is computed")?;
        let index = if value.ty().is_none() {
            -1
        } else {
            self.constant(op, value).and_then(|tensor| self.add(tensor))?
        };
        self.indices.insert(value.id(), index);
        Ok(index)
    }

    /// The same for an operand in which an operator keeps its state. The runtime sets that to zero.
    pub(super) fn state(&mut self, value: Value<'_>) -> Result<i32, String> {
        let mut index = self.of(value)?;
        let is_shared = !self.states.insert(index);
        let Some(tensor) = self.get(index) else { return Ok(index) };
        match (&tensor.data, value.producer().is_some_and(is_constant)) {
            // The number in a quantized state only tells it from others.
            (Some(data), _)
                if !(is_zero(data) || data.is_splat() && Uniform::of(tensor.ty).is_some()) =>
            {
                return Err("its state starts at other values than 0".into());
            }
            (_, true) if is_shared || tensor.data.is_some() => {
                let own =
                    Tensor { is_variable: true, ..Tensor::new(tensor.name.clone(), tensor.ty) };
                index = self.add(own)?;
            }
            _ => (tensor.is_variable, tensor.data) = (true, None),
        }
        Ok(index)
    }
}

fn is_zero(data: &Dense) -> bool {
    data.is_empty() || data.splat_value() == Some(0.0)
}
