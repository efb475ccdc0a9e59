//! The shape rule of each `tfl` op. Those that work element by element follow from their traits.

use mlir_analyzer_tensor::{
    self as tensor, ConvDims, Convolution, Dim, Pad, Padding, Shape, Window,
};

use crate::Hooks;
use crate::shape::rules::{self, like, shaped_by};
use crate::shape::{Context, Known, Outcome, Rule, Stop, array, products, values};
use crate::tf::shapes::{batch_matmul, lookup};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.shapes(RULES);
    hooks.products("conv_2d fully_connected", products::kernel::<0>);
    hooks.products("conv_3d depthwise_conv_2d", products::kernel::<-1>);
    hooks.products("batch_matmul", products::matmul);
    hooks.products("transpose_conv", |cx| {
        Ok(cx.shape(2).element_count() * products::per_feature(cx.shape(1), -1)?)
    });
}

const RULES: &[(&str, Rule)] = &[
    ("pseudo_qconst pseudo_sparse_const pseudo_sparse_qconst", |cx| {
        cx.set(0, Shape::of(cx.attr("value")?.value_type().known()?))
    }),
    (
        "ceil floor round cos sin square exp log densify dequantize fake_quant cumsum reverse_v2
        reverse_sequence l2_normalization local_response_normalization matrix_set_diag
        dynamic_update_slice blockwise_dequantize NumericVerify",
        like::<0>,
    ),
    ("blockwise_quantize", |cx| cx.set(0, cx.shape(0))),
    ("add", |cx| arithmetic(cx, values::add)),
    ("sub", |cx| arithmetic(cx, values::subtract)),
    ("mul", |cx| arithmetic(cx, values::multiply)),
    ("div floor_div", |cx| arithmetic(cx, values::divide)),
    ("floor_mod", values::remainder),
    ("maximum", values::maximum),
    ("minimum", values::minimum),
    ("neg", values::negate),
    ("right_shift", rules::broadcast),
    ("add_n", rules::same_shape),
    ("cast", rules::cast),
    ("bitcast", rules::bitcast),
    ("select", array::select),
    ("sum mean reduce_min reduce_max reduce_any reduce_all", array::reduce),
    ("reduce_prod", array::reduce_product),
    ("arg_max arg_min", array::arg_extreme),
    ("segment_sum", array::sorted_segments),
    (
        "unsorted_segment_sum unsorted_segment_prod unsorted_segment_min unsorted_segment_max",
        array::unsorted_segments,
    ),
    ("topk_v2", array::top_k),
    ("unique", array::unique),
    ("where", array::where_true),
    ("average_pool_2d max_pool_2d", pool),
    ("conv_2d", |cx| conv(cx, &["h", "w"], ConvDims::channels_last(2))),
    ("depthwise_conv_2d", |cx| {
        conv(cx, &["h", "w"], ConvDims { batch: 3, feature: 0, spatial: vec![1, 2] })
    }),
    ("conv_3d", |cx| conv(cx, &["d", "h", "w"], ConvDims::spatial_first(3))),
    ("transpose_conv", |cx| transposed_conv(cx, 4, cx.shape(1).dim(0))),
    ("conv_3d_transpose", |cx| transposed_conv(cx, 5, cx.shape(1).dim(3))),
    ("fully_connected", fully_connected),
    ("batch_matmul", batch_matmul),
    ("embedding_lookup", |cx| cx.set(0, tensor::take(&cx.shape(1), &cx.shape(0), 0, 0)?)),
    ("resize_bilinear resize_nearest_neighbor", array::resize),
    ("non_max_suppression_v4 non_max_suppression_v5", |cx| array::non_max_suppression(cx, true)),
    ("rfft2d", array::real_fft::<2, false>),
    ("shape", rules::shape_of),
    ("rank", rules::rank_of),
    ("reshape", rules::reshape),
    ("expand_dims", array::expand_dims),
    ("squeeze", array::squeeze),
    ("transpose", array::transpose),
    ("broadcast_to", array::broadcast_to),
    ("broadcast_args", array::broadcast_args),
    ("tile", array::tile),
    ("fill", array::fill),
    ("range", array::range),
    ("one_hot", array::one_hot),
    ("concatenation", |cx| values::concat(cx, 0..cx.operand_count(), cx.attr_int("axis")?)),
    ("pack", array::pack),
    ("unpack", array::unpack),
    ("split", array::split),
    ("split_v", array::split_sized),
    ("slice", array::slice),
    ("strided_slice", array::strided_slice),
    ("gather", |cx| array::take(cx, &cx.shape(0), cx.attr_int("axis"))),
    ("gather_nd", array::gather_nd),
    ("scatter_nd", array::scatter_nd),
    ("sparse_to_dense", shaped_by::<1>),
    ("pad padv2 mirror_pad", array::pad),
    ("dilate", dilate),
    ("matrix_diag", array::matrix_diag),
    ("space_to_batch_nd", array::space_to_batch),
    ("batch_to_space_nd", array::batch_to_space),
    ("space_to_depth", |cx| {
        cx.set(0, tensor::space_to_depth(&cx.shape(0), cx.attr_int("block_size")?, 3)?)
    }),
    ("depth_to_space", |cx| {
        cx.set(0, tensor::depth_to_space(&cx.shape(0), cx.attr_int("block_size")?, 3)?)
    }),
    ("basic_lstm", basic_lstm),
    // The recurrent weights of the output gate have a column for each output.
    ("lstm unidirectional_sequence_lstm", |cx| {
        let output_state = cx.shape(18).dim_back(0);
        set_features(
            cx,
            &[Some(cx.shape(8).dim(1)).filter(|it| it.is_static()).unwrap_or(output_state)],
        )
    }),
    ("bidirectional_sequence_lstm", bidirectional_lstm),
    ("unidirectional_sequence_rnn", |cx| set_features(cx, &[cx.shape(1).dim(0)])),
    ("svdf", |cx| {
        set_features(
            cx,
            &[cx.shape(1).dim(0).divide(cx.attr_int("rank")?, "the number of filters")?],
        )
    }),
    ("read_variable", |cx| cx.set_facts(&cx.fact(0).parts())),
    ("hashtable_find", lookup),
    ("random_uniform random_standard_normal", shaped_by::<0>),
    ("multinomial", array::multinomial),
    ("if", rules::branch_regions),
    ("while", rules::while_regions),
    ("poly_call custom_tf control_node", rules::inline_region),
];

