//! Which ops a conversion to TFLite would leave behind, and why.
//!
//! The passes of the pipeline that see one function run first, memoized. What they leave may yet go
//! once calls are inlined and shapes inferred, so unless the function stands alone, the whole
//! pipeline has the last word. The writer is then asked whether it takes the result.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use itertools::Itertools;
use mlir_analyzer_analysis::is_pure;
use mlir_analyzer_analysis::shapes::references;
use mlir_analyzer_binary::unwritable_in_tflite;
use mlir_analyzer_db::{Chunk, Document, Function};
use mlir_analyzer_ir::{Anchor, Body, Code, Op, OpId, Origin, Type, Value};
use mlir_analyzer_rewrite::{Catalog, Scope, Step, is_private, signature};
use mlir_analyzer_semantics::types::is_resource;
use serde::Deserialize;

use crate::{Diagnostic, as_configured};

/// What may become of the ops that TFLite lacks. These are the converter's own switches.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TfliteTarget {
    pub select_tf_ops: bool,
    /// More ops that may be Flex ops, named without `tf.`.
    pub select_user_tf_ops: Vec<String>,
    pub allow_custom_ops: bool,
}

/// Each with the dialects that call for it. A file with none of them gets the last.
const PIPELINES: [(&str, &[&str]); 2] =
    [("hlo-to-tfl", &["chlo", "mhlo", "stablehlo"]), ("tf-to-tfl", &["tf", "tf_executor"])];
/// The passes whose near misses tell why an op stays, in their order.
const CONVERTERS: [&str; 4] =
    ["tfl-lower-lists", "tfl-prepare-tf", "tfl-legalize-tf", "tfl-legalize-hlo"];

/// Empty for a part of the file that has errors of its own. Severities and silencing are applied.
pub fn tflite_report(
    document: &Document,
    catalog: &Catalog,
    target: &TfliteTarget,
) -> Vec<Diagnostic> {
    let start_of = |&function: &Function| document.function_range(function).map(|it| it.start());
    let mut functions = document.functions();
    functions.sort_by_key(start_of);
    let mut functions = functions.into_iter().peekable();
    let (report, mut found) = (Report { document, target }, Vec::new());
    for (chunk, is_loaded) in document.loaded_chunks(&document.load_diagnostics()) {
        let is_inside = |it: &Function| start_of(it) < Some(chunk.range.end());
        let own: Vec<_> = std::iter::from_fn(|| functions.next_if(is_inside)).collect();
        if is_loaded {
            let steps = catalog.parse_pipeline(&report.pipeline(chunk)).unwrap_or_default();
            let mut local = steps.clone();
            local.retain(|step| step.info().scope == Scope::Function);
            found.extend(
                report.of_functions(&own, &local).unwrap_or_else(|| report.of_chunk(chunk, &steps)),
            );
        }
    }
    found.sort_by(|a, b| (a.at.start(), &a.message).cmp(&(b.at.start(), &b.message)));
    // An inlined op is met once for each call.
    found.dedup_by(|a, b| (a.at, &a.message) == (b.at, &b.message));
    as_configured(document, found)
}

struct Report<'a> {
    document: &'a Document,
    target: &'a TfliteTarget,
}

/// For each op, the first reason that a converting pass gave for leaving it.
#[derive(Default)]
struct Reasons(HashMap<Origin, String>);

impl Reasons {
    fn note(&mut self, misses: &[(Origin, String)]) {
        for (origin, reason) in misses {
            self.0.entry(*origin).or_insert_with(|| reason.clone());
        }
    }
}

fn is_converter(step: &Step) -> bool {
    CONVERTERS.contains(&step.info().name)
}

