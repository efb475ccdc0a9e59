//! Imports one op.

use itertools::Itertools;

use super::constraints::{Constraints, Subject};
use super::expr::Expr;
use super::records::{Record, normalized};
use super::traits;
use crate::Trait;
use crate::import::constraints::full_name;
use crate::import::records::Definition;

/// An op, as the pieces of text that make its item.
pub(super) struct OpText<'a> {
    pub(super) record: Record<'a>,
    pub(super) name: String,
    pub(super) signature: String,
    pub(super) traits: Vec<Trait>,
    /// All lines but those of the traits and the syntax.
    pub(super) lines: Vec<String>,
    pub(super) syntax: SyntaxText,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum SyntaxText {
    Generic,
    Custom,
    Format(String),
    /// A format that cannot be used as it is, kept as a comment for whoever mends it.
    Unusable(String),
}

impl OpText<'_> {
    pub(super) fn give_up_format(&mut self) {
        if let SyntaxText::Format(format) = &mut self.syntax {
            self.syntax = SyntaxText::Unusable(std::mem::take(format));
        }
    }
}

/// An op that may have anything, and is parsed loosely.
pub(super) fn by_name_alone(record: Record<'_>) -> OpText<'_> {
    let mut traits = traits::import(record, &mut Vec::new());
    traits.retain(|it| {
        matches!(
            it,
            Trait::Terminator | Trait::NoTerminator | Trait::SymbolTable | Trait::GraphRegions
        )
    });
    OpText {
        record,
        name: record.text("opName").into(),
        signature: "(operands: unchecked...) -> (results: unchecked...)".into(),
        traits,
        lines: vec!["region regions...".into(), "successor successors...".into()],
        syntax: SyntaxText::Custom,
    }
}

/// The `assemblyFormat` on one line.
fn format_of(record: Record<'_>) -> String {
    let lines = record.text("assemblyFormat").lines();
    lines
        .map(|line| line.split("//").next().unwrap_or(line).trim())
        .join(" ")
        .replace("\\\\n", "\\n")
}

fn shows(format: &str, name: &str) -> bool {
    let is_end = |rest: &str| !rest.starts_with(|it: char| it.is_ascii_alphanumeric() || it == '_');
    format.split('$').skip(1).any(|rest| rest.strip_prefix(name).is_some_and(is_end))
}

/// Whether only code can tell where the text of a part ends, or if it is there.
fn is_uncertain(parser: Record<'_>) -> bool {
    let format = normalized(parser.text("assemblyFormat"));
    let is_enumeration = parser.has("enum") && format == "$value";
    !is_enumeration && !format.starts_with("`<`")
}

pub(super) fn import<'a>(record: Record<'a>, constraints: &mut Constraints<'a>) -> OpText<'a> {
    if record.is_partial()
        || ["arguments", "results", "regions", "successors"].iter().any(|it| record.has_gap(it))
    {
        return by_name_alone(record);
    }
    let parts = |field| {
        record.dag(field).map(|(part, name)| (part.record("constraint").unwrap_or(part), name))
    };
    let (attrs, operands): (Vec<_>, Vec<_>) =
        parts("arguments").partition(|(part, _)| part.is("Attr") || part.is("Property"));
    let results = parts("results").collect_vec();
    let mut signature = values(&operands, "operand", constraints).unwrap_or_default();
    if let Some(results) = values(&results, "result", constraints) {
        signature += &format!(" -> {results}");
    }

    let attrs = attrs
        .into_iter()
        .filter(|(attr, name)| !name.is_empty() && !attr.is("DerivedAttr"))
        .collect_vec();
    let mut lines =
        attrs.iter().map(|&(attr, name)| attr_line(attr, name, constraints)).collect_vec();
    lines.extend(
        record.dag("regions").enumerate().map(|(index, (region, name))| {
            region_line(region, &or_numbered(name, "region", index))
        }),
    );
    for (index, (successor, name)) in record.dag("successors").enumerate() {
        let dots = if successor.is("VariadicSuccessor") { "..." } else { "" };
        lines.push(format!("successor {}{dots}", or_numbered(name, "successor", index)));
    }
    let (mut traits, format) = (traits::import(record, &mut lines), format_of(record));
    let shown = attrs.iter().filter(|(_, name)| shows(&format, name)).collect_vec();
    let mut parsers = shown
        .iter()
        .copied()
        .chain(&operands)
        .chain(&results)
        .filter_map(|(it, _)| constraints.parser_of(*it));
    // A base class may ask for a parser in C++, which a format then replaces.
    let is_hand_written = record.flag("hasCustomAssemblyFormat") && format.trim().is_empty();
    let has_doubt = parsers.any(is_uncertain) || format.contains("custom<");
    if has_doubt && !is_hand_written && !format.is_empty() {
        traits.push(Trait::UncertainFormat);
    }
    let syntax = match format.trim() {
        _ if is_hand_written || record.has_gap("assemblyFormat") => SyntaxText::Custom,
        "" => SyntaxText::Generic,
        format => SyntaxText::Format(format.into()),
    };
    let mut op =
        OpText { record, name: record.text("opName").into(), signature, traits, lines, syntax };
    let has_own_syntax = |&&(attr, _): &&(Record<'a>, &str)| match attr.is("Property") {
        true => property_constraint(attr) == Expr::Unchecked,
        // It may be a number without its type, or the cases of an enumeration.
        false => attr.chain("baseAttr").any(|it| it.has_gap("baseAttr") || it.has_gap("enum")),
    };
    if shown.iter().any(has_own_syntax) || follows_region_with_code(record, &format) {
        op.give_up_format();
    }
    op
}

/// Once a region is parsed, an op cannot be read again loosely.
fn follows_region_with_code(record: Record<'_>, format: &str) -> bool {
    let Some((before, _)) = format.rsplit_once("custom<") else { return false };
    record.dag("regions").any(|(_, name)| shows(before, name))
        || before.split_whitespace().any(|it| it == "regions")
}

/// A name for what TableGen leaves without one.
fn or_numbered(name: &str, kind: &str, index: usize) -> String {
    match (name, index) {
        ("", 0) => kind.into(),
        ("", _) => format!("{kind}{index}"),
        _ => name.into(),
    }
}

fn values<'a>(
    values: &[(Record<'a>, &str)],
    kind: &str,
    constraints: &mut Constraints<'a>,
) -> Option<String> {
    let mut texts = values.iter().enumerate().map(|(index, &(value, name))| {
        let name = or_numbered(name, kind, index);
        let base = value.record("baseType").filter(|_| !value.is("Type"));
        let mut constraint = constraints.constraint(Subject::Type, base.unwrap_or(value));
        if let Some(name) = constraints.stripped_type(value).filter(|_| base.is_none()) {
            let rest = Some(constraint)
                .filter(|it| *it != Expr::Word(format!("!{name}")) && *it != Expr::Unchecked);
            constraint =
                Expr::all_of(rest.into_iter().chain([Expr::Word(format!("stripped(!{name})"))]));
        }
        if value.is("VariadicOfVariadic") {
            format!("{name}: {constraint}... by {}", value.text("segmentAttrName"))
        } else if value.is("Variadic") {
            format!("{name}: {constraint}...")
        } else if value.is("Optional") {
            format!("{name}?: {constraint}")
        } else {
            format!("{name}: {constraint}")
        }
    });
    (!values.is_empty()).then(|| format!("({})", texts.join(", ")))
}

/// With what decides how a format spells it, where its predicate does not tell that.
fn attr_constraint<'a>(attr: Record<'a>, constraints: &mut Constraints<'a>) -> Expr {
    let own = constraints.constraint(Subject::Attr, attr);
    let value_type = attr.record("valueType").filter(|it| it.has("builderCall"));
    let spelled = match (constraints.parser_of(attr), value_type) {
        (Some(parser), _) => match constraints.constraint(Subject::Attr, parser) {
            Expr::Unchecked => Expr::Word(format!("#{}", full_name(parser))),
            known => known,
        },
        (None, Some(ty))
            if !attr
                .chain("baseAttr")
                .any(|it| it.is("EnumAttrInfo") || it.name() == "SymbolNameAttr") =>
        {
            match constraints.constraint(Subject::Type, ty) {
                Expr::Word(none)
                    if none == "none" && attr.text("storageType").contains("StringAttr") =>
                {
                    Expr::word("string")
                }
                number
                    if number.is_scalar_type()
                        && ["IntegerAttr", "FloatAttr"]
                            .iter()
                            .any(|it| attr.text("storageType").contains(it)) =>
                {
                    number
                }
                _ => Expr::Any,
            }
        }
        _ => Expr::Any,
    };
    // Without a `valueType`, a format shows a number with its type.
    let own = if value_type.is_none() && !attr.chain("baseAttr").any(|it| it.has("valueType")) {
        own.without_scalar_type()
    } else {
        own
    };
    if constraints.requires(&own, &spelled) { own } else { Expr::all_of([spelled, own]) }
}

fn attr_line<'a>(attr: Record<'a>, name: &str, constraints: &mut Constraints<'a>) -> String {
    let is_property = attr.is("Property");
    let constraint =
        if is_property { property_constraint(attr) } else { attr_constraint(attr, constraints) };
    let constraint = constraint.to_string();
    let default = default_value(attr, &constraint).filter(|value| is_in_bounds(value, &constraint));
    // Upstream lets any property be left out.
    let optional =
        is_property || attr.flag("isOptional") || attr.has("defaultValue") && default.is_none();
    let default = default.map(|value| format!(" = {value}")).unwrap_or_default();
    format!("attr {name}{}: {constraint}{default}", if optional { "?" } else { "" })
}

