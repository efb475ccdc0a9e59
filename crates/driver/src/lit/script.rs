//! The `RUN:` lines of a test, joined and with its `DEFINE:` lines applied.

use std::sync::LazyLock;

use itertools::Itertools;
use mlir_analyzer_db::Document;
use mlir_analyzer_syntax::{TextRange, TextSize};
use regex::Regex;

use super::directives::lines_of;
use super::shell::{self, Command};

/// A test has a `RUN:` line in this much of its start.
const MOST_SCANNED: u32 = 16 << 10;
/// Of a longer file only the start is read, since this is done after every key.
const LONGEST_READ: u32 = 2 << 20;
/// Definitions may use each other, and so double a line many times.
const LONGEST_COMMAND: usize = 64 << 10;

static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*//.*?(RUN|REDEFINE|DEFINE|XFAIL|REQUIRES|UNSUPPORTED):(.*)")
        .expect("the pattern is valid")
});

#[derive(Clone, Debug)]
pub struct RunLine {
    /// Its first line.
    pub range: TextRange,
    pub text: String,
    /// The error says why only lit could run it.
    pub commands: Result<Vec<Command>, String>,
}

impl RunLine {
    pub fn file_checks(&self) -> impl Iterator<Item = &Command> {
        self.commands.iter().flatten().filter(|it| it.is_file_check())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub runs: Vec<RunLine>,
    /// Its `XFAIL:`, `REQUIRES:` and `UNSUPPORTED:` lines, which lit's configuration decides.
    pub conditions: Vec<String>,
    /// The part of the file that has been read: all of it, unless it is huge or no test.
    pub text: String,
}

impl Script {
    pub fn of(document: &Document) -> Script {
        let start = TextRange::up_to(document.len().min(MOST_SCANNED.into()));
        if !document.stretches(start).any(|it| it.text.contains("RUN:")) {
            return Script::default();
        }
        let range = if document.len() > LONGEST_READ.into() { start } else { document.range() };
        Script::parse(document.stretches(range).map(|it| it.text).collect())
    }

    fn parse(text: String) -> Script {
        let marks = ["RUN:", "DEFINE:", "XFAIL:", "REQUIRES:", "UNSUPPORTED:"];
        let marked = lines_of(&text).filter(|(_, line)| marks.iter().any(|it| line.contains(it)));
        let parts = marked.filter_map(|(start, line)| {
            let (_, [keyword, rest]) = KEYWORD.captures(line)?.extract();
            Some((TextRange::at(start, TextSize::of(line)), keyword, rest.trim().to_owned()))
        });
        let joined = parts.coalesce(|first, next| match first.2.strip_suffix('\\') {
            Some(start) if first.1 == next.1 => {
                Ok((first.0, first.1, format!("{start} {}", next.2)))
            }
            _ => Err((first, next)),
        });
        let (mut script, mut defined) = (Script::default(), Vec::<(String, String)>::new());
        for (range, keyword, rest) in joined {
            match (keyword, rest.split_once('=')) {
                ("RUN", _) => {
                    let text = expand(rest, &defined);
                    let commands = text.clone().and_then(|it| shell::parse(&it));
                    script.runs.push(RunLine { range, text: text.unwrap_or_default(), commands });
                }
                ("DEFINE" | "REDEFINE", Some((name, value))) => {
                    let (name, value) = (name.trim().to_owned(), value.trim().to_owned());
                    match defined.iter_mut().find(|it| it.0 == name) {
                        Some(known) => known.1 = value,
                        None => defined.extend(name.starts_with("%{").then_some((name, value))),
                    }
                }
                ("DEFINE" | "REDEFINE", None) => {}
                _ => script.conditions.push(format!("{keyword}: {rest}")),
            }
        }
        Script { text, ..script }
    }

    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.runs.iter().flat_map(|it| it.commands.iter().flatten())
    }

    /// Whether each chunk is an input of its own.
    pub fn splits_input(&self) -> bool {
        self.commands().any(|it| it.has_flag("split-input-file"))
    }
}

/// As in lit, the latest definition is applied first.
fn expand(mut line: String, defined: &[(String, String)]) -> Result<String, String> {
    for (name, value) in defined.iter().rev() {
        if line.matches(name.as_str()).count() * value.len() + line.len() > LONGEST_COMMAND {
            return Err("its `DEFINE:` lines make it too long".into());
        }
        line = line.replace(name, value);
    }
    Ok(line)
}
