//! Imports constraints and enumerations, and collects those that deserve an item of their own.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use rustc_hash::FxHashSet;

use super::expr::Expr;
use super::layout::quoted;
use super::predicates;
use super::records::{Record, Records, normalized, unprefixed};
use crate::import::records::Definition;

/// A named constraint that is no longer than this is written out where it is used.
const INLINE_LENGTH: usize = 28;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Type,
    Attr,
}

pub(super) struct Constraints<'a> {
    dialect: &'a str,
    /// By the name of a predicate, the named constraint that is made of it.
    owners: FxHashMap<(Subject, &'a str), Record<'a>>,
    /// By the code that tests for it, a dialect's type or attribute.
    definitions: FxHashMap<String, Record<'a>>,
    /// The same by their C++ classes, with and without their namespaces.
    classes: FxHashMap<String, Record<'a>>,
    /// Each dialect with the C++ classes of its own from which its types derive.
    bases: FxHashSet<(&'a str, String)>,
    imported: FxHashMap<(Subject, &'a str), Expr>,
    /// The items so far, by keyword and name.
    pub(super) items: BTreeMap<(&'static str, String), String>,
}

impl<'a> Constraints<'a> {
    pub(super) fn new(records: &'a Records, dialect: &'a str) -> Constraints<'a> {
        let mut this = Constraints {
            dialect,
            owners: FxHashMap::default(),
            definitions: FxHashMap::default(),
            classes: FxHashMap::default(),
            bases: FxHashSet::default(),
            imported: FxHashMap::default(),
            items: BTreeMap::new(),
        };
        for (subject, class) in [(Subject::Type, "Type"), (Subject::Attr, "Attr")] {
            for record in records.instances(class) {
                let Some(predicate) = record.record("predicate") else { continue };
                if is_definition(record) {
                    this.definitions.insert(predicate.condition(), record);
                    if record.is("AttrOrTypeDef") {
                        let (class, dialect) = (class_of(record), record.dialect("dialect"));
                        this.classes.extend([
                            (format!("{dialect} {}", last_name(&class)), record),
                            (class, record),
                        ]);
                        this.bases
                            .insert((dialect, last_name(record.text("cppBaseClassName")).into()));
                    }
                    this.owners.insert((subject, predicate.name()), record);
                } else if !record.is_anonymous() && !record.has("baseAttr") {
                    this.owners.entry((subject, predicate.name())).or_insert(record);
                }
            }
        }
        // These can be written anywhere, even if no op names them.
        for (subject, class) in [(Subject::Type, "TypeDef"), (Subject::Attr, "EnumAttr")] {
            for record in
                records.instances(class).filter(|record| record.dialect("dialect") == dialect)
            {
                this.constraint(subject, record);
            }
        }
        this
    }

    pub(super) fn constraint(&mut self, subject: Subject, record: Record<'a>) -> Expr {
        if record.chain("baseAttr").any(|base| base.name() == "SymbolNameAttr") {
            return Expr::word("symbol_name");
        }
        self.once(subject, record, Self::named_if_long)
    }

    /// The definition whose own parser reads a value that meets the constraint `record`.
    pub(super) fn parser_of(&self, record: Record<'a>) -> Option<Record<'a>> {
        let has_syntax = |it: &Record<'_>| {
            it.flag("hasCustomAssemblyFormat") || it.has("assemblyFormat") || !it.has("mnemonic")
        };
        let class = class_of(record);
        let unqualified =
            || self.classes.get(&format!("{} {}", record.dialect("dialect"), last_name(&class)));
        self.classes.get(&class).or_else(unqualified).copied().filter(has_syntax)
    }

    /// The type that a format may show without its name; a dialect, if code picks one of its types.
    pub(super) fn stripped_type(&self, record: Record<'a>) -> Option<String> {
        let (class, dialect) = (class_of(record), record.dialect("dialect"));
        let is_base = !record.is("TypeDef")
            && last_name(&class) != "Type"
            && self.bases.contains(&(dialect, last_name(&class).into()));
        self.parser_of(record).map(full_name).or_else(|| is_base.then(|| dialect.into()))
    }

    /// Whether `part` is a term of an attribute constraint, or of the item that this names.
    pub(super) fn requires(&self, whole: &Expr, part: &Expr) -> bool {
        let (whole, part) = (whole.to_string(), part.to_string());
        let text = self.items.get(&("attribute", whole.clone())).map_or(&*whole, |text| &text[2..]);
        whole == part || text.split(" & ").any(|term| term == part)
    }

    fn named_if_long(&mut self, subject: Subject, record: Record<'a>) -> Expr {
        let expr = match record.record("predicate") {
            _ if is_definition(record) => self.definition(subject, record),
            None if record.has("predicate") || record.is_partial() => Expr::Unchecked,
            None => Expr::Any,
            Some(predicate) if record.is_anonymous() || record.has("baseAttr") => {
                self.predicate(subject, predicate)
            }
            Some(predicate) => self.unnamed(subject, predicate),
        };
        let text = expr.to_string();
        if record.is_anonymous() || text.len() <= INLINE_LENGTH || matches!(expr, Expr::Word(_)) {
            expr
        } else {
            let keyword = if subject == Subject::Type { "constraint" } else { "attribute" };
            self.add_item(keyword, record.name(), format!("= {text}"))
        }
    }

    /// Adds an item under a name that is still free, and gives that name.
    fn add_item(&mut self, keyword: &'static str, name: &str, text: String) -> Expr {
        let is_free = |name: &String| {
            ["constraint", "attribute", "enum"]
                .iter()
                .all(|&kind| !self.items.contains_key(&(kind, name.clone())))
        };
        let short = Some(unprefixed(name))
            .filter(|short| short.starts_with(char::is_uppercase))
            .unwrap_or(name);
        let short = capitalized(short);
        let numbered = (2..).map(|number| format!("{short}{number}"));
        let name = std::iter::once(short.clone()).chain(numbered).find(is_free).unwrap_or_default();
        self.items.insert((keyword, name.clone()), text);
        Expr::Word(name)
    }

    fn predicate(&mut self, subject: Subject, predicate: Record<'a>) -> Expr {
        match self.owners.get(&(subject, predicate.name())) {
            Some(&owner) => self.once(subject, owner, Self::named_if_long),
            None => self.once(subject, predicate, Self::unnamed),
        }
    }

    /// Imports each record once. While that goes on it counts as unchecked, which ends a cycle.
    fn once(
        &mut self,
        subject: Subject,
        record: Record<'a>,
        import: fn(&mut Self, Subject, Record<'a>) -> Expr,
    ) -> Expr {
        if let Some(known) = self.imported.get(&(subject, record.name())) {
            return known.clone();
        }
        self.imported.insert((subject, record.name()), Expr::Unchecked);
        let expr = mlir_analyzer_ir::with_stack(|| import(self, subject, record));
        self.imported.insert((subject, record.name()), expr.clone());
        expr
    }

    fn unnamed(&mut self, subject: Subject, predicate: Record<'a>) -> Expr {
        let code = |field| normalized(predicate.text(field));
        let mut parts = |subject, of: Record<'a>| {
            let gap = of.has_gap("children").then_some(Expr::Unchecked);
            of.list("children").map(|child| self.predicate(subject, child)).chain(gap).collect_vec()
        };
        let (wrapper, wrapped) = match predicate.record("kind").map(|kind| kind.name()) {
            None => return self.leaf(subject, &predicate.condition()),
            Some("PredCombinerAnd") => return Expr::all_of(parts(subject, predicate)),
            Some("PredCombinerOr") => return Expr::any_of(parts(subject, predicate)),
            Some("PredCombinerNot") => (Some("not"), Some(predicate)),
            Some("PredCombinerSubstLeaves") => {
                (predicates::selector(&code("replacement")), Some(predicate))
            }
            Some(_) => (
                predicates::wrapper(&code("prefix"), &code("suffix")),
                predicate.list("children").find(|child| child.has("replacement")),
            ),
        };
        let inner = match (subject, wrapper) {
            (_, Some("not")) | (Subject::Attr, Some("list")) => subject,
            (Subject::Attr, Some("type"))
            | (Subject::Type, Some("element" | "complex" | "tuple")) => Subject::Type,
            _ => return Expr::Unchecked,
        };
        wrapper
            .zip(wrapped)
            .map_or(Expr::Unchecked, |(name, of)| Expr::call(name, Expr::all_of(parts(inner, of))))
    }

    fn leaf(&mut self, subject: Subject, code: &str) -> Expr {
        let known = match subject {
            _ if code == "true" => Some(Expr::Any),
            Subject::Type => predicates::on_type(code),
            Subject::Attr => predicates::on_attr(code),
        };
        let defined = self
            .definitions
            .get(code)
            .copied()
            .filter(|record| record.is("Type") == (subject == Subject::Type));
        known
            .or_else(|| Some(self.once(subject, defined?, Self::named_if_long)))
            .unwrap_or(Expr::Unchecked)
    }

    /// A type, an attribute or an enumeration that some dialect defines.
    fn definition(&mut self, subject: Subject, record: Record<'a>) -> Expr {
        if record.record("enum").unwrap_or(record).has_gap("enumerants") {
            return Expr::Unchecked;
        }
        if record.is("EnumAttrInfo") {
            return self
                .enumeration(record, format!("i{}", record.number("bitwidth").unwrap_or(32)));
        }
        let (dialect, mnemonic) = (record.dialect("dialect"), record.text("mnemonic"));
        if !super::is_name(mnemonic) {
            return Expr::Unchecked;
        }
        if subject == Subject::Attr {
            return match (record.record("enum"), &*normalized(record.text("assemblyFormat"))) {
                (Some(cases), "`<`$value`>`") => {
                    self.enumeration(cases, format!("#{dialect}.{mnemonic}<>"))
                }
                (Some(cases), "$value") => {
                    self.enumeration(cases, format!("#{dialect}<{mnemonic}>"))
                }
                _ => Expr::Word(format!("#{dialect}.{mnemonic}")),
            };
        }
        let plain = record.value("parameters").arguments().next().is_none()
            && !record.flag("hasCustomAssemblyFormat")
            && record.text("assemblyFormat").trim().is_empty();
        if plain && dialect != self.dialect {
            return Expr::Word(format!("`!{dialect}.{mnemonic}`"));
        }
        if plain {
            self.items.insert(("type", mnemonic.into()), String::new());
        }
        Expr::Word(format!("!{dialect}.{mnemonic}"))
    }

    fn enumeration(&mut self, record: Record<'a>, storage: String) -> Expr {
        let is_flags = record.has("separator");
        let mut cases = record
            .list("enumerants")
            .map(|case| (case.text("str"), case.number("value").unwrap_or(0)))
            .unique_by(|&(name, _)| name)
            .collect_vec();
        if is_flags {
            // Upstream tries the last group of flags first.
            let (groups, singles): (Vec<_>, Vec<_>) =
                cases.into_iter().partition(|(_, bits)| bits.count_ones() > 1);
            cases = singles.into_iter().chain(groups.into_iter().rev()).collect();
        }
        let mut next = 0;
        let mut cases = cases.into_iter().map(|(name, number)| {
            let is_word = !name.is_empty()
                && name.chars().all(|char| char.is_ascii_alphanumeric() || char == '_');
            let name = if is_word { name.to_owned() } else { quoted(name) };
            if number == std::mem::replace(&mut next, number.wrapping_add(1)) {
                name
            } else {
                format!("{name} = {number}")
            }
        });
        let flags = if is_flags {
            format!(" flags {}", quoted(record.text("separator")))
        } else {
            String::new()
        };
        let text = format!("{storage}{flags} {{ {} }}", cases.join(", "));
        self.add_item("enum", record.text("className"), text)
    }
}

/// The name of an item must start with a capital.
fn capitalized(name: &str) -> String {
    match name.split_at_checked(1) {
        Some((first, rest)) if first.starts_with(char::is_alphabetic) => {
            first.to_uppercase() + rest
        }
        _ => format!("Is{name}"),
    }
}

/// Of a type or an attribute; that of its dialect if it has no mnemonic.
pub(super) fn full_name(definition: Record<'_>) -> String {
    let mnemonic = Some(definition.text("mnemonic")).filter(|it| super::is_name(it));
    [definition.dialect("dialect")].into_iter().chain(mnemonic).join(".")
}

fn last_name(class: &str) -> &str {
    class.rsplit("::").next().unwrap_or(class)
}

fn class_of(record: Record<'_>) -> String {
    let field = if record.is("Attr") { "storageType" } else { "cppType" };
    // Before LLVM 20 a constraint called its type so.
    let class =
        Some(record.text(field)).filter(|it| !it.is_empty()).unwrap_or(record.text("cppClassName"));
    normalized(class).trim_start_matches("::").into()
}

fn is_definition(record: Record<'_>) -> bool {
    record.is("EnumAttrInfo")
        || record.is("AttrOrTypeDef") && record.dialect("dialect") != "builtin"
}
