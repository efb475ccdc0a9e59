//! `mlir_analyzer._native`: the library's API for Python. `_native.pyi` has its types and its docs.

mod convert;
mod file;
mod handles;
mod own;
mod shared;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| mlir_analyzer::main_with(&mlir_analyzer::Settings::default(), arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        convert::{Attribute, Type},
        file::File,
        handles::{Block, Function, Op, Region, Value},
        main,
        own::Query,
    };
}
