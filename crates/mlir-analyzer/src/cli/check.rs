//! `mlir-analyzer check`.

use std::path::PathBuf;

use super::catalog;
use anyhow::Result;
use clap::ValueEnum;
use mlir_analyzer_db::Options;
use mlir_analyzer_driver::{
    TfliteTarget, as_configured, diagnostics, tflite_report, unknown_dialects,
};
use mlir_analyzer_ide::Code;
use mlir_analyzer_ide::Diagnostic;
use mlir_analyzer_ir::Severity;
use rayon::prelude::*;

use super::files::{self, Input};
use super::progress::Progress;
use super::report::{self, Format, Report};
use super::{Status, watch};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files, folders to search for .mlir files, or `-` for standard input
    #[arg(required = true)]
    pub(super) paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Fail on these too, not only on errors
    #[arg(long, value_enum)]
    deny: Option<Deny>,
    /// Show hints too, such as unused values; the JSON and SARIF formats always have them
    #[arg(long)]
    hints: bool,
    /// Check again whenever a file changes
    #[arg(long)]
    watch: bool,
    /// Also report the ops that would not convert to this runtime's own
    #[arg(long, value_enum)]
    target: Option<Target>,
    /// Let TFLite run TensorFlow's kernels, as Flex ops
    #[arg(long, requires = "target")]
    select_tf_ops: bool,
    /// More ops that may be Flex ops, named without `tf.`
    #[arg(long, requires = "target", value_delimiter = ',', value_name = "A,B")]
    select_user_tf_ops: Vec<String>,
    /// Let any other op be a custom op of TFLite
    #[arg(long, requires = "target")]
    allow_custom_ops: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Target {
    Tflite,
}

#[derive(Clone, Copy, ValueEnum)]
enum Deny {
    Warnings,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    if arguments.watch {
        return watch::run(arguments);
    }
    let paths = files::expand_some(&arguments.paths)?;
    let check = |path: &PathBuf| {
        let input =
            Input::open(path, Options { parallel: paths.len() == 1, ..Options::default() })?;
        let report = arguments.report(&input);
        if paths.len() == 1 {
            input.abandon();
        }
        Ok(report)
    };
    let progress = Progress::start(&paths);
    let shown = |path: &PathBuf| progress.during(path, || check(path));
    let outcomes: Vec<Result<Report>> = match paths.len() {
        1 => paths.iter().map(shown).collect(),
        _ => paths.par_iter().map(shown).collect(),
    };
    drop(progress);
    arguments.conclude(outcomes)
}

impl Arguments {
    pub(super) fn report(&self, input: &Input) -> Report {
        let mut diagnostics: Vec<Diagnostic> = diagnostics(&input.file.document);
        diagnostics
            .extend(as_configured(&input.file.document, Vec::from_iter(input.refusal.clone())));
        if let Some(target) = self.tflite(input) {
            diagnostics.extend(tflite_report(&input.file.document, catalog(), &target));
            diagnostics.sort_by_key(|it| it.at.start());
        }
        // This one tells why the others may be few.
        let is_wanted =
            |it: &Diagnostic| it.severity != Severity::Hint || it.code == Code::MissingInclude;
        diagnostics.retain(|it| is_wanted(it) || self.hints || self.format.is_data());
        let mut report = Report::new(input, &diagnostics, self.format);
        if self.format == Format::Human {
            report.unknown_dialects = unknown_dialects(&input.file.document);
        }
        report
    }

    /// The flags add to what the settings allow.
    fn tflite(&self, input: &Input) -> Option<TfliteTarget> {
        let mut target = input.tflite.clone().or(self.target.map(|_| TfliteTarget::default()))?;
        target.select_tf_ops |= self.select_tf_ops;
        target.select_user_tf_ops.extend(self.select_user_tf_ops.iter().cloned());
        target.allow_custom_ops |= self.allow_custom_ops;
        Some(target)
    }

    /// Shows what the readable files gave, and then fails if any could not be read.
    pub(super) fn conclude(&self, outcomes: Vec<Result<Report>>) -> Result<Status> {
        let (mut reports, mut failures) = (Vec::new(), Vec::new());
        for outcome in outcomes {
            match outcome {
                Ok(report) => reports.push(report),
                Err(error) => failures.push(error),
            }
        }
        report::emit(&reports, self.format)?;
        if self.format == Format::Human && !reports.is_empty() {
            report::summarize(&reports)?;
        }
        failures.dedup_by_key(|error| error.to_string());
        if let Some(last) = failures.pop() {
            failures.iter().for_each(report::complain);
            return Err(last);
        }
        Ok(Status::faulty_if(
            reports.iter().any(|it| it.errors > 0 || self.deny.is_some() && it.warnings > 0),
        ))
    }
}