/// An activation changes the elements.
fn arithmetic(cx: &mut Context<'_>, rule: Rule) -> Outcome {
    match cx.attr_str("fused_activation_function") {
        Ok("NONE") | Err(_) => rule(cx),
        Ok(_) => rules::broadcast(cx),
    }
}

/// The window along the axis whose attributes have that letter.
fn window(cx: &Context<'_>, axis: &str) -> Outcome<Window> {
    let padding = match cx.attr_str("padding")? {
        "SAME" => Padding::Same,
        "VALID" => Padding::VALID,
        _ => return Err(Stop::Unknown),
    };
    let stride = cx.attr_int(&format!("stride_{axis}"))?;
    let dilation = cx.attr_int(&format!("dilation_{axis}_factor")).unwrap_or(1);
    Ok(Window { stride, dilation, padding, ..Window::default() })
}

fn pool(cx: &mut Context<'_>) -> Outcome {
    let sizes = [1, cx.attr_int("filter_height")?, cx.attr_int("filter_width")?, 1].map(Dim::new);
    let windows = [Window::default(), window(cx, "h")?, window(cx, "w")?, Window::default()];
    cx.set(0, tensor::pool(&cx.shape(0), &sizes, &windows)?)
}

/// The sizes of `conv_2d`, whatever the input's channels and the filter's.
pub(super) fn conv_sizes(cx: &mut Context<'_>) -> Outcome {
    let (layout, windows) = (ConvDims::channels_last(2), vec![window(cx, "h")?, window(cx, "w")?]);
    let filter = cx.shape(1).with_dim(3, Dim::UNKNOWN);
    cx.set(0, Convolution::new(layout.clone(), layout, windows).apply(&cx.shape(0), &filter)?)
}

fn conv(cx: &mut Context<'_>, axes: &[&str], kernel: ConvDims) -> Outcome {
    let windows = axes.iter().map(|axis| window(cx, axis)).collect::<Outcome<_>>()?;
    let conv = Convolution::new(ConvDims::channels_last(axes.len()), kernel, windows);
    cx.set(0, conv.apply(&cx.shape(0), &cx.shape(1))?)
}

/// `(output shape, filter, input, bias)`.
fn transposed_conv(cx: &mut Context<'_>, rank: usize, features: Dim) -> Outcome {
    let stated = Shape::from(cx.shape_from(0).with_rank(rank, "the output")?);
    cx.set(0, stated.clone())?;
    let batch = if stated.dim(0).is_static() { stated.dim(0) } else { cx.shape(2).dim(0) };
    cx.set(0, Shape::of_rank(rank).with_dim(0, batch).with_dim(rank - 1, features))
}

/// Unless its axes are kept, the input is cut into rows as long as the filter's.
fn fully_connected(cx: &mut Context<'_>) -> Outcome {
    let (input, [units, depth]) = (cx.shape(0), cx.shape(1).unpack("the filter")?);
    if !cx.flag("keep_num_dims") {
        return cx
            .set(0, [input.element_count().divide(depth, "the number of input elements")?, units]);
    }
    input.dim_back(0).meet(depth, "the contracted sizes")?;
    set_features(cx, &[units])
}

/// Each result is like the input, with another last size.
fn set_features(cx: &mut Context<'_>, features: &[Dim]) -> Outcome {
    let steps = cx.shape(0).skip_back(1);
    cx.set_each(features.iter().map(|&size| steps.then(&[size].into())))
}

/// The activation, the state, and two temporaries: the joined inputs and the four gates.
fn basic_lstm(cx: &mut Context<'_>) -> Outcome {
    let (units, weights) = (cx.shape(1).dim_back(0), cx.shape(2));
    set_features(cx, &[units, units, weights.dim(1), weights.dim(0)])
}

fn bidirectional_lstm(cx: &mut Context<'_>) -> Outcome {
    let (forward, backward) = (cx.shape(8).dim(1), cx.shape(25).dim(1));
    match cx.flag("merge_outputs") {
        true => set_features(cx, &[forward + backward]),
        false => set_features(cx, &[forward, backward]),
    }
}

fn dilate(cx: &mut Context<'_>) -> Outcome {
    let input = cx.shape(0);
    let spread = |by: Dim| Pad { interior: by - 1, ..Pad::edges(0, 0) };
    let pads: Vec<_> = array::per_axis(cx, 1, &input)?.into_iter().map(spread).collect();
    cx.set(0, tensor::pad(&input, &pads)?)
}
