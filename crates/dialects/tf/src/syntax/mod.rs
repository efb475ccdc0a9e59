//! The custom syntax of TensorFlow's ops, types and attributes.

pub(crate) mod device;
pub(crate) mod executor;
pub mod types;
pub(crate) mod upgrade;
pub mod wrapper;
