//! A view of TableGen's JSON in which whatever is missing reads as empty.

use serde_json::Value;

#[derive(Clone, Copy)]
pub(super) struct Records<'a>(&'a Value);

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub(super) records: Records<'a>,
    pub(super) name: &'a str,
    fields: &'a Value,
}

impl<'a> Records<'a> {
    pub(super) fn new(json: &'a Value) -> Option<Records<'a>> {
        json["!instanceof"].is_object().then_some(Records(json))
    }

    pub(super) fn instances(self, class: &str) -> impl Iterator<Item = Record<'a>> + use<'a> {
        items(&self.0["!instanceof"][class]).filter_map(move |name| self.get(name.as_str()?))
    }

    fn get(self, name: &'a str) -> Option<Record<'a>> {
        Some(Record { records: self, name, fields: self.0.get(name)? })
    }

    fn referred_to(self, reference: &'a Value) -> Option<Record<'a>> {
        self.get(reference["def"].as_str()?)
    }
}

fn items(list: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl<'a> Record<'a> {
    /// Base classes come before those derived from them.
    pub(super) fn classes(self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.texts("!superclasses")
    }

    pub(super) fn is(self, class: &str) -> bool {
        self.classes().any(|each| each == class)
    }

    pub(super) fn is_anonymous(self) -> bool {
        self.fields["!anonymous"] == true
    }

    pub(super) fn has(self, field: &str) -> bool {
        !self.fields[field].is_null()
    }

    pub(super) fn text(self, field: &str) -> &'a str {
        self.fields[field].as_str().unwrap_or("")
    }

    pub(super) fn texts(self, field: &str) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
        items(&self.fields[field]).filter_map(Value::as_str)
    }

    pub(super) fn number(self, field: &str) -> Option<i64> {
        self.fields[field].as_i64()
    }

    pub(super) fn flag(self, field: &str) -> bool {
        self.number(field) == Some(1)
    }

    pub(super) fn record(self, field: &str) -> Option<Record<'a>> {
        self.records.referred_to(&self.fields[field])
    }

    pub(super) fn list(self, field: &str) -> impl Iterator<Item = Record<'a>> + use<'a> {
        items(&self.fields[field]).filter_map(move |item| self.records.referred_to(item))
    }

    /// The arguments of a dag that are records, with their names.
    pub(super) fn dag(self, field: &str) -> impl Iterator<Item = (Record<'a>, &'a str)> + use<'a> {
        items(&self.fields[field]["args"]).filter_map(move |pair| {
            Some((self.records.referred_to(&pair[0])?, pair[1].as_str().unwrap_or("")))
        })
    }

    pub(super) fn dag_is_empty(self, field: &str) -> bool {
        items(&self.fields[field]["args"]).next().is_none()
    }

    /// The code of a predicate, [`normalized`], without the parentheses that TableGen adds.
    pub(super) fn condition(self) -> String {
        let code = normalized(self.text("predExpr"));
        code.strip_prefix('(').and_then(|code| code.strip_suffix(')')).unwrap_or(&code).into()
    }

    /// The name of the dialect that `field` refers to.
    pub(super) fn dialect(self, field: &str) -> &'a str {
        self.record(field).map_or("", |dialect| dialect.text("name"))
    }

    /// This record, then the one that its `field` refers to, and so on.
    pub(super) fn chain(self, field: &'static str) -> impl Iterator<Item = Record<'a>> {
        std::iter::successors(Some(self), move |record| record.record(field)).take(DEPTH_LIMIT)
    }
}

/// How far references are followed. TableGen's never form a cycle, but other JSON could.
pub(super) const DEPTH_LIMIT: usize = 40;

/// A record's name without the prefix that stands for its dialect: `AddOp` for `Toy_AddOp`.
pub(super) fn unprefixed(name: &str) -> &str {
    name.split_once('_').map_or(name, |(_, rest)| rest)
}

/// C++ without its blanks and its most common namespaces, so that it can be compared.
pub(super) fn normalized(code: &str) -> String {
    let code: String = code.split_whitespace().collect();
    ["::mlir::", "::llvm::", "mlir::", "llvm::"]
        .iter()
        .fold(code, |code, prefix| code.replace(prefix, ""))
}
