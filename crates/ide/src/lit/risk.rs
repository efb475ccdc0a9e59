//! Which commands of a file wait for the user's word, since they may load code or write files.
//!
//! A command runs in a temporary folder. So it can harm a file only through a path that leads out.

use std::sync::LazyLock;

use itertools::Itertools;
use mlir_analyzer_driver::lit::{Command, Redirect};
use regex::Regex;

use super::LitFile;
use crate::tools::Refusal;

/// A flag or a pass option whose value is code, or a program.
static LOADS: LazyLock<Regex> = LazyLock::new(|| {
    let alone = r"^--?(load|load-[\w-]*plugin|shared-libs)$";
    let word = "load|plugins?|libs?|l|toolkit|cmd|command|exec|executable|program|script|opts";
    Regex::new(&format!(r"(?i){alone}|(^|[^a-z0-9])({word})\s*=|\.(so|dll|dylib)\b|^@"))
        .expect("the pattern is valid")
});

/// An absolute path, one that goes up, or one beside the test.
static LEADS_OUT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(^|[\s=,:;'"{(\[])([/\\~]|[A-Za-z]:[/\\])|^-\w[/\\]|\.\.|%/?[Sp]|%\{"#)
        .expect("the pattern is valid")
});

fn leads_out(word: &str) -> bool {
    word != "/dev/null" && LEADS_OUT.is_match(word)
}

fn risk(command: &Command) -> Option<String> {
    let name = &command.name;
    let written = command.redirects.iter().find_map(|it| match it {
        Redirect::Output { path, .. } if leads_out(path) => Some(path),
        _ => None,
    });
    if let Some(path) = written {
        return Some(format!("it writes to `{path}`"));
    }
    // Their arguments are patterns and files to read.
    if command.is_file_check() || name == "count" {
        return None;
    }
    if !command.is_opt() && !name.ends_with("-translate") && !name.ends_with("_translate") {
        return Some(format!("`{name}` may run code or write files"));
    }
    command.arguments.iter().find_map(|word| match word {
        _ if LOADS.is_match(word) => Some(format!("`{word}` may load code")),
        _ => leads_out(word).then(|| format!("`{word}` may name a file to write")),
    })
}

fn spelled(command: &Command) -> String {
    let targets = command.redirects.iter().filter_map(|it| match it {
        Redirect::Output { path, .. } => Some(format!("> {path}")),
        _ => None,
    });
    let words = [&command.name].into_iter().chain(&command.arguments);
    let quoted = words.map(|it| if it.contains(' ') { format!("{it:?}") } else { it.clone() });
    quoted.chain(targets).join(" ")
}

impl LitFile<'_> {
    pub(super) fn confirm<'a>(
        &self,
        commands: impl IntoIterator<Item = &'a Command>,
    ) -> Result<(), Refusal> {
        let risky = commands.into_iter().filter_map(|it| Some((risk(it)?, spelled(it))));
        let waiting = risky.filter(|(_, it)| !self.tools.is_allowed(self.path, it));
        let (reasons, commands): (Vec<_>, Vec<_>) = waiting.unique().unzip();
        match reasons.iter().unique().join("; ") {
            none if none.is_empty() => Ok(()),
            reason => Err(Refusal::Unconfirmed { reason, commands }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_and_paths_that_lead_out_are_risks() {
        let is_risky = |word: &str| {
            let arguments = vec![word.into()];
            risk(&Command { name: "my-opt".into(), arguments, ..Command::default() }).is_some()
        };
        let risky = [
            "--load-pass-plugin=p", "-load-dialect-plugin", "-o=/a", "/a", "%t/../a", "%S/a",
            "@flags", "-p=builtin.module(dump{file=/a})", "-gpu-module-to-binary=toolkit=here",
        ];
        assert_eq!(risky.map(is_risky), [true; 9]);
        let plain =
            ["%s", "-o=%t.out", "/dev/null", "-split-input-file", "-fold-load", "-a=b=1 c=2"];
        assert_eq!(plain.map(is_risky), [false; 6]);
    }
}
