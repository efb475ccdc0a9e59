//! Hardware targets of one's own.

use std::sync::Arc;

use mlir_analyzer_ir as ir;
use mlir_analyzer_rewrite::Catalog;
use mlir_analyzer_tflite::passes::targets;

use crate::model::Home;
use crate::pass::{DISPATCH, OwnPatterns};
use crate::{Miss, Op};

/// A device that `tfl-target-annotation` and the passes after it can choose by `device-specs`.
///
/// Costs have no unit, but are compared between devices: a float addition on the CPU costs 1.
///
/// ```
/// use mlir_analyzer::{File, Settings, Target};
///
/// let mut settings = Settings::default();
/// settings.add_target(Target::new("DSP", |op| (op.name() == "tfl.abs").then_some(20.0)));
///
/// let text = r#"
///   func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
///     %y = "tfl.abs"(%x) : (tensor<4xf32>) -> tensor<4xf32>
///     return %y : tensor<4xf32>
///   }"#;
/// let placed = File::with_settings(text, &settings)?
///     .run_passes("tfl-target-annotation{device-specs=DSP},tfl-get-op-cost")?;
/// assert!(placed.contains(r#"tac.cost = 2.000000e+01 : f32, tac.device = "DSP""#));
/// # Ok::<(), mlir_analyzer::Error>(())
/// ```
pub struct Target {
    description: targets::Target,
    patterns: OwnPatterns,
}

impl Target {
    /// `cost` gives the cost of running an op once, or `None` if the device cannot run it.
    pub fn new(name: &str, cost: impl Fn(Op<'_>) -> Option<f32> + Send + Sync + 'static) -> Target {
        let cost = Arc::new(move |op: ir::Op<'_>| cost(Op(Home::Copy(op, None))));
        let same = cost.clone();
        let description = targets::Target::new(
            name,
            move |op| same(op).is_some(),
            move |op| cost(op).unwrap_or(f32::MAX),
        );
        Target { description, patterns: OwnPatterns::default() }
    }

    /// Sets the cost of taking over a number of bytes from the device of a name. The default is 5
    /// for each byte and 10 more.
    #[must_use]
    pub fn switching_cost(
        mut self,
        cost: impl Fn(&str, u64) -> f32 + Send + Sync + 'static,
    ) -> Target {
        self.description.switching_cost = Box::new(cost);
        self
    }

    /// Adds a rewrite into ops that the device runs better, which `tfl-get-alternative-subgraph`
    /// applies. It is written as for [`Pass::pattern`](crate::Pass::pattern).
    #[must_use]
    pub fn pattern(
        mut self,
        root: &str,
        pattern: impl Fn(Op<'_>) -> Result<(), Miss> + Send + Sync + 'static,
    ) -> Target {
        self.patterns.0.push((root.into(), Arc::new(pattern)));
        self
    }

    pub(crate) fn add_to(self, catalog: &mut Catalog) {
        let (transformations, state) = (vec![&DISPATCH], Box::new(self.patterns));
        catalog.extend_with(targets::Target { transformations, state, ..self.description });
    }
}
