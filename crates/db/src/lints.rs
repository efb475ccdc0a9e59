//! The checks that a project or a program adds.

use std::sync::Arc;

use mlir_analyzer_analysis::search::Pattern;
use mlir_analyzer_ir::{Code, Diagnostic, Name, Severity};
use mlir_analyzer_syntax::TextRange;

use crate::{Document, FileOp, Found, QueryKey};

type Findings = Vec<Diagnostic<TextRange>>;

type FunctionCheck = dyn Fn(FileOp<'_>) -> Findings + Send + Sync;

#[derive(Clone)]
pub struct Lint {
    /// It stands in the place of a code.
    pub name: Name,
    pub severity: Severity,
    pub check: Check,
}

#[derive(Clone)]
pub enum Check {
    /// In the message, `$name` stands for a capture.
    Pattern(Pattern, String),
    Function(QueryKey, Arc<FunctionCheck>),
}

fn filled(message: &str, found: &Found<'_>) -> String {
    let mut parts = message.split('$');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let rest = part.trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
        match found
            .captures
            .iter()
            .find(|(name, _)| name.len() + rest.len() == part.len() && part.starts_with(name))
        {
            Some((_, value)) => format!("{text}%{}{rest}", value.name()),
            None => format!("{text}${part}"),
        }
    })
}

impl Document {
    pub fn lints(&self) -> &[Lint] {
        &self.lints
    }

    /// It takes the place of any other of its name, if it has one of its own.
    pub fn add_lint(&mut self, lint: Lint) {
        let others = self
            .lints
            .iter()
            .filter(|it| it.name != lint.name || &*it.name == Code::Lint.name())
            .cloned();
        self.lints = others.chain([lint.clone()]).collect();
    }

    pub(crate) fn lint_findings(&self) -> Findings {
        let of = |lint: &Lint| {
            let found = match &lint.check {
                Check::Pattern(pattern, message) => {
                    let finding = |it: &Found<'_>| {
                        Diagnostic::new(Code::Lint, it.op.name_range(), filled(message, it))
                    };
                    self.search(pattern, |it| finding(&it))
                }
                Check::Function(key, check) => self.in_functions(key, &**check),
            };
            let (lint, severity) = (Some(lint.name), lint.severity);
            found.into_iter().map(move |it| Diagnostic { lint, severity, ..it })
        };
        self.lints.iter().flat_map(of).collect()
    }

    fn in_functions(&self, key: &QueryKey, check: &FunctionCheck) -> Findings {
        let mut all = Vec::new();
        for op in self.functions().into_iter().filter_map(|it| self.function_op(it)) {
            let now = op.range().start();
            let (then, found) = &*self.memoized(key, op, || (now, check(op)));
            let moved = |range: &TextRange| {
                let moved = range.checked_add(now)?.checked_sub(*then)?;
                [moved.start(), moved.end()]
                    .iter()
                    .all(|&it| self.is_char_boundary(it))
                    .then_some(moved)
            };
            all.extend(found.iter().filter_map(|it| Some(it.locate(moved(&it.at)?, moved))));
        }
        all
    }
}
