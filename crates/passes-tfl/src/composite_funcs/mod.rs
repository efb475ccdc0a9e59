//! Functions that say which fused op they implement get that op as their body.

mod custom;

pub use self::custom::custom_op;