impl Report<'_> {
    fn pipeline(&self, chunk: Chunk) -> String {
        let dialects: HashSet<_> =
            self.document.ops_near(chunk.range).map(|op| op.name().dialect()).collect();
        let wanted = PIPELINES.iter().filter(|it| it.1.iter().any(|name| dialects.contains(name)));
        wanted.map(|it| it.0).pad_using(1, |_| PIPELINES[1].0).join(",")
    }

    /// `None` if a function has a fault that the rest of the module might mend.
    fn of_functions(&self, functions: &[Function], steps: &[Step]) -> Option<Vec<Diagnostic>> {
        let mut found = Vec::new();
        for &function in functions {
            let (mut reasons, mut is_converted) = (Reasons::default(), true);
            for last in (0..steps.len()).filter(|&index| is_converter(&steps[index])) {
                let so_far = self.document.rewrite_function(function, &steps[..=last]);
                reasons.note(&so_far.misses);
                is_converted = !so_far.has_failed();
            }
            let rewritten = self.document.rewrite_function(function, steps);
            let said = self.document.pass_diagnostics(rewritten);
            let faults = self.faults(is_converted.then_some(&rewritten.body), &reasons, said);
            if !faults.is_empty() && !stands_alone(self.document.function_body(function)) {
                return None;
            }
            found.extend(faults);
        }
        Some(found)
    }

    fn of_chunk(&self, chunk: Chunk, steps: &[Step]) -> Vec<Diagnostic> {
        let mut rewrite = self.document.start_rewrite(chunk);
        let (mut reasons, mut is_converted) = (Reasons::default(), true);
        for stretch in steps.split_inclusive(is_converter) {
            rewrite.apply(stretch);
            if stretch.last().is_some_and(is_converter) {
                reasons.note(&rewrite.misses);
                is_converted = !rewrite.has_failed();
            }
        }
        self.faults(is_converted.then_some(&rewrite.body), &reasons, rewrite.diagnostics)
    }

    /// The errors among what the passes `said`, and the ops that they left in `converted`.
    fn faults(
        &self,
        converted: Option<&Body>,
        reasons: &Reasons,
        mut said: Vec<Diagnostic>,
    ) -> Vec<Diagnostic> {
        said.retain(|it| it.is_error());
        said.iter_mut().for_each(|it| it.code = Code::TfliteUnsupported);
        let Some(body) = converted else { return said };
        let folded = self.folded_by_freezing(body);
        let is_vague_read =
            |op: Op<'_>| op.is("tfl.read_variable") && !op.result_types().all(is_sized);
        let has_vague_variable = body.walk().any(is_vague_read);
        let is_argument = |it: Value<'_>| it.producer().is_none();
        let mut doubtful = body
            .walk()
            .find(|op| op.is("tfl.assign_variable") && op.operand(0).is_some_and(is_argument));
        // With inputs of static shapes, those of a list's items follow from the variables'.
        let has_sized_inputs = |op: Op<'_>| {
            let function = op.ancestors().find(|it| it.is("func.func"));
            function
                .is_some_and(|it| signature(it).0.iter().all(|&ty| is_sized(ty) || is_resource(ty)))
        };
        let awaits_shapes = |op: Op<'_>| has_vague_variable && !op.operand_types().all(is_sized);
        for op in body.walk().filter(|op| op.name().dialect() == "tf" && !op.is("tf.Yield")) {
            let reason = reasons.0.get(&op.origin()).map(String::as_str);
            let takes_weights = || {
                op.operands().any(|it| it.producer().is_some_and(|it| folded.contains(&it.id())))
            };
            let is_doubtful = reason.is_some() && awaits_shapes(op) && !is_on_lists(op)
                || has_vague_variable && is_on_lists(op) && has_sized_inputs(op)
                || reason.is_some_and(|it| it.ends_with("not a constant")) && takes_weights();
            match is_doubtful {
                _ if folded.contains(&op.id()) => {}
                true => doubtful = doubtful.or(Some(op)),
                false => said.extend(self.verdict(op, reason)),
            }
        }
        said.extend(doubtful.and_then(|op| {
            let message = format!(
                "it is not checked whether `{}` converts: that depends on the variables",
                op.name()
            );
            let warning = Diagnostic::new(
                Code::TfliteUnchecked,
                self.document.origin_range(op.origin())?,
                message,
            );
            Some(
                warning.note(
                    "freeze them with `tf-saved-model-freeze-variables`, and check the result",
                ),
            )
        }));
        for fault in unwritable_in_tflite(body, self.document.registry()) {
            let Anchor::Op(op) = fault.at else { continue };
            let op = body.op(op);
            let awaits_weights =
                has_vague_variable && !op.result_types().chain(op.operand_types()).all(is_sized);
            let is_callee = op.parent().is_none() && is_private(op) && op.next().is_none();
            if op.name().dialect() == "tf" || awaits_weights || is_callee {
                continue;
            }
            let Some(at) = self.document.origin_range(op.origin()) else { continue };
            let notes = op.walk().filter_map(|it| reasons.0.get(&it.origin())).take(1);
            let message = fault.message.split("; `-").next().unwrap_or_default();
            let error = Diagnostic::new(Code::TfliteUnsupported, at, message);
            said.push(
                notes.fold(error, |error, reason| error.note(format!("it stays because {reason}"))),
            );
        }
        said
    }

    /// The ops that compute from variables and constants alone, if nothing assigns to a variable.
    fn folded_by_freezing(&self, body: &Body) -> HashSet<OpId> {
        let mut folded = HashSet::new();
        if body.walk().any(|op| op.is("tfl.assign_variable")) {
            return folded;
        }
        let is_constant = |op: Op<'_>| op.is("arith.constant") || op.is("tfl.pseudo_const");
        for op in body.walk() {
            let sources = || op.operands().map(|operand| operand.producer());
            let is_weight =
                |source: Option<Op<'_>>| source.is_some_and(|it| folded.contains(&it.id()));
            let is_derived = is_pure(op, self.document.registry())
                && sources().any(is_weight)
                && sources().all(|it| is_weight(it) || it.is_some_and(is_constant));
            if is_derived || op.is("tfl.read_variable") {
                folded.insert(op.id());
            }
        }
        folded
    }

    fn verdict(&self, op: Op<'_>, reason: Option<&str>) -> Option<Diagnostic> {
        let (at, name) = (self.document.origin_range(op.origin())?, op.name().mnemonic());
        let TfliteTarget { select_tf_ops, select_user_tf_ops, allow_custom_ops } = self.target;
        let can_flex = FLEX_OPS.contains(name) || select_user_tf_ops.iter().any(|it| it == name);
        let (code, fate, remedy) = match (can_flex, select_tf_ops, allow_custom_ops) {
            (true, true, _) => (
                Code::TfliteFlex,
                format!("becomes the Flex op `Flex{name}`"),
                "the application must link the Flex delegate",
            ),
            (_, _, true) => (
                Code::TfliteCustom,
                format!("becomes the custom op `{name}`"),
                "the application must register a kernel for it",
            ),
            _ => (
                Code::TfliteUnsupported,
                "is neither a custom op nor a flex op".into(),
                match can_flex {
                    true => "`select-tf-ops` would make it a Flex op",
                    false => {
                        "the Flex delegate lacks it; `allow-custom-ops` would make it a custom op"
                    }
                },
            ),
        };
        let reason = reason.or(match name {
            "Placeholder" => Some("an input must be an argument of the function"),
            _ => is_on_lists(op).then_some("the list that it works on stays"),
        });
        let cause = reason.map_or("TFLite has no builtin op for it".into(), |reason| {
            format!("it is no builtin op because {reason}")
        });
        Some(Diagnostic::new(code, at, format!("`tf.{name}` {fate}")).note(cause).note(remedy))
    }
}

fn is_on_lists(op: Op<'_>) -> bool {
    op.name().contains("TensorList") || op.name().contains("TensorArray")
}

fn is_sized(ty: Type) -> bool {
    !ty.is_tensor() || ty.static_shape().is_some()
}

/// Whether no pass over the module can drop this function or learn more of it.
fn stands_alone(function: &Body) -> bool {
    let is_settled = |op: Op<'_>| {
        !is_on_lists(op)
            && references(op).is_empty()
            && !op.is("tfl.call_once")
            && op.operand_types().chain(op.result_types()).all(is_sized)
    };
    !function.top().ops().any(is_private) && function.walk().all(is_settled)
}

/// The ops that every build of the Flex delegate has. `A{,b}` in the file stands for `A` and `Ab`.
static FLEX_OPS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let expand = |family: &'static str| {
        let (stem, endings) = family.trim_end_matches('}').split_once('{').unwrap_or((family, ""));
        endings.split(',').map(move |ending| format!("{stem}{ending}"))
    };
    include_str!("flex_ops.txt").split_whitespace().flat_map(expand).collect()
});
