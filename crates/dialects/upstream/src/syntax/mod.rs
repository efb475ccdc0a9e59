//! The custom syntax that no format can give.

pub(crate) mod affine;
pub(crate) mod affine_access;
pub(crate) mod arith;
pub(crate) mod bufferization;
pub(crate) mod cf;
pub(crate) mod complex;
pub mod func;
pub(crate) mod gpu;
pub(crate) mod index;
pub(crate) mod linalg;
pub(crate) mod linalg_body;
pub(crate) mod llvm;
pub(crate) mod memref;
pub(crate) mod ml_program;
pub(crate) mod retired;
pub(crate) mod scf;
pub(crate) mod shape;
pub(crate) mod tosa;
pub(crate) mod vector;
