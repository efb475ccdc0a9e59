//! What a node or an edge says of its op or value.

use itertools::Itertools;
use mlir_analyzer_analysis::deadness::is_graph;
use mlir_analyzer_analysis::is_removable;
use mlir_analyzer_analysis::shapes::references;
use mlir_analyzer_db::{FileOp, FileValue, Source};
use mlir_analyzer_ir::{Attr, Dict, Location, Type};
use mlir_analyzer_schema::{Arity, Trait};
use mlir_analyzer_semantics::types::{is_data, stored_width};
use rustc_hash::FxHashMap;

use super::select::{Vertex, is_closed};
use super::{GraphNode, NodeKind, Standing};
use crate::hover::{brief, shard};
use crate::text::shortened;

pub(super) const LONGEST_LABEL: usize = 48;
const LONGEST_DETAIL: usize = 200;
const MOST_TYPES: usize = 16;
const DEVICES: [&str; 2] = ["device", "tac.device"];
const SHARDINGS: [&str; 3] = ["mhlo.sharding", "_XlaSharding", "sharding"];

/// Few types recur, and some take long to spell.
#[derive(Default)]
pub(super) struct Describer {
    types: FxHashMap<Type, Spelling>,
    /// Whether a dynamic size has been taken as 1.
    pub(super) is_symbolic: bool,
}

struct Spelling {
    label: String,
    full: String,
    bytes: u64,
}

