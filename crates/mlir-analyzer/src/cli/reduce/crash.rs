//! What tells one crash from another.

use std::process::ExitStatus;

use itertools::Itertools;

use super::trial::Ended;

/// How a line says why a program gives up.
const MARKS: [&str; 8] = [
    "Assertion", "LLVM ERROR", "UNREACHABLE executed", "Check failed", "panicked at",
    "ERROR: AddressSanitizer", "terminate called", "Fatal Python error",
];
/// The first few are those of the handler, which are the same for all.
const FRAMES: usize = 6;

#[derive(PartialEq, Eq)]
pub(super) struct Crash {
    signal: Option<i32>,
    /// The line that says why, or else the innermost frames of the stack.
    cause: String,
}

/// A shell reports its command's signal as a status, and Windows has statuses for crashes.
fn signal_of(status: ExitStatus) -> Option<i32> {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Some(signal);
    }
    match status.code()? {
        code @ 129..=159 => Some(code - 128),
        code => (code < 0).then_some(code),
    }
}

/// Addresses and sizes change from run to run, but a line of the source does not.
fn without_numbers(line: &str) -> String {
    let is_steady = |word: &&str| {
        let is_place = word.split_once(':').is_some_and(|(file, line)| {
            file.contains('.')
                && !file.ends_with(".mlir")
                && line.starts_with(|it: char| it.is_ascii_digit())
        });
        is_place || !word.contains(|it: char| it.is_ascii_digit())
    };
    line.split_whitespace().filter(is_steady).join(" ")
}

/// `#3 0x7f… name (library+0x…)`, or without a symbolizer `3  library 0x7f… name + 12`.
fn frame(line: &str) -> Option<String> {
    let mut words = line.split_whitespace();
    words.next()?.trim_start_matches('#').parse::<u32>().ok()?;
    words.by_ref().take(2).find(|it| it.starts_with("0x"))?;
    Some(words.join(" "))
}

impl Crash {
    pub(super) fn of(ended: &Ended) -> Option<Crash> {
        let signal = signal_of(ended.status);
        let marked = ended.said.lines().find(|line| MARKS.iter().any(|mark| line.contains(mark)));
        let cause = match marked {
            Some(line) if !ended.status.success() => without_numbers(line),
            _ => signal.map(|_| ended.said.lines().filter_map(frame).take(FRAMES).join("\n  "))?,
        };
        Some(Crash { signal, cause })
    }
}

impl std::fmt::Display for Crash {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let signal = self.signal.map(|it| format!("signal {it}"));
        let cause = Some(self.cause.clone()).filter(|it| !it.is_empty());
        f.write_str(&signal.into_iter().chain(cause).join("\n  "))
    }
}
