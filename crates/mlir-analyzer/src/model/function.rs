//! Functions, of any dialect.

use std::collections::BTreeMap;
use std::fmt;

use mlir_analyzer_db::{FileOp, Read};
use mlir_analyzer_ir as ir;

use super::{Block, Op, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function<'a>(pub(crate) Op<'a>);

/// What a function holds, and what running it costs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// How many of each name.
    pub ops: BTreeMap<&'static str, usize>,
    /// The elements of its constants.
    pub parameters: Total,
    /// Of a run, through its calls and loops. Terms with dynamic sizes are missing from it.
    pub flops: Total,
    /// The same with those terms, if there are any, such as `512 * dim(%x, 0) + 64`.
    pub symbolic_flops: Option<String>,
    /// The most that its values take at one time.
    pub peak_bytes: Total,
}

/// A sum, of which some terms may be unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Total {
    pub known: u64,
    /// Whether terms are missing from `known`.
    pub is_partial: bool,
}

impl<'a> Function<'a> {
    /// Without its `@`.
    pub fn name(self) -> &'a str {
        self.0.0.ir().symbol_name().unwrap_or_default()
    }

    /// The op that defines it.
    pub fn op(self) -> Op<'a> {
        self.0
    }

    /// A declaration has none.
    pub fn blocks(self) -> Vec<Block<'a>> {
        self.0.regions().first().map_or(Vec::new(), |body| body.blocks())
    }

    pub fn arguments(self) -> Vec<Value<'a>> {
        self.blocks().first().map_or(Vec::new(), |entry| entry.arguments())
    }

    /// All the ops in it, at any depth, in the order of the text.
    pub fn ops(self) -> impl Iterator<Item = Op<'a>> {
        self.0.walk().skip(1)
    }

    /// The ops that name it. A pass sees them only if it has [module scope](crate::Pass::module_scope).
    pub fn callers(self) -> Vec<Op<'a>> {
        Read::Outside.note();
        let all = self
            .0
            .0
            .all(mlir_analyzer_ide::callers, |op: ir::Op<'a>| op.body().walk())
            .filter_map(Op::real);
        all.filter(|op| op.in_file().is_some() || op.callees().contains(&self)).collect()
    }

    /// `None` for a declaration, and in a copy.
    pub fn summary(self) -> Option<Summary> {
        Read::Facts.note();
        let op: FileOp<'a> = self.0.in_file()?;
        let it = mlir_analyzer_driver::summary(op.document(), op.function()?)?;
        Read::Outside.note();
        let cost = mlir_analyzer_driver::cost(op.document(), op.function()?);
        let flops =
            Total { known: cost.constant(), is_partial: cost.is_partial || cost.is_symbolic() };
        let symbolic_flops = cost.is_symbolic().then(|| cost.to_string());
        let [parameters, peak_bytes] = [it.parameters, it.peak_bytes]
            .map(|it| Total { known: it.known, is_partial: it.is_partial });
        let ops = it.ops.into_iter().map(|(name, count)| (name.as_str(), count)).collect();
        Some(Summary { ops, parameters, flops, symbolic_flops, peak_bytes })
    }
}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{}", self.name())
    }
}
