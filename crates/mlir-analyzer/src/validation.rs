//! Whether passes keep what a file computes, as the library gives it.

use mlir_analyzer_interpreter::{self as interpreter, FunctionVerdict};

use crate::{Error, File};

/// What running one function before and after passes has shown.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Validation {
    /// Such as `@main`.
    pub function: String,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Both ran, and agreed on every input that was tried.
    Same,
    /// With the inputs, and the first element that differs.
    Different(String),
    /// With the reason.
    NotChecked(String),
}

impl File {
    /// Runs each function before and after a pipeline, on seeded random inputs. It fails where
    /// [`File::run_passes`] does.
    pub fn validate_passes(&self, pipeline: &str) -> Result<Vec<Validation>, Error> {
        let convert = |FunctionVerdict { function, verdict, .. }| {
            let verdict = match verdict {
                interpreter::Verdict::Same { .. } => Verdict::Same,
                interpreter::Verdict::Different(how) => Verdict::Different(how.to_string()),
                interpreter::Verdict::NotChecked(reason) => Verdict::NotChecked(reason),
            };
            Validation { function, verdict }
        };
        Ok(self.optimize(pipeline, true)?.verdicts.into_iter().map(convert).collect())
    }
}
