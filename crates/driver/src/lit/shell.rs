//! The part of a shell's grammar that `RUN:` lines use: quotes, pipes, `&&` and redirections.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Redirect {
    Input(String),
    /// Of stream 1 or 2.
    Output {
        stream: u8,
        path: String,
        appends: bool,
    },
    ErrorsToOutput,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Command {
    /// As it is written, which is no path to run.
    pub name: String,
    pub arguments: Vec<String>,
    pub redirects: Vec<Redirect>,
    /// After `not`, and after `not --crash`.
    pub must_fail: bool,
    pub must_crash: bool,
    /// Whether the next command reads its output.
    pub is_piped: bool,
}

impl Command {
    /// Whether it is `mlir-opt` or one of its kin.
    pub fn is_opt(&self) -> bool {
        let is_ours = self.name.ends_with("mlir-analyzer")
            && self.arguments.first().is_some_and(|it| it == "opt");
        is_ours || self.name.ends_with("-opt") || self.name.ends_with("_opt")
    }

    pub fn is_file_check(&self) -> bool {
        self.name.trim_start_matches('%').eq_ignore_ascii_case("FileCheck")
    }

    /// The name of each flag, with what follows its `=` and with the next word.
    pub fn flags(&self) -> impl Iterator<Item = (&str, Option<&str>, Option<&str>)> {
        self.arguments.iter().enumerate().filter_map(|(index, word)| {
            let flag = word.strip_prefix('-')?.trim_start_matches('-');
            let next = self.arguments.get(index + 1).map(String::as_str);
            Some(match flag.split_once('=') {
                Some((name, value)) => (name, Some(value), next),
                None => (flag, None, next),
            })
        })
    }

    pub fn has_flag(&self, name: &str) -> bool {
        self.flags().any(|(it, value, _)| it == name && !matches!(value, Some("false" | "0")))
    }

    /// The items of the lists that any of these flags is given.
    pub fn values(&self, names: &[&str]) -> Vec<&str> {
        let flags = self.flags().filter(|(name, ..)| names.contains(name));
        flags.filter_map(|(_, value, next)| value.or(next)).flat_map(|it| it.split(',')).collect()
    }

    /// Those that it looks for, if it is FileCheck.
    pub fn prefixes(&self) -> Vec<&str> {
        match self.values(&["check-prefix", "check-prefixes"]) {
            _ if !self.is_file_check() => Vec::new(),
            none if none.is_empty() => vec!["CHECK"],
            named => named,
        }
    }

    fn add_word(&mut self, word: String) {
        match word.as_str() {
            _ if !self.name.is_empty() => self.arguments.push(word),
            "not" => self.must_fail ^= true,
            "--crash" if self.must_fail => self.must_crash = true,
            _ => self.name = word,
        }
    }
}

struct Lexer<'a>(Peekable<Chars<'a>>);

impl Lexer<'_> {
    fn eat(&mut self, wanted: char) -> bool {
        self.0.next_if_eq(&wanted).is_some()
    }

    fn skip_blanks(&mut self) {
        while self.0.next_if(|it| it.is_whitespace()).is_some() {}
    }

    fn word(&mut self) -> Result<String, String> {
        self.skip_blanks();
        let mut word = String::new();
        while let Some(next) = self.0.next_if(|&it| !it.is_whitespace() && !"|&;<>".contains(it)) {
            match next {
                '\\' => word.extend(self.0.next()),
                '\'' | '"' => self.quoted(next, &mut word)?,
                _ => word.push(next),
            }
        }
        Ok(word)
    }

    fn quoted(&mut self, quote: char, word: &mut String) -> Result<(), String> {
        loop {
            match self.0.next().ok_or("a quote is not closed")? {
                end if end == quote => return Ok(()),
                '\\' if quote == '"' => {
                    word.push(self.0.next_if(|it| matches!(it, '"' | '\\')).unwrap_or('\\'));
                }
                other => word.push(other),
            }
        }
    }

    /// After the `>`.
    fn output(&mut self, stream: u8) -> Result<Redirect, String> {
        let appends = self.eat('>');
        match (self.eat('&'), self.word()?) {
            (true, target) if stream == 2 && target == "1" => Ok(Redirect::ErrorsToOutput),
            (true, _) => Err("`>&` needs a shell".into()),
            (false, path) => Ok(Redirect::Output { stream, path, appends }),
        }
    }
}

/// The error says what would need a real shell.
pub(super) fn parse(line: &str) -> Result<Vec<Command>, String> {
    let (mut lexer, mut all) = (Lexer(line.chars().peekable()), Vec::new());
    let mut command = Command::default();
    loop {
        lexer.skip_blanks();
        match lexer.0.next_if(|&it| "|&;<>".contains(it)) {
            Some('|') if lexer.eat('|') => return Err("`||` needs a shell".into()),
            Some('|') => {
                command.redirects.extend(lexer.eat('&').then_some(Redirect::ErrorsToOutput));
                all.push(Command { is_piped: true, ..std::mem::take(&mut command) });
            }
            Some('&') if lexer.eat('&') => all.push(std::mem::take(&mut command)),
            Some('&') if lexer.eat('>') => {
                command.redirects.extend([lexer.output(1)?, Redirect::ErrorsToOutput]);
            }
            Some('<') => command.redirects.push(Redirect::Input(lexer.word()?)),
            Some('>') => command.redirects.push(lexer.output(1)?),
            Some(other) => return Err(format!("`{other}` needs a shell")),
            None if lexer.0.peek().is_none() => break,
            None => match lexer.word()? {
                word if word == "1" && lexer.eat('>') => command.redirects.push(lexer.output(1)?),
                word if word == "2" && lexer.eat('>') => command.redirects.push(lexer.output(2)?),
                word => command.add_word(word),
            },
        }
    }
    all.extend((!all.is_empty() || command != Command::default()).then_some(command));
    if all.iter().any(|it| it.name.is_empty()) {
        return Err("a command is missing".into());
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_need_no_blanks_and_quotes_hide_them() {
        let [opt, check] = &parse("not a-opt %s -p='x|y z' 2>&1|FileCheck %s").unwrap()[..] else {
            panic!("two commands are written")
        };
        assert_eq!(opt.arguments, ["%s", "-p=x|y z"]);
        assert_eq!(opt.redirects, [Redirect::ErrorsToOutput]);
        assert!(opt.must_fail && opt.is_piped && !check.is_piped);
        assert_eq!(check.prefixes(), ["CHECK"]);
        for bad in ["a || b", "a &", "a |", "a 'b"] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }
}
