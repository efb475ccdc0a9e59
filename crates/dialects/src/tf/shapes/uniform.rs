//! The families of ops that share one plain rule.

/// Each result is the operand at its position.
pub(super) const IDENTITY: &str = "
    Copy CopyHost DebugIdentity DebugIdentityV2 DebugIdentityV3 DeepCopy GuaranteeConst Identity
    IdentityN PreventGradient Print RefIdentity Snapshot StopGradient XlaClusterOutput
    XlaOptimizationBarrier XlaSetBound XlaSharding _ArrayToList _ListToArray";

/// All operands and results have one shape.
pub(super) const SAME_SHAPE: &str = "
    AddN ApproximateEqual Cross EluGrad FakeQuantWithMinMaxArgsGradient InvGrad LRNGrad
    LeakyReluGrad ReciprocalGrad Relu6Grad ReluGrad RsqrtGrad SeluGrad SigmoidGrad SoftplusGrad
    SoftsignGrad SqrtGrad TanhGrad";

/// The operands broadcast to the result.
pub(super) const BROADCAST: &str = "
    Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex DivNoNan Greater GreaterEqual Igamma IgammaGradA
    Igammac LeftShift Less LessEqual LogicalAnd LogicalOr MulNoNan NextAfter Polygamma Pow
    RandomGammaGrad RightShift SelectV2 SquaredDifference Xdivy Xlog1py Xlogy Zeta";

/// An attribute states the shapes.
pub(super) const STATED: &str = "
    AccumulateNV2 CollectiveBcastRecv CollectiveBcastSend DatasetToSingleElement FakeParam
    GetElementAtIndex ImmutableConst InfeedDequeue InfeedDequeueTuple IteratorGetNext
    IteratorGetNextSync MultiDeviceIteratorGetNextFromShard OptionalGetValue OutfeedDequeue
    OutfeedDequeueTuple OutfeedDequeueV2 Placeholder PlaceholderV2 PlaceholderWithDefault
    ReduceDataset TPUDummyInput TemporaryVariable UncompressElement Variable VariableV2
    XlaCallModule XlaCustomCallV2 XlaHostCompute XlaRecv XlaRecvFromHost XlaSpmdShardToFullShape";

/// The elements of the first operand spell the shape.
pub(super) const SHAPED_BY_FIRST: &str = "
    Empty NonDeterministicInts ParameterizedTruncatedNormal RandomStandardNormal RandomUniform
    RandomUniformInt StatelessParameterizedTruncatedNormal StatelessRandomBinomial
    StatelessRandomGammaV2 StatelessRandomGammaV3 StatelessRandomNormal StatelessRandomNormalV2
    StatelessRandomPoisson StatelessRandomUniform StatelessRandomUniformFullInt
    StatelessRandomUniformFullIntV2 StatelessRandomUniformInt StatelessRandomUniformIntV2
    StatelessRandomUniformV2 StatelessTruncatedNormal StatelessTruncatedNormalV2 StridedSliceGrad
    TruncatedNormal";

/// The first operand with other rows, whose number a fourth operand may give.
pub(super) const SPARSE_SEGMENTS: &str = "
    SparseSegmentMean SparseSegmentMeanGrad SparseSegmentMeanWithNumSegments SparseSegmentSqrtN
    SparseSegmentSqrtNGrad SparseSegmentSqrtNWithNumSegments SparseSegmentSum SparseSegmentSumGrad
    SparseSegmentSumWithNumSegments";

/// A matrix of indices, and then lists.
pub(super) const SPARSE: &str = "
    DenseCountSparseOutput DenseToDenseSetOperation DenseToSparseSetOperation
    DeserializeManySparse DeserializeSparse RaggedCountSparseOutput RaggedTensorToSparse SparseAdd
    SparseConcat SparseCountSparseOutput SparseFillEmptyRows SparseReorder SparseReshape
    SparseSparseMaximum SparseSparseMinimum SparseToSparseSetOperation
    TakeManySparseFromTensorsMap";

/// Every result has rank 1.
pub(super) const LIST: &str = "
    AddManySparseToTensorsMap Bincount ComputeAccidentalHits ConfigureAndInitializeGlobalTPU
    ConvertToCooTensor CudnnRNNCanonicalToParams CudnnRNNCanonicalToParamsV2 KthOrderStatistic
    ListDiff MatchingFiles NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3
    NonMaxSuppressionWithOverlaps RaggedRange ReaderReadUpTo ReaderReadUpToV2 SerializeIterator
    SparseAddGrad SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul SparseSliceGrad
    SparseSoftmax StringNGrams TPUOrdinalSelector TensorListPushBackBatch UnicodeDecode
    UnicodeDecodeWithOffsets UnicodeEncode";

