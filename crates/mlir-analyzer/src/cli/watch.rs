//! `mlir-analyzer check --watch`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use mlir_analyzer_driver::is_mlir;
use mlir_analyzer_ide::Options;
use notify::{Event, RecursiveMode, Watcher};

use super::files::{self, Input};
use super::{Status, check, report};

/// Saving a file is several events, so a check waits for this much quiet.
const QUIET: Duration = Duration::from_millis(50);

/// Settings and TableGen files may be anywhere, so they are looked at this often.
const POLL: Duration = Duration::from_secs(1);

pub(super) fn run(arguments: &check::Arguments) -> Result<Status> {
    let (sender, events) = mpsc::channel::<notify::Result<Event>>();
    let mut watcher = notify::recommended_watcher(sender)?;
    let mut named = Vec::new();
    for path in &arguments.paths {
        ensure!(!files::is_standard_stream(path), "standard input cannot be watched");
        let full =
            path.canonicalize().with_context(|| format!("cannot read `{}`", path.display()))?;
        // Editors save by replacing a file, which would end a watch on the file itself.
        match full.parent().filter(|_| !full.is_dir()) {
            Some(folder) => watcher.watch(folder, RecursiveMode::NonRecursive)?,
            None => watcher.watch(&full, RecursiveMode::Recursive)?,
        }
        named.push(full);
    }
    let is_input = |path: &PathBuf| named.contains(path) || is_mlir(path);
    let mut inputs = HashMap::new();
    loop {
        if let Err(error) = check_once(arguments, &mut inputs) {
            report::complain(&error);
        }
        let (mut changed, mut has_new_settings) = (Vec::new(), false);
        while !has_new_settings && !changed.iter().any(is_input) {
            changed = match events.recv_timeout(POLL) {
                Err(mpsc::RecvTimeoutError::Timeout) => Vec::new(),
                // Something may have been missed.
                Ok(Err(_)) => named.clone(),
                event => changed_paths(event?),
            };
            while let Ok(event) = events.recv_timeout(QUIET) {
                changed.extend(changed_paths(event));
            }
            has_new_settings = files::renew_settings();
        }
        if has_new_settings {
            inputs.clear();
        }
    }
}

fn changed_paths(event: notify::Result<Event>) -> Vec<PathBuf> {
    event.ok().filter(|event| !event.kind.is_access()).map_or(Vec::new(), |event| event.paths)
}

fn check_once(
    arguments: &check::Arguments,
    inputs: &mut HashMap<PathBuf, Input>,
) -> Result<Status> {
    let mut earlier = std::mem::take(inputs);
    let check = |path: PathBuf| {
        let input = match earlier.remove(&path) {
            Some(mut input) => input.reload(&path).map(|()| input)?,
            None => Input::open(&path, Options::default())?,
        };
        Ok(arguments.report(inputs.entry(path).or_insert(input)))
    };
    arguments.conclude(files::expand(&arguments.paths)?.into_iter().map(check).collect())
}
