//! The fused ops of TensorFlow Text. A ragged tensor is its values, and then its row splits.

use mlir_analyzer_ir::{Dict, Type};
use mlir_analyzer_rewrite::{Matched, OrMiss};

use super::Function;
use super::custom::{Kind, required_options};

pub(super) fn fuse(function: Function<'_>, name: &str, attrs: &Dict) -> Matched {
    let options = match name {
        "tftext:WhitespaceTokenizer" => tokenizer(function)?,
        "tftext:Ngrams" => ngrams(function, attrs)?,
        _ => return None.because("TFLite has no such text op"),
    };
    function.become_custom(name, &options)
}

fn is_text(ty: Type) -> bool {
    ty.element().is("tf_type.string")
}

fn is_ragged_text(types: &[Type]) -> bool {
    types.split_first().is_some_and(|(&values, splits)| {
        is_text(values)
            && (splits.is_empty() || values.rank() == Some(1))
            && splits.iter().all(|ty| ty.rank() == Some(1) && ty.element().is_int(64))
    })
}

fn tokenizer(function: Function<'_>) -> Matched<Vec<u8>> {
    let rank = match *function.inputs {
        [input] if is_text(input) => input.rank().filter(|&rank| rank <= 2),
        _ => None,
    };
    function.check(rank.is_some(), "Input should be a string tensor of rank 2 or less")?;
    function.check(
        is_ragged_text(function.results) && rank.map(|it| it + 1) == Some(function.results.len()),
        "the results should be strings, and row splits of i64 for each axis of the input",
    )?;
    Ok(Vec::new())
}

fn ngrams(function: Function<'_>, attrs: &Dict) -> Matched<Vec<u8>> {
    const OPTIONS: &[(&str, Kind)] = &[
        ("width", Kind::Integer),
        ("string_separator", Kind::Text),
        ("axis", Kind::Integer),
        ("reduction_type", Kind::Text),
    ];
    let Function { inputs, results, .. } = function;
    function.check(inputs.len() == results.len(), "Mismatched number of inputs and outputs")?;
    function.check(
        is_ragged_text(inputs) && is_ragged_text(results),
        "the arguments and the results should be strings, and then row splits of i64",
    )?;
    required_options(function, attrs, OPTIONS)
}
