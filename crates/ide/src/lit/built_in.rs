//! The flags of a `RUN:` line, read as a pipeline of the built-in passes.

use itertools::Itertools;
use mlir_analyzer_db::{Chunk, Document};
use mlir_analyzer_driver::lit::RunLine;
use mlir_analyzer_driver::{kind_of, print_chunk, with_line};
use mlir_analyzer_rewrite::{Catalog, Step};
use mlir_analyzer_syntax::PrintOptions;

/// Flags of the `-opt` tools that have no bearing on what one chunk becomes.
const IGNORED: [&str; 8] = [
    "allow-unregistered-dialect", "split-input-file", "verify-diagnostics", "verify-each",
    "verify-roundtrip", "no-implicit-module", "emit-bytecode", "o",
];

/// What one `RUN:` line asks of the `-opt` tools.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Passes {
    /// As `--pass-pipeline` spells them.
    passes: Vec<String>,
    options: PrintOptions,
    fast_math: bool,
}

impl Passes {
    /// `None` if the line does not start with such a tool.
    pub(super) fn of(line: &RunLine) -> Option<Passes> {
        let mut commands = line.commands.iter().flatten().take_while(|it| it.is_opt()).peekable();
        commands.peek()?;
        let mut run = Passes::default();
        for command in commands {
            // Only the last tool of a pipe prints what is checked.
            run.options = PrintOptions::default();
            command
                .flags()
                .for_each(|(name, value, next)| run.add_flag(name, value.unwrap_or(""), next));
        }
        Some(run)
    }

    fn add_flag(&mut self, name: &str, value: &str, next: Option<&str>) {
        let is_on = !matches!(value, "false" | "0");
        match name {
            "pass-pipeline" | "p" if value.is_empty() => self.passes.extend(next.map(Into::into)),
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

    pub(super) fn steps(&self, catalog: &Catalog) -> Result<Vec<Step>, String> {
        let catalog = catalog.with_fast_math(self.fast_math || catalog.has_fast_math());
        self.passes.iter().map(|text| catalog.parse_pipeline(text)).flatten_ok().collect()
    }

    /// The names of its passes.
    pub(super) fn title(&self, catalog: &Catalog) -> String {
        match self.steps(catalog) {
            _ if self.passes.is_empty() => "parse and print".into(),
            Ok(steps) if self.passes.iter().any(|it| it.contains('(')) => steps.iter().join(", "),
            _ => self.passes.join(", "),
        }
    }

    /// What a chunk prints, with the diagnostics as comments.
    pub(super) fn run(
        &self,
        document: &Document,
        chunk: Chunk,
        steps: &[Step],
    ) -> Result<String, String> {
        let (body, said) = match document.first_error(chunk.range) {
            Some(error) => (None, vec![error]),
            None => {
                let (body, said) = document.rewrite_chunk(chunk, steps);
                (Some(body).filter(|_| said.iter().all(|it| !it.is_error())), said)
            }
        };
        let mut text = String::new();
        for diagnostic in &said {
            let word = kind_of(diagnostic.severity);
            text += &format!("// {word}: {}\n", with_line(document, diagnostic).replace('\n', " "));
        }
        if let Some(body) = body {
            text += &print_chunk(document, chunk, &body, self.options)
                .map_err(|it| with_line(document, &it))?;
        }
        Ok(text)
    }
}
