//! From a body that was copied out of a file, and perhaps rewritten, back to the file.

use mlir_analyzer_ir::{Anchor, Op, Value};

use super::{FileOp, FileValue};
use crate::document::Document;
use crate::parse::body;

impl Document {
    /// The op from which `op` descends.
    pub fn source_op(&self, op: Op<'_>) -> Option<FileOp<'_>> {
        let point = self.at_origin(op.origin())?;
        Some(self.handle(point.segment, point.op))
    }

    pub fn source_value(&self, value: Value<'_>) -> Option<FileValue<'_>> {
        let site = self.source_site(value.body(), value.into())?;
        let Anchor::Value(source) = site.anchor else { return None };
        Some(self.handle(site.segment, body(self.db(), site.segment).value(source)))
    }
}
