//! What an op can be said to mean: the registry of dialects, the rows that attach code to ops, and
//! the verifiers and shape rules that dialects share. Knows no dialect but `builtin`.

mod builtin;
mod hooks;
mod library;
pub mod lists;
mod registry;
pub mod shape;
mod symbols;
pub mod syntax;
pub mod types;
pub mod verify;

pub use self::hooks::{Hooks, Row, Semantics};
pub use self::library::{Gap, Library};
pub use self::registry::{Bundle, OpInfo, Registry};
pub use self::symbols::Symbols;

/// The names of the `builtin` ops.
pub mod names {
    include!(concat!(env!("OUT_DIR"), "/names.rs"));
}
