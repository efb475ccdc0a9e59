//! TFLite's flatbuffer, read as LiteRT's importer prints it.
//!
//! That text has no place for some facts of a model, such as the scales of weights that are
//! quantized in blocks. They go into the metadata of locations, where the writer finds them.

mod encode;
mod flex;
mod lower;
mod lower_tensors;
mod model;
mod operators;
mod read;
mod read_ops;
mod read_tensors;
mod schema;
mod types;
mod versions;

use mlir_analyzer_ir::{Attr, Body, Diagnostic, Dict, Location};
use mlir_analyzer_semantics::Registry;

pub(crate) use self::read::read;

pub(crate) const IDENTIFIER: &str = "TFL3";
/// With more data than this, buffers follow the flatbuffer, whose offsets have 31 bits.
const MOST_INLINE_BYTES: usize = 15 << 27;

/// `body` is one module.
pub fn write_tflite(body: &Body, registry: &Registry) -> Result<Vec<u8>, Vec<Diagnostic>> {
    lower::lower(body, registry).map(|model| encode::encode(&model, MOST_INLINE_BYTES))
}

/// Why [`write_tflite`] would refuse `body`, were all its weights there.
pub fn unwritable_in_tflite(body: &Body, registry: &Registry) -> Vec<Diagnostic> {
    let mut faults = lower::lower(body, registry).err().unwrap_or_default();
    faults.retain(|it| !it.message.ends_with(lower_tensors::NO_DATA));
    faults
}

fn located(name: Option<Attr>, facts: Dict) -> Attr {
    let name = name.unwrap_or_else(|| Location::Unknown.into());
    if facts.is_empty() {
        name
    } else {
        Location::Fused { metadata: Some(facts.into()), locations: vec![name] }.into()
    }
}

/// The facts that the reader left in a location.
fn facts_in(location: Option<&Attr>) -> Option<&Dict> {
    match location?.as_location()? {
        Location::Fused { metadata, .. } => metadata.as_ref()?.as_dict(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use mlir_analyzer_ir::{Dense, Type};

    use super::model::{Graph, Model, Tensor};
    use super::*;

    #[test]
    fn buffers_that_follow_the_flatbuffer_are_aligned_and_read_back() {
        let weights = Dense::list(32, 0..1000);
        let tensor =
            Tensor { data: Some(weights.clone()), ..Tensor::new("w".into(), weights.ty()) };
        let model = Model {
            graphs: vec![Graph { tensors: vec![tensor], outputs: vec![0], ..Graph::default() }],
            ..Model::default()
        };
        for most_inline in [0, usize::MAX] {
            let decoded =
                read(&Arc::new(encode::encode(&model, most_inline)), &Registry::new([])).unwrap();
            let (key, blob) = decoded.weights.constants.iter().next().unwrap();
            assert_eq!(blob.range.start % 16, 0);
            assert_eq!(
                decoded.weights.constant(key, Type::tensor([1000], Type::int(32))),
                Some(weights.clone())
            );
            assert_eq!(decoded.text.contains("buffer_location"), most_inline == 0);
        }
    }
}
