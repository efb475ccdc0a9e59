//! TensorFlow's dialects.

pub mod ops;
pub mod passes;
pub mod syntax;

use mlir_analyzer_rewrite::Family;
use mlir_analyzer_semantics::Bundle;

/// A constant for the name of each op, by its dialect.
pub mod names {
    include!(concat!(env!("OUT_DIR"), "/names.rs"));
}

pub const FAMILY: Family = Family {
    dialects: DIALECTS,
    passes: passes::PASSES,
    unlisted: &[passes::lowering::UPSTREAM_NAME],
    canonical: &[&passes::canonical::CANONICAL],
    ..Family::EMPTY
};

const DIALECTS: &[Bundle] = &[
    Bundle {
        name: "tf",
        definitions: || include_str!("../definitions/tf.dialect").into(),
        hooks: &[syntax::types::register_former_names, syntax::upgrade::register, ops::register],
    },
    Bundle {
        name: "tf_device",
        definitions: || include_str!("../definitions/tf_device.dialect").into(),
        hooks: &[syntax::device::register, ops::device::register],
    },
    Bundle {
        name: "tf_executor",
        definitions: || include_str!("../definitions/tf_executor.dialect").into(),
        hooks: &[syntax::executor::register, ops::executor::register],
    },
    Bundle {
        name: "tf_saved_model",
        definitions: || include_str!("../definitions/tf_saved_model.dialect").into(),
        hooks: &[ops::saved_model::register],
    },
    Bundle {
        name: "tf_type",
        definitions: || include_str!("../definitions/tf_type.dialect").into(),
        hooks: &[syntax::types::register],
    },
    Bundle {
        name: "builtin",
        definitions: || "".into(),
        hooks: &[ops::saved_model::register_module_rules],
    },
    QUANTFORK,
    // The same ops under the name that TensorFlow's own quantizer gives them.
    Bundle {
        name: "quantization",
        definitions: || (QUANTFORK.definitions)().replace("quantfork", "quantization").into(),
        ..QUANTFORK
    },
];

const QUANTFORK: Bundle = Bundle {
    name: "quantfork",
    definitions: || include_str!("../definitions/quantfork.dialect").into(),
    hooks: &[ops::quantfork::register],
};
