//! `mlir-analyzer opt`.

use std::ffi::OsString;
use std::path::PathBuf;

use super::catalog;
use anyhow::{Result, anyhow};
use mlir_analyzer_db::Options;
use mlir_analyzer_driver::Emit;
use mlir_analyzer_driver::{
    Optimization, Optimized, Stage, optimize, reproducer_pipeline, skipped_by_passes,
    unmet_as_upstream, with_pipeline,
};
use mlir_analyzer_ide::Diagnostic;
use mlir_analyzer_rewrite::Step;
use mlir_analyzer_syntax::PrintOptions;

use super::files::{self, Input};
use super::pass_log::{self, PassLog};
use super::run::read_inputs;
use super::timing::Timing;
use super::{Status, output, report};

#[derive(clap::Args)]
#[command(
    args_override_self = true,
    after_help = "A pass is a flag too: -PASS, or -PASS='option=1 other=a,b'. Flags take one dash or two."
)]
pub(super) struct Arguments {
    /// The file to read, or `-` for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write the result
    #[arg(short, default_value = "-", value_name = "FILE")]
    output: PathBuf,
    /// Passes to run, such as 'builtin.module(func.func(tf-broadcast-fold))'
    #[arg(short, long, value_name = "PIPELINE")]
    pass_pipeline: Vec<String>,
    /// First run the pipeline that the file holds, as a crash reproducer does
    #[arg(long)]
    run_reproducer: bool,
    /// Write the input and the pipeline to this file, for --run-reproducer
    #[arg(long, value_name = "FILE")]
    mlir_generate_reproducer: Option<PathBuf>,
    /// The same, but only if a pass fails
    #[arg(long, value_name = "FILE")]
    mlir_pass_pipeline_crash_reproducer: Option<PathBuf>,
    /// Print the pipeline to standard error
    #[arg(long)]
    dump_pass_pipeline: bool,
    /// List the bundled dialects, and do nothing else
    #[arg(long)]
    show_dialects: bool,
    /// List the passes, and do nothing else
    #[arg(long)]
    list_passes: bool,
    /// Treat the parts between `// -----` lines as files of their own
    #[arg(long, value_name = "MARKER", num_args = 0..=1, require_equals = true, default_missing_value = SEPARATOR)]
    split_input_file: Option<String>,
    /// The line between the parts of the result
    #[arg(long, value_name = "MARKER")]
    output_split_marker: Option<String>,
    /// Take the one outermost op as it is, with no module around it
    #[arg(long)]
    no_implicit_module: bool,
    /// Check that the result reads back as the same ops
    #[arg(long)]
    verify_roundtrip: bool,
    /// Does nothing: the result of each pass is always verified
    #[arg(long)]
    verify_each: bool,
    /// Succeed if the diagnostics are those that `expected-error` comments announce
    #[arg(long, value_enum, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    verify_diagnostics: Option<Verified>,
    /// Run each function before and after the passes, and say whether it computes the same
    #[arg(long)]
    validate: bool,
    /// A NumPy array for the next argument of the entry point, on which --validate compares too
    #[arg(long, value_name = "FILE.npy", requires = "validate")]
    input: Vec<PathBuf>,
    /// Also make upstream's rewrites that change some results, as for NaN, infinities or -0
    #[arg(long)]
    fast_math: bool,
    /// Write MLIR bytecode in place of text
    #[arg(long, conflicts_with_all = ["split_input_file", "verify_diagnostics"])]
    emit_bytecode: bool,
    /// Write a TFLite model in place of text
    #[arg(long, conflicts_with_all = ["split_input_file", "verify_diagnostics", "emit_bytecode", "extract_weights"])]
    emit_tflite: bool,
    /// Move the large constants to this NumPy archive, and name them with `dense_resource`
    #[arg(long, value_name = "FILE.npz")]
    extract_weights: Option<PathBuf>,
    /// Take the constants that `dense_resource` names from this NumPy archive
    #[arg(long, value_name = "FILE.npz")]
    weights: Option<PathBuf>,
    /// Leave out resources whose text is longer than this
    #[arg(long, value_name = "COUNT")]
    mlir_elide_resource_strings_if_larger: Option<usize>,
    /// Print every op in the generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print locations
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Print no aliases
    #[arg(long)]
    mlir_print_local_scope: bool,
    /// Leave out constants with more elements than this
    #[arg(long, value_name = "COUNT")]
    mlir_elide_elementsattrs_if_larger: Option<usize>,
    /// Name values after the names in their locations
    #[arg(long)]
    mlir_use_nameloc_as_prefix: bool,
    #[command(flatten)]
    dumps: pass_log::Arguments,
    /// Print to standard error how long each pass took
    #[arg(long)]
    mlir_timing: bool,
    /// Use one thread
    #[arg(long)]
    mlir_disable_threading: bool,
    /// Does nothing: unknown dialects are always allowed
    #[arg(long)]
    allow_unregistered_dialect: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Verified {
    All,
    /// Diagnostics that no comment announces do not count
    OnlyExpected,
}

const SEPARATOR: &str = "// -----";

/// Flags of `mlir-opt` that only say how it words its messages, or what it may skip.
const WITHOUT_EFFECT: [&str; 8] = [
    "color", "mlir-diagnostic-verbosity-level", "mlir-disable-diagnostic-notes",
    "mlir-pass-pipeline-local-reproducer", "mlir-print-assume-verified",
    "mlir-print-op-on-diagnostic", "mlir-print-stacktrace-on-diagnostic", "mlir-timing-display",
];

/// Rewrites an `opt` command line from LLVM's conventions into clap's: long flags get two dashes,
/// and each pass becomes a `--pass-pipeline`, which keeps their order.
pub(super) fn normalized(arguments: Vec<OsString>) -> Vec<OsString> {
    if arguments.get(1).is_none_or(|command| command != "opt") {
        return arguments;
    }
    let known = <Arguments as clap::Args>::augment_args(clap::Command::new("opt"));
    let normalize = |argument: OsString| {
        let Some(flag) = argument.to_str().filter(|text| text.starts_with('-')) else {
            return Some(argument);
        };
        let flag = flag.trim_start_matches('-');
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        let own = known.get_arguments().find(|it| it.get_long() == Some(name));
        let is_switch = own.is_some_and(|it| !it.get_action().takes_values());
        let is_switch = is_switch || name == "verify-diagnostics";
        Some(match value {
            _ if WITHOUT_EFFECT.contains(&name) => return None,
            "false" | "False" | "FALSE" | "0" if is_switch => return None,
            "" | "true" | "True" | "TRUE" | "1" if is_switch => format!("--{name}").into(),
            "" if name == "split-input-file" => format!("--{name}").into(),
            _ if name.len() == 1 => format!("-{flag}").into(),
            _ if name.is_empty() => argument,
            _ if own.is_some() || name == "help" => format!("--{flag}").into(),
            _ if !name.starts_with("mlir-") => format!("--pass-pipeline={name}{{{value}}}").into(),
            _ => format!("--{flag}").into(),
        })
    };
    arguments.into_iter().filter_map(normalize).collect()
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    if arguments.list_passes {
        let passes = catalog().passes().iter().map(|pass| (pass.name, pass.summary));
        let all = passes.chain(catalog().pipelines().iter().map(|it| (it.name, it.summary)));
        let list: String = all.map(|(name, summary)| format!("{name:44} {summary}\n")).collect();
        return output::write(&arguments.output, &list).map(|()| Status::Fine);
    }
    if arguments.show_dialects {
        let names = itertools::sorted(catalog().registry().dialect_names()).collect::<Vec<_>>();
        return output::print(&format!("Available Dialects: {}\n", names.join(",")))
            .map(|()| Status::Fine);
    }
    let catalog = catalog().with_fast_math(arguments.fast_math);
    let parse = |text: &String| catalog.parse_pipeline(text).map_err(|error| anyhow!(error));
    let mut steps: Vec<Step> =
        arguments.pass_pipeline.iter().map(parse).collect::<Result<Vec<_>>>()?.concat();
    arguments.dumps.named_passes().try_for_each(|name| parse(name).map(drop))?;
    let timing = Timing::start();
    let split = Some(arguments.split_input_file.is_some());
    let parallel = !arguments.mlir_disable_threading;
    let mut input = Input::open_with_weights(
        &arguments.file,
        arguments.weights.as_deref(),
        Options { split, parallel, ..Options::default() },
    )?;
    if let Some(marker) = arguments.split_input_file.as_ref().filter(|it| *it != SEPARATOR) {
        let text = split_at_marker(&input.file.document.text(), marker);
        input.file.document.set_text(&text);
    }
    if arguments.run_reproducer {
        match reproducer_pipeline(&input.file.document.text()) {
            Some(own) => _ = steps.splice(..0, parse(&own)?),
            None => report::tell("note: the file holds no `mlir_reproducer` with a pipeline"),
        }
    }
    if arguments.dump_pass_pipeline {
        let count = mlir_analyzer_ide::count(steps.len(), "step");
        output::log(&format!("Pass Manager with {count}:\n{}\n", pipeline_of(&steps)))?;
    }
    let inputs = read_inputs(&input, None, &arguments.input)?;
    let asked = Optimization {
        inputs: &inputs,
        steps: &steps,
        print: arguments.print_options(),
        emit: arguments.emit(),
        extracts_weights: arguments.extract_weights.is_some(),
        path: &input.name,
        // Upstream's passes may report an error and go on, so its tests check the IR after one too.
        keeps_failed_chunks: arguments.verify_diagnostics.is_some(),
        has_no_implicit_module: arguments.no_implicit_module,
        names_after_locations: arguments.mlir_use_nameloc_as_prefix,
        verifies_round_trip: arguments.verify_roundtrip,
        separator: arguments.output_split_marker.as_deref(),
        validates: arguments.validate,
        observer: None,
    };
    let mut result = match arguments.dumps.asks_for_any() || arguments.mlir_timing {
        true => run_in_stages(arguments, &input, asked, timing)?,
        false => optimize(&input.file.document, asked),
    };
    let on_failure = arguments.mlir_pass_pipeline_crash_reproducer.iter();
    let on_failure = on_failure.filter(|_| result.diagnostics.iter().any(Diagnostic::is_error));
    for path in arguments.mlir_generate_reproducer.iter().chain(on_failure) {
        let loaded = optimize(&input.file.document, Optimization::default());
        if loaded.diagnostics.is_empty() {
            output::write(path, &with_pipeline(&loaded.text, &pipeline_of(&steps)))?;
        }
    }
    if let Some(which) = arguments.verify_diagnostics {
        result.diagnostics =
            unmet_as_upstream(&input.file.document, &result.diagnostics, &input.name);
        result.diagnostics.retain(|it| {
            which == Verified::All || it.code == mlir_analyzer_ide::Code::UnmetExpectation
        });
    }
    report::show(&input, &result.diagnostics)?;
    let skipped = skipped_by_passes(&input.file.document, &steps);
    report::note_names("passes over functions do not look into these ops", skipped);
    result.verdicts.iter().try_for_each(|verdict| output::log(&format!("{verdict}\n")))?;
    let has_failed = result.diagnostics.iter().any(Diagnostic::is_error)
        || result.verdicts.iter().any(|it| it.is_failure());
    if let Some(path) = arguments.extract_weights.as_ref().filter(|_| !has_failed) {
        output::write_binary(path, &result.extracted.to_npz()?)?;
    }
    match arguments.emit() {
        // A file is left as it was rather than lose the chunks that failed.
        Emit::Text if !has_failed || files::is_standard_stream(&arguments.output) => {
            if let Some(located) = input.located.filter(|_| !arguments.mlir_print_debuginfo) {
                report::tell(&format!(
                    "note: {located} are in the locations, which only `--mlir-print-debuginfo` prints"
                ));
            }
            output::write(&arguments.output, &result.text)?;
        }
        _ if has_failed => {}
        _ => output::write_binary(&arguments.output, &result.bytes)?,
    }
    input.abandon();
    Ok(Status::faulty_if(has_failed))
}

/// `text` with the usual separator on the lines that have `marker`, and on no others.
fn split_at_marker(text: &str, marker: &str) -> String {
    let lines = text.split_inclusive('\n').map(|line| match line.trim() {
        own if own == marker.trim() => line.replacen(own, SEPARATOR, 1),
        SEPARATOR => line.replace('-', " "),
        _ => line.into(),
    });
    lines.collect()
}

fn pipeline_of(steps: &[Step]) -> String {
    format!("builtin.module({})", itertools::join(steps.iter().map(Step::nested), ","))
}

impl Arguments {
    fn emit(&self) -> Emit {
        match (self.emit_bytecode, self.emit_tflite) {
            (true, _) => Emit::Bytecode,
            (_, true) => Emit::Tflite,
            _ => Emit::Text,
        }
    }

    fn print_options(&self) -> PrintOptions {
        PrintOptions {
            generic: self.mlir_print_op_generic,
            debug_info: self.mlir_print_debuginfo,
            local_scope: self.mlir_print_local_scope,
            elision_limit: self.mlir_elide_elementsattrs_if_larger,
            resource_limit: self.mlir_elide_resource_strings_if_larger,
            keep_names: false,
        }
    }
}

fn run_in_stages(
    arguments: &Arguments,
    input: &Input,
    asked: Optimization<'_>,
    mut timing: Timing,
) -> Result<Optimized> {
    let mut log = PassLog::new(&arguments.dumps, &input.file.document, asked.print);
    let mut logged = Ok(());
    let mut observer = |stage: Stage<'_>| {
        timing.finished(stage);
        if logged.is_ok() {
            logged = log.note(stage);
            timing.finished(Stage::Printing);
        }
    };
    let result =
        optimize(&input.file.document, Optimization { observer: Some(&mut observer), ..asked });
    logged?;
    if arguments.mlir_timing {
        output::log(&timing.report())?;
    }
    Ok(result)
}
