//! `mlir-analyzer diff`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use mlir_analyzer_ide::{Comparison, Options, compare_dump, dumps, unified_diff};

use super::files::Input;
use super::{Status, output};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The earlier file; alone, a log of -mlir-print-ir-after-all
    old: PathBuf,
    /// The later file
    new: Option<PathBuf>,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let paths = [Some(&arguments.old), arguments.new.as_ref()].into_iter().flatten();
    let inputs =
        paths.map(|path| Input::open_text(path, Options::default())).collect::<Result<Vec<_>>>()?;
    let [old, new] = &inputs[..] else { return timeline(&inputs[0]) };
    let diff = old.file.diff(&new.file, [&old.name, &new.name]);
    output::print(&diff)?;
    Ok(Status::faulty_if(!diff.is_empty()))
}

fn timeline(log: &Input) -> Result<Status> {
    let all = dumps(&log.file.document);
    if all.is_empty() {
        bail!("`{}` has no `IR Dump` lines, so a second file is needed", log.name);
    }
    for (index, dump) in all.iter().enumerate() {
        let subject = dump.subject.as_ref().map_or(String::new(), |name| format!(" on {name}"));
        let diff = compare_dump(&log.file.document, &all[..=index])
            .map(|Comparison { before, after }| unified_diff(&before, &after, ["before", "after"]));
        let outcome = match diff.as_deref() {
            None => ": first seen\n".into(),
            Some("") => ": no change\n".into(),
            Some(diff) => format!("\n{diff}"),
        };
        output::print(&format!("# {}. {}{subject}{outcome}", index + 1, dump.title))?;
    }
    Ok(Status::Fine)
}
