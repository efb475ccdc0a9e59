//! Pipelines as text: `builtin.module(func.func(a,b{x=1}),c)`, or plain `a,b`.

use itertools::Itertools;
use mlir_analyzer_ir::{Name, closest};

use crate::{Catalog, Scope, Step};

const MAX_NESTING: usize = 32;

type Nesting = [Option<Name>];

impl Catalog {
    /// The steps in order. An outermost `builtin.module(...)` or `any(...)` is the file's own module.
    pub fn parse_pipeline(&self, text: &str) -> Result<Vec<Step>, String> {
        self.parse_list(text, &[], 0)
    }

    fn parse_list(&self, text: &str, on: &Nesting, depth: usize) -> Result<Vec<Step>, String> {
        if depth > MAX_NESTING {
            return Err(format!("the pipeline is nested more than {MAX_NESTING} deep"));
        }
        let items = split_outside_brackets(text, |c| c == ',')?.into_iter();
        items.map(|item| self.parse_item(item, on, depth)).flatten_ok().collect()
    }

    fn parse_item(&self, item: &str, on: &Nesting, depth: usize) -> Result<Vec<Step>, String> {
        let (name, rest) = item.split_at(item.find(['(', '{']).unwrap_or(item.len()));
        let name = name.trim_end();
        let is_in_function = on.last() == Some(&Some(Name::new("func.func")));
        if let Some(inner) = rest.strip_prefix('(') {
            let inner = inner.strip_suffix(')').ok_or(format!("text follows `{name}(...)`"))?;
            let next = match name {
                _ if is_in_function => {
                    return Err(format!("no pass runs on a `{name}` within a function"));
                }
                "builtin.module" | "any" if depth == 0 => None,
                "any" => Some(None),
                "builtin.module" | "func.func" => Some(Some(Name::new(name))),
                _ => return Err(format!("passes run on modules and functions, not on `{name}`")),
            };
            let on: Vec<_> = on.iter().copied().chain(next).collect();
            return self.parse_list(inner, &on, depth + 1);
        }
        if let Some(pipeline) = self.pipelines().iter().find(|pipeline| pipeline.name == name) {
            if !rest.trim_matches(['{', '}', ' ']).is_empty() {
                return Err(format!("`{name}` is a pipeline, and takes no options"));
            }
            return self.parse_list(pipeline.passes, on, depth + 1);
        }
        let mut step = self.step(name, rest)?;
        if is_in_function && step.info().scope == Scope::Module {
            return Err(format!("`{name}` works on a module, so it cannot be in `func.func(...)`"));
        }
        step.nesting = on.to_vec();
        Ok(vec![step])
    }
}

/// The trimmed, non-empty pieces between the separators that are in no brackets or quotes.
pub(crate) fn split_outside_brackets(
    text: &str,
    is_separator: impl Fn(char) -> bool,
) -> Result<Vec<&str>, String> {
    let (mut pieces, mut closers, mut start) = (Vec::new(), Vec::new(), 0);
    for (at, c) in text.char_indices() {
        match (c, closers.last().copied()) {
            (_, Some(closer)) if c == closer => drop(closers.pop()),
            (_, Some('"' | '\'')) => {}
            ('"' | '\'', _) => closers.push(c),
            ('(', _) => closers.push(')'),
            ('{', _) => closers.push('}'),
            (')' | '}', _) => return Err(format!("a `{c}` closes nothing in `{text}`")),
            (_, None) if is_separator(c) => {
                pieces.push(&text[start..at]);
                start = at + c.len_utf8();
            }
            _ => {}
        }
    }
    if let Some(closer) = closers.last() {
        return Err(format!("a `{closer}` is missing in `{text}`"));
    }
    pieces.push(&text[start..]);
    Ok(pieces.into_iter().map(str::trim).filter(|piece| !piece.is_empty()).collect())
}

/// The error for a name that is none of `known`.
pub(crate) fn unknown<'a>(name: &str, what: &str, known: impl Iterator<Item = &'a str>) -> String {
    match closest(name, known) {
        Some(meant) => format!("`{name}` is no {what}; did you mean `{meant}`?"),
        None => format!("`{name}` is no {what}"),
    }
}
