//! Looking into the run of a file: its values, its first NaN, where it parts from another, and the
//! ranges that quantization needs.

mod calibrate;
mod compare;
pub(crate) mod places;
pub(crate) mod watch;

pub use self::calibrate::{Calibrated, calibrate};
pub use self::compare::{Compared, compare};
pub use self::places::ValuePlace;
pub use self::watch::{Seen, Watch};

use mlir_analyzer_db::{Chunk, Document};
use mlir_analyzer_interpreter::RunError;

fn only_chunk(document: &Document) -> Result<Chunk, RunError> {
    match document.chunks()[..] {
        [only] => Ok(only),
        _ => Err(RunError::Misfit("the file has several programs, split by `// -----`".into())),
    }
}
