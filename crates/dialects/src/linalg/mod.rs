//! The `linalg` dialect: structured linear algebra.

mod body;
mod named;
mod shapes;
pub(crate) mod syntax;
pub(crate) mod verify;

use crate::Bundle;

pub use self::named::indexing_maps;
pub use self::syntax::output_count;

pub(crate) const DIALECT: Bundle = Bundle {
    name: "linalg",
    definitions: || include_str!("linalg.dialect").into(),
    hooks: &[syntax::register, verify::register, shapes::register],
};
