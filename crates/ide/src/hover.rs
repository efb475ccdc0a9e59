//! Hovers on values, ops and symbols.

use mlir_analyzer_analysis::deadness::Length;
use mlir_analyzer_db::{Document, Segment};
use mlir_analyzer_ir::{Attr, Op, Value};
use mlir_analyzer_schema::{Arity, Presence, ValueDef};
use mlir_analyzer_syntax::{TextRange, TextSize};

use crate::shapes::shape_of;
use crate::target::{Kind, Target, target_at};

/// A per-axis quantized type runs to thousands of characters.
const LONGEST_CODE: usize = 400;
/// The most values of a group that are described.
const MOST_VALUES: usize = 16;

/// Plain data: text from the file is marked up only by whoever shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub range: TextRange,
    pub sections: Vec<HoverSection>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HoverSection {
    /// A line of MLIR.
    pub heading: String,
    pub summary: Option<String>,
    /// Each is a few words and the code that they introduce.
    pub facts: Vec<(String, String)>,
}

fn shortened(mut code: String) -> String {
    if code.len() > LONGEST_CODE {
        code.truncate(code.floor_char_boundary(LONGEST_CODE));
        code.push('…');
    }
    code
}

pub fn hover(document: &Document, offset: TextSize) -> Option<Hover> {
    let Target { segment, range, kind } = target_at(document, offset)?;
    let mut sections = match kind {
        Kind::Values(values) => {
            values.into_iter().take(MOST_VALUES).map(|it| value(document, segment, it)).collect()
        }
        Kind::Op(op) => vec![operation(document, op)?],
        Kind::Symbol { from, name } => vec![symbol(document, segment, from, &name)?],
        Kind::Block(_) | Kind::Alias(_) => return None,
    };
    for section in &mut sections {
        let codes = section.facts.iter_mut().map(|(_, code)| code).chain([&mut section.heading]);
        codes.for_each(|code| *code = shortened(std::mem::take(code)));
    }
    Some(Hover { range, sections })
}

fn value(document: &Document, segment: Segment, mention: Value<'_>) -> HoverSection {
    let (segment, value) = document.definition(segment, mention).unwrap_or((segment, mention));
    let written = [value.ty(), mention.ty()].into_iter().find(|ty| !ty.is_unknown());
    let heading = written
        .map_or_else(|| format!("%{}", value.name()), |ty| format!("%{}: {ty}", value.name()));
    let mut facts = Vec::new();
    if let Some(shape) = shape_of(document, segment, value) {
        facts.extend(shape.is_refined.then(|| ("Inferred".into(), shape.ty.clone())));
        facts.extend(shape.remarks().into_iter().map(|remark| ("Known".into(), remark)));
    }
    facts.extend(
        document.live_when(segment, value, Length::Readable).map(|when| ("Live when".into(), when)),
    );
    HoverSection { heading, summary: None, facts }
}

fn operation(document: &Document, op: Op<'_>) -> Option<HoverSection> {
    let def = document.registry().info(op.name())?.def();
    let list = |defs: &[ValueDef]| {
        let name = |def: &ValueDef| match def.arity {
            Arity::One => def.name.to_string(),
            Arity::Optional => format!("{}?", def.name),
            Arity::Variadic | Arity::Nested(_) => format!("{}...", def.name),
        };
        defs.iter().map(name).collect::<Vec<_>>().join(", ")
    };
    let absent = def
        .attrs
        .iter()
        .filter(|attr| attr.presence != Presence::Required && op.attr(&attr.name).is_none());
    let defaults = absent.filter_map(|attr| {
        Some(("By default".into(), format!("{} = {}", attr.name, attr.default.as_ref()?)))
    });
    Some(HoverSection {
        heading: format!("{}({}) -> ({})", def.name, list(&def.operands), list(&def.results)),
        summary: Some(def.summary.clone()).filter(|summary| !summary.is_empty()),
        facts: defaults.collect(),
    })
}

fn symbol(document: &Document, segment: Segment, from: Op<'_>, name: &str) -> Option<HoverSection> {
    let site = document.symbol_definition(segment, from, name)?;
    let op = document.parsed(site.segment).body.op(site.anchor.op()?);
    let ty = op
        .attr("function_type")
        .or_else(|| op.attr("type"))
        .map_or(String::new(), |ty| format!(" : {ty}"));
    Some(HoverSection {
        heading: format!("{} {}{ty}", op.name(), Attr::symbol(name)),
        summary: None,
        facts: Vec::new(),
    })
}
