//! The computations on tensors that every dialect shares. Knows no op.
//!
//! A kernel checks its shapes, and asks the budget before it allocates. Floats are computed as
//! `f64` and then rounded to their type, except in `native` and in products.

pub mod binary;
pub mod compare;
mod contract;
mod convert;
mod fft;
mod gather;
pub mod image;
#[cfg(test)]
mod laws;
pub mod layout;
mod matrix;
mod native;
mod normalize;
mod quantize;
pub mod random;
pub mod reduce;
pub mod slice;
pub mod special;
pub mod unary;
pub mod view;
mod window;

pub use self::binary::Binary;
pub use self::compare::Comparison;
pub use self::image::Sampling;
pub use self::layout::inverse_permutation;
pub use self::quantize::{Rounding, is_quantized};
pub use self::reduce::{Combine, Moves, accumulate, reduce};
pub use self::slice::Padding;
pub use self::unary::Unary;
pub use self::view::{View, coordinates};
