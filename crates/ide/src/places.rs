//! Places that are named by a function and a value, as the command line and the views name them.

use itertools::Itertools;
use mlir_analyzer_db::Document;
use mlir_analyzer_db::Listed;
use mlir_analyzer_ir::{Attr, AttrKind};
use mlir_analyzer_syntax::TextSize;

/// The start of the name of a function, and in it of a value, as the command line names them.
/// Without a function's name, the first that has the value is meant, or else `@main` or the first.
pub fn find_place(
    document: &Document,
    function: Option<&str>,
    value: Option<&str>,
) -> Result<TextSize, String> {
    let function = function.map(|name| name.trim_start_matches('@'));
    let all = document.functions().into_iter();
    let all = all.filter_map(|it| Some((it, document.function_op(it)?)));
    let mut all: Vec<_> = all
        .filter(|(_, op)| op.entry(0).is_some())
        .filter(|(_, op)| function.is_none_or(|name| op.symbol_name() == Some(name)))
        .collect();
    all.sort_by_key(|(_, op)| op.symbol_name() != Some("main"));
    let Some(&(_, op)) = all.first() else {
        let name = function.map_or(String::new(), |name| format!(" `@{name}`"));
        return Err(format!("no function{name} has a body"));
    };
    let Some(name) = value.map(|name| name.trim_start_matches('%')) else {
        return Ok(op.name_range().start());
    };
    let place = |&(function, _): &_| {
        let body = document.function_body(function);
        let value = body.defined_values().find(|it| it.name() == name || it.key() == name)?;
        document.source_range(body, value.into())
    };
    let range = all.iter().find_map(place).ok_or_else(|| format!("there is no value `%{name}`"))?;
    Ok(range.start())
}

/// `@f`, or `@inner::@f` within a named module, for the function at `offset`.
pub fn function_path(document: &Document, offset: TextSize) -> Option<String> {
    path_of(document.function_op(document.op_at(offset)?.function()?)?.listed())
}

pub(crate) fn path_of(function: Listed) -> Option<String> {
    (!function.path.is_empty()).then(|| Attr::new(AttrKind::Symbol(function.path)).to_string())
}

/// `offset` if it is still in the function of that path, and else where that function starts now.
pub fn place_in_function(
    document: &Document,
    offset: TextSize,
    path: &str,
) -> Result<TextSize, String> {
    if function_path(document, offset).as_deref() == Some(path) {
        return Ok(offset);
    }
    let is_meant = |it: &Listed| it.has_code && path_of(it.clone()).as_deref() == Some(path);
    match document.listed_symbols().filter(is_meant).at_most_one() {
        Ok(Some(only)) => Ok(only.op_range.start()),
        Ok(None) => Err(format!("the file no longer has `{path}`")),
        Err(_) => {
            Err(format!("`{path}` has moved, and the file has several functions of that name"))
        }
    }
}
