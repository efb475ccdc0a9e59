//! Looking into a run. One mechanism, [`trace`], shows each value to an observer; the others build on it.

mod dataflow;
mod nan;
mod pairing;
mod parting;
mod record;
mod summary;
mod suspects;
pub(crate) mod trace;

pub use self::dataflow::Moment;
pub use self::nan::FirstNan;
pub use self::pairing::Distance;
pub use self::parting::{Layer, Outcome, Parting, Side, compare};
pub use self::record::{Keep, Record, Recorder};
pub use self::summary::Summary;
pub use self::trace::{Event, Frame, Observer};
