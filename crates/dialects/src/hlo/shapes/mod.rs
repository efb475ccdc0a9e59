//! The shape rules of stablehlo, mhlo and chlo. The verifiers run the same rules on written types.

mod collective;
mod elementwise;
mod linear;
mod movement;
mod regions;

pub(crate) use self::elementwise::{broadcast_operands, unless_scalar};
pub(crate) use self::movement::{broadcast_in_dim, iota};
use crate::Hooks;
use crate::shape::{products, rules, values};

/// An op that is not listed has the rule that its traits imply.
fn register_shared(hooks: &mut Hooks) {
    hooks.shape("add", |cx| elementwise::arithmetic(cx, values::add));
    hooks.shape("subtract", |cx| elementwise::arithmetic(cx, values::subtract));
    hooks.shape("multiply", |cx| elementwise::arithmetic(cx, values::multiply));
    hooks.shape("maximum", |cx| elementwise::arithmetic(cx, values::maximum));
    hooks.shape("minimum", |cx| elementwise::arithmetic(cx, values::minimum));
    hooks.shape("divide", |cx| elementwise::integers(cx, i64::checked_div));
    hooks.shape("remainder", |cx| elementwise::integers(cx, i64::checked_rem));
    hooks.shape("and", |cx| elementwise::integers(cx, |a, b| Some(a & b)));
    hooks.shape("or", |cx| elementwise::integers(cx, |a, b| Some(a | b)));
    hooks.shape("xor", |cx| elementwise::integers(cx, |a, b| Some(a ^ b)));
    hooks.shape("abs", |cx| elementwise::unary(cx, i64::checked_abs));
    hooks.shape("sign", |cx| elementwise::unary(cx, |value| Some(value.signum())));
    hooks.shape("negate", values::negate);
    hooks.shape("convert", rules::cast);
    hooks.shape("compare", elementwise::compare);
    hooks.shape("select", elementwise::select);
    hooks.shape("clamp", elementwise::clamp);
    hooks.shape("bitcast_convert", rules::bitcast);
    hooks.shape("iota", movement::iota);
    hooks.shape("dynamic_iota", movement::dynamic_iota);
    hooks.shape("reshape", movement::reshape);
    hooks.shape("dynamic_reshape", movement::dynamic_reshape);
    hooks.shape("broadcast", movement::broadcast);
    hooks.shape("broadcast_in_dim", movement::broadcast_in_dim);
    hooks.shape("dynamic_broadcast_in_dim", movement::dynamic_broadcast_in_dim);
    hooks.shape("transpose", movement::transpose);
    hooks.shape("reverse", movement::reverse);
    hooks.shape("concatenate", movement::concatenate);
    hooks.shape("slice", movement::slice);
    hooks.shape("dynamic_slice", movement::dynamic_slice);
    hooks.shape("real_dynamic_slice", movement::real_dynamic_slice);
    hooks.shape("dynamic_update_slice", movement::dynamic_update_slice);
    hooks.shape("pad", movement::pad);
    hooks.shape("dynamic_pad", movement::dynamic_pad);
    hooks.shape("gather dynamic_gather", movement::gather);
    hooks.shape("torch_index_select", movement::torch_index_select);
    hooks.shape("get_dimension_size", movement::get_dimension_size);
    hooks.shape("set_dimension_size", movement::set_dimension_size);
    hooks.shape("dot", linear::dot);
    hooks.shape("dot_general", linear::dot_general);
    hooks.shape("einsum", linear::einsum);
    hooks.shape("convolution dynamic_conv", linear::convolution);
    hooks.products("dot", products::matmul);
    hooks.products("dot_general", |cx| {
        let axes = cx.attr("dot_dimension_numbers")?.param("lhs_contracting_dimensions");
        let axes = axes.and_then(|axes| axes.as_ints()).unwrap_or_default();
        products::per_result(
            cx,
            axes.into_iter().map(|axis| cx.shape(0).dim(axis as usize)).product(),
        )
    });
    hooks.products("einsum", |cx| products::einsum(cx, cx.attr_str("einsum_config")?));
    hooks.products("convolution dynamic_conv", |cx| {
        let axis = cx.attr("dimension_numbers")?.param("kernel_output_feature_dimension");
        let axis = axis.and_then(|axis| axis.as_int()).unwrap_or(0);
        products::per_result(cx, products::per_feature(cx.shape(1), axis)?)
    });
    hooks.shape("cholesky", linear::cholesky);
    hooks.shape("triangular_solve", linear::triangular_solve);
    hooks.shape("fft", linear::fft);
    hooks.shape("batch_norm_inference batch_norm_training batch_norm_grad", linear::batch_norm);
    hooks.shape("reduce", regions::reduce);
    hooks.shape("reduce_window", regions::reduce_window);
    hooks.shape("select_and_scatter", regions::select_and_scatter);
    hooks.shape("scatter", regions::scatter);
    hooks.shape("if case", rules::branch_regions);
    hooks.shape("while", rules::while_regions);
    hooks.shape("composite", rules::call);
    hooks.shape("custom_call", regions::custom_call);
    hooks.shape("tuple", |cx| cx.set_parts(0, cx.facts_from(0)));
    hooks.shape("get_tuple_element", regions::get_tuple_element);
    hooks.shape("optimization_barrier", rules::identity);
    hooks.shape("rng", rules::shaped_by::<2>);
    hooks.shape("rng_bit_generator", |cx| cx.set(0, cx.shape(0)));
    hooks.shape("partition_id replica_id", rules::scalar);
    hooks.shape("all_gather", collective::all_gather);
    hooks.shape("reduce_scatter", collective::reduce_scatter);
    hooks.shape("all_to_all", collective::all_to_all);
    hooks.shape(
        "all_reduce collective_reduce collective_broadcast collective_permute",
        rules::pairwise,
    );
}

pub(crate) fn register_stablehlo(hooks: &mut Hooks) {
    register_shared(hooks);
    hooks.shape("unary_einsum", linear::einsum);
}

pub(crate) fn register_mhlo(hooks: &mut Hooks) {
    register_shared(hooks);
    hooks.shape("copy domain add_dependency", rules::identity);
    hooks.shape("fusion", rules::inline_region);
    hooks.shape("minimum_broadcast_shapes", rules::ranked::<1>);
    hooks.shape("ragged_dot", linear::ragged_dot);
    hooks.shape("scan", regions::scan);
    hooks.shape("topk", movement::top_k);
}

pub(crate) fn register_chlo(hooks: &mut Hooks) {
    hooks.shape("ragged_dot", linear::ragged_dot);
    hooks.shape("scan", regions::scan);
    hooks.shape("top_k", movement::top_k);
}
