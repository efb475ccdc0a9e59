//! Tensors to and from NumPy's `.npy` files.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use mlir_analyzer_interpreter::Tensor;
use mlir_analyzer_ir::{Dense, FloatKind, Signedness, Type};
use npyz::half::f16;
use npyz::num_complex::{Complex32, Complex64};
use npyz::{
    AutoSerialize, DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder,
};

use super::files::read_bytes;

pub(super) fn read(path: &Path) -> Result<Tensor> {
    decode(&read_bytes(path)?)
        .with_context(|| format!("cannot read `{}` as a NumPy array", path.display()))
}

fn decode(mut bytes: &[u8]) -> Result<Tensor> {
    let header = NpyHeader::from_reader(&mut bytes)?;
    let DType::Plain(dtype) = header.dtype() else { bail!("it holds records") };
    let element = element_type(dtype.type_char(), dtype.size_field())
        .with_context(|| format!("it holds `{dtype}`"))?;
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
    ensure!(
        length == Some(bytes.len() as u64),
        "its {} bytes of data do not make a `{ty}`",
        bytes.len()
    );
    let push = |bits: u128, &byte: &u8| bits << 8 | u128::from(byte);
    let number = |bytes: &[u8]| match dtype.endianness() {
        Endianness::Big => bytes.iter().fold(0, push),
        _ => bytes.iter().rfold(0, push),
    };
    let size = Dense::element_bytes(element.as_complex().unwrap_or(element)).unwrap_or(1);
    Ok(Tensor::from_dense(&Dense::from_bits(ty, bytes.chunks(size).map(number)))?
        .transpose(&axes)?)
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

/// An element type that NumPy lacks becomes the next wider one that it has.
pub(super) fn encode(tensor: &Tensor) -> Result<Vec<u8>> {
    fn write<T: AutoSerialize>(
        tensor: &Tensor,
        values: impl IntoIterator<Item = T>,
    ) -> Result<Vec<u8>> {
        let shape: Vec<_> = tensor.shape().iter().map(|&size| size as u64).collect();
        let mut bytes = Vec::new();
        let mut writer =
            WriteOptions::new().default_dtype().shape(&shape).writer(&mut bytes).begin_nd()?;
        writer.extend(values)?;
        writer.finish()?;
        Ok(bytes)
    }
    let element = tensor.storage_type();
    if let Some(part) = element.as_complex() {
        let values = tensor.to_complex()?.into_iter();
        return match part.width() {
            Some(64) => write::<Complex64>(tensor, values),
            _ => write(tensor, values.map(|it| Complex32::new(it.re as f32, it.im as f32))),
        };
    }
    if let Some(kind) = element.as_float() {
        let values = tensor.to_floats()?.into_iter();
        return match kind {
            FloatKind::F16 => write(tensor, values.map(f16::from_f64)),
            FloatKind::F64 => write(tensor, values),
            _ => write(tensor, values.map(|it| it as f32)),
        };
    }
    let values = tensor.to_ints()?.into_iter();
    match (element.width().unwrap_or(64), element.is_unsigned()) {
        _ if element.is_int(1) => write(tensor, values.map(|it| it != 0)),
        (..=8, false) => write(tensor, values.map(|it| it as i8)),
        (..=8, true) => write(tensor, values.map(|it| it as u8)),
        (..=16, false) => write(tensor, values.map(|it| it as i16)),
        (..=16, true) => write(tensor, values.map(|it| it as u16)),
        (..=32, false) => write(tensor, values.map(|it| it as i32)),
        (..=32, true) => write(tensor, values.map(|it| it as u32)),
        (_, false) => write(tensor, values),
        (_, true) => write(tensor, values.map(|it| it as u64)),
    }
}
