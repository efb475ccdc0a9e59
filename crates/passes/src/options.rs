//! The options of a pass, as `a=1 b=x,y` spells them.

use std::collections::BTreeMap;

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
    Integer,
    Text,
}

/// A value for each option of a pass, so that spelling out a default changes nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Options(BTreeMap<&'static str, String>);

impl Options {
    pub(crate) fn parse(pass: &PassInfo, text: &str) -> Result<Options, String> {
        let mut values: BTreeMap<_, _> =
            pass.options.iter().map(|option| (option.name, option.default.to_owned())).collect();
        for setting in split_outside_brackets(unwrap(text.trim()), char::is_whitespace)? {
            let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
            let Some(option) = pass.options.iter().find(|option| option.name == name) else {
                let what = format!("option of `{}`", pass.name);
                return Err(unknown(name, &what, pass.options.iter().map(|option| option.name)));
            };
            let value = unwrap(value);
            if option.kind == OptionKind::Integer && value.parse::<i64>().is_err() {
                return Err(format!("the option `{name}` takes an integer, not `{value}`"));
            }
            values.insert(option.name, value.to_owned());
        }
        Ok(Options(values))
    }

    pub(crate) fn text(&self, option: &OptionInfo) -> &str {
        self.0.get(option.name).map_or(option.default, String::as_str)
    }

    pub(crate) fn integer(&self, option: &OptionInfo) -> i64 {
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
