//! `tf`. Most `tfl` ops are these under other names.

mod arrays;
mod elementwise;
mod indexing;
mod layers;
mod reductions;
mod spatial;

use super::{Call, Outcome, first_of};

pub(super) fn run(call: &Call<'_>) -> Outcome {
    first_of(
        &[elementwise::run, arrays::run, indexing::run, reductions::run, layers::run, spatial::run],
        call,
    )
}
