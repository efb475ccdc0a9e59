//! A model that is about to be written. All of it fits the format.

use mlir_analyzer_ir::{Attr, Dense, Dict, Type};

use super::operators::Operator;

#[derive(Default)]
pub(super) struct Model {
    pub(super) description: Vec<u8>,
    pub(super) metadata: Vec<(String, Vec<u8>)>,
    pub(super) graphs: Vec<Graph>,
    pub(super) signatures: Vec<Signature>,
}

pub(super) struct Signature {
    pub(super) key: Vec<u8>,
    pub(super) graph: usize,
    /// The names of the graph's inputs, and of its outputs.
    pub(super) names: [Vec<Vec<u8>>; 2],
}

/// A tensor is named by its index, and an absent one by -1.
#[derive(Default)]
pub(super) struct Graph {
    pub(super) name: String,
    pub(super) tensors: Vec<Tensor>,
    pub(super) inputs: Vec<i32>,
    pub(super) outputs: Vec<i32>,
    pub(super) operations: Vec<Operation>,
    /// Pairs of operations that must keep their order.
    pub(super) control_edges: Vec<(usize, usize)>,
}

pub(super) struct Operation {
    pub(super) kind: Kind,
    pub(super) inputs: Vec<i32>,
    pub(super) outputs: Vec<i32>,
    pub(super) intermediates: Vec<i32>,
}

pub(super) enum Kind {
    /// With a value for each of its options.
    Builtin {
        operator: &'static Operator,
        version: i32,
        options: Vec<Attr>,
    },
    Custom {
        name: Vec<u8>,
        options: Vec<u8>,
    },
}

pub(super) struct Tensor {
    pub(super) name: Vec<u8>,
    pub(super) ty: Type,
    pub(super) data: Option<Dense>,
    pub(super) is_variable: bool,
    /// What it is stored as, if not as its type says.
    pub(super) stored_as: Option<Type>,
    /// The attributes of its `quantfork.stats`.
    pub(super) statistics: Dict,
    /// The tensors with the scales and the zero points of its blocks.
    pub(super) blocks: Option<[i32; 2]>,
    pub(super) sparsity: Option<Attr>,
    pub(super) external: Option<Attr>,
    /// What the reader left in its location.
    pub(super) facts: Dict,
}

impl Tensor {
    pub(super) fn new(name: Vec<u8>, ty: Type) -> Tensor {
        let (data, is_variable, stored_as, statistics, blocks, sparsity, external, facts) =
            Default::default();
        Tensor {
            name,
            ty,
            data,
            is_variable,
            stored_as,
            statistics,
            blocks,
            sparsity,
            external,
            facts,
        }
    }
}
