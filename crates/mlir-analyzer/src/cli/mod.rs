//! The command line. Each command is a module with its `Arguments` and a `run`.

mod calibrate;
mod check;
mod compare;
mod completions;
mod deadness;
mod dialect;
mod diff;
mod explain;
mod files;
mod fmt;
mod graph;
mod interrupts;
mod listing;
mod memory;
mod opt;
mod output;
mod pass_log;
mod progress;
mod query;
mod reduce;
mod report;
mod run;
mod shapes;
mod slice;
mod summary;
mod timing;
mod watch;
mod watching;

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use mlir_analyzer_lsp::serve;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

/// An incremental analyzer, optimizer and language server for textual MLIR.
#[derive(Parser)]
#[command(name = "mlir-analyzer", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Parse and verify files, infer their shapes and analyse their deadness
    Check(check::Arguments),
    /// Run passes and print the result, as mlir-opt and tf-opt do
    Opt(Box<opt::Arguments>),
    /// Run a function, on given or seeded inputs
    Run(run::Arguments),
    /// Run two programs on the same inputs, and find where they part
    Compare(compare::Arguments),
    /// Run a model on samples, and write in it the ranges that quantization needs
    Calibrate(calibrate::Arguments),
    /// Find ops by their structure, attributes and inferred types
    Query(query::Arguments),
    /// Say when each value of a tf_executor graph is live
    Deadness(deadness::Arguments),
    /// Serve an editor over standard input and output
    Lsp {
        /// Does nothing: some clients always pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Show the inferred type of every value
    Shapes(shapes::Arguments),
    /// Indent and space files, keeping their comments and names
    Fmt(fmt::Arguments),
    /// Compare two files, or the dumps of a log, without regard to renumbering
    Diff(diff::Arguments),
    /// Print what one value depends on, as a module of its own
    Slice(slice::Arguments),
    /// Shrink a file while a command keeps succeeding on it, or keeps crashing
    Reduce(reduce::Arguments),
    /// Draw a function's dataflow, as a page to explore or for Graphviz
    Graph(graph::Arguments),
    /// Work with definitions of your own dialects
    #[command(subcommand)]
    Dialect(dialect::Command),
    /// Explain a diagnostic's code, with an example
    Explain(explain::Arguments),
    /// Print the script by which a shell completes these commands
    Completions(completions::Arguments),
}

/// How a command ended, if it was called rightly.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Fine,
    InputAtFault,
}

impl Status {
    fn faulty_if(condition: bool) -> Status {
        if condition { Status::InputAtFault } else { Status::Fine }
    }
}

/// Ends a command early: its input is at fault, and the user has been told why.
#[derive(Debug)]
struct Refused;

impl std::fmt::Display for Refused {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the input was refused")
    }
}

impl std::error::Error for Refused {}

/// With `MLIR_ANALYZER_TRACE` set, each query that runs is written to standard error, with its time.
fn trace_if_asked() {
    if std::env::var_os("MLIR_ANALYZER_TRACE").is_some() {
        let spans = tracing_subscriber::fmt::layer()
            .with_span_events(FmtSpan::CLOSE)
            .with_writer(io::stderr);
        let ours = Targets::new().with_target("mlir_analyzer", tracing::Level::INFO);
        tracing_subscriber::registry().with(spans).with(ours).init();
    }
}

static CATALOG: std::sync::OnceLock<mlir_analyzer_ide::Catalog> = std::sync::OnceLock::new();

fn catalog() -> &'static mlir_analyzer_ide::Catalog {
    CATALOG.get().unwrap_or_else(crate::bundled)
}

/// The whole `mlir-analyzer` program, language server included, with the passes, lints and targets
/// of `settings`. Each file still follows its own `mlir-analyzer.toml`. Call it once, as
/// `examples/own_tool.rs` does.
pub fn main(settings: &crate::Settings) -> ExitCode {
    ExitCode::from(main_with(settings, std::env::args_os().collect()))
}

/// The same as [`main`] for other arguments, of which the first names the program. It gives the
/// status with which to exit.
pub fn main_with(settings: &crate::Settings, arguments: Vec<std::ffi::OsString>) -> u8 {
    CATALOG.get_or_init(|| settings.catalog.clone());
    trace_if_asked();
    let outcome = match Cli::parse_from(opt::normalized(arguments)).command {
        Command::Check(arguments) => check::run(&arguments),
        Command::Opt(arguments) => opt::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Calibrate(arguments) => calibrate::run(&arguments),
        Command::Query(arguments) => query::run(&arguments),
        Command::Deadness(arguments) => deadness::run(&arguments),
        Command::Lsp { .. } => {
            memory::prefer_small_pages();
            serve(catalog(), memory::give_back)
                .map(|is_orderly| Status::faulty_if(!is_orderly))
                .map_err(Into::into)
        }
        Command::Shapes(arguments) => shapes::run(&arguments),
        Command::Fmt(arguments) => fmt::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Slice(arguments) => slice::run(&arguments),
        Command::Reduce(arguments) => reduce::run(&arguments),
        Command::Graph(arguments) => graph::run(&arguments, catalog()),
        Command::Dialect(command) => dialect::run(&command),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Completions(arguments) => completions::run(&arguments),
    };
    match outcome {
        Ok(Status::Fine) => 0,
        Ok(Status::InputAtFault) => 1,
        Err(error) if error.is::<Refused>() => 1,
        Err(error) => {
            // A reader that has seen enough, such as `head`, is not worth a message.
            let is_closed_pipe = error
                .downcast_ref::<io::Error>()
                .is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe);
            if !is_closed_pipe {
                report::complain(&error);
            }
            2
        }
    }
}
