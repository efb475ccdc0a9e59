//! Which element types must agree, where quantized ones count by how they are stored.

use mlir_analyzer_ir::{Attr, Code, Diagnostic, Type};
use mlir_analyzer_schema::Trait;

use crate::Hooks;
use crate::quant::Uniform;
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify_trait(Trait::KeepsElementType, gives_element_of::<0>);
    hooks.verify("fill scatter_nd select select_v2", gives_element_of::<1>);
    hooks.verify("transpose_conv conv_3d_transpose sparse_to_dense", gives_element_of::<2>);
    hooks.verify("sparse_to_dense conv_3d_transpose", gives_element_of::<3>);
    hooks.verify("conv_3d", gives_element_of::<2>);
    hooks.verify(
        "sub mul div floor_div floor_mod squared_difference prelu broadcast_args equal not_equal less less_equal
         greater greater_equal",
        |cx| operands_agree(cx, 0, 1, is_stored_alike),
    );
    hooks.verify("select select_v2 unidirectional_sequence_rnn", |cx| {
        operands_agree(cx, 1, 2, is_alike)
    });
    hooks.verify("padv2", |cx| operands_agree(cx, 0, 2, is_alike));
    hooks.verify(
        "add_n average_pool_2d batch_to_space_nd broadcast_to concatenation depth_to_space dynamic_update_slice
         expand_dims fill gather gather_nd max_pool_2d maximum minimum mirror_pad pack pad padv2 reduce_max reduce_min
         reshape resize_bilinear resize_nearest_neighbor scatter_nd select select_v2 slice space_to_batch_nd
         space_to_depth split split_v squeeze strided_slice tile topk_v2 transpose unpack",
        keeps_scale,
    );
    hooks.verify("fake_quant", |cx| {
        ensure!(cx at cx.at_attr("narrow_range"), !cx.flag("narrow_range"), Code::InvalidAttribute,
            "`narrow_range` must be `false`");
        Ok(())
    });
}

fn storage(element: Type) -> Option<Type> {
    element.as_dialect()?.param("storage").and_then(Attr::as_type)
}

/// Equal, or quantized to the same width.
pub(super) fn is_stored_alike(a: Type, b: Type) -> bool {
    a == b || storage(a).zip(storage(b)).is_some_and(|(a, b)| a.width() == b.width())
}

/// The same, or two types that a model file does not tell apart.
pub(super) fn is_alike(a: Type, b: Type) -> bool {
    let is_byte = |ty: Type| ty.is("tf_type.quint8") || ty.is_unsigned() && ty.width() == Some(8);
    is_stored_alike(a, b) || is_byte(a) && is_byte(b)
}

fn gives_element_of<const OPERAND: usize>(cx: &Check<'_>) -> Verdict {
    let operand =
        cx.op.operand(OPERAND).filter(|operand| !operand.ty().is_none()).or_unchecked()?;
    let (given, result) = (operand.ty().element(), cx.result(0)?.element());
    let is_nibble =
        |ty: Type| storage(ty).unwrap_or(ty).as_integer().is_some_and(|(width, _)| width == 4);
    if is_alike(given, result) || is_nibble(given) && is_nibble(result) {
        return Ok(());
    }
    let message =
        format!("the result must have this operand's element type, `{given}`, not `{result}`");
    Err(Diagnostic::new(Code::TypeMismatch, cx.at_operand(OPERAND), message)
        .label(operand, "defined here")
        .into())
}

pub(super) fn operands_agree(
    cx: &Check<'_>,
    first: usize,
    second: usize,
    agree: fn(Type, Type) -> bool,
) -> Verdict {
    let (ours, theirs) = (cx.operand(first)?.element(), cx.operand(second)?.element());
    if agree(ours, theirs) {
        return Ok(());
    }
    let name = |index: usize| cx.def.operands.get(index).map(|operand| operand.name).or_unchecked();
    let message = format!(
        "`{}` and `{}` must agree in element type, but have `{ours}` and `{theirs}`",
        name(first)?,
        name(second)?
    );
    let error = Diagnostic::new(Code::TypeMismatch, cx.at_operand(second), message);
    Err(error.label(cx.at_operand(first), format!("this has `{ours}`")).into())
}

/// An op that only moves stored values cannot change what they stand for.
fn keeps_scale(cx: &Check<'_>) -> Verdict {
    let elements = cx.op.operand_types().chain(cx.op.result_types()).map(Type::element);
    let mut quantized = elements.filter(|element| element.is("quant.uniform"));
    let first = quantized.next().or_unchecked()?;
    for other in quantized.filter(|&other| other != first) {
        let (ours, theirs) = Uniform::of(first).zip(Uniform::of(other)).or_unchecked()?;
        let moves_axis = matches!(
            cx.op.name().mnemonic(),
            "reshape" | "transpose" | "broadcast_to" | "dynamic_update_slice"
        ) && ours.axis.and(theirs.axis).is_some()
            && (&ours.scales, &ours.zero_points, ours.expressed)
                == (&theirs.scales, &theirs.zero_points, theirs.expressed);
        // This one kernel rescales its inputs.
        let rescales = cx.op.is("tfl.concatenation")
            && ours.storage.is_unsigned()
            && ours.storage.width() == Some(8);
        ensure!(
            cx,
            moves_axis && is_stored_alike(first, other)
                || rescales && ours.storage == theirs.storage,
            Code::TypeMismatch,
            "the op cannot change how values are quantized, but has `{first}` and `{other}`"
        );
    }
    Ok(())
}
