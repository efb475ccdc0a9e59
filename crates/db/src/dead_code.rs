//! What a segment tells of dead code: what seems unused in it, and what it uses of others.

use std::sync::Arc;

use mlir_analyzer_analysis::dead_code;
use mlir_analyzer_analysis::deadness::is_graph;
use mlir_analyzer_ir::{Diagnostic, OpId, Value};

use crate::database::Db;
use crate::exports::region_number;
use crate::inputs::Segment;
use crate::inputs::is_fragment;
use crate::interface::name_hash;
use crate::link::{links, resolve};
use crate::parse::body;
use crate::use_counts::{Handle, Usage};

/// What one segment tells of dead code.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct DeadCode {
    pub(crate) usage: Arc<Usage>,
    pub(crate) unreachable: Vec<Diagnostic>,
    /// The executor graphs, whose deadness takes their whole function to find.
    pub(crate) graphs: Vec<OpId>,
}

fn handle(db: &dyn Db, segment: Segment, value: Value<'_>) -> Handle {
    match region_number(db, segment, value) {
        Some(region) => Handle::Exported(segment, region as u32, name_hash(value.key())),
        None => Handle::Value(segment, value.id()),
    }
}

impl DeadCode {
    pub(crate) fn of(db: &dyn Db, segment: Segment) -> DeadCode {
        let (body, registry, root) = (body(db, segment), db.registry(), segment.root(db));
        let symbol = |name: &str| Handle::Symbol(root, name_hash(name));
        let (mut suspects, mut uses) = (Vec::new(), Vec::new());
        let (mut unreachable, mut graphs) = (Vec::new(), Vec::new());
        for op in body.walk() {
            if dead_code::seems_unused(op, registry) {
                suspects.push((op.id(), op.results().map(|it| handle(db, segment, it)).collect()));
            } else if let Some(name) = dead_code::private_function(op, registry)
                && !is_fragment(db, root)
            {
                suspects.push((op.id(), vec![symbol(name)]));
            }
            op.mentioned_symbols(|name: &str| uses.push(symbol(name)));
            let producer = |value| resolve(db, segment, value)?.value.producer();
            unreachable.extend(dead_code::unreachable(op, registry, producer));
            graphs.extend(is_graph(op).then(|| op.id()));
        }
        for import in body.imports() {
            uses.extend(match links(db, segment).source(import.id()) {
                Some(source) if source != segment && source.holes(db).is_empty() => {
                    Some(Handle::Exported(source, 0, name_hash(import.key())))
                }
                _ => resolve(db, segment, import).map(|it| handle(db, it.segment, it.value)),
            });
        }
        DeadCode { usage: Arc::new(Usage { suspects, uses }), unreachable, graphs }
    }
}
