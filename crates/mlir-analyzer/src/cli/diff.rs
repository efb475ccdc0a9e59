//! `mlir-analyzer diff`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use mlir_analyzer_ide::{
    Comparison, Options, TextSize, change_title, compare_dump, dumps, history, unified_diff,
};

use super::files::Input;
use super::{Status, output};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The earlier file; alone, a log of dumps or a folder of --mlir-print-ir-tree-dir
    old: PathBuf,
    /// The later file
    new: Option<PathBuf>,
    /// List the passes that made, changed and removed the op on this line of the log
    #[arg(long, value_name = "LINE", conflicts_with = "new")]
    history: Option<std::num::NonZeroUsize>,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let Some(new) = &arguments.new else {
        let log = Input::open_log(&arguments.old)?;
        return match arguments.history {
            Some(_) if arguments.old.is_dir() => bail!("`--history` needs the log as one file"),
            Some(line) => list_history(&log, line.get()),
            None => timeline(&log),
        };
    };
    let open = |path| Input::open_text(path, Options::default());
    let (old, new) = (open(&arguments.old)?, open(new)?);
    let diff = old.file.diff(&new.file, [&old.name, &new.name]);
    output::print(&diff)?;
    Ok(Status::faulty_if(!diff.is_empty()))
}

fn list_history(log: &Input, line: usize) -> Result<Status> {
    let document = &log.file.document;
    let Some((start, text)) = document.line(line - 1) else {
        bail!("`{}` has no line {line}", log.name);
    };
    let offset = start + TextSize::of(text) - TextSize::of(text.trim_start());
    for event in history(document, offset).map_err(|why| anyhow!("{}:{line}: {why}", log.name))? {
        let line = document.position(event.range.start()).0;
        let entry = format!("{}:{line}: {}: {}  {}", log.name, event.title, event.what, event.text);
        output::print(&format!("{}\n", entry.trim_end()))?;
    }
    Ok(Status::Fine)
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
        output::print(&format!(
            "# {}. {}{subject}{outcome}",
            index + 1,
            change_title(&all[..=index])
        ))?;
    }
    Ok(Status::Fine)
}
