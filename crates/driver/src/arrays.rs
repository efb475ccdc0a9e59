//! The inputs of a run, from NumPy's files.

use std::collections::BTreeMap;

use itertools::Itertools;
use mlir_analyzer_db::Document;
use mlir_analyzer_interpreter::{RunError, Tensor};
use mlir_analyzer_ir::{Location, Type, Value};

/// An argument, and the names by which an archive may call it, of which the first is the best.
struct Wanted {
    names: Vec<String>,
    element: Type,
}

/// Each `.npy` file is the first argument that is still open. An `.npz` gives arguments by their
/// names. `files` has the name and the bytes of each. The tokens that come first need none.
pub fn read_inputs(
    document: &Document,
    entry: Option<&str>,
    files: Vec<(String, Vec<u8>)>,
) -> Result<Vec<Tensor>, String> {
    // A file with errors does not run, and they are what to report.
    if files.is_empty() || document.load_diagnostics().iter().any(|it| it.is_error()) {
        return Ok(Vec::new());
    }
    let (archives, arrays): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|it| it.1.starts_with(b"PK"));
    let (mut given, mut unused) = (BTreeMap::new(), Vec::new());
    let has_archive = !archives.is_empty();
    let (tokens, wanted) = match arguments(document, entry) {
        Err(error) if has_archive => return Err(error.to_string()),
        found => found.unwrap_or_default(),
    };
    for (file, bytes) in archives {
        for (key, bytes) in
            crate::arrays_in(bytes).map_err(|cause| format!("cannot read `{file}`: {cause}"))?
        {
            let rank = |it: &Wanted| it.names.iter().position(|name| *name == key);
            let Some(index) = wanted
                .iter()
                .map(rank)
                .position_min_by_key(|it| it.unwrap_or(usize::MAX))
                .filter(|&at| rank(&wanted[at]).is_some())
            else {
                unused.push(key);
                continue;
            };
            if given.insert(index, (format!("`{key}` of `{file}`"), bytes)).is_some() {
                return Err(format!("the argument `{}` is given twice", wanted[index].names[0]));
            }
        }
    }
    for (file, bytes) in arrays {
        let open = (0..).find(|index| !given.contains_key(index)).unwrap_or_default();
        given.insert(open, (format!("`{file}`"), bytes));
    }
    // JAX drops the arguments that a function does not use. So a name too many is no fault, but a
    // position too many leaves it open which array is meant for which argument.
    if let Some(extra) = unused
        .iter()
        .find(|key| key.strip_prefix("arr_").is_some_and(|it| it.parse::<usize>().is_ok()))
    {
        let takes = mlir_analyzer_ir::count(wanted.len(), "argument");
        return Err(format!(
            "`{extra}` is too many for a function of {takes}; JAX leaves out those that are not used, so give the arrays by name"
        ));
    }
    let has_gap = given.keys().copied().ne(0..given.len());
    if has_gap
        || has_archive && given.len() < wanted.len() && (given.is_empty() || !unused.is_empty())
    {
        let missing = wanted.iter().enumerate().filter(|(index, _)| !given.contains_key(index));
        let mut message =
            format!("no array is named `{}`", missing.map(|(_, it)| &it.names[0]).format("`, `"));
        message.extend(
            (!unused.is_empty())
                .then(|| format!("; no argument is named `{}`", unused.join("`, `"))),
        );
        return Err(message);
    }
    let read = |(index, (place, bytes)): (usize, (String, Vec<u8>))| {
        let array = Tensor::from_npy_for(&bytes, &|| Some(wanted.get(index)?.element));
        array.map_err(|cause| format!("cannot read {place} as a NumPy array: {cause}"))
    };
    let placeholder = Tensor::from_size(0).map_err(|fault| fault.message)?;
    std::iter::repeat_n(Ok(placeholder), tokens).chain(given.into_iter().map(read)).collect()
}

/// The number of tokens that come first, and the other arguments.
fn arguments(document: &Document, entry: Option<&str>) -> Result<(usize, Vec<Wanted>), RunError> {
    let found = document.chunks().into_iter().map(|chunk| {
        let body = document.start_rewrite(chunk).body;
        let inputs = mlir_analyzer_interpreter::entry_inputs(&body, document.registry(), entry)?;
        let tokens = inputs.iter().take_while(|it| it.ty().is("stablehlo.token")).count();
        let wanted = |(index, value): (usize, Value<'_>)| {
            let parts =
                value.location().map_or(Vec::new(), |it| document.location_parts(chunk, it));
            let located = parts.first().and_then(|part| match part {
                Location::Name { name, .. } => Some(String::from_utf8_lossy(name).into_owned()),
                _ => None,
            });
            let others =
                [value.name().to_owned(), format!("%{}", value.name()), format!("arr_{index}")];
            let names = stated_names(value).into_iter().chain(located).chain(others);
            Wanted {
                names: names.filter(|it| !it.is_empty()).collect(),
                element: value.ty().element(),
            }
        };
        Ok((tokens, inputs.into_iter().skip(tokens).enumerate().map(wanted).collect()))
    });
    found.find_or_first(Result::is_ok).unwrap_or(Ok((0, Vec::new())))
}

/// The names in the attributes of TensorFlow's and LiteRT's functions.
fn stated_names(argument: Value<'_>) -> Vec<String> {
    let Some((function, index)) =
        argument.block().and_then(|it| it.parent_op()).zip(argument.position())
    else {
        return Vec::new();
    };
    let attr = |name| mlir_analyzer_analysis::argument_attrs(function, index)?.get(name);
    let path = attr("tf_saved_model.index_path").and_then(|it| it.as_array()?.last()?.as_str());
    let listed = function
        .attr("tf.entry_function")
        .and_then(|it| it.as_dict()?.get("inputs")?.as_str()?.split(',').nth(index));
    let own = attr("tf._user_specified_name").and_then(|it| it.as_str());
    [path, own, listed].into_iter().flatten().map(str::to_owned).collect()
}
