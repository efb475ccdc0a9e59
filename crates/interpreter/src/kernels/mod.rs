//! The computations on tensors that every dialect shares. Knows no op.
//!
//! A kernel checks its shapes, and asks the budget before it allocates. Floats are computed as
//! `f64` and then rounded to their type.

mod binary;
mod compare;
mod contract;
mod convert;
mod fft;
mod gather;
mod image;
mod layout;
mod matrix;
mod normalize;
mod quantize;
pub(crate) mod random;
mod reduce;
mod slice;
pub(crate) mod special;
mod unary;
mod view;
mod window;

pub(crate) use self::binary::Binary;
pub(crate) use self::compare::Comparison;
pub(crate) use self::image::Sampling;
pub(crate) use self::layout::inverse_permutation;
pub(crate) use self::quantize::{Rounding, is_quantized};
pub(crate) use self::reduce::{Combine, Moves, accumulate, reduce};
pub(crate) use self::slice::Padding;
pub(crate) use self::unary::Unary;
pub(crate) use self::view::{View, coordinates};
