//! `mlir-analyzer fmt`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use mlir_analyzer_ide::{Code, Options, apply_edits, format, unified_diff, whole_file};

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
    let mut is_faulty = false;
    for path in files::expand(&arguments.paths)? {
        is_faulty |= format_file(&path, arguments.check)? == Status::InputAtFault;
    }
    Ok(Status::faulty_if(is_faulty))
}

fn format_file(path: &Path, is_check: bool) -> Result<Status> {
    let input = Input::open(path, Options::default())?;
    let document = &input.document;
    let mut errors = document.load_diagnostics();
    errors.retain(|it| matches!(it.code, Code::Syntax | Code::LimitExceeded));
    errors.extend(input.refusal.clone());
    if !errors.is_empty() {
        return report::show(&input, &errors).map(|()| Status::InputAtFault);
    }
    let old = document.text();
    let new = apply_edits(&old, &format(document, whole_file(document)));
    if is_check {
        output::print(&unified_diff(&old, &new, [&input.name, &input.name]))?;
    } else if files::is_standard_stream(path) {
        output::print(&new)?;
    } else if new != old {
        // Writing back a text that was decoded would change its encoding, or lose bytes.
        if files::read_bytes(path)? != old.as_bytes() {
            report::complain(&anyhow!("`{}` is left alone: it is not plain UTF-8", input.name));
            return Ok(Status::InputAtFault);
        }
        output::write(path, &new)?;
    }
    Ok(Status::faulty_if(is_check && new != old))
}
