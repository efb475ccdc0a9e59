//! Hovers on values, ops, constants, types, attributes, blocks, symbols and aliases.

mod data;
mod folded;
mod op;
mod shard;
mod value;

use itertools::Itertools;
use mlir_analyzer_db::{Chunk, Document, Kind, Target};
use mlir_analyzer_ir::{Attr, Block, Op};
use mlir_analyzer_schema::Source;
use mlir_analyzer_syntax::{AliasValue, SyntaxKind, TextRange, TextSize, parse_fragment};

use crate::text::shortened;

pub(crate) use self::data::brief;
pub(crate) use self::op::parameter;
pub(crate) use self::shard::shard;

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
    /// Markdown, from a TableGen file.
    pub description: String,
    /// Each is a few words and the code that they introduce.
    pub facts: Vec<(&'static str, String)>,
}

impl HoverSection {
    fn new(heading: impl ToString) -> HoverSection {
        HoverSection {
            heading: heading.to_string(),
            summary: None,
            description: String::new(),
            facts: Vec::new(),
        }
    }

    fn document(&mut self, Source { summary, description, parameters, format, .. }: Source) {
        self.summary = Some(summary).filter(|it| !it.is_empty()).or(self.summary.take());
        self.description = description;
        self.add("Parameter", parameters);
        self.add("Format", Some(format.split_whitespace().join(" ")).filter(|it| !it.is_empty()));
    }

    fn add(&mut self, words: &'static str, codes: impl IntoIterator<Item = String>) {
        self.facts.extend(codes.into_iter().map(|code| (words, code)));
    }
}

pub fn hover(document: &Document, offset: TextSize) -> Option<Hover> {
    let named = document.target_at(offset).and_then(|target| named(document, target));
    let mut hover = match documented(document, offset) {
        Some((range, source)) => {
            let sections = vec![HoverSection::new(&source.name)];
            let mut hover = named.unwrap_or(Hover { range, sections });
            hover.sections.first_mut()?.document(source);
            hover
        }
        None => named.or_else(|| unnamed(document, offset))?,
    };
    for section in &mut hover.sections {
        let codes = section.facts.iter_mut().map(|(_, code)| code).chain([&mut section.heading]);
        codes.for_each(|code| *code = shortened(std::mem::take(code), LONGEST_CODE));
    }
    Some(hover)
}

/// A dialect that is bundled with its summaries is not worth a search of the project.
fn documented(document: &Document, offset: TextSize) -> Option<(TextRange, Source)> {
    let (range, name) = crate::defined_name_at(document, offset)?;
    let registry = document.registry();
    let may_search = match registry.info(name.as_str().into()) {
        Some(op) => op.def().summary.is_empty(),
        None => !registry.is_bundled(name.trim_start_matches(['!', '#']).split('.').next()?),
    };
    Some((range, registry.library()?.source(&name, may_search)?))
}

fn named(document: &Document, Target { range, kind }: Target<'_>) -> Option<Hover> {
    let sections = match kind {
        Kind::Values(values) => {
            let values = values.into_iter().unique_by(|it| it.name()).take(MOST_VALUES);
            values.map(value::describe).collect()
        }
        Kind::Op(op) => vec![op::describe(op)],
        Kind::Symbol(mention) => vec![symbol(*mention.definition?, &mention.name)],
        Kind::Block(it) => vec![block(*it)],
        Kind::Alias(chunk, name) => vec![alias(document, chunk, &name)?],
    };
    Some(Hover { range, sections })
}

/// A type, or an attribute of an op.
fn unnamed(document: &Document, offset: TextSize) -> Option<Hover> {
    let token = document.token_at(offset)?;
    let attr = token.op().and_then(|op| {
        op.attrs().iter().find_map(|(name, attr)| {
            let range = op.attr_range(name).filter(|range| range.contains_range(token.range))?;
            Some((range, op::attribute(op, name, attr)?))
        })
    });
    let (range, section) = attr.or_else(|| {
        let types =
            token.syntax.parent_ancestors().take_while(|node| node.kind() == SyntaxKind::Type);
        let node =
            types.filter(|node| node.first_token().is_none_or(|it| it.text() != "(")).last()?;
        let ty = parse_fragment(&node.to_string(), document.registry(), |parser| parser.ty())?;
        let mut section = HoverSection::new(ty);
        data::add_type(&mut section, ty);
        (!section.facts.is_empty()).then(|| (token.range_of(&node), section))
    })?;
    Some(Hover { range, sections: vec![section] })
}

fn symbol(op: Op<'_>, name: &str) -> HoverSection {
    let ty = op.attr("function_type").or_else(|| op.attr("type"));
    let ty = ty.map_or(String::new(), |ty| format!(" : {ty}"));
    let visibility = op.attr("sym_visibility").and_then(Attr::as_str);
    let visibility = visibility.map_or(String::new(), |it| format!("{it} "));
    HoverSection::new(format!("{} {visibility}{}{ty}", op.name(), Attr::symbol(name)))
}

fn block(block: Block<'_>) -> HoverSection {
    let label = |it: Block<'_>| match it.label() {
        "" => "entry".to_owned(),
        label => format!("^{label}"),
    };
    let list =
        |labels: Vec<String>| (!labels.is_empty()).then(|| labels.iter().unique().join(", "));
    let arguments = block.arguments().map(|it| format!("%{}: {}", it.name(), it.ty())).collect();
    let arguments = list(arguments).map_or(String::new(), |all| format!("({all})"));
    let mut section = HoverSection::new(label(block) + &arguments);
    let predecessors = block.scope().filter(|&other| other.successors().contains(&block));
    section.add("Reached from", list(predecessors.map(label).collect()));
    section.add("Leads to", list(block.successors().map(label).collect()));
    section
}

fn alias(document: &Document, chunk: Chunk, name: &str) -> Option<HoverSection> {
    let mut section = HoverSection::new(name);
    match document.alias_value(chunk, name)? {
        AliasValue::Type(ty) => {
            section.heading += &format!(" = {ty}");
            data::add_type(&mut section, ty);
        }
        AliasValue::Attr(attr) => {
            section.heading += &format!(" = {}", data::brief(&attr));
            data::add_constant(&mut section, &attr);
            op::add_origin(&mut section, document, chunk, &attr);
        }
        AliasValue::Broken => return None,
    }
    Some(section)
}
