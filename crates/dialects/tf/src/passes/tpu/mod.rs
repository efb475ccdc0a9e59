//! The passes that prepare a program for TPUs.

pub(crate) mod clusters;
mod dependencies;
pub(crate) mod merge_variables;
mod replication;
pub(crate) mod space_to_depth;
