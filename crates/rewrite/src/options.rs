//! The options of a pass, as `a=1 b=x,y` spells them.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::PassInfo;
use crate::pipeline::{split_outside_brackets, unknown};

#[derive(Debug)]
pub struct OptionInfo {
    pub name: &'static str,
    pub summary: &'static str,
    pub kind: OptionKind,
    pub default: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionKind {
    /// `true` or `false`; its name alone sets it.
    Flag,
    Integer,
    Real,
    /// One of these words.
    Choice(&'static [&'static str]),
    /// Any text, or a list of them with commas between.
    Text,
}

impl OptionInfo {
    /// For a pass that brings in values which the program lacks. See [`Step::baseline`](crate::Step::baseline).
    pub const BASELINE: OptionInfo = OptionInfo::flag(
        "baseline",
        false,
        "Only gives the program the values that it lacks. `--validate` compares with that.",
    );
    pub const fn new(
        name: &'static str,
        kind: OptionKind,
        default: &'static str,
        summary: &'static str,
    ) -> OptionInfo {
        OptionInfo { name, summary, kind, default }
    }

    pub const fn flag(name: &'static str, default: bool, summary: &'static str) -> OptionInfo {
        OptionInfo::new(name, OptionKind::Flag, if default { "true" } else { "false" }, summary)
    }

    /// The one spelling of `value`, if it is of the option's kind.
    fn read<'a>(&self, value: &'a str) -> Result<&'a str, String> {
        let wanted = match self.kind {
            OptionKind::Flag => match value {
                "" | "1" | "true" | "True" | "TRUE" => return Ok("true"),
                "0" | "false" | "False" | "FALSE" => return Ok("false"),
                _ => "`true` or `false`".into(),
            },
            OptionKind::Integer if value.parse::<i64>().is_err() => "an integer".into(),
            OptionKind::Real if value.parse::<f64>().is_err() => "a number".into(),
            OptionKind::Choice(words) if !words.contains(&value) && value != self.default => {
                words.iter().map(|word| format!("`{word}`")).join(" or ")
            }
            _ => return Ok(value),
        };
        Err(format!("the option `{}` takes {wanted}, not `{value}`", self.name))
    }
}

/// The options that are not at their defaults, so that spelling out a default changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options(BTreeMap<&'static str, String>);

impl Options {
    pub(crate) fn parse(pass: &PassInfo, text: &str) -> Result<Options, String> {
        let mut values = BTreeMap::new();
        for setting in split_outside_brackets(unwrap(text.trim()), char::is_whitespace)? {
            let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
            let Some(option) = pass.options.iter().find(|option| option.name == name) else {
                let what = format!("option of `{}`", pass.name);
                return Err(unknown(name, &what, pass.options.iter().map(|option| option.name)));
            };
            match option.read(unwrap(value))? {
                value if value == option.default => values.remove(option.name),
                value => values.insert(option.name, value.to_owned()),
            };
        }
        Ok(Options(values))
    }

    pub(crate) fn spell(&self) -> String {
        let setting = |(name, value): (_, &String)| match value.contains(char::is_whitespace) {
            true => format!("{name}={{{value}}}"),
            false => format!("{name}={value}"),
        };
        self.0.iter().map(setting).join(" ")
    }

    pub fn text(&self, option: &OptionInfo) -> &str {
        self.0.get(option.name).map_or(option.default, String::as_str)
    }

    /// The items between commas that are not empty.
    pub fn list(&self, option: &OptionInfo) -> Vec<&str> {
        self.text(option).split(',').map(str::trim).filter(|item| !item.is_empty()).collect()
    }

    pub fn flag(&self, option: &OptionInfo) -> bool {
        self.text(option) == "true"
    }

    pub fn integer(&self, option: &OptionInfo) -> i64 {
        self.text(option).parse().unwrap_or_default()
    }

    pub fn real(&self, option: &OptionInfo) -> f64 {
        self.text(option).parse().unwrap_or_default()
    }
}

/// Without the quotes or braces around it.
fn unwrap(text: &str) -> &str {
    [('"', '"'), ('\'', '\''), ('{', '}')]
        .into_iter()
        .find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close))
        .unwrap_or(text)
}
