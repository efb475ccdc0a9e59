//! Tensors to and from attributes, and to and from the bits of their numbers.

use mlir_analyzer_ir::{Attr, AttrKind, Dense, Type};
use num_complex::Complex64;

use super::element::{decode, encode};
use super::{Data, Kind, Tensor, sizes};
use crate::budget::room;
use crate::fault::{Fault, Result};

fn static_sizes(ty: Type) -> Result<Vec<usize>> {
    sizes(ty.static_shape().ok_or_else(|| Fault::unsupported(format!("a constant of `{ty}`")))?)
}

impl Tensor {
    pub fn from_dense(dense: &Dense) -> Result<Tensor> {
        let (element, shape) = (dense.ty().element(), static_sizes(dense.ty())?);
        if let Some(strings) = dense.strings() {
            let text = Data::Text(strings.iter().map(|string| string[..].into()).collect());
            let unsupported = || Fault::unsupported(format!("a constant of `{}`", dense.ty()));
            return match Kind::of(element)? {
                Kind::Text => Tensor::new(element, &shape, text),
                _ => Err(unsupported()),
            };
        }
        if element == Type::f32() {
            let (words, _) = dense.bytes().as_chunks();
            crate::budget::room_for_halves(words.len())?;
            let values = words.iter().map(|&it| f32::from_le_bytes(it)).collect();
            return Tensor::new(element, &shape, Data::Singles(values));
        }
        let size = Dense::element_bytes(element.as_complex().unwrap_or(element)).unwrap_or(1);
        room(dense.bytes().len() / size)?;
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        Tensor::from_bits(element, &shape, dense.bytes().chunks_exact(size).map(word).collect())
    }

    /// From elements, dense or sparse, or from one number.
    pub fn from_attr(attr: &Attr) -> Result<Tensor> {
        match attr.kind() {
            AttrKind::Dense(dense) => Tensor::from_dense(dense),
            AttrKind::Integer { value, ty } => Tensor::from_bits(*ty, &[], vec![*value as u64]),
            AttrKind::Float { bits, ty } => Tensor::from_bits(*ty, &[], vec![*bits as u64]),
            AttrKind::Sparse { indices, values, ty } => {
                let zeros = Tensor::splat(ty.element(), &static_sizes(*ty)?, 0.0)?;
                let values = Tensor::from_dense(values)?;
                let indices =
                    Tensor::from_dense(indices)?.reshape(&[values.len(), zeros.rank()])?;
                zeros.scatter_nd(&indices, &values, None)
            }
            _ => Err(Fault::unsupported("a constant whose elements are not in the text")),
        }
    }

    /// A quantized tensor gives the integers that it stores.
    pub fn to_dense(&self) -> Dense {
        let ty = self.ty().with_element(self.storage_type());
        match self.stored() {
            Data::Text(strings) => {
                Dense::from_strings(ty, strings.iter().map(|string| string[..].into()).collect())
            }
            _ => Dense::from_bits(ty, self.stored_bits().into_iter().map(u128::from)),
        }
    }

    /// From the bits of each number, two for a complex one.
    pub fn from_bits(element: Type, shape: &[usize], bits: Vec<u64>) -> Result<Tensor> {
        let data = match Kind::of(element)? {
            Kind::Int(int) => Data::Ints(bits.into_iter().map(|it| int.wrap(it.into())).collect()),
            Kind::Float(kind) => {
                Data::Floats(bits.into_iter().map(|it| decode(kind, it)).collect())
            }
            Kind::Complex(kind) => {
                let join = |it: &[u64]| Complex64::new(decode(kind, it[0]), decode(kind, it[1]));
                Data::Complex(bits.chunks_exact(2).map(join).collect())
            }
            Kind::Text if bits.is_empty() => Data::Text(Vec::new()),
            Kind::Text => return Err(Fault::trap("strings have no bits")),
        };
        Tensor::new(element, shape, data)
    }

    /// The bits of each stored number.
    pub fn stored_bits(&self) -> Vec<u64> {
        match (self.kind, self.stored()) {
            (Kind::Int(int), Data::Ints(values)) => {
                values.iter().map(|&it| int.read_as(false, it.into()) as u64).collect()
            }
            (_, Data::Singles(values)) => values.iter().map(|it| it.to_bits().into()).collect(),
            (Kind::Float(kind), Data::Floats(values)) => {
                values.iter().map(|&it| encode(kind, it)).collect()
            }
            (Kind::Complex(kind), Data::Complex(values)) => {
                values.iter().flat_map(|it| [encode(kind, it.re), encode(kind, it.im)]).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The same tensor with every element stored.
    pub fn expanded(&self) -> Result<Tensor> {
        self.with_data(&self.shape, self.data()?.into_owned())
    }
}
