//! TensorFlow's ops that a newer or simpler op stands for.

use mlir_analyzer_ir::{Attr, Dense, Type};
use mlir_analyzer_rewrite::{Building, Match, Matched, Pattern, Val, pattern};
use mlir_analyzer_schema::OPERAND_SEGMENTS;
use mlir_analyzer_tensor::require;

use super::{constant, heir, scalar_i32};
use crate::names::tf;

pub(crate) const CANONICAL: &[Pattern] = &[
    pattern!(&[tf::ADD], add),
    pattern!(&[tf::BATCH_MAT_MUL, tf::BATCH_MAT_MUL_V2], batch_product_of_matrices),
    pattern!(&[tf::BATCH_MAT_MUL], static_batch_product),
    pattern!(&[tf::BATCH_TO_SPACE], batch_to_space),
    pattern!("upgrade_bias_add_v1", &[tf::BIAS_ADD_V1], |m| {
        successor(m, tf::BIAS_ADD, "").attr("data_format", Attr::string("NHWC")).replacing(m)
    }),
    pattern!(&[tf::CONCAT], concat),
    pattern!(&[tf::FUSED_BATCH_NORM], batch_norm),
    pattern!("gather", &[tf::GATHER], |m| gather(m, m.operand(0)?, m.operand(1)?)),
    pattern!(&[tf::HASH_TABLE], hash_table),
    pattern!(&[tf::MATRIX_DIAG], matrix_diag),
    pattern!(&[tf::MATRIX_SET_DIAG], matrix_set_diag),
    pattern!("upgrade_matrix_set_diag_v2", &[tf::MATRIX_SET_DIAG_V2], |m| {
        successor(m, tf::MATRIX_SET_DIAG_V3, "")
            .attr("align", Attr::string("LEFT_LEFT"))
            .replacing(m)
    }),
    pattern!(&[tf::NON_MAX_SUPPRESSION_V3], suppression),
    pattern!("upgrade_quantize_and_dequantize_v2", &[tf::QUANTIZE_AND_DEQUANTIZE_V2], |m| {
        successor(m, tf::QUANTIZE_AND_DEQUANTIZE_V4, QUANTIZATION).replacing(m)
    }),
    pattern!(&[tf::READ_VARIABLE_OP], read_of_cast),
    pattern!(&[tf::TENSOR_LIST_GET_ITEM], item_of_tensor),
    pattern!("upgrade_variable", &[tf::VARIABLE], |m| {
        successor(m, tf::VARIABLE_V2, "shape container shared_name").replacing(m)
    }),
    pattern!(
        "unused_initialization_check",
        &[tf::VAR_IS_INITIALIZED_OP],
        |m| if m.op.is_unused() { m.erase() } else { Ok(()) }
    ),
    pattern!(&[tf::XLA_CONV], xla_convolution),
    pattern!(&[tf::XLA_REDUCE, tf::XLA_VARIADIC_REDUCE], xla_reduction),
];

const QUANTIZATION: &str = "axis narrow_range num_bits range_given round_mode signed_input";

/// An op with the same operands, and those of the attributes that are named.
fn successor<'a>(m: Match<'a>, name: &str, attrs: &str) -> Building<'a> {
    heir(m, name, m.all_operands()).copy(m, attrs)
}

fn add(m: Match<'_>) -> Matched {
    require!(m.op.operand_types().all(|ty| Dense::element_bytes(ty.element()).is_some()));
    successor(m, tf::ADD_V2, "").replacing(m)
}

fn batch_product_of_matrices(m: Match<'_>) -> Matched {
    require!(m.op.operand_types().all(|ty| ty.rank() == Some(2)));
    let is_conjugated =
        m.ty()?.element().as_complex().is_some() && (m.flag("adj_x") || m.flag("adj_y"));
    require!(!is_conjugated, "MatMul transposes, but does not conjugate");
    let names = [
        ("grad_a", "grad_x"),
        ("grad_b", "grad_y"),
        ("transpose_a", "adj_x"),
        ("transpose_b", "adj_y"),
    ];
    let product = successor(m, tf::MAT_MUL, "");
    names.iter().fold(product, |it, (new, old)| it.attr(new, Attr::bool(m.flag(old)))).replacing(m)
}

/// The newer op broadcasts, so it would let pass dynamic shapes that the older one refuses.
fn static_batch_product(m: Match<'_>) -> Matched {
    require!(m.op.operand_types().all(|ty| ty.static_shape().is_some()));
    successor(m, tf::BATCH_MAT_MUL_V2, "adj_x adj_y grad_x grad_y").replacing(m)
}

