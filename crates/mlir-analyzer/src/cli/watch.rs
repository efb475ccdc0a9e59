//! `mlir-analyzer check --watch`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use mlir_analyzer_ide::Options;
use notify::{Event, RecursiveMode, Watcher};

use super::files::{self, Input};
use super::{Status, check, report};

/// Saving a file is several events, so a check waits for this much quiet.
const QUIET: Duration = Duration::from_millis(50);

pub(super) fn run(arguments: &check::Arguments) -> Result<Status> {
    let (sender, events) = mpsc::channel::<notify::Result<Event>>();
    let mut watcher = notify::recommended_watcher(sender)?;
    let mut named = Vec::new();
    for path in &arguments.paths {
        ensure!(path != Path::new("-"), "standard input cannot be watched");
        let full =
            path.canonicalize().with_context(|| format!("cannot read `{}`", path.display()))?;
        // Editors save by replacing a file, which would end a watch on the file itself.
        match full.parent().filter(|_| !full.is_dir()) {
            Some(folder) => watcher.watch(folder, RecursiveMode::NonRecursive)?,
            None => watcher.watch(&full, RecursiveMode::Recursive)?,
        }
        named.push(full);
    }
    let matters = |event: &Event| {
        let is_input = |path: &PathBuf| {
            named.contains(path) || path.extension().is_some_and(|it| it == "mlir")
        };
        !event.kind.is_access() && event.paths.iter().any(is_input)
    };
    let mut inputs = HashMap::new();
    loop {
        if let Err(error) = check_once(arguments, &mut inputs) {
            report::complain(&error);
        }
        while !events.recv()?.as_ref().map_or(true, matters) {}
        while events.recv_timeout(QUIET).is_ok() {}
    }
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
