//! The `RUN:` lines of lit tests. Their flags are read and the built-in passes run; no command is.

use itertools::Itertools;
use mlir_analyzer_db::{Chunk, Document};
use mlir_analyzer_driver::{kind_of, print_chunk, with_line};
use mlir_analyzer_rewrite::{Catalog, Step};
use mlir_analyzer_syntax::{PrintOptions, TextRange, TextSize};

use crate::text::capped;

/// `RUN:` lines are looked for in this much of the start of a file, and of a chunk.
const MOST_SCANNED: u32 = 16 << 10;
const MOST_RUNS: usize = 8;
/// Flags of the `-opt` tools that have no bearing on what one chunk becomes.
const IGNORED: [&str; 8] = [
    "allow-unregistered-dialect", "split-input-file", "verify-diagnostics", "verify-each",
    "verify-roundtrip", "no-implicit-module", "emit-bytecode", "o",
];

/// What one `RUN:` line asks of the `-opt` tools.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RunLine {
    /// As `--pass-pipeline` spells them.
    passes: Vec<String>,
    options: PrintOptions,
    fast_math: bool,
}

impl RunLine {
    /// `None` if it does not start with such a tool.
    fn parse(command: &str) -> Option<RunLine> {
        let words = shlex::split(command)?;
        let mut commands = words
            .split(|word| ["|", "&&", "||", ";"].contains(&word.as_str()))
            .map_while(flags)
            .peekable();
        commands.peek()?;
        let mut run =
            RunLine { passes: Vec::new(), options: PrintOptions::default(), fast_math: false };
        for command in commands {
            // Only the last tool of a pipe prints what is checked.
            run.options = PrintOptions::default();
            for (index, word) in command.iter().enumerate().filter(|(_, it)| it.starts_with('-')) {
                run.add_flag(word.trim_start_matches('-'), command.get(index + 1));
            }
        }
        Some(run)
    }

    fn add_flag(&mut self, flag: &str, next: Option<&String>) {
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        let is_on = !matches!(value, "false" | "0");
        match name {
            "pass-pipeline" | "p" if value.is_empty() => self.passes.extend(next.cloned()),
            "pass-pipeline" | "p" => self.passes.push(value.into()),
            "fast-math" => self.fast_math = is_on,
            "mlir-print-op-generic" => self.options.generic = is_on,
            "mlir-print-local-scope" => self.options.local_scope = is_on,
            "mlir-elide-elementsattrs-if-larger" => self.options.elision_limit = value.parse().ok(),
            _ if name.is_empty() || name.starts_with("mlir-") || IGNORED.contains(&name) => {}
            _ if value.is_empty() => self.passes.push(name.into()),
            _ => self.passes.push(format!("{name}{{{value}}}")),
        }
    }

    fn steps(&self, catalog: &Catalog) -> Result<Vec<Step>, String> {
        let catalog = catalog.with_fast_math(self.fast_math || catalog.has_fast_math());
        self.passes.iter().map(|text| catalog.parse_pipeline(text)).flatten_ok().collect()
    }

    /// The names of its passes.
    pub(crate) fn title(&self, catalog: &Catalog) -> String {
        match self.steps(catalog) {
            _ if self.passes.is_empty() => "parse and print".into(),
            Ok(steps) if self.passes.iter().any(|it| it.contains('(')) => steps.iter().join(", "),
            _ => self.passes.join(", "),
        }
    }
}

/// The arguments of a command, if it is `mlir-opt` or one of its kin.
fn flags(command: &[String]) -> Option<&[String]> {
    match command {
        [not, rest @ ..] if not == "not" && rest.first().is_some_and(|it| it != "not") => {
            flags(rest)
        }
        [tool, opt, rest @ ..] if tool.ends_with("mlir-analyzer") && opt == "opt" => Some(rest),
        [tool, rest @ ..] if tool.ends_with("-opt") || tool.ends_with("_opt") => Some(rest),
        _ => None,
    }
}

fn run_lines_in(document: &Document, range: TextRange) -> Vec<RunLine> {
    let stretches =
        document.stretches(capped(range, MOST_SCANNED)).filter(|it| it.text.contains("RUN:"));
    let comments =
        stretches.flat_map(|it| it.text.lines()).filter(|it| it.trim_start().starts_with("//"));
    let parts = comments.filter_map(|line| Some(line.split_once("RUN:")?.1.trim().to_owned()));
    let commands = parts.coalesce(|first, next| match first.strip_suffix('\\') {
        Some(start) => Ok(format!("{start} {next}")),
        None => Err((first, next)),
    });
    commands.filter_map(|command| RunLine::parse(&command)).dedup().take(MOST_RUNS).collect()
}

/// Gives the `RUN:` lines for a chunk: its own, or else those at the start of the file.
pub(crate) fn run_lines(document: &Document) -> impl Fn(Chunk) -> Vec<RunLine> {
    let first = document.chunk_at(TextSize::default()).range;
    let shared = run_lines_in(document, first);
    move |chunk| match run_lines_in(document, chunk.range) {
        own if own.is_empty() => shared.clone(),
        own => own,
    }
}

/// What the chunk at `offset` prints under its `RUN:` line of that index, with the diagnostics as
/// comments. The error says why the line cannot be run.
pub fn run_lit(
    document: &Document,
    catalog: &Catalog,
    offset: TextSize,
    index: usize,
) -> Result<String, String> {
    let chunk = document.chunk_at(offset);
    let run =
        run_lines(document)(chunk).into_iter().nth(index).ok_or("there is no such `RUN:` line")?;
    let steps = run.steps(catalog)?;
    let (body, said) = match document.first_error(chunk.range) {
        Some(error) => (None, vec![error]),
        None => {
            let (body, said) = document.rewrite_chunk(chunk, &steps);
            (Some(body).filter(|_| said.iter().all(|it| !it.is_error())), said)
        }
    };
    let mut text = String::new();
    for diagnostic in &said {
        let word = kind_of(diagnostic.severity);
        text += &format!("// {word}: {}\n", with_line(document, diagnostic).replace('\n', " "));
    }
    if let Some(body) = body {
        text += &print_chunk(document, chunk, &body, run.options)
            .map_err(|it| with_line(document, &it))?;
    }
    Ok(text)
}