/// Every result has the shape of the first operand.
pub(super) const LIKE_FIRST: &str = "
    Abs Acos Acosh AdjustContrastv2 AdjustHue AdjustSaturation Angle ApplyAdaMax ApplyAdadelta
    ApplyAdagrad ApplyAdagradDA ApplyAdagradV2 ApplyAdam ApplyAddSign ApplyCenteredRMSProp
    ApplyFtrl ApplyFtrlV2 ApplyGradientDescent ApplyMomentum ApplyPowerSign ApplyProximalAdagrad
    ApplyProximalGradientDescent ApplyRMSProp AsString Asin Asinh AssignAdd AssignSub Atan Atanh
    BatchNormWithGlobalNormalization BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1
    BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 Bucketize Ceil CheckNumerics
    CheckNumericsV2 CheckPinned CollectiveAllToAllV2 CollectiveAllToAllV3 CollectiveBcastSendV2
    CollectivePermute CollectiveReduce CollectiveReduceV2 CollectiveReduceV3 ComplexAbs Conj
    Conv2DBackpropInputV2 Conv3DBackpropInput CopyToMesh CopyToMeshGrad Cos Cosh CrossReplicaSum
    Cumprod Cumsum CumulativeLogsumexp DTensorAllReduce DataFormatDimMap DataFormatVecPermute
    Dawsn DebugGradientIdentity DebugGradientRefIdentity DecodeBase64 DecodeCSV DecodeCompressed
    DecodeJSONExample Dequantize DestroyTemporaryVariable Digamma Dilation2DBackpropInput
    DrawBoundingBoxes DrawBoundingBoxesV2 Elu EncodeBase64 Erf Erfc Erfinv Exp Expint Expm1 FFT
    FFT2D FFT3D FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars FakeQuantWithMinMaxVarsPerChannel
    Floor FractionalMaxPoolGrad FresnelCos FresnelSin HSVToRGB IFFT IFFT2D IFFT3D Imag InplaceAdd
    InplaceSub InplaceUpdate Inv Invert IsFinite IsInf IsNan IsotonicRegression LRN LeakyRelu
    Lgamma Log Log1p LogSoftmax LogicalNot MatrixBandPart MatrixSetDiag MatrixSetDiagV2
    MatrixSetDiagV3 MaxPool3DGrad MaxPoolGrad MaxPoolGradV2 MaxPoolGradWithArgmax NcclAllReduce
    NcclBroadcast NcclReduce Ndtri OnesLike PopulationCount QuantizeAndDequantize
    QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4 RGBToHSV RandomShuffle
    Real Reciprocal RegexFullMatch RegexReplace Relayout RelayoutLike Relu Relu6 Reverse
    ReverseSequence ReverseV2 Rint Roll Round Rsqrt ScatterAdd ScatterDiv ScatterMax ScatterMin
    ScatterMul ScatterNdAdd ScatterNdMax ScatterNdMin ScatterNdNonAliasingAdd ScatterNdSub
    ScatterNdUpdate ScatterSub ScatterUpdate Selu Sigmoid Sign Sin Sinh Softmax Softplus Softsign
    SparseApplyAdadelta SparseApplyAdagrad SparseApplyAdagradDA SparseApplyAdagradV2
    SparseApplyCenteredRMSProp SparseApplyFtrl SparseApplyFtrlV2 SparseApplyMomentum
    SparseApplyProximalAdagrad SparseApplyProximalGradientDescent SparseApplyRMSProp Spence Sqrt
    Square StatelessShuffle StaticRegexFullMatch StaticRegexReplace StridedSliceAssign
    StringLength StringLower StringStrip StringToHashBucket StringToHashBucketFast
    StringToHashBucketStrong StringToNumber StringUpper TPUReplicatedOutput Tan Tanh
    TensorListConcatLists TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub
    TensorScatterUpdate TensorStridedSliceUpdate UnicodeScript UnicodeTranscode UniformDequantize
    UniformQuantize UniformQuantizedClipByValue UniformRequantize XlaAllReduce
    XlaDynamicUpdateSlice XlaReducePrecision XlaSort _UnaryOpsComposition";