fn batch_to_space(m: Match<'_>) -> Matched {
    let [input, crops] = m.operands()?;
    require!(input.rank()? == 4 && crops.rank()? == 2);
    let block = constant(m, Dense::list(64, [m.int("block_size")?; 2]));
    heir(m, tf::BATCH_TO_SPACE_ND, [input, block, crops]).replacing(m)
}

fn concat(m: Match<'_>) -> Matched {
    let axis = m.operand(0)?;
    heir(m, tf::CONCAT_V2, m.all_operands().into_iter().skip(1).chain([axis])).replacing(m)
}

fn batch_norm(m: Match<'_>) -> Matched {
    let types = m.op.result_types().chain([Type::unranked_tensor(Type::f32())]);
    let results = m.build(tf::FUSED_BATCH_NORM_V3, m.all_operands()).attrs_of(m).values(types);
    m.replace(results.into_iter().take(m.op.result_ids().len()))
}

fn gather<'a>(m: Match<'a>, from: Val<'a>, indices: Val<'a>) -> Matched {
    heir(m, tf::GATHER_V2, [from, indices, scalar_i32(m, 0)])
        .attr("batch_dims", Attr::i64(0))
        .replacing(m)
}

fn item_of_tensor(m: Match<'_>) -> Matched {
    gather(m, m.operand(0)?.made_by(tf::TENSOR_LIST_FROM_TENSOR)?.operand(0)?, m.operand(1)?)
}

/// The table and its users change together, since the newer ones pass a resource.
fn hash_table(m: Match<'_>) -> Matched {
    let old = m.result()?;
    let is_known = |user: Match<'_>| {
        user.is([tf::INITIALIZE_TABLE_FROM_TEXT_FILE, tf::LOOKUP_TABLE_SIZE, tf::LOOKUP_TABLE_FIND])
    };
    require!(old.use_count() > 0 && old.users().all(is_known));
    let ty = Type::tensor([], m.parse_type("!tf_type.resource")?);
    let table = successor(
        m,
        tf::HASH_TABLE_V2,
        "container shared_name use_node_name_sharing key_dtype value_dtype",
    )
    .value(ty);
    for user in old.users() {
        let (op, name) = (user.id(), format!("{}V2", user.name()));
        m.then(move |rewriter| rewriter.body.rename_op(op, name.as_str()));
    }
    m.replace([table])
}

fn matrix_diag(m: Match<'_>) -> Matched {
    let diagonal = m.operand(0)?;
    require!(Dense::element_bytes(diagonal.element()).is_some());
    let [offset, rows, columns] = [0, -1, -1].map(|value| scalar_i32(m, value));
    let padding = constant(m, Dense::scalar(diagonal.element(), 0.0));
    heir(m, tf::MATRIX_DIAG_V3, [diagonal, offset, rows, columns, padding])
        .attr("align", Attr::string("RIGHT_LEFT"))
        .replacing(m)
}

fn matrix_set_diag(m: Match<'_>) -> Matched {
    let [input, diagonal] = m.operands()?;
    heir(m, tf::MATRIX_SET_DIAG_V3, [input, diagonal, scalar_i32(m, 0)])
        .attr("align", Attr::string("RIGHT_LEFT"))
        .replacing(m)
}

fn suppression(m: Match<'_>) -> Matched {
    let newer = successor(m, tf::NON_MAX_SUPPRESSION_V4, "")
        .attr("pad_to_max_output_size", Attr::bool(false));
    m.replace([newer.values([m.ty()?, Type::tensor([], Type::int(32))])[0]])
}

fn read_of_cast(m: Match<'_>) -> Matched {
    let handle = m.operand(0)?;
    let [uncast] = handle.made_by(tf::CAST)?.operands()?;
    require!(handle.users().all(|user| user.is(tf::READ_VARIABLE_OP)));
    // All reads change at once, so that the users are looked through just once.
    handle.users().try_for_each(|read| read.set_operand(0, uncast))
}

fn xla_convolution(m: Match<'_>) -> Matched {
    successor(m, tf::XLA_CONV_V2, "dimension_numbers precision_config")
        .attr("batch_group_count", Attr::i64(1))
        .replacing(m)
}

fn xla_reduction(m: Match<'_>) -> Matched {
    let count = m.op.operand_ids().len() as i64 / 2;
    successor(m, tf::XLA_VARIADIC_REDUCE_V2, "dimensions_to_reduce reducer")
        .attr(OPERAND_SEGMENTS, Attr::i32_array([count; 2]))
        .replacing(m)
}
