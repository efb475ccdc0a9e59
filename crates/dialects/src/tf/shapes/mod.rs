//! The shape rule of each `tf` op.

mod control;
mod data;
mod handles;
mod linalg;
pub(super) mod nn;
pub(crate) mod proto;
mod uniform;
mod xla;

use mlir_analyzer_ir::Attr;
use mlir_analyzer_tensor::{self as tensor, Dim, Shape};

use self::data::fixed;
use crate::Hooks;
use crate::shape::rules::{self, like, ranked, shaped_by};
use crate::shape::{Rule, array, products, values};

pub(crate) use self::data::lookup;
pub(crate) use self::linalg::batch_matmul;

/// The sizes in a `#tf_type.shape`.
fn attr_shape(attr: &Attr) -> Shape {
    let sizes = attr.param("shape").and_then(Attr::as_ints);
    sizes.map_or(Shape::UNRANKED, |sizes| Shape::new(&sizes).map(|_, size| array::count(size)))
}

pub(super) fn register(hooks: &mut Hooks) {
    hooks.shapes(RULES);
    hooks.lenient("BroadcastTo Conv2D Conv3D GatherV2 ScatterNd StridedSlice XlaConvV2");
    hooks.products("MatMul _FusedMatMul BatchMatMul BatchMatMulV2 BatchMatMulV3", products::matmul);
    hooks.products("Einsum XlaEinsum", |cx| products::einsum(cx, cx.attr_str("equation")?));
    hooks.products("Conv Conv2D Conv3D _FusedConv2D", products::kernel::<-1>);
    hooks.products("DepthwiseConv2dNative", products::depthwise);
    hooks.products("Conv2DBackpropInput Conv3DBackpropInputV2", |cx| {
        nn::gradient_products(cx, cx.shape(1))
    });
    hooks.products("Conv2DBackpropFilter Conv3DBackpropFilterV2", |cx| {
        nn::gradient_products(cx, cx.result(0).shape())
    });
    hooks.products("DepthwiseConv2dNativeBackpropInput", |cx| {
        nn::gradient_products(cx, cx.shape(1).skip_back(1))
    });
    hooks.products("DepthwiseConv2dNativeBackpropFilter", |cx| {
        nn::gradient_products(cx, cx.result(0).shape().skip_back(1))
    });
}