/// Every result has rank 0.
pub(super) const SCALAR: &str = "
    AccumulatorNumAccumulated AddSparseToTensorsMap AnonymousHashTable AnonymousIterator
    AnonymousIteratorV2 AnonymousIteratorV3 AnonymousMemoryCache AnonymousMutableDenseHashTable
    AnonymousMutableHashTable AnonymousMutableHashTableOfTensors AnonymousRandomSeedGenerator
    AnonymousSeedGenerator AssertCardinalityDataset AssertNextDataset AssertPrevDataset
    AudioSummaryV2 AutoShardDataset BarrierIncompleteSize BarrierReadySize BatchDataset
    BatchDatasetV2 BytesProducedStatsDataset CSVDataset CSVDatasetV2 CacheDataset CacheDatasetV2
    ChooseFastestDataset CollateTPUEmbeddingMemory CollectiveAssignGroupV2
    CollectiveInitializeCommunicator CompositeTensorVariantFromComponents CompressElement
    ComputeBatchSize ConcatenateDataset ConfigureTPUEmbeddingMemory CountUpTo DataServiceDataset
    DataServiceDatasetV2 DataServiceDatasetV3 DataServiceDatasetV4 DatasetCardinality
    DatasetFingerprint DatasetFromGraph DatasetToGraph DatasetToGraphV2 DebugNanCount
    DenseToSparseBatchDataset DeviceIndex DirectedInterleaveDataset DummyIterationCounter
    DummyMemoryCache DummySeedGenerator EmptyTensorMap EncodeJpeg EncodeJpegVariableQuality
    EncodeWav FIFOQueueV2 FilterByLastComponentDataset FilterDataset FinalizeDataset
    FixedLengthRecordDataset FixedLengthRecordDatasetV2 FixedLengthRecordReaderV2 FlatMapDataset
    GeneratorDataset GetOptions GetSessionHandle GetSessionHandleV2
    GetStatsFromListOfSparseCoreCooTensors GlobalIterId GlobalShuffleDataset GroupByReducerDataset
    GroupByWindowDataset HashTableV2 HistogramSummary IdentityReaderV2 IgnoreErrorsDataset
    ImageSummary IndexFlatMapDataset InterleaveDataset IsBoostedTreesEnsembleInitialized
    IsBoostedTreesQuantileStreamResourceInitialized IsTPUEmbeddingInitialized
    IsVariableInitialized Iterator IteratorFromStringHandle IteratorFromStringHandleV2
    IteratorGetDevice IteratorGetModelProto IteratorGetNextAsOptional IteratorToStringHandle
    IteratorV2 KMC2ChainInitialization L2Loss LMDBDataset LatencyStatsDataset
    LegacyParallelInterleaveDatasetV2 ListDataset ListSnapshotChunksDataset LoadDataset
    LookupTableSize LookupTableSizeV2 LoopCond MapAndBatchDataset MapDataset MapIncompleteSize
    MapSize MatchingFilesDataset MaxIntraOpParallelismDataset MergeSummary ModelDataset
    MultiDeviceIteratorFromStringHandle MultiDeviceIteratorInit MultiDeviceIteratorToStringHandle
    MutableDenseHashTableV2 MutableHashTableOfTensorsV2 MutableHashTableV2 MutexLock MutexV2
    NonSerializableDataset OneShotIterator OptimizeDataset OptimizeDatasetV2 OptionalFromValue
    OptionalHasValue OptionalNone OptionsDataset OrderedMapIncompleteSize OrderedMapSize
    PaddedBatchDataset PaddedBatchDatasetV2 PaddingFIFOQueueV2 ParallelBatchDataset
    ParallelFilterDataset ParallelInterleaveDataset ParallelInterleaveDatasetV2
    ParallelInterleaveDatasetV3 ParallelInterleaveDatasetV4 ParallelMapDataset
    ParallelMapDatasetV2 ParseExampleDataset ParseExampleDatasetV2 PrefetchDataset Prelinearize
    PrelinearizeTuple PriorityQueueV2 PrivateThreadPoolDataset QueueIsClosed QueueIsClosedV2
    QueueSize RandomDataset RandomDatasetV2 RandomShuffleQueueV2 RangeDataset ReadFile
    ReaderNumRecordsProduced ReaderNumRecordsProducedV2 ReaderNumWorkUnitsCompleted
    ReaderNumWorkUnitsCompletedV2 ReaderRead ReaderReadV2 ReaderSerializeState
    ReaderSerializeStateV2 RebatchDataset RebatchDatasetV2 RegisterDataset RegisterDatasetV2
    RepeatDataset RequantizationRange RequantizationRangePerChannel
    ResourceAccumulatorNumAccumulated RewriteDataset SamplingDataset SaveDatasetV2 ScalarSummary
    ScanDataset SerializeTensor SetStatsAggregatorDataset ShardDataset ShardedFilename
    ShardedFilespec ShuffleAndRepeatDataset ShuffleAndRepeatDatasetV2 ShuffleDataset
    ShuffleDatasetV2 ShuffleDatasetV3 ShutdownTPUSystem SkipDataset SleepDataset
    SlidingWindowDataset SnapshotChunkDataset SnapshotDataset SnapshotDatasetReader
    SnapshotDatasetV2 SnapshotNestedDatasetReader SparseTensorSliceDataset SqlDataset StageSize
    StatelessRandomGetAlg StatsAggregatorHandle StatsAggregatorHandleV2 StatsAggregatorSummary
    StringFormat SummaryWriter TFRecordDataset TFRecordDatasetV2 TFRecordReaderV2
    TPUCompilationResult TPURoundRobin TakeDataset TakeWhileDataset TensorArrayScatterV3
    TensorArraySizeV3 TensorArraySplitV3 TensorArrayWriteV3 TensorDataset TensorListLength
    TensorListSplit TensorMapErase TensorMapHasKey TensorMapInsert TensorMapSize
    TensorSliceDataset TensorSummary TensorSummaryV2 TextLineDataset TextLineReaderV2
    ThreadPoolDataset ThreadPoolHandle Timestamp ToBool UnbatchDataset UniqueDataset
    UnwrapDatasetVariant VarHandleOp VarIsInitializedOp WeightedFlatMapDataset WholeFileReaderV2
    WindowDataset WindowOp WorkerHeartbeat WrapDatasetVariant XlaRecvTPUEmbeddingDeduplicationData
    XlaReplicaId ZipDataset";
