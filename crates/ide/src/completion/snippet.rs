//! An op as a snippet: in its custom syntax where that can be derived, or else the generic form.

use itertools::Itertools;
use mlir_analyzer_ir::{Body, DialectValue, NewOp, Place, Type};
use mlir_analyzer_schema::{
    Arity, AttrDef, Element, OpDef, Presence, Spelling, Syntax, Trait, Typed, ValueDef,
};
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_syntax::print_excerpt;

use super::ops::spelled_cases;

/// What follows the names of common ops whose syntax is code, and so cannot be derived.
const WRITTEN: &[(&str, &str)] = &[
    ("affine.for", " %${1:i} = ${2:0} to ${3:10} {\n\t$0\n}"),
    ("arith.constant", " ${1:0} : ${2:i32}"),
    ("builtin.module", " {\n\t$0\n}"),
    ("func.func", " @${1:name}(%${2:x}: ${3:f32}) -> ${4:f32} {\n\t$0\n}"),
    ("mhlo.constant", " dense<${1:0.0}> : ${2:tensor<f32>}"),
    ("scf.for", " %${1:i} = %${2:start} to %${3:end} step %${4:step} {\n\t$0\n}"),
    ("scf.if", " %${1:condition} {\n\t$0\n}"),
    ("stablehlo.constant", " dense<${1:0.0}> : ${2:tensor<f32>}"),
    ("tf_executor.graph", " {\n\t$0\n\ttf_executor.fetch\n}"),
    ("tf_executor.island", " wraps $0"),
];

fn escaped(text: &str) -> String {
    text.replace('\\', r"\\").replace('$', r"\$").replace('}', r"\}")
}

#[derive(Default)]
struct Snippet {
    text: String,
    stops: usize,
    /// Whether the next word follows with no space.
    is_joined: bool,
}

/// `label` is the op's name as it is to be written; in quotes, it asks for the generic form.
pub(super) fn of_op(registry: &Registry, def: &OpDef, label: &str) -> String {
    let written = || WRITTEN.iter().find(|(name, _)| def.name == *name).map(|it| it.1.to_owned());
    let custom = || written().or_else(|| by_format(def)).or_else(|| by_printing(registry, def));
    match (!label.starts_with('"')).then(custom).flatten() {
        Some(rest) => escaped(label) + &rest,
        None => generic(def),
    }
}

/// `name = value`, for a dictionary.
pub(super) fn of_entry(attr: &AttrDef) -> String {
    Snippet::default().entry(attr)
}

fn is_required(attr: &&AttrDef) -> bool {
    attr.presence == Presence::Required
}

fn present(values: &[ValueDef]) -> impl Iterator<Item = &ValueDef> {
    values.iter().filter(|value| value.arity != Arity::Optional)
}

fn by_format(def: &OpDef) -> Option<String> {
    let Syntax::Format(elements) = &def.syntax else { return None };
    let mut snippet = Snippet::default();
    elements.iter().try_for_each(|element| snippet.element(def, elements, element))?;
    Some(snippet.text)
}

/// Has the op's own printer show an op whose operands and types are markers.
fn by_printing(registry: &Registry, def: &OpDef) -> Option<String> {
    let is_sized = def.traits.has(Trait::AttrSizedOperandSegments);
    if is_sized || !def.regions.is_empty() || def.attrs.iter().any(|it| is_required(&it)) {
        return None;
    }
    let (mut body, marker) = (Body::default(), Type::dialect(DialectValue::plain("type")));
    let operands: Vec<_> =
        present(&def.operands).map(|it| body.add_import(it.name.as_str(), marker)).collect();
    let op = NewOp::new(def.name).operands(operands).results(present(&def.results).map(|_| marker));
    body.insert(Place::End(body.top().id()), op);
    let printed = print_excerpt(&body, registry, false, None, &|_| false).text;
    let rest = printed.trim_end().split_once(def.name.as_str())?.1;
    let mut snippet = Snippet::default();
    let words = rest.split_inclusive([' ', ',', '(', ')', '[', ']']).map(|part| {
        let (word, end) =
            part.split_at(part.trim_end_matches([' ', ',', '(', ')', '[', ']']).len());
        match word.strip_prefix('%') {
            Some(name) => format!("%{}{end}", snippet.stop(name)),
            None if word == "!type" => snippet.stop("type") + end,
            None => escaped(part),
        }
    });
    (!rest.starts_with('"')).then(|| words.collect())
}

fn generic(def: &OpDef) -> String {
    let mut it = Snippet::default();
    let mut text = format!("\"{}\"({})", escaped(&def.name), it.operands(&def.operands));
    if !def.successors.is_empty() {
        text += &format!(
            "[{}]",
            def.successors.iter().map(|to| format!("^{}", it.stop(&to.name))).join(", ")
        );
    }
    if !def.regions.is_empty() {
        text += &format!(" ({})", def.regions.iter().map(|_| it.region()).join(", "));
    }
    text.extend(it.dictionary(def.attrs.iter()).map(|entries| format!(" {entries}")));
    format!("{text} : {}", it.function_type(&def.operands, &def.results))
}

impl Snippet {
    fn stop(&mut self, placeholder: &str) -> String {
        self.stops += 1;
        format!("${{{}:{}}}", self.stops, escaped(placeholder))
    }

