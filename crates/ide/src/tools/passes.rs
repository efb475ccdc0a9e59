//! The passes of an `-opt` program, and how they are asked for.

use itertools::Itertools;

use super::{Invocation, Refusal, Tools};

/// The names and summaries of the passes and pipelines in a program's `--help`.
pub fn tool_passes(tools: &Tools, name: &str) -> Result<Vec<(String, String)>, Refusal> {
    let (program, arguments) = (tools.program(name)?, vec!["--help".into()]);
    let help = tools.run_memoized(&Invocation { program, arguments, merges_errors: true }, "")?;
    let help = String::from_utf8_lossy(&help.output);
    let list = help.lines().skip_while(|it| it.trim() != "Passes:");
    let entries = list.take_while(|it| !it.starts_with("  -")).filter_map(|line| {
        let (name, summary) = line.strip_prefix("      --")?.split_once(' ')?;
        Some((name.into(), summary.trim_start_matches([' ', '-']).into()))
    });
    match entries.collect_vec() {
        none if none.is_empty() => Err(format!("`{name} --help` lists no passes").into()),
        all => Ok(all),
    }
}

/// Splits at the commas that no bracket or quote encloses.
fn items(list: &str) -> Result<Vec<&str>, String> {
    let (mut depth, mut quote) = (0, None);
    let is_cut = |next: char| {
        match (quote, next) {
            (Some(open), _) => quote = quote.filter(|_| next != open),
            (_, '"' | '\'') => quote = Some(next),
            (_, '(' | '{') => depth += 1,
            (_, ')' | '}') => depth -= 1,
            _ => {}
        }
        next == ',' && depth == 0 && quote.is_none()
    };
    let items = list.split(is_cut).map(str::trim).filter(|it| !it.is_empty()).collect();
    if depth == 0 { Ok(items) } else { Err(format!("the brackets of `{list}` do not balance")) }
}

/// The op and the list of `op(list)`.
fn nested(step: &str) -> Option<(&str, &str)> {
    step.strip_suffix(')')?.split_once('(').filter(|(op, _)| !op.contains('{'))
}

/// A pasted command line has other flags too. One that shortens the output would shorten the file.
fn is_pass(flag: &str) -> bool {
    let others = [
        "mlir-", "split-input-file", "verify-diagnostics", "verify-each",
        "allow-unregistered-dialect",
    ];
    !others.iter().any(|it| flag.starts_with(it))
}

/// Each pass of a pipeline or of a list of flags, within the ops that it is nested in.
pub fn tool_steps(pipeline: &str) -> Result<Vec<String>, String> {
    const DEEPEST: usize = 64;
    let mut steps = Vec::new();
    if pipeline.trim_start().starts_with('-') {
        for flag in shlex::split(pipeline).ok_or("a quote is not closed")? {
            match flag.trim_start_matches('-').split_once('=') {
                _ if !is_pass(flag.trim_start_matches('-')) => {}
                Some(("pass-pipeline" | "p", list)) => steps.extend(tool_steps(list)?),
                Some((name, options)) => steps.push(format!("{name}{{{options}}}")),
                None => steps.push(flag.trim_start_matches('-').into()),
            }
        }
        return Ok(steps);
    }
    // What is still to be read, each with the ops around it, and the last first.
    let mut pending = items(pipeline)?.into_iter().rev().map(|it| (Vec::new(), it)).collect_vec();
    while let Some((around, item)) = pending.pop() {
        match nested(item) {
            Some(_) if around.len() > DEEPEST => return Err("the pipeline is too deep".into()),
            Some((op, list)) => {
                let around = [&around[..], &[op.trim()]].concat();
                pending.extend(items(list)?.into_iter().rev().map(|it| (around.clone(), it)));
            }
            None if !is_pass(item) => {}
            None => {
                let around = match &around[..] {
                    ["builtin.module", "builtin.module", ..] => &around[..],
                    ["builtin.module", inner @ ..] => inner,
                    all => all,
                };
                steps.push(around.iter().rfold(item.into(), |inner, op| format!("{op}({inner})")));
            }
        }
    }
    Ok(steps)
}

/// A pass that is not nested is a flag, so that the program finds the ops that it runs on.
pub(super) fn flag_for(step: &str) -> String {
    match (nested(step), step.strip_suffix('}').and_then(|it| it.split_once('{'))) {
        (Some(("builtin.module", _)), _) => format!("--pass-pipeline={step}"),
        (Some(_), _) => format!("--pass-pipeline=builtin.module({step})"),
        (None, Some((name, options))) => format!("--{}={options}", name.trim()),
        (None, None) => format!("--{step}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pipelines_and_flags_become_one_flag_for_each_pass() {
        let flags = |text| tool_steps(text).unwrap().iter().map(|it| flag_for(it)).collect_vec();
        let nested = "--pass-pipeline=builtin.module(func.func(b))";
        assert_eq!(flags("builtin.module(a{x=1,2 y=3}, func.func(b))"), ["--a=x=1,2 y=3", nested]);
        assert_eq!(flags("-a='x=1 y=3' --cse"), ["--a=x=1 y=3", "--cse"]);
        assert!(tool_steps("a(b").is_err());
    }
}
