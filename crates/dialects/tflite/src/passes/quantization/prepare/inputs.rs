//! The ranges of a function's arguments.

use mlir_analyzer_ir::Place;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss};
use mlir_analyzer_tensor::require;

use super::Settings;
use crate::passes::quantization::casts::after_quantize;
use crate::passes::quantization::params::{Format, Range, is_float_tensor};

pub(super) enum InputRanges {
    Unknown,
    /// Every argument lies in [0, 255].
    Bytes,
    Each(Vec<Option<Range>>),
}

impl InputRanges {
    /// Each item is `min|max`, or `|` for an argument that has no range.
    pub(super) fn parse(items: &[&str]) -> Result<InputRanges, String> {
        let range = |item: &&str| match item.split_once('|').unwrap_or((item, "?")) {
            ("", _) | (_, "") => Ok(None),
            (min, max) => match (min.parse::<f64>(), max.parse::<f64>()) {
                (Ok(min), Ok(max)) if min <= max && (max - min).is_finite() => {
                    Ok(Some(Range { min, max }))
                }
                _ => Err(format!("`input-ranges` takes ranges such as `-1|1`, not `{item}`")),
            },
        };
        items.iter().map(range).collect::<Result<_, _>>().map(InputRanges::Each)
    }

    /// Adds casts after the float arguments that have none.
    pub(super) fn mark_arguments(&self, function: Match<'_>, settings: &Settings) -> Matched {
        let entry = function.op.entry(0).or_unrelated()?;
        function.insert_at(Place::Start(entry.id()));
        let format = Format { is_legacy: false, ..settings.activations };
        for (index, argument) in entry.arguments().enumerate() {
            if !is_float_tensor(argument.ty()) || after_quantize(argument).is_some() {
                continue;
            }
            let range = match self {
                InputRanges::Unknown => None,
                InputRanges::Bytes => Some(Range { min: 0.0, max: 255.0 }),
                InputRanges::Each(ranges) => {
                    require!(
                        ranges.len() == entry.arguments().len(),
                        "`@main` is left as it is, since it does not have a range for each argument"
                    );
                    ranges[index]
                }
            };
            let argument = function.val(argument.id());
            let covering =
                |range: Range| format.covering(argument.element(), &[range.not_too_narrow()], None);
            if let Some(element) = range.and_then(covering) {
                function
                    .replace_uses(argument, settings.casts.pair(function, argument, element))?;
            }
        }
        Ok(())
    }
}
