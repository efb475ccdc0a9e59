//! A tensor with its elements.

mod attrs;
mod data;
pub(crate) mod element;
mod npy;

use std::borrow::Cow;
use std::sync::Arc;

use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::{Dim, Shape, require};
use num_complex::Complex64;

use self::data::Buffer;
use self::element::round;
use crate::fault::{Fault, FaultKind, Result};

pub(crate) use self::data::Data;
pub(crate) use self::data::rearranged;
pub(crate) use self::element::Int;
pub use self::element::{Kind, ordinal};
pub use self::npy::{npy_data, npy_header};

/// Elements in row-major order, cheap to clone. A *splat* stores one element for all.
#[derive(Clone, Debug)]
pub struct Tensor {
    element: Type,
    kind: Kind,
    shape: Vec<usize>,
    buffer: Arc<Buffer>,
}

/// Far more than a type can have, since a view may split each axis of its tensor.
const MOST_AXES: usize = 4096;

/// Refuses a list with a number for each axis, if no tensor has so many.
pub(crate) fn check_rank(rank: usize) -> Result<()> {
    match rank {
        ..=MOST_AXES => Ok(()),
        _ => Err(Fault::new(FaultKind::Limit, format!("{rank} axes are more than {MOST_AXES}"))),
    }
}

/// The number of elements, if no product of these sizes overflows.
pub fn count(shape: &[usize]) -> Result<usize> {
    check_rank(shape.len())?;
    let most =
        shape.iter().try_fold(1isize, |all, &size| all.checked_mul(size.max(1).try_into().ok()?));
    match most {
        Some(_) => Ok(shape.iter().product()),
        None => Err(Fault::new(FaultKind::Limit, format!("the shape {shape:?} is too large"))),
    }
}

/// Sizes or positions that a program gives.
pub fn sizes(numbers: &[i64]) -> Result<Vec<usize>> {
    numbers.iter().map(|&number| size(number)).collect()
}

pub fn size(number: i64) -> Result<usize> {
    number.try_into().map_err(|_| Fault::trap(format!("a size or position is {number}")))
}

pub(crate) fn signed(sizes: &[usize]) -> Vec<i64> {
    sizes.iter().map(|&size| size as i64).collect()
}

/// Numbers as the shape algebra takes them.
pub fn dims(numbers: &[i64]) -> Vec<Dim> {
    numbers.iter().copied().map(Dim::new).collect()
}

/// The sizes of a shape that the algebra gives; it leaves one unknown only if it overflows.
pub fn known(shape: Shape) -> Result<Vec<usize>> {
    let numbers = shape.dims().and_then(|dims| dims.iter().map(|dim| dim.size()).collect());
    let numbers: Vec<i64> =
        numbers.ok_or_else(|| Fault::trap(format!("the shape {shape} is not determined")))?;
    let sizes = sizes(&numbers)?;
    count(&sizes).map(|_| sizes)
}

impl Tensor {
    /// `data` must already fit `element`.
    pub fn new(element: Type, shape: &[usize], data: Data) -> Result<Tensor> {
        Tensor::build(element, Kind::of(element)?, shape, data)
    }

    fn build(element: Type, kind: Kind, shape: &[usize], mut data: Data) -> Result<Tensor> {
        let (wanted, given) = (count(shape)?, data.len());
        require!(given == wanted || given == 1, "{given} elements do not fill the shape {shape:?}");
        if wanted == 0 {
            data = data.repeat_first(0);
        }
        if let (Kind::Float(mlir_analyzer_ir::FloatKind::F32), Data::Floats(values)) = (kind, &data)
        {
            data = Data::Singles(values.iter().map(|&it| element::narrow(it)).collect());
        }
        Ok(Tensor { element, kind, shape: shape.to_vec(), buffer: Buffer::new(data, shape.len())? })
    }

    /// Other elements of this tensor's type, which must already fit it.
    pub fn with_data(&self, shape: &[usize], data: Data) -> Result<Tensor> {
        Tensor::build(self.element, self.kind, shape, data)
    }

    /// Converts `values` to `element`. One value makes a splat.
    pub fn from_floats(element: Type, shape: &[usize], mut values: Vec<f64>) -> Result<Tensor> {
        let Some(kind) = element.as_float() else {
            return Tensor::new(Type::f64(), shape, Data::Floats(values))?.convert(element);
        };
        // An `f32` is rounded as it is stored.
        if kind != mlir_analyzer_ir::FloatKind::F32 {
            values.iter_mut().for_each(|value| *value = round(kind, *value));
        }
        Tensor::new(element, shape, Data::Floats(values))
    }

    /// Converts `values` to `element`. One value makes a splat.
    pub fn from_ints(element: Type, shape: &[usize], values: Vec<i64>) -> Result<Tensor> {
        Tensor::new(Type::int(64), shape, Data::Ints(values))?.convert(element)
    }

    pub fn from_complex(element: Type, shape: &[usize], values: Vec<Complex64>) -> Result<Tensor> {
        Tensor::new(Type::complex(Type::f64()), shape, Data::Complex(values))?.convert(element)
    }

    pub fn from_bools(shape: &[usize], values: Vec<bool>) -> Result<Tensor> {
        Tensor::new(Type::int(1), shape, Data::Ints(values.into_iter().map(i64::from).collect()))
    }

    /// A vector of `i64`.
    pub fn from_sizes(values: &[usize]) -> Result<Tensor> {
        Tensor::new(Type::int(64), &[values.len()], Data::Ints(signed(values)))
    }

