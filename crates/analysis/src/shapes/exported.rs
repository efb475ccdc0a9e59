//! The names that `jax.export` gives to dynamic sizes.
//!
//! An inner function takes each as a number. The entry point has them only in the messages of its
//! assertions, whose placeholders stand for the sizes of arguments.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_ir::Op;
use mlir_analyzer_ir::Value;
use mlir_analyzer_ir::ValueId;
use mlir_analyzer_semantics::shape::Fact;
use mlir_analyzer_tensor::Dim;
use rustc_hash::FxHashMap;
/// What holds for the arguments of a function, by their ids.
#[derive(Default)]
pub(super) struct Names {
    sizes: FxHashMap<(ValueId, usize), Dim>,
}

impl Names {
    pub(super) fn of(function: Op<'_>) -> Names {
        let mut names = Names::default();
        let arguments = function.entry(0).into_iter().flat_map(|block| block.arguments());
        if arguments.into_iter().all(|it| Fact::is_static_type(it.ty())) {
            return names;
        }
        for op in function.entry(0).into_iter().flat_map(|block| block.ops()) {
            if op.attr("call_target_name").and_then(Attr::as_str) != Some("shape_assertion") {
                continue;
            }
            let message = op.attr("error_message").and_then(Attr::as_str).unwrap_or_default();
            for (placeholder, spelling) in specifications(message) {
                let axis = op.operand(placeholder + 1).and_then(measured_axis);
                names.sizes.extend(axis.map(|axis| (axis, spelling)).filter(|it| it.1.is_named()));
            }
        }
        names
    }

    pub(super) fn size(&self, argument: Value<'_>, axis: usize) -> Option<Dim> {
        self.sizes.get(&(argument.id(), axis)).copied()
    }
}

/// The size that an argument passes as its value.
pub(super) fn passed_size(function: Op<'_>, index: usize) -> Option<Dim> {
    let name = crate::argument_attrs(function, index)?.get("jax.global_constant")?.as_str()?;
    (name != "_platform_index").then(|| Dim::named(name))
}

/// Each size that a message specifies, after the number of its placeholder.
fn specifications(message: &str) -> impl Iterator<Item = (usize, Dim)> {
    const MARK: &str = "specification '";
    message.match_indices(MARK).filter_map(|(at, _)| {
        let (spelling, after) = message[at + MARK.len()..].split_once('\'')?;
        let number = match after.starts_with(" for dimension") {
            true => after.split_once("(= {")?.1,
            false => message[..at].strip_suffix("}) and the ")?.rsplit_once('{')?.1,
        };
        Some((usize::from(number.split('}').next()?.parse::<u16>().ok()?), Dim::named(spelling)))
    })
}

/// The value and the axis whose size this is.
fn measured_axis(size: Value<'_>) -> Option<(ValueId, usize)> {
    let mut op = size.producer()?;
    if op.name().mnemonic() == "convert" {
        op = op.operand(0)?.producer()?;
    }
    let axis = op.attr("dimension").filter(|_| op.name().mnemonic() == "get_dimension_size")?;
    Some((op.operand(0)?.id(), axis.as_int()?.try_into().ok()?))
}
