//! What the records of MLIR's op definitions have in common.

pub(super) use mlir_analyzer_tablegen::{Record, Records, Value};

/// How far references are followed. TableGen's never form a cycle, but JSON could.
pub(super) const DEPTH_LIMIT: usize = 40;

pub(super) trait Definition<'a> {
    /// The code of a predicate, [`normalized`], without the parentheses that TableGen adds.
    fn condition(self) -> String;
    /// The name of the dialect that `field` refers to.
    fn dialect(self, field: &str) -> &'a str;
    /// This record, then the one that its `field` refers to, and so on.
    fn chain(self, field: &'static str) -> impl Iterator<Item = Record<'a>>;
    /// Whether an error has left a gap in a list or a dag.
    fn has_gap(self, field: &str) -> bool;
}

impl<'a> Definition<'a> for Record<'a> {
    fn condition(self) -> String {
        let code = normalized(self.text("predExpr"));
        code.strip_prefix('(').and_then(|code| code.strip_suffix(')')).unwrap_or(&code).into()
    }

    fn dialect(self, field: &str) -> &'a str {
        self.record(field).map_or("", |dialect| dialect.text("name"))
    }

    fn chain(self, field: &'static str) -> impl Iterator<Item = Record<'a>> {
        std::iter::successors(Some(self), move |record| record.record(field)).take(DEPTH_LIMIT)
    }

    fn has_gap(self, field: &str) -> bool {
        let value = self.value(field);
        let parts =
            value.arguments().map(|(part, _)| part).chain(value.as_list().unwrap_or_default());
        parts.chain([value]).any(|part| {
            *part == Value::Unknown || self.records().get(part).is_some_and(Record::is_partial)
        })
    }
}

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