    /// A scalar `i64`.
    pub fn from_size(value: usize) -> Result<Tensor> {
        Tensor::from_sizes(&[value])?.reshape(&[])
    }

    pub fn splat(element: Type, shape: &[usize], value: f64) -> Result<Tensor> {
        match Kind::of(element)? {
            Kind::Text => Tensor::new(element, shape, Data::Text(vec![Arc::default()])),
            _ => Tensor::from_floats(element, shape, vec![value]),
        }
    }

    /// Elements that were never set are junk, so that reading one shows.
    pub fn unset(element: Type, shape: &[usize]) -> Result<Tensor> {
        match Kind::of(element)? {
            Kind::Int(_) => Tensor::from_ints(element, shape, vec![0x5A5A_5A5A_5A5A_5A5B]),
            _ => Tensor::splat(element, shape, f64::NAN),
        }
    }

    /// A scalar of this tensor's element type.
    pub fn scalar(&self, value: f64) -> Result<Tensor> {
        Tensor::splat(self.element, &[], value)
    }

    pub fn element(&self) -> Type {
        self.element
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn ty(&self) -> Type {
        Type::tensor(signed(&self.shape), self.element)
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The shape, as the algebra takes it.
    pub fn dims(&self) -> Shape {
        self.shape.iter().map(|&size| Dim::new(size as i64)).collect()
    }

    /// The sizes of a tensor that must have this rank.
    pub fn sizes<const RANK: usize>(&self) -> Result<[usize; RANK]> {
        let misfit =
            |_| Fault::trap(format!("expected rank {RANK}, but the shape is {:?}", self.shape));
        self.shape[..].try_into().map_err(misfit)
    }

    /// An axis that counts from the end if it is negative.
    pub fn axis(&self, axis: i64) -> Result<usize> {
        Ok(mlir_analyzer_tensor::wrap_axis(axis, self.rank())?)
    }

    pub fn is_splat(&self) -> bool {
        self.stored().len() == 1
    }

    /// Whether another tensor has its elements too.
    pub(crate) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.buffer) > 1
    }

    /// Tensors that share their elements have one address.
    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.buffer).addr()
    }

    /// One element for a splat, and else all.
    pub fn stored(&self) -> &Data {
        self.buffer.data()
    }

    /// Every element.
    pub fn data(&self) -> Result<Cow<'_, Data>> {
        let count = self.stored().room(self.len())?;
        Ok(match self.stored() {
            all if all.len() == count => Cow::Borrowed(all),
            one => Cow::Owned(one.repeat_first(count)),
        })
    }

    /// Sets the elements at `positions`, in place unless another tensor shares them.
    pub fn overwrite(&mut self, positions: &[usize], update: &Tensor) -> Result<()> {
        if self.stored().len() != self.len() || Arc::strong_count(&self.buffer) > 1 {
            *self = self.expanded()?;
        }
        let (update, moves) = (update.convert(self.element)?, positions.iter().copied().zip(0..));
        Arc::get_mut(&mut self.buffer)
            .map_or(Ok(()), |it| it.data.copy_from(update.stored(), moves))
    }

    /// The same elements in another shape.
    pub fn reshape(&self, shape: &[usize]) -> Result<Tensor> {
        let ours = &self.shape;
        require!(count(shape)? == self.len(), "the shape {ours:?} cannot become {shape:?}");
        Ok(Tensor { shape: shape.to_vec(), buffer: self.buffer.clone(), ..*self })
    }

    /// Every element as a float. Quantized ones give the numbers that they stand for.
    pub fn to_floats(&self) -> Result<Vec<f64>> {
        let floats =
            if self.element.is_float() { self.clone() } else { self.convert(Type::f64())? };
        match floats.data()?.wide().into_owned() {
            Data::Floats(values) => Ok(values),
            _ => Err(self.wrong_type()),
        }
    }

    /// Every element, if they are stored as integers. `ui64` wraps around.
    pub fn to_ints(&self) -> Result<Vec<i64>> {
        match self.data()?.into_owned() {
            Data::Ints(values) => Ok(values),
            _ => Err(self.wrong_type()),
        }
    }

    /// The elements of a list that has one or two for each axis of some tensor.
    pub fn to_short_list(&self) -> Result<Vec<i64>> {
        check_rank(self.len())?;
        self.to_indices()
    }

    /// Every element as an index. One that is too large for `i64` stays too large.
    pub fn to_indices(&self) -> Result<Vec<i64>> {
        let mut values = self.to_ints()?;
        if self.element.is_unsigned() {
            values.iter_mut().filter(|value| **value < 0).for_each(|value| *value = i64::MAX);
        }
        Ok(values)
    }

    pub fn to_complex(&self) -> Result<Vec<Complex64>> {
        match self.convert(Type::complex(Type::f64()))?.data()?.into_owned() {
            Data::Complex(values) => Ok(values),
            _ => Err(self.wrong_type()),
        }
    }

    /// The only element.
    pub fn to_int(&self) -> Result<i64> {
        Ok(self.reshape(&[])?.to_indices()?[0])
    }

    pub fn to_float(&self) -> Result<f64> {
        Ok(self.reshape(&[])?.to_floats()?[0])
    }

    pub fn wrong_type(&self) -> Fault {
        Fault::unsupported(format!("elements of `{}` here", self.element))
    }
}