    fn choice(&mut self, choices: impl Iterator<Item = String>) -> String {
        self.stops += 1;
        let escape = |it: String| it.replace('\\', r"\\").replace(',', r"\,").replace('|', r"\|");
        format!("${{{}|{}|}}", self.stops, choices.map(escape).join(","))
    }

    fn operands(&mut self, defs: &[ValueDef]) -> String {
        present(defs).map(|def| format!("%{}", self.stop(&def.name))).join(", ")
    }

    fn types(&mut self, defs: &[ValueDef]) -> String {
        let only = |def: &ValueDef| def.constraint.only_type().map(|ty| escaped(&ty.to_string()));
        present(defs).map(|def| only(def).unwrap_or_else(|| self.stop("type"))).join(", ")
    }

    fn function_type(&mut self, inputs: &[ValueDef], results: &[ValueDef]) -> String {
        let (from, to) = (self.types(inputs), self.types(results));
        if present(results).count() == 1 {
            format!("({from}) -> {to}")
        } else {
            format!("({from}) -> ({to})")
        }
    }

    fn region(&mut self) -> String {
        self.stops += 1;
        format!("{{\n\t${}\n}}", self.stops)
    }

    fn entry(&mut self, attr: &AttrDef) -> String {
        let default = attr.default.as_ref().map(ToString::to_string);
        let value = match (&attr.spelling, default) {
            (Spelling::Unit, _) => return attr.name.to_string(),
            (Spelling::Enum(def), _) => self.choice(spelled_cases(def).map(|(_, text)| text)),
            (_, Some(default)) => self.stop(&default),
            (Spelling::String | Spelling::SymbolName, _) => format!("\"{}\"", self.stop("")),
            (Spelling::Untyped(ty), _) => {
                format!("{} : {ty}", self.stop(if ty.is_float() { "0.0" } else { "0" }))
            }
            (Spelling::List(ty), _) => format!("array<{ty}: {}>", self.stop("0")),
            _ => self.stop("value"),
        };
        format!("{} = {value}", attr.name)
    }

    fn dictionary<'a>(&mut self, attrs: impl Iterator<Item = &'a AttrDef>) -> Option<String> {
        let entries = attrs.filter(is_required).map(|attr| self.entry(attr)).join(", ");
        (!entries.is_empty()).then(|| format!("{{{entries}}}"))
    }

    fn spelled(&mut self, attr: &AttrDef) -> String {
        match &attr.spelling {
            Spelling::Enum(def) => self.choice(def.cases.iter().map(|(case, _)| case.to_string())),
            Spelling::SymbolName => format!("@{}", self.stop(&attr.name)),
            Spelling::String => format!("\"{}\"", self.stop(&attr.name)),
            Spelling::List(_) => format!("[{}]", self.stop(&attr.name)),
            Spelling::Stripped(_) => format!("<{}>", self.stop(&attr.name)),
            _ => self.stop(&attr.name),
        }
    }

    fn word(&mut self, word: &str) {
        let is_tight = word.starts_with([',', ')', ']', '>'])
            || word.starts_with(['(', '[', '<'])
                && word.len() == 1
                && !self.text.ends_with([':', '>', '=', ',']);
        if !word.is_empty() {
            self.text.extend((!self.is_joined && !is_tight).then_some(' '));
            self.text += word;
            self.is_joined = matches!(word, "(" | "[" | "<");
        }
    }

    /// `None` for a directive that is code.
    fn element(&mut self, def: &OpDef, format: &[Element], element: &Element) -> Option<()> {
        let typed = |of: &Typed| match *of {
            Typed::Operand(index) => &def.operands[index..=index],
            Typed::Result(index) => &def.results[index..=index],
            Typed::Operands => &def.operands[..],
            Typed::Results => &def.results[..],
        };
        let word = match element {
            Element::Literal(text) => escaped(text),
            Element::Operand(index) => self.operands(&def.operands[*index..=*index]),
            Element::Operands => self.operands(&def.operands),
            Element::Attr(index) | Element::QualifiedAttr(index) => {
                self.spelled(&def.attrs[*index])
            }
            Element::Region(_) | Element::Regions => self.region(),
            Element::Successor(_) | Element::Successors => format!("^{}", self.stop("block")),
            Element::Type { of, .. } => self.types(typed(of)),
            Element::FunctionalType(from, to) => self.function_type(typed(from), typed(to)),
            Element::AttrDict | Element::AttrDictWithKeyword => {
                let is_placed = |index| {
                    format.contains(&Element::Attr(index))
                        || format.contains(&Element::QualifiedAttr(index))
                };
                let rest = def.attrs.iter().enumerate().filter(|&(index, _)| !is_placed(index));
                let keyword = if *element == Element::AttrDict { "" } else { "attributes " };
                self.dictionary(rest.map(|(_, attr)| attr))
                    .map_or(String::new(), |it| format!("{keyword}{it}"))
            }
            // Of the optional parts, only a list of operands is nearly always there.
            Element::Optional { then, anchor, otherwise } => {
                let is_list = matches!(then.get(*anchor), Some(&Element::Operand(index))
                    if def.operands[index].arity == Arity::Variadic);
                let branch = if is_list { then } else { otherwise };
                return branch.iter().try_for_each(|it| self.element(def, format, it));
            }
            Element::Custom(..) | Element::Ref(_) | Element::Code(_) => return None,
            Element::Space
            | Element::NoSpace
            | Element::Newline
            | Element::PropDict
            | Element::Clauses(_) => {
                return Some(());
            }
        };
        self.word(&word);
        Some(())
    }
}
