//! `mlir-analyzer fmt`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use mlir_analyzer_ide::{Code, apply_edits, format, unified_diff};

use super::files::{self, Input};
use super::{Status, output, report};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files to rewrite, folders to search for .mlir files, or `-` to filter standard input
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Change nothing; print what would change, and fail if anything would
    #[arg(long)]
    check: bool,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let (mut is_faulty, mut failure) = (false, None);
    for path in files::expand_some(&arguments.paths)? {
        match format_file(&path, arguments.check) {
            Ok(status) => is_faulty |= status == Status::InputAtFault,
            Err(error) => failure.replace(error).iter().for_each(report::complain),
        }
    }
    failure.map_or(Ok(Status::faulty_if(is_faulty)), Err)
}

fn format_file(path: &Path, is_check: bool) -> Result<Status> {
    let (input, bytes) = Input::open_exactly(path)?;
    if input.format.is_some() {
        report::complain(&anyhow!(
            "`{}` is left alone: it is binary, and `opt` prints it as text",
            input.name
        ));
        return Ok(Status::InputAtFault);
    }
    if input.is_wrapped {
        report::complain(&anyhow!(
            "`{}` is left alone: it is compressed, or has other text around its MLIR",
            input.name
        ));
        return Ok(Status::InputAtFault);
    }
    let document = &input.file.document;
    let mut errors = document.load_diagnostics();
    errors.retain(|it| matches!(it.code, Code::Syntax | Code::LimitExceeded | Code::NotText));
    // What follows from an error that a test announces is no news either.
    let unannounced = mlir_analyzer_driver::unannounced(document, errors.clone());
    let chunk_of = |it: &mlir_analyzer_ide::Diagnostic| document.chunk_at(it.at.start()).range;
    let excused: Vec<_> =
        errors.iter().filter(|it| !unannounced.contains(it)).map(chunk_of).collect();
    errors.retain(|it| !excused.contains(&chunk_of(it)));
    errors.extend(input.refusal.clone());
    if !errors.is_empty() {
        return report::show(&input, &errors).map(|()| Status::InputAtFault);
    }
    let old = document.text();
    let mut edits = format(document, document.range());
    edits.retain(|edit| !excused.iter().any(|chunk| chunk.contains_inclusive(edit.range.start())));
    let new = apply_edits(&old, &edits);
    if is_check {
        output::print(&unified_diff(&old, &new, [&input.name, &input.name]))?;
    } else if new != old || files::is_standard_stream(path) {
        // Writing back a text that was decoded would change its encoding, or its bytes.
        let mark = ["", "\u{FEFF}"]
            .into_iter()
            .find(|mark| bytes.strip_prefix(mark.as_bytes()) == Some(old.as_bytes()));
        let Some(mark) = mark else {
            report::complain(&anyhow!("`{}` is left alone: it is not UTF-8", input.name));
            return Ok(Status::InputAtFault);
        };
        output::rewrite(path, &bytes, &[mark, &new].concat())?;
    }
    Ok(Status::faulty_if(is_check && new != old))
}
