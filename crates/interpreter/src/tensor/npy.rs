//! Tensors from NumPy's `.npy` format.

use std::error::Error;

use mlir_analyzer_ir::{Dense, FloatKind, Signedness, Type};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::Tensor;

impl Tensor {
    /// `bytes` are those of a whole file.
    pub fn from_npy(mut bytes: &[u8]) -> Result<Tensor, Box<dyn Error + Send + Sync>> {
        let header = NpyHeader::from_reader(&mut bytes)?;
        let DType::Plain(dtype) = header.dtype() else { return Err("it holds records".into()) };
        let element = element_type(dtype.type_char(), dtype.size_field())
            .ok_or_else(|| format!("it holds `{dtype}`"))?;
        let mut shape: Vec<i64> =
            header.shape().iter().map(|&size| size.try_into()).collect::<Result<_, _>>()?;
        let mut axes: Vec<_> = (0..shape.len()).collect();
        if header.order() == Order::Fortran {
            shape.reverse();
            axes.reverse();
        }
        let ty = Type::tensor(shape, element);
        let length =
            ty.element_count().and_then(|count| (count as u64).checked_mul(dtype.size_field()));
        if length != Some(bytes.len() as u64) {
            return Err(format!("its {} bytes of data do not make a `{ty}`", bytes.len()).into());
        }
        let push = |bits: u128, &byte: &u8| bits << 8 | u128::from(byte);
        let number = |bytes: &[u8]| match dtype.endianness() {
            Endianness::Big => bytes.iter().fold(0, push),
            _ => bytes.iter().rfold(0, push),
        };
        let size = Dense::element_bytes(element.as_complex().unwrap_or(element)).unwrap_or(1);
        Ok(Tensor::from_dense(&Dense::from_bits(ty, bytes.chunks(size).map(number)))?
            .transpose(&axes)?)
    }
}

fn element_type(class: TypeChar, bytes: u64) -> Option<Type> {
    Some(match (class, bytes) {
        (TypeChar::Bool, 1) => Type::int(1),
        (TypeChar::Int, 1 | 2 | 4 | 8) => Type::int(8 * bytes as u32),
        (TypeChar::Uint, 1 | 2 | 4 | 8) => Type::integer(8 * bytes as u32, Signedness::Unsigned),
        (TypeChar::Float, 2) => Type::float(FloatKind::F16),
        (TypeChar::Float, 4) => Type::f32(),
        (TypeChar::Float, 8) => Type::f64(),
        (TypeChar::Complex, 8 | 16) => Type::complex(element_type(TypeChar::Float, bytes / 2)?),
        _ => return None,
    })
}
