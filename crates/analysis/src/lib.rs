//! Verification, shape inference and deadness over the IR. Knows no text and no salsa.

pub mod dead_code;
pub mod deadness;
mod effects;
pub mod placement;
pub mod search;
pub mod shapes;
mod slice;
mod verifier;

pub use self::effects::{
    argument_attrs, depends_on_place, is_pure, is_removable, only_reads, wraps_results,
};
pub use self::slice::Slice;
pub use self::verifier::{verify, verify_op, verify_whole};
