//! The shape rules of stablehlo, mhlo and chlo. The verifiers run the same rules on written types.

mod collective;
pub(super) mod elementwise;
mod linear;
mod movement;
mod regions;

use crate::shape::{Rule, rules, values};

/// The rule of a stablehlo or mhlo op, unless its traits say it all.
pub(crate) fn rule(mnemonic: &str) -> Option<Rule> {
    Some(match mnemonic {
        "add" => |cx| elementwise::arithmetic(cx, values::add),
        "subtract" => |cx| elementwise::arithmetic(cx, values::subtract),
        "multiply" => |cx| elementwise::arithmetic(cx, values::multiply),
        "maximum" => |cx| elementwise::arithmetic(cx, values::maximum),
        "minimum" => |cx| elementwise::arithmetic(cx, values::minimum),
        "divide" => |cx| elementwise::integers(cx, i64::checked_div),
        "remainder" => |cx| elementwise::integers(cx, i64::checked_rem),
        "and" => |cx| elementwise::integers(cx, |a, b| Some(a & b)),
        "or" => |cx| elementwise::integers(cx, |a, b| Some(a | b)),
        "xor" => |cx| elementwise::integers(cx, |a, b| Some(a ^ b)),
        "abs" => |cx| elementwise::unary(cx, i64::checked_abs),
        "sign" => |cx| elementwise::unary(cx, |value| Some(value.signum())),
        "negate" => values::negate,
        "convert" => rules::cast,
        "compare" => elementwise::compare,
        "select" => elementwise::select,
        "clamp" => elementwise::clamp,
        "bitcast_convert" => rules::bitcast,

        "iota" => movement::iota,
        "dynamic_iota" => rules::shaped_by::<0>,
        "reshape" => movement::reshape,
        "dynamic_reshape" => movement::dynamic_reshape,
        "broadcast" => movement::broadcast,
        "broadcast_in_dim" => movement::broadcast_in_dim,
        "dynamic_broadcast_in_dim" => movement::dynamic_broadcast_in_dim,
        "transpose" => movement::transpose,
        "reverse" => movement::reverse,
        "concatenate" => movement::concatenate,
        "slice" => movement::slice,
        "dynamic_slice" => movement::dynamic_slice,
        "real_dynamic_slice" => movement::real_dynamic_slice,
        "dynamic_update_slice" => movement::dynamic_update_slice,
        "pad" => movement::pad,
        "dynamic_pad" => movement::dynamic_pad,
        "gather" | "dynamic_gather" => movement::gather,
        "torch_index_select" => movement::torch_index_select,
        "get_dimension_size" => movement::get_dimension_size,
        "set_dimension_size" => movement::set_dimension_size,
        "topk" => movement::top_k,

        "dot" => linear::dot,
        "dot_general" => linear::dot_general,
        "ragged_dot" => linear::ragged_dot,
        "einsum" | "unary_einsum" => linear::einsum,
        "convolution" | "dynamic_conv" => linear::convolution,
        "cholesky" => linear::cholesky,
        "triangular_solve" => linear::triangular_solve,
        "fft" => linear::fft,
        "batch_norm_inference" | "batch_norm_training" | "batch_norm_grad" => linear::batch_norm,

        "reduce" => regions::reduce,
        "reduce_window" => regions::reduce_window,
        "select_and_scatter" => regions::select_and_scatter,
        "scatter" => regions::scatter,
        "scan" => regions::scan,
        "if" | "case" => rules::branch_regions,
        "while" => rules::while_regions,
        "fusion" => rules::inline_region,
        "composite" => rules::call,
        "custom_call" => regions::custom_call,
        "tuple" => |cx| cx.set_parts(0, cx.facts_from(0)),
        "get_tuple_element" => regions::get_tuple_element,
        "optimization_barrier" | "copy" | "domain" | "add_dependency" => rules::identity,

        "rng" => rules::shaped_by::<2>,
        "rng_bit_generator" => |cx| cx.set(0, cx.shape(0)),
        "partition_id" | "replica_id" => rules::scalar,
        "minimum_broadcast_shapes" => rules::ranked::<1>,
        "all_gather" => collective::all_gather,
        "reduce_scatter" => collective::reduce_scatter,
        "all_to_all" => collective::all_to_all,
        "all_reduce" | "collective_reduce" | "collective_broadcast" | "collective_permute" => {
            rules::pairwise
        }
        _ => return None,
    })
}

/// As [`rule`], for chlo.
pub(crate) fn chlo_rule(mnemonic: &str) -> Option<Rule> {
    match mnemonic {
        "top_k" => rule("topk"),
        "ragged_dot" | "scan" => rule(mnemonic),
        _ if mnemonic.starts_with("broadcast_") => {
            Some(|cx| cx.set(0, elementwise::broadcast_operands(cx)?))
        }
        _ => None,
    }
}
