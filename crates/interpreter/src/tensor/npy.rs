//! Tensors from NumPy's `.npy` format.

use std::error::Error;

use mlir_analyzer_ir::{Dense, FloatKind, Signedness, Type};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::Tensor;

impl Tensor {
    /// `bytes` are those of a whole file.
    pub fn from_npy(bytes: &[u8]) -> Result<Tensor, Box<dyn Error + Send + Sync>> {
        Tensor::from_npy_for(bytes, &|| None)
    }

    /// NumPy saves most types of one byte without their names, so `wanted` is asked for those.
    pub fn from_npy_for(
        mut bytes: &[u8],
        wanted: &dyn Fn() -> Option<Type>,
    ) -> Result<Tensor, Box<dyn Error + Send + Sync>> {
        // It saves `float8_e5m2` as a type that it cannot read itself.
        const E5M2: &[u8] = b"{'descr': '<f1'";
        if let Some(at) =
            [10, 12].into_iter().find(|&at| bytes.get(at..at + E5M2.len()) == Some(E5M2))
        {
            let renamed = [&bytes[..at], b"{'descr': '<V1'", &bytes[at + E5M2.len()..]].concat();
            return Tensor::from_npy_for(&renamed, &|| Some(Type::float(FloatKind::F8E5M2)));
        }
        let header = NpyHeader::from_reader(&mut bytes)?;
        let DType::Plain(dtype) = header.dtype() else { return Err("it holds records".into()) };
        let element = match (dtype.type_char(), dtype.size_field()) {
            (TypeChar::RawData, 1) => wanted()
                .filter(|it| it.width().is_some_and(|width| width < 8 || width == 8 && it.is_float()))
                .ok_or("it holds bytes of no stated type, which only an argument of a narrow type can take")?,
            (TypeChar::RawData, 2) => Type::float(FloatKind::BF16),
            (class, size) => element_type(class, size).ok_or_else(|| format!("it holds `{dtype}`"))?,
        };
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

/// Where the elements of an `.npy` file start, if they lie as a constant's do, and its type. That of a void has no known element.
pub fn npy_data(file: &[u8]) -> Result<(usize, Type), Box<dyn Error + Send + Sync>> {
    let mut rest = file;
    let header = NpyHeader::from_reader(&mut rest)?;
    let is_little =
        matches!(header.dtype(), DType::Plain(dtype) if dtype.endianness() != Endianness::Big);
    let element = match header.dtype() {
        DType::Plain(dtype) => element_type(dtype.type_char(), dtype.size_field()),
        _ => None,
    };
    let sizes =
        header.shape().iter().map(|&size| i64::try_from(size)).collect::<Result<Vec<_>, _>>()?;
    match is_little && (header.order() == Order::C || header.shape().len() < 2) {
        true => Ok((file.len() - rest.len(), Type::tensor(sizes, element.unwrap_or(Type::unknown())))),
        false => Err("it is not in C's order, with its low bytes first, as `numpy.ascontiguousarray` would make it".into()),
    }
}

/// What comes before a constant's bytes in an `.npy` file. An element that NumPy lacks is a void of its size.
pub fn npy_header(ty: Type) -> Vec<u8> {
    let (element, size) = (ty.element(), Dense::element_bytes(ty.element()).unwrap_or(1));
    let classes = [
        ('b', TypeChar::Bool),
        ('i', TypeChar::Int),
        ('u', TypeChar::Uint),
        ('f', TypeChar::Float),
        ('c', TypeChar::Complex),
    ];
    let class = classes
        .into_iter()
        .find(|it| element_type(it.1, size as u64) == Some(element))
        .map_or('V', |it| it.0);
    let sizes: String =
        ty.shape().unwrap_or_default().iter().map(|size| format!("{size}, ")).collect();
    let text =
        format!("{{'descr': '<{class}{size}', 'fortran_order': False, 'shape': ({sizes}), }}");
    let length = (text.len() + 13).next_multiple_of(64) - 12;
    [
        b"\x93NUMPY\x02\0",
        &(length as u32).to_le_bytes()[..],
        format!("{text:0$}\n", length - 1).as_bytes(),
    ]
    .concat()
}
