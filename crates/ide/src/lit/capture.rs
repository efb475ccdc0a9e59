//! Turning a program's output into directives, with a capture for each name that it has chosen.

use std::sync::LazyLock;

use itertools::Itertools;
use mlir_analyzer_syntax::comment_start;
use regex::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::text::indentation;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// A string, which stays as it is, or the name of a value, a block or an alias.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""(?:[^"\\]|\\.)*"|[%^][\w$.-]+|[#!][A-Za-z_][\w$.]*"#));
/// Up to the first character after a symbol's name.
static HEADER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^\s*([\w.]+)(?: \w+)* @([\w$.]+|"[^"]*").?"#));
static SPECIAL: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\[{]*(\[\[|\{\{)[\[{]*|RUN:"));
static OP_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\s*%[^=]*= "?(?:\w+\.)*(\w+)"#));

/// What FileCheck's flags ask of a pattern.
#[derive(Clone, Copy)]
pub(super) struct Matching {
    pub(super) full_lines: bool,
    pub(super) strict_blanks: bool,
}

/// The directives for one function or other symbol, or for what has none.
pub(super) struct Block {
    pub(super) symbol: Option<String>,
    pub(super) lines: Vec<String>,
}

fn literal(text: &str, temporary: &str) -> String {
    let escape = |found: &Captures<'_>| match &found[0] {
        "RUN:" => "RUN{{:}}".to_owned(),
        brackets => format!("{{{{\\{}}}}}", brackets.chars().join("\\")),
    };
    text.split(temporary).map(|it| SPECIAL.replace_all(it, escape)).join("{{.*}}")
}

#[derive(Default)]
struct Variables<'a> {
    /// For each name in the output.
    current: FxHashMap<&'a str, String>,
    taken: FxHashSet<String>,
}

impl<'a> Variables<'a> {
    /// Aliases outlive a function.
    fn start_function(&mut self) {
        self.current.retain(|_, it| it.starts_with('$'));
        self.taken.retain(|it| it.starts_with('$'));
    }

    /// `own` is what the test calls it. A mere number gives way to the name of its op.
    fn define(&mut self, name: &'a str, own: &str, line: &str) -> String {
        let is_alias = name.starts_with(['#', '!']);
        let mut stem = own[1..].trim_start_matches("new_");
        if stem.starts_with(|it: char| it.is_ascii_digit()) {
            stem = OP_NAME.captures(line).and_then(|it| it.get(1)).map_or("val", |it| it.as_str());
        }
        let stem = stem.to_uppercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let stem = if is_alias { format!("${stem}") } else { stem };
        let mut numbered =
            (0..).map(|it| if it == 0 { stem.clone() } else { format!("{stem}_{it}") });
        let variable = numbered.find(|it| !self.taken.contains(it)).unwrap_or_default();
        self.taken.insert(variable.clone());
        self.current.insert(name, variable.clone());
        variable
    }

    /// `line` from the byte `from` on. `named` is the same line with the test's own names.
    fn captured(&mut self, line: &'a str, from: usize, named: &str, temporary: &str) -> String {
        let (mut text, mut done) = (String::new(), from);
        let mut own = TOKEN.find_iter(named).map(|it| it.as_str());
        let results = OP_NAME.find(line).map_or(0, |it| it.end());
        for token in TOKEN.find_iter(line) {
            let (name, rest) = (token.as_str(), &line[token.end()..]);
            let own = own.next().filter(|it| it[..1] == name[..1]).unwrap_or(name);
            let known = self.current.get(name).cloned();
            let defines = match &name[..1] {
                _ if token.start() < from => continue,
                "%" => known.is_none() || token.end() <= results || rest.starts_with(" = %"),
                "^" => known.is_none(),
                "#" | "!" if token.start() == 0 && rest.starts_with(" = ") => true,
                "#" | "!" if known.is_some() => false,
                _ => continue,
            };
            text += &literal(&line[done..=token.start()], temporary);
            text += &match known.filter(|_| !defines) {
                Some(variable) => format!("[[{variable}]]"),
                None => {
                    // Nothing after the name says where it ends.
                    let shape = if rest.is_empty() { "[^ ]+" } else { ".*" };
                    format!("[[{}:{shape}]]", self.define(name, own, line))
                }
            };
            done = token.end();
        }
        text + &literal(&line[done..], temporary)
    }
}

/// `named` is `output` with the test's own names. `temporary` is a path that differs in each run.
pub(super) fn blocks(
    (output, named): (&str, &str),
    prefix: &str,
    matching: Matching,
    temporary: &str,
) -> Vec<Block> {
    let mut blocks = vec![Block { symbol: None, lines: Vec::new() }];
    let (mut variables, mut follows, mut depth) = (Variables::default(), false, 0);
    let is_exact = matching.full_lines && matching.strict_blanks;
    for (line, named) in output.lines().zip(named.lines().chain(std::iter::repeat(""))) {
        // The module that is put around any input is no part of a test.
        let is_wrapper = line == "module {" && depth == 0 || line == "}" && depth > 0;
        depth = if is_wrapper { 2 - depth } else { depth };
        if is_wrapper || line.trim().is_empty() || line == "// -----" {
            follows = false;
            continue;
        }
        let comment = comment_start(line).filter(|&at| {
            let is_on_block =
                line.trim_start().starts_with('^') && line[..at].trim_end().ends_with(':');
            is_on_block && !matching.full_lines
        });
        let line = comment.map_or(line, |at| line[..at].trim_end());
        let indent = indentation(line).len();
        let from = if is_exact { 0 } else { indent.min(depth) };
        let header = HEADER
            .captures(line)
            .filter(|it| it[1].ends_with(".func") || it[1].ends_with("module") || indent == depth);
        let last = blocks.len() - 1;
        let mut lines = Vec::new();
        let mut write = |suffix: &str, text: String| {
            let padding = if is_exact { 0 } else { "-LABEL ".len() - suffix.len() };
            lines.push(format!("// {prefix}{suffix}:{:padding$}{text}", ""));
        };
        header.iter().for_each(|_| variables.start_function());
        match header.as_ref().map(|it| it.get_match().end()).filter(|_| !matching.full_lines) {
            Some(end) => {
                write("-LABEL", literal(line[from..end].trim_end(), temporary));
                if !line[end..].trim().is_empty() {
                    let rest = variables.captured(line, end, named, temporary);
                    write("-SAME", format!("{:1$}{rest}", "", indent - from + 4));
                }
            }
            None => {
                let suffix = if follows && header.is_none() { "-NEXT" } else { "" };
                write(suffix, variables.captured(line, from, named, temporary));
            }
        }
        match header.map(|it| it[2].trim_matches('"').to_owned()) {
            None => blocks[last].lines.extend(lines),
            symbol => blocks.push(Block { symbol, lines }),
        }
        follows = true;
    }
    blocks.retain(|it| !it.lines.is_empty());
    blocks
}
