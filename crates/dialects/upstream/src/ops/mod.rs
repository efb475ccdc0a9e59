//! A file for each dialect, with a row for each op, and the rules that they share.

pub(crate) mod affine;
pub(crate) mod affine_values;
pub(crate) mod arith;
pub(crate) mod axes;
pub(crate) mod bufferization;
pub(crate) mod cf;
pub(crate) mod complex;
pub(crate) mod func;
pub(crate) mod index;
pub(crate) mod linalg;
pub(crate) mod math;
pub(crate) mod memref;
pub(crate) mod ml_program;
pub(crate) mod quant;
pub(crate) mod regions;
pub(crate) mod rules;
pub(crate) mod scf;
pub(crate) mod shape;
pub(crate) mod tensor;
pub(crate) mod tosa;
pub(crate) mod vector;
pub(crate) mod views;
