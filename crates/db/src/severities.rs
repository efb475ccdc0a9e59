//! The severity that a user has chosen for each code.

use mlir_analyzer_ir::{Code, Severity};

/// `None` turns a code off.
#[derive(Clone, Copy, Debug)]
pub struct Severities([Option<Severity>; Code::ALL.len()]);

impl Default for Severities {
    fn default() -> Severities {
        Severities(std::array::from_fn(|index| Some(Code::ALL[index].severity())))
    }
}

impl Severities {
    pub fn set(&mut self, code: Code, severity: Option<Severity>) {
        self.0[code as usize] = severity;
    }

    /// What becomes of a diagnostic that was found with `severity`.
    pub fn of(&self, code: Code, severity: Severity) -> Option<Severity> {
        let chosen = self.0[code as usize];
        if chosen == Some(code.severity()) { Some(severity) } else { chosen }
    }
}
