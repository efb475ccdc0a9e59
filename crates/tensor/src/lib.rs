//! The shape algebra that every dialect's rules share. Knows no op.
//!
//! Each function takes what is known of its inputs, which may be nothing, and gives what follows
//! for the output. It fails only where no sizes could make the inputs fit.

mod blocks;
mod broadcast;
mod compatible;
mod contract;
mod dim;
mod einsum;
mod error;
mod gather;
mod layout;
mod polynomial;
mod shape;
mod slice;
mod symbol;
#[cfg(test)]
mod tests;
mod window;

pub use self::blocks::{batch_to_space, depth_to_space, space_to_batch, space_to_depth};
pub use self::broadcast::{broadcast, broadcast_in_dim, broadcast_to, raise_rank};
pub use self::compatible::{shapes_compatible, sizes_compatible};
pub use self::contract::{DotDims, dot_general, matmul};
pub use self::dim::{Dim, Source};
pub use self::einsum::einsum;
pub use self::error::{Result, ShapeError};
pub use self::gather::{GatherDims, gather, gather_nd, scatter, scatter_nd, take};
pub use self::layout::{
    Pad, concat, expand_dims, pad, reduce, reshape, split, squeeze, stack, tile, transpose,
};
pub use self::shape::{MAX_RANK, Shape, distinct_axes, without, wrap_axis};
pub use self::slice::{Stride, StridedSlice, range_length, slice, slice_sized};
pub use self::symbol::{Axis, Symbol};
pub use self::window::{ConvDims, Convolution, Padding, Window, pool};
