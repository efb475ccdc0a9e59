//! Constants, and casts to and from quantized types.

use mlir_analyzer_interpreter::Runs;
use mlir_analyzer_ir::Code;
use mlir_analyzer_semantics::shape::Known;
use mlir_analyzer_semantics::shape::rules::like;
use mlir_analyzer_semantics::verify::{Check, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::Shape;
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_tf::ops::checks::shape;

use super::sparse::expand;
use crate::names::tfl::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[BLOCKWISE_DEQUANTIZE]).verify(blocks).shape(like::<0>);
    rows.row(&[BLOCKWISE_QUANTIZE]).verify(blocks).shape(|cx| cx.set(0, cx.shape(0)));
    rows.row(&[DENSIFY, DEQUANTIZE]).shape(like::<0>).kernel(|call| call.tensor(0));
    rows.row(&[FAKE_QUANT]).verify(|cx| {
        ensure!(cx at cx.at_attr("narrow_range"), !cx.flag("narrow_range"), Code::InvalidAttribute,
            "`narrow_range` must be `false`");
        Ok(())
    }).shape(like::<0>).runs_as(tf::FAKE_QUANT_WITH_MIN_MAX_ARGS);
    rows.row(&[NUMERIC_VERIFY])
        .shape(like::<0>)
        .kernel(|call| call.tensor(0)?.sub(&call.tensor(1)?));
    rows.row(&[PSEUDO_CONST]).kernel(|call| call.tensor_attr("value"));
    rows.row(&[PSEUDO_QCONST])
        .shape(|cx| cx.set(0, Shape::of(cx.attr("value")?.value_type().known()?)))
        .kernel(|call| call.tensor_attr("value"));
    rows.row(&[PSEUDO_SPARSE_CONST, PSEUDO_SPARSE_QCONST])
        .shape(|cx| cx.set(0, Shape::of(cx.attr("value")?.value_type().known()?)))
        .kernel(expand);
    rows.row(&[QUANTIZE]).kernel(|call| call.tensor(0));
}

fn blocks(cx: &Check<'_>) -> Verdict {
    let (block, input) = (cx.ints("block_shape")?, shape(cx, 0));
    ensure!(cx at cx.at_attr("block_shape"), block.iter().all(|&size| size > 0), Code::InvalidAttribute,
        "the sizes of a block must be positive");
    let sizes = cx.shapes(input.with_rank(block.len(), "a tensor with such blocks"))?;
    sizes
        .into_iter()
        .zip(block)
        .try_for_each(|(size, block)| cx.shapes(size.divide(block, "a size")).map(drop))
}
