//! Pipelines as text: `builtin.module(func.func(a,b{x=1}),c)`, or plain `a,b`.

use mlir_analyzer_ir::closest;

use crate::{Scope, Step};

const MAX_NESTING: usize = 32;

/// The steps in order. Nesting only says where a pass runs, which its scope says too.
pub fn parse_pipeline(text: &str) -> Result<Vec<Step>, String> {
    let mut steps = Vec::new();
    parse_list(text, Scope::Module, 0, &mut steps)?;
    Ok(steps)
}

fn parse_list(text: &str, on: Scope, depth: usize, steps: &mut Vec<Step>) -> Result<(), String> {
    if depth > MAX_NESTING {
        return Err(format!("the pipeline is nested more than {MAX_NESTING} deep"));
    }
    for item in split_outside_brackets(text, |c| c == ',')? {
        let (name, rest) = item.split_at(item.find(['(', '{']).unwrap_or(item.len()));
        let name = name.trim_end();
        if let Some(inner) = rest.strip_prefix('(') {
            let inner = inner.strip_suffix(')').ok_or(format!("text follows `{name}(...)`"))?;
            let on = match name {
                "builtin.module" | "any" => on,
                "func.func" => Scope::Function,
                _ => return Err(format!("passes run on modules and functions, not on `{name}`")),
            };
            parse_list(inner, on, depth + 1, steps)?;
            continue;
        }
        let step = Step::new(name, rest)?;
        if on == Scope::Function && step.info().scope == Scope::Module {
            return Err(format!("`{name}` works on a module, so it cannot be in `func.func(...)`"));
        }
        steps.push(step);
    }
    Ok(())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_and_plain_pipelines_give_the_same_steps() {
        let nested = "builtin.module(func.func(tf-broadcast-fold{}, tf-fused-kernel-matcher))";
        let steps = parse_pipeline(nested).unwrap();
        assert_eq!(steps, parse_pipeline("tf-broadcast-fold,tf-fused-kernel-matcher").unwrap());
        let names: Vec<_> = steps.iter().map(|step| step.info().name).collect();
        assert_eq!(names, ["tf-broadcast-fold", "tf-fused-kernel-matcher"]);
    }

    #[test]
    fn mistakes_are_named() {
        for (pipeline, error) in [
            ("tf-broadcast-fol", "did you mean `tf-broadcast-fold`?"),
            ("func.func(tf-broadcast-fold", "a `)` is missing"),
            ("tf-broadcast-fold}", "a `}` closes nothing"),
            ("tf-broadcast-fold{x=1}", "`x` is no option of `tf-broadcast-fold`"),
            ("scf.for(tf-broadcast-fold)", "not on `scf.for`"),
            (&format!("{}{}", "any(".repeat(99), ")".repeat(99)), "nested more than"),
        ] {
            let message = parse_pipeline(pipeline).unwrap_err();
            assert!(message.contains(error), "{message}");
        }
    }
}
