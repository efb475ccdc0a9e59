//! The numbers of the fields in TFLite's tables.

macro_rules! tables {
    ($($table:ident { $($field:ident = $number:literal),* })*) => {
        $(pub(super) mod $table {
            $(pub(crate) const $field: u16 = $number;)*
        })*
    };
}

tables! {
    model { VERSION = 0, CODES = 1, GRAPHS = 2, DESCRIPTION = 3, BUFFERS = 4, METADATA = 6, SIGNATURES = 7, GROUPS = 8, EXTERNALS = 9 }
    code { SHORT = 0, CUSTOM = 1, VERSION = 2, LONG = 3 }
    graph { TENSORS = 0, INPUTS = 1, OUTPUTS = 2, OPERATORS = 3, NAME = 4 }
    operator { CODE = 0, INPUTS = 1, OUTPUTS = 2, CUSTOM_OPTIONS = 5,  INTERMEDIATES = 8, LARGE_OFFSET = 9, LARGE_SIZE = 10 }
    tensor { SHAPE = 0, TYPE = 1, BUFFER = 2, NAME = 3, QUANTIZATION = 4, IS_VARIABLE = 5, SPARSITY = 6, SIGNATURE = 7, HAS_RANK = 8, VARIANTS = 9, EXTERNAL = 10 }
    variant { SHAPE = 0, TYPE = 1, HAS_RANK = 2 }
    quantization { MIN = 0, MAX = 1, SCALES = 2, ZERO_POINTS = 3, DETAILS_KIND = 4, DETAILS = 5, AXIS = 6 }
    blocks { SCALES = 0, ZERO_POINTS = 1, SIZE = 2, AXES = 3 }
    sparsity { ORDER = 0, BLOCK_MAP = 1, DIMENSIONS = 2 }
    dimension { FORMAT = 0, DENSE_SIZE = 1, SEGMENTS_KIND = 2, INDICES_KIND = 4 }
    buffer { DATA = 0, OFFSET = 1, SIZE = 2 }
    external { ID = 0, GROUP = 1, OFFSET = 2, LENGTH = 3, PACKING = 4 }
    named { NAME = 0, INDEX = 1 }
    signature { INPUTS = 0, OUTPUTS = 1, KEY = 2, GRAPH = 4 }
}

pub(super) const CUSTOM_CODE: i32 = 32;
/// The kinds of a quantization's details.
pub(super) const BLOCKWISE: u8 = 2;
pub(super) const MULTI_AXIS: u8 = 3;

/// Keys of the metadata.
pub(super) const CONTROL_EDGES: &str = "model_control_dependencies";
pub(super) const KEEPS_STABLEHLO_CONSTANTS: &str = "keep_stablehlo_constant";

pub(super) const INTERMEDIATES: [&str; 5] = [
    "input_to_input_intermediate", "input_to_forget_intermediate", "input_to_cell_intermediate",
    "input_to_output_intermediate", "effective_hidden_scale_intermediate",
];