const RULES: &[(&str, Rule)] = &[
    // Families.
    (uniform::LIKE_FIRST, like::<0>),
    (uniform::SAME_SHAPE, rules::same_shape),
    (uniform::BROADCAST, rules::broadcast),
    (uniform::SCALAR, rules::scalar),
    (uniform::LIST, ranked::<1>),
    (uniform::SHAPED_BY_FIRST, shaped_by::<0>),
    (uniform::STATED, data::stated),
    (uniform::IDENTITY, rules::identity),
    // Arithmetic on shapes.
    ("Const", data::constant),
    ("Add AddV2", values::add),
    ("Sub", values::subtract),
    ("Mul", values::multiply),
    ("Div FloorDiv TruncateDiv RealDiv", values::divide),
    ("Mod FloorMod TruncateMod", values::remainder),
    ("Maximum", values::maximum),
    ("Minimum", values::minimum),
    ("Neg", values::negate),
    ("Cast", rules::cast),
    ("Bitcast", rules::bitcast),
    ("Equal NotEqual", data::equal),
    ("Shape ShapeN", rules::shape_of),
    ("Rank", rules::rank_of),
    ("Size", rules::size_of),
    ("BroadcastArgs", array::broadcast_args),
    ("BroadcastGradientArgs", data::broadcast_gradient_args),
    // Arrays.
    ("Reshape", rules::reshape),
    ("ExpandDims", array::expand_dims),
    ("Squeeze", array::squeeze),
    ("Transpose ConjugateTranspose", array::transpose),
    ("BroadcastTo", array::broadcast_to),
    ("Tile", array::tile),
    ("Fill", array::fill),
    ("Range", array::range),
    ("LinSpace HistogramFixedWidth", |cx| cx.set(0, [array::count(cx.value(2))])),
    ("OneHot", array::one_hot),
    ("Pack", array::pack),
    ("Unpack", array::unpack),
    ("Concat", |cx| data::concat(cx, 1..cx.operand_count(), 0)),
    ("ConcatV2", |cx| {
        let last = cx.operand_count().saturating_sub(1);
        data::concat(cx, 0..last, last)
    }),
    ("ConcatOffset", |cx| cx.set_each(cx.shapes(1..cx.operand_count()))),
    ("Split", array::split),
    ("SplitV", array::split_sized),
    ("Slice", array::slice),
    ("StridedSlice", array::strided_slice),
    ("Gather", |cx| array::take(cx, &cx.shape(0), Ok(0))),
    ("GatherV2", |cx| array::take(cx, &cx.shape(0), cx.int(2))),
    ("GatherNd", array::gather_nd),
    ("ScatterNd", array::scatter_nd),
    ("Pad PadV2 MirrorPad", array::pad),
    ("MirrorPadGrad", data::unpad),
    ("Select", array::select),
    ("Where", array::where_true),
    ("Unique UniqueWithCounts", array::unique),
    ("UniqueV2 UniqueWithCountsV2", data::unique_along),
    ("TopKV2", array::top_k),
    ("DynamicStitch ParallelDynamicStitch", data::stitch),
    ("DynamicPartition", data::partition),
    ("SparseToDense", shaped_by::<1>),
    ("LowerBound UpperBound InTopK InTopKV2", like::<1>),
    ("ClipByValue Betainc", rules::elementwise),
    ("InvertPermutation", |cx| cx.set(0, cx.shape(0).with_rank(1, "the permutation")?)),
    ("EnsureShape", |cx| rules::identity(cx).and_then(|()| data::stated(cx))),
    // Reductions.
    ("All Any Max Mean Min Sum EuclideanNorm ReduceJoin", array::reduce),
    ("Prod", array::reduce_product),
    ("ArgMax ArgMin", array::arg_extreme),
    ("NthElement", |cx| cx.set(0, cx.shape(0).skip_back(1))),
    ("SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum", array::sorted_segments),
    (
        "SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2 UnsortedSegmentJoin",
        array::unsorted_segments,
    ),
    (
        "UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum",
        array::unsorted_segments,
    ),
    (uniform::SPARSE_SEGMENTS, data::with_rows::<3>),
    // Linear algebra and signals.
    (
        "MatMul SparseMatMul _FusedMatMul UniformQuantizedDot UniformQuantizedDotHybrid",
        linalg::matmul,
    ),
    ("BatchMatMul BatchMatMulV2 BatchMatMulV3", batch_matmul),
    ("Einsum XlaEinsum", linalg::einsum),
    ("Cholesky CholeskyGrad Lu MatrixInverse MatrixLogarithm MatrixSquareRoot", linalg::square),
    ("MatrixDeterminant LogMatrixDeterminant", linalg::determinant),
    ("Eig SelfAdjointEigV2 XlaSelfAdjointEig", linalg::eigen),
    ("MatrixSolve MatrixSolveLs MatrixTriangularSolve", linalg::solve),
    ("TridiagonalSolve", like::<1>),
    ("TridiagonalMatMul", like::<3>),
    ("Qr", linalg::qr),
    ("Svd", linalg::svd),
    ("Diag", linalg::diag),
    ("DiagPart", linalg::diag_part),
    ("MatrixDiag", array::matrix_diag),
    ("MatrixDiagV2 MatrixDiagV3", linalg::matrix_from_band),
    ("MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3", linalg::matrix_diag_part),
    ("RFFT", array::real_fft::<1, false>),
    ("RFFT2D", array::real_fft::<2, false>),
    ("RFFT3D", array::real_fft::<3, false>),
    ("IRFFT", array::real_fft::<1, true>),
    ("IRFFT2D", array::real_fft::<2, true>),
    ("IRFFT3D", array::real_fft::<3, true>),
    // Networks.
    ("Conv", nn::conv_any),
    ("Conv2D _FusedConv2D", nn::conv::<2>),
    ("Conv3D", nn::conv::<3>),
    ("DepthwiseConv2dNative", nn::depthwise_conv),
    ("Dilation2D", nn::dilation),
    ("Conv2DBackpropInput", nn::conv_input_gradient),
    ("DepthwiseConv2dNativeBackpropInput AvgPoolGrad", nn::gradient::<0, 4>),
    ("Conv2DBackpropFilter DepthwiseConv2dNativeBackpropFilter", nn::gradient::<1, 4>),
    ("Conv3DBackpropInputV2 AvgPool3DGrad", nn::gradient::<0, 5>),
    ("Conv3DBackpropFilterV2", nn::gradient::<1, 5>),
    ("Conv2DBackpropFilterV2 Conv3DBackpropFilter Dilation2DBackpropFilter", like::<1>),
    ("MaxPoolGradGrad MaxPoolGradGradV2 MaxPool3DGradGrad", like::<1>),
    ("AvgPool AvgPool3D MaxPool MaxPool3D MaxPoolWithArgmax", nn::pool),
    ("MaxPoolV2", nn::pool_by_operands),
    ("ExtractImagePatches ExtractVolumePatches", nn::patches),
    ("BiasAdd BiasAddV1", nn::bias_add),
    ("BiasAddGrad", nn::bias_gradient),
    ("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx", nn::batch_norm),
    ("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", nn::batch_norm_gradient),
    ("SoftmaxCrossEntropyWithLogits", nn::cross_entropy),
    ("SparseSoftmaxCrossEntropyWithLogits", nn::sparse_cross_entropy),
    ("SpaceToDepth", nn::space_to_depth),
    ("DepthToSpace", nn::depth_to_space),
    ("SpaceToBatch", |cx| nn::move_square_blocks(cx, tensor::space_to_batch)),
    ("BatchToSpace", |cx| nn::move_square_blocks(cx, tensor::batch_to_space)),
    ("SpaceToBatchND", array::space_to_batch),
    ("BatchToSpaceND", array::batch_to_space),
    ("QuantizeV2 QuantizeDownAndShrinkRange Requantize CustomAggregator", data::with_range),
    ("FakeQuantWithMinMaxVarsGradient FakeQuantWithMinMaxVarsPerChannelGradient", |cx| {
        cx.set_each(cx.shapes(1..4))
    }),
    ("UniformQuantizedAdd", |cx| cx.set(0, tensor::broadcast(&cx.shape(0), &cx.shape(1))?)),
    ("UniformQuantizedConvolution UniformQuantizedConvolutionHybrid", xla::quantized_conv),
    // Images.
    ("ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor", array::resize),
    ("ResizeNearestNeighborGrad ScaleAndTranslate", array::resize),
    ("ResizeBicubicGrad ResizeBilinearGrad ScaleAndTranslateGrad", like::<1>),
    ("CropAndResize", nn::crop_and_resize),
    ("CropAndResizeGradImage", nn::gradient::<3, 4>),
    ("CropAndResizeGradBoxes", like::<2>),
    ("ImageProjectiveTransformV2 ImageProjectiveTransformV3", nn::transform_images),
    ("DecodeAndCropJpeg DecodeBmp DecodeJpeg DecodePng", nn::decode_image),
    ("DecodeGif", |cx| fixed(cx, &[&[-1, -1, -1, 3]])),
    ("EncodePng", |cx| cx.set(0, cx.shape(0).skip_back(3))),
    ("NonMaxSuppressionV4 NonMaxSuppressionV5", |cx| {
        array::non_max_suppression(cx, cx.flag("pad_to_max_output_size"))
    }),
    ("CombinedNonMaxSuppression", |cx| fixed(cx, &[&[-1, -1, 4], &[-1, -1], &[-1, -1], &[-1]])),
    // Random numbers.
    ("Multinomial StatelessMultinomial", array::multinomial),
    ("RandomGamma RandomPoisson RandomPoissonV2", |cx| {
        cx.set(0, cx.shape_from(0).then(&cx.shape(1)))
    }),
    ("StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform", shaped_by::<2>),
    ("StatefulUniformFullInt StatefulUniformInt", shaped_by::<2>),
    ("StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg", |cx| {
        fixed(cx, &[&[1], &[2], &[]])
    }),
    ("RngReadAndSkip ExtractJpegShape SerializeSparse", |cx| fixed(cx, &[&[3]])),
    ("XlaRngBitGenerator", |cx| cx.set_each([cx.shape(1), cx.shape_from(2)])),
    // Strings, tables and sparse tensors.
    ("StringJoin", rules::elementwise),
    ("DecodeRaw DecodePaddedRaw", |cx| cx.set(0, cx.shape(0).then(&[Dim::UNKNOWN].into()))),
    ("StringSplit StringSplitV2 SparseCross SparseCrossHashed SparseCrossV2", |cx| {
        fixed(cx, &[&[-1, 2], &[-1], &[2]])
    }),
    (uniform::SPARSE, |cx| fixed(cx, &[&[-1, -1], &[-1], &[-1], &[-1]])),
    ("SparseTensorDenseMatMul", ranked::<2>),
    ("ParseExample ParseExampleV2 ParseSingleExample", data::parse_example),
    ("HashTable MutableHashTable MutableHashTableOfTensors Stack", |cx| fixed(cx, &[&[2]])),
    ("LookupTableFind LookupTableFindV2", lookup),
    // Handles.
    ("ReadVariableOp TensorArrayReadV3 StackPopV2", handles::read_variable),
    ("StackPushV2", like::<1>),
    ("VariableShape", handles::variable_shape),
    ("ResourceGather", handles::gather),
    ("ResourceGatherNd", handles::gather_nd),
    ("Assign", |cx| cx.set(0, cx.shape(1))),
    ("EmptyTensorList TensorListReserve", handles::new_list),
    ("TensorListFromTensor", handles::list_of_rows::<1>),
    ("TensorListScatter TensorListScatterV2", handles::list_of_rows::<2>),
    ("TensorListPushBack", handles::write_list::<1, false>),
    ("TensorListScatterIntoExistingList", handles::write_list::<1, true>),
    ("TensorListSetItem", handles::write_list::<2, false>),
    ("TensorListResize", handles::resize_list),
    ("TensorListGetItem", handles::get_item),
    ("TensorListPopBack", handles::pop_item),
    ("TensorListStack", handles::stack_list),
    ("TensorListGather", handles::gather_list),
    ("TensorListConcat TensorListConcatV2 TensorArrayConcatV3", handles::concat_items),
    ("TensorListElementShape", handles::list_element_shape),
    ("TensorArrayV3 TensorArrayGradV3 TensorArrayGradWithShape StackV2", handles::new_array),
    ("TensorArrayGatherV3", handles::gather_array),
    ("ZerosLike", |cx| cx.set_fact(0, &cx.fact(0).without_elements())),
    // Control flow.
    ("PartitionedCall StatefulPartitionedCall LegacyCall XlaLaunch", control::call::<0>),
    ("TPUPartitionedCall", control::call::<1>),
    ("If StatelessIf", control::if_functions),
    ("Case StatelessCase", control::case_functions),
    ("While StatelessWhile", control::while_functions),
    ("IfRegion CaseRegion", rules::branch_regions),
    ("WhileRegion", control::while_regions),
    // XLA and devices.
    ("XlaConv XlaConvV2", xla::conv),
    ("XlaDot XlaDotV2", xla::dot),
    ("XlaGather", xla::gather),
    ("XlaPad", xla::pad),
    ("XlaDynamicSlice", xla::dynamic_slice),
    ("XlaReduce XlaVariadicReduce XlaVariadicReduceV2", xla::reduce),
    ("XlaReduceWindow", xla::reduce_window),
    ("XlaScatter XlaSelectAndScatter", xla::update_elements),
    ("XlaKeyValueSort XlaVariadicSort", xla::sort),
    ("XlaSetDynamicDimensionSize XlaRemoveDynamicDimensionSize", xla::forget_size),
    ("XlaReduceScatter DTensorReduceScatter", xla::reduce_scatter),
    ("AllToAll", xla::all_to_all),
    ("CollectiveGather CollectiveGatherV2 CollectiveReduceScatterV2", |cx| {
        cx.set(0, cx.shape(0).with_dim(0, Dim::UNKNOWN))
    }),
    ("XlaBroadcastHelper", xla::broadcast_helper),
    ("XlaSpmdFullToShardShape", xla::shard),
    ("TPUPartitionedInput TPUPartitionedInputV2", xla::join_partitions),
    ("TPUPartitionedOutput TPUPartitionedOutputV2", xla::split_partitions),
    ("TPUReplicatedInput", |cx| rules::set_either(cx, &cx.facts_from(0))),
    ("TPUCopyWithDynamicShape TPUAnnotateTensorsWithDynamicShape", rules::pairwise),
    ("ApproxTopK", xla::approximate_top_k),
    ("_TPUCompileMlir", |cx| {
        (1..cx.result_count()).for_each(|program| cx.suggest(program, Shape::new(&[3])));
        cx.set(0, Shape::SCALAR)
    }),
];
