//! Showing on a terminal how far a long check has come.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::report;

/// Less than this is checked before a bar could be read.
const LEAST_WORK: u64 = 4 << 20;
/// What a file costs besides its text, counted as bytes.
const WORK_PER_FILE: u64 = 16 << 10;

/// It is wiped off the terminal when it is dropped.
pub(super) struct Progress(Option<ProgressBar>);

fn work(path: &Path) -> u64 {
    WORK_PER_FILE + path.metadata().map_or(0, |it| it.len())
}

impl Progress {
    pub(super) fn start(paths: &[PathBuf]) -> Progress {
        let total = io::stderr().is_terminal().then(|| paths.iter().map(|it| work(it)).sum());
        Progress(total.filter(|&total| total >= LEAST_WORK).and_then(|total| {
            let share = if paths.len() > 1 { "[{bar:24}] {percent:>3}% " } else { "" };
            let template = format!("{{spinner}} {{elapsed}} {share}checking {{wide_msg}}");
            let style = ProgressStyle::with_template(&template).ok()?.progress_chars("=> ");
            let bar = ProgressBar::new(total).with_style(style);
            bar.enable_steady_tick(Duration::from_millis(100));
            Some(bar)
        }))
    }

    pub(super) fn during<T>(&self, path: &Path, check: impl FnOnce() -> T) -> T {
        let Some(bar) = &self.0 else { return check() };
        bar.set_message(report::printable(&path.to_string_lossy()));
        let result = check();
        bar.inc(work(path));
        result
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.iter().for_each(ProgressBar::finish_and_clear);
    }
}