fn property_constraint(property: Record<'_>) -> Expr {
    Expr::word(match &*normalized(property.text("storageType")) {
        "bool" if property.is("_cls_UnitProp") || property.is("UnitProperty") => "unit",
        "bool" => "bool",
        "int32_t" => "i32",
        "int64_t" => "i64",
        "std::string" => "string",
        _ => return Expr::Unchecked,
    })
}

/// The default as MLIR, if its C++ is simple enough.
fn default_value(attr: Record<'_>, constraint: &str) -> Option<String> {
    let code = attr.text("defaultValue").trim();
    let cases = attr
        .chain("baseAttr")
        .find_map(|base| base.record("enum").or(base.is("EnumAttrInfo").then_some(base)));
    if let Some(cases) = cases {
        let symbol = code
            .rsplit("::")
            .next()
            .filter(|_| !constraint.starts_with('#') && constraint != "unchecked")?;
        return cases
            .list("enumerants")
            .find(|case| case.text("symbol") == symbol)
            .map(|case| case.text("str").into());
    }
    let class = constraint.split(" & ").next()?;
    let is_sized =
        |prefix: &str| class.strip_prefix(prefix).is_some_and(|width| width.parse::<u32>().is_ok());
    match class {
        "bool" => matches!(code, "true" | "false").then(|| code.into()),
        "string" => (code.starts_with('"') && code.ends_with('"')).then(|| code.into()),
        _ if code == "{}" && class.starts_with("list") => Some("[]".into()),
        _ if code == "{}" => {
            Some(format!("array<{}>", class.strip_prefix("array(")?.strip_suffix(')')?))
        }
        _ if is_sized("f") => {
            code.trim_end_matches('f').parse::<f64>().ok().map(|value| format!("{value:.17e}"))
        }
        _ if class == "index" || ["i", "si", "ui"].into_iter().any(is_sized) => {
            code.parse::<i64>().ok().map(|value| value.to_string())
        }
        _ => None,
    }
}

