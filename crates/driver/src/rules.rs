//! The `[[rule]]` tables of the settings.

use mlir_analyzer_analysis::search::Pattern;
use mlir_analyzer_db::{Check, Lint};
use mlir_analyzer_ir::{Code, Severity};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StoredRule {
    name: Option<String>,
    pattern: StoredPattern,
    message: String,
    #[serde(default)]
    severity: RuleSeverity,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct StoredPattern(Pattern);

impl TryFrom<String> for StoredPattern {
    type Error = <Pattern as std::str::FromStr>::Err;

    fn try_from(text: String) -> Result<StoredPattern, Self::Error> {
        text.parse().map(StoredPattern)
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum RuleSeverity {
    Error,
    #[default]
    Warning,
    Hint,
}

pub(crate) fn lints(
    rules: &[StoredRule],
    registry: &mlir_analyzer_semantics::Registry,
) -> Result<Vec<Lint>, String> {
    let mut lints: Vec<Lint> = Vec::new();
    for rule in rules {
        let name = rule.name.clone().unwrap_or(Code::Lint.name().into());
        // A name stands in comments and in reports, where a code does.
        if name.is_empty() || !name.chars().all(|it| it.is_alphanumeric() || "-_.".contains(it)) {
            return Err(format!(
                "the rule's name `{name}` may have only letters, digits, `-`, `_` and `.`"
            ));
        }
        let is_taken =
            Code::ALL.iter().any(|it| it.name() == name) || lints.iter().any(|it| *it.name == name);
        if is_taken && rule.name.is_some() {
            return Err(format!(
                "`{name}` is the name of another rule, or the code of a diagnostic"
            ));
        }
        if let Some(slip) = rule.pattern.0.misspelling(registry) {
            return Err(format!("in the rule `{name}`: {slip} If not, end the name with `*`."));
        }
        let severity = match rule.severity {
            RuleSeverity::Error => Severity::Error,
            RuleSeverity::Warning => Severity::Warning,
            RuleSeverity::Hint => Severity::Hint,
        };
        let check = Check::Pattern(rule.pattern.0.clone(), rule.message.clone());
        lints.push(Lint { name: name.as_str().into(), severity, check });
    }
    Ok(lints)
}
