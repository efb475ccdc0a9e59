//! What a hover says of an op and its attributes.

use itertools::Itertools;
use mlir_analyzer_db::{Chunk, Document, FileOp};
use mlir_analyzer_ir::{Attr, Name};
use mlir_analyzer_schema::{Arity, Presence, Trait, ValueDef};

use super::{HoverSection, data};

const MOST_ORIGINS: usize = 3;

/// An operand or a result as a signature lists it: `bias?`, or `inputs...`.
pub(crate) fn parameter(def: &ValueDef) -> String {
    match def.arity {
        Arity::One => def.name.to_string(),
        Arity::Optional => format!("{}?", def.name),
        Arity::Variadic | Arity::Nested(_) => format!("{}...", def.name),
    }
}

pub(super) fn describe(op: FileOp<'_>) -> HoverSection {
    let mut section = HoverSection::new(op.name());
    match op.def() {
        Some(def) => {
            let list = |defs: &[ValueDef]| defs.iter().map(parameter).join(", ");
            section.heading += &format!("({}) -> ({})", list(&def.operands), list(&def.results));
            section.summary = Some(def.summary.clone()).filter(|summary| !summary.is_empty());
            let optional = def.attrs.iter().filter(|it| it.presence != Presence::Required);
            let absent = optional.filter(|it| op.attr(&it.name).is_none());
            let defaults =
                absent.filter_map(|it| Some(format!("{} = {}", it.name, it.default.as_ref()?)));
            section.add("By default", defaults);
            if let Some(value) = op.attr("value").filter(|_| def.traits.has(Trait::ConstantLike)) {
                section.add("Type", value.value_type().map(|ty| ty.to_string()));
                data::add_constant(&mut section, value);
            }
        }
        None => {
            section.summary = Some("This op has no definition here, so it is not checked.".into())
        }
    }
    if let Some(location) = op.location() {
        add_origin(
            &mut section,
            op.document(),
            op.document().chunk_at(op.range().start()),
            location,
        );
    }
    section
}

/// The source lines that `location` names, if it is one.
pub(super) fn add_origin(
    section: &mut HoverSection,
    document: &Document,
    chunk: Chunk,
    location: &Attr,
) {
    let source = mlir_analyzer_db::Source::new(&document.location_parts(chunk, location));
    let lines = source.frames.iter().skip_while(|&it| Some(it) != source.line()).take(MOST_ORIGINS);
    section.add("From", lines.map(|it| format!("{}:{}:{}", it.path, it.line, it.column)));
    section.add("Layer", source.scope.clone());
}

/// `None` if there is nothing to add to what the text says.
pub(super) fn attribute(op: FileOp<'_>, name: Name, attr: &Attr) -> Option<HoverSection> {
    let mut section = HoverSection::new(format!("{name} = {}", data::brief(attr)));
    if let Some(def) = op.def().and_then(|it| it.attr(&name)) {
        let allowed = def.constraint.description().replace('`', "");
        section.summary = Some(format!("Must be {allowed}."));
        section.add("By default", def.default.as_ref().map(Attr::to_string));
    }
    data::add_constant(&mut section, attr);
    attr.value_type().into_iter().for_each(|ty| data::add_type(&mut section, ty));
    (section.summary.is_some() || !section.facts.is_empty()).then_some(section)
}
