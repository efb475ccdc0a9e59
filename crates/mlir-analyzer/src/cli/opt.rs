//! `mlir-analyzer opt`.

use std::ffi::OsString;
use std::path::PathBuf;

use super::catalog;
use anyhow::{Result, anyhow};
use mlir_analyzer_db::Options;
use mlir_analyzer_driver::Emit;
use mlir_analyzer_driver::{
    Optimization, Optimized, Stage, dump_after, optimize, skipped_by_passes, unmet_expectations,
};
use mlir_analyzer_ide::Diagnostic;
use mlir_analyzer_rewrite::Step;
use mlir_analyzer_syntax::PrintOptions;

use super::files::{self, Input};
use super::run::read_inputs;
use super::timing::Timing;
use super::{Status, output, report};

#[derive(clap::Args)]
#[command(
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
    #[arg(long, value_name = "PIPELINE")]
    pass_pipeline: Vec<String>,
    /// List the passes, and do nothing else
    #[arg(long)]
    list_passes: bool,
    /// Treat the parts between `// -----` lines as files of their own
    #[arg(long)]
    split_input_file: bool,
    /// Succeed if the diagnostics are those that `expected-error` comments announce
    #[arg(long)]
    verify_diagnostics: bool,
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
    /// Print the module to standard error after each pass
    #[arg(long)]
    mlir_print_ir_after_all: bool,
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
        Some(match value {
            "false" | "0" if is_switch => return None,
            "true" | "1" if is_switch => format!("--{name}").into(),
            _ if name.len() <= 1 => argument,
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
    let catalog = catalog().with_fast_math(arguments.fast_math);
    let pipelines = arguments
        .pass_pipeline
        .iter()
        .map(|text| catalog.parse_pipeline(text).map_err(|error| anyhow!(error)));
    let steps: Vec<Step> = pipelines.collect::<Result<Vec<_>>>()?.concat();
    let timing = Timing::start();
    let (split, parallel) = (Some(arguments.split_input_file), !arguments.mlir_disable_threading);
    let input = Input::open_with_weights(
        &arguments.file,
        arguments.weights.as_deref(),
        Options { split, parallel, ..Options::default() },
    )?;
    let inputs = read_inputs(&input, None, &arguments.input)?;
    let asked = Optimization {
        inputs: &inputs,
        steps: &steps,
        print: arguments.print_options(),
        emit: arguments.emit(),
        extracts_weights: arguments.extract_weights.is_some(),
        path: &input.name,
        // Upstream's passes may report an error and go on, so its tests check the IR after one too.
        keeps_failed_chunks: arguments.verify_diagnostics,
        validates: arguments.validate,
        observer: None,
    };
    let mut result = match arguments.mlir_print_ir_after_all || arguments.mlir_timing {
        true => run_in_stages(arguments, &input, asked, timing)?,
        false => optimize(&input.file.document, asked),
    };
    if arguments.verify_diagnostics {
        result.diagnostics = unmet_expectations(&input.file.document, &result.diagnostics);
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
    let (mut logged, print) = (Ok(()), asked.print);
    let mut observer = |stage: Stage<'_>| {
        timing.finished(stage);
        if let Stage::Pass { step, body, has_failed } = stage
            && arguments.mlir_print_ir_after_all
            && logged.is_ok()
        {
            logged = output::log(&dump_after(&input.file.document, step, body, has_failed, print));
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