/// The one op of an island, or else the op itself.
pub(super) fn unwrapped(op: FileOp<'_>) -> FileOp<'_> {
    let is_island =
        op.regions().len() > 0 && op.name().dialect() == "tf_executor" && !is_graph(*op);
    let block = is_island.then(|| op.entry(0)).flatten();
    block
        .and_then(|it| it.first().filter(|first| first.next() == it.last() && is_closed(op)))
        .unwrap_or(op)
}

/// Which side of a Switch the value is.
pub(super) fn branch(value: FileValue<'_>) -> Option<String> {
    let op = value
        .producer()
        .filter(|op| op.results().len() > 1 && op.name().mnemonic().contains("Switch"))?;
    let (position, results) =
        (value.position().filter(|_| is_data(value.ty()))?, &op.def()?.results);
    Some(match results.first()?.arity {
        Arity::One => (position == 1).to_string(),
        _ => position.to_string(),
    })
}

pub(super) fn argument_attrs(value: FileValue<'_>) -> Option<&Dict> {
    let owner = value.owner().filter(|it| value.block() == it.entry(0))?;
    owner.attr("arg_attrs")?.as_array()?.get(value.position()?)?.as_dict()
}

pub(super) fn argument_location(value: FileValue<'_>) -> Vec<Location> {
    let document = value.document();
    let chunk = || document.chunk_at(value.range().unwrap_or_default().start());
    value.location().map_or(Vec::new(), |it| document.location_parts(chunk(), it))
}

/// The attributes of an op, or those that its function gives an argument.
fn attributes(vertex: Vertex<'_>) -> Vec<(&str, &Attr)> {
    let own = match vertex {
        Vertex::Op(op) => Some(unwrapped(op).attrs()),
        Vertex::Argument(value) => argument_attrs(value),
    };
    own.into_iter().flat_map(|it| it.iter()).map(|(name, attr)| (name.as_str(), attr)).collect()
}

impl Describer {
    fn spelling(&mut self, ty: Type) -> &Spelling {
        self.types.entry(ty).or_insert_with(|| {
            let text = if ty.is_unknown() { String::new() } else { ty.to_string() };
            let inner =
                text.strip_prefix("tensor<").and_then(|it| it.strip_suffix('>')).unwrap_or(&text);
            let storage = inner.split_once("!quant.uniform<").and_then(|(sizes, rest)| {
                Some(format!("{sizes}q{}", rest.split([':', '<']).next()?))
            });
            // A layout would make the label wider than several boxes.
            let storage = storage.or_else(|| {
                Some(format!("{}, …>", text.split_once(", ").filter(|_| ty.is_memref())?.0))
            });
            let sizes = ty.shape().unwrap_or_default();
            self.is_symbolic |= sizes.iter().any(|&it| it < 0);
            let width = stored_width(ty)
                .filter(|_| ty.shape().is_some() || !ty.is_shaped())
                .unwrap_or(0)
                .div_ceil(8);
            Spelling {
                label: shortened(storage.unwrap_or_else(|| inner.into()), LONGEST_LABEL),
                bytes: sizes.iter().fold(width.into(), |all: u64, &it| {
                    all.saturating_mul(it.try_into().unwrap_or(1))
                }),
                full: shortened(text, LONGEST_DETAIL),
            }
        })
    }

    pub(super) fn label(&mut self, ty: Type) -> String {
        self.spelling(ty).label.clone()
    }

    pub(super) fn node(&mut self, vertex: Vertex<'_>) -> GraphNode {
        let mut node = match vertex {
            Vertex::Op(op) => op_node(op),
            Vertex::Argument(value) => {
                let range = value.range().unwrap_or_default();
                let standing = Standing { extent: range, ..Standing::default() };
                let label = shortened(format!("%{}", value.name()), LONGEST_LABEL);
                GraphNode {
                    name: name_in(&argument_location(value)).unwrap_or_default(),
                    label,
                    kind: NodeKind::Argument,
                    range,
                    standing,
                    ..GraphNode::default()
                }
            }
        };
        let all = attributes(vertex);
        let text = |attr: &Attr| {
            shortened(attr.as_str().map_or_else(|| brief(attr), Into::into), LONGEST_DETAIL)
        };
        let first = |names: &[&str]| {
            all.iter()
                .filter(|it| names.contains(&it.0))
                .map(|it| text(it.1))
                .find(|it| !it.is_empty())
        };
        (node.device, node.sharding) =
            (first(&DEVICES).unwrap_or_default(), first(&SHARDINGS).unwrap_or_default());
        let said = all.iter().filter(|(_, attr)| attr.as_str() != Some(""));
        node.attributes = said
            .map(|(name, attr)| shortened(format!("{name} = {}", brief(attr)), LONGEST_DETAIL))
            .collect();
        let may_be_sharded = all.iter().any(|it| it.0.contains("sharding"));
        for value in vertex.outputs().filter(|it| is_data(it.ty())) {
            let ty = value.fact().refined_type();
            let Spelling { full, bytes, .. } = self.spelling(ty);
            node.bytes = node.bytes.saturating_add(*bytes);
            node.types
                .extend((node.types.len() < MOST_TYPES && !full.is_empty()).then(|| full.clone()));
            if let Some(it) =
                (may_be_sharded && node.types.len() == 1).then(|| shard(value, ty)).flatten()
            {
                node.sharding = shortened(it.sharding.to_string(), LONGEST_DETAIL);
            }
        }
        node
    }
}

fn name_in(location: &[Location]) -> Option<String> {
    Some(shortened(Source::name_in(location)?.split('@').next()?.into(), LONGEST_LABEL))
}

fn op_node(op: FileOp<'_>) -> GraphNode {
    let shown = unwrapped(op);
    let kind = match (shown.has_trait(Trait::ConstantLike), shown.has_trait(Trait::Terminator)) {
        (true, _) => NodeKind::Constant,
        (_, true) => NodeKind::Terminator,
        _ => NodeKind::Op,
    };
    let callee = references(*shown).first().map_or(String::new(), |it| format!(" {it}"));
    let result = op.result(0).map(|it| it.key()).filter(|name| !name.is_empty());
    let held = (shown.regions().len() > 0 && is_closed(op))
        .then(|| shown.walk().skip(1).map(|it| it.name()).join(", "));
    let location = Some(shown.location_parts())
        .filter(|it| !it.is_empty() || shown == op)
        .unwrap_or_else(|| op.location_parts());
    let source = Source::new(&location);
    // Frameworks name most ops after their type.
    let is_telling = |name: &String| {
        let stem =
            name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '_').to_lowercase();
        !name.contains('/')
            && source.scope.is_none()
            && !shown.name().as_str().to_lowercase().contains(&stem)
    };
    let name = name_in(&location)
        .filter(|it| kind != NodeKind::Terminator && is_telling(it))
        .unwrap_or_default();
    GraphNode {
        label: shortened(format!("{}{callee}", shown.name()), LONGEST_LABEL),
        detail: result.map_or(String::new(), |it| shortened(format!("%{it}"), LONGEST_LABEL)),
        name,
        kind,
        range: if shown.is_written() { shown } else { op }.name_range(),
        holds: held.unwrap_or_default(),
        source: source.to_string(),
        standing: Standing {
            extent: op.range(),
            scope: source.scope.unwrap_or_default(),
            is_removable: is_closed(op) && is_removable(*shown, op.document().registry()),
            ..Standing::default()
        },
        ..GraphNode::default()
    }
}