/// TableGen does not hold a default against the attribute's own bounds, but the reader does.
fn is_in_bounds(default: &str, constraint: &str) -> bool {
    let number = default.parse::<i64>().ok();
    let is_empty = default == "[]" || default.starts_with("array<");
    let breaks = |term: &str| {
        let (name, bound) = term.strip_suffix(')')?.split_once('(')?;
        let bound: i64 = bound.parse().ok()?;
        match name {
            "min" => Some(number? < bound),
            "max" => Some(number? > bound),
            "length" | "min_length" => Some(is_empty && bound > 0),
            _ => None,
        }
    };
    !constraint.split(" & ").any(|term| breaks(term) == Some(true))
}

fn region_line(region: Record<'_>, name: &str) -> String {
    let code = region.record("predicate").map(Record::condition).unwrap_or_default();
    let count = |function: &str| {
        code.strip_prefix(function)?
            .strip_prefix("($_self,")?
            .strip_suffix(')')?
            .parse::<usize>()
            .ok()
    };
    let blocks = (count("hasNItems").map(|count| format!(" blocks {count}")))
        .or_else(|| count("hasNItemsOrMore").map(|count| format!(" blocks {count}..")))
        .or_else(|| count("hasNItemsOrLess").map(|count| format!(" blocks 0..{count}")));
    format!(
        "region {name}{}{}",
        if region.is("VariadicRegion") { "..." } else { "" },
        blocks.unwrap_or_default()
    )
}

#[cfg(test)]
mod tests {
    use super::is_in_bounds;

    #[test]
    fn a_default_out_of_its_own_bounds_is_dropped() {
        assert!(
            is_in_bounds("1", "i64 & min(1) & max(1)")
                && is_in_bounds("[]", "list & max_length(2)")
        );
        assert!(!is_in_bounds("0", "i64 & min(1)") && !is_in_bounds("3", "i8 & max(2)"));
        assert!(!is_in_bounds("array<i64>", "array(i64) & length(3)"));
    }
}
