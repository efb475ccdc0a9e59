//! Functions that say which fused op they implement get that op as their body.

mod custom;
mod keras_lstm;
mod lstm_cell;
mod text;
mod vision;

use mlir_analyzer_ir::{Attr, Dict, Op, Type};
use mlir_analyzer_rewrite::{
    Building, Fallible, Match, Matched, Miss, OptionInfo, OrMiss, PassInfo, Run, Scope, Val,
    signature,
};
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_upstream::names::{func, tensor};

use super::builders::{ACTIVATION, Tfl};
use crate::names::tfl;

pub use self::custom::custom_op;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-prepare-composite-funcs-tf",
    summary: "Replaces the body of a function that is marked as an LSTM or another fused op.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tf"],
    options: &[FUSE_TEXT],
    run,
};

const FUSE_TEXT: OptionInfo =
    OptionInfo::flag("fuse-tftext", false, "Fuses the functions of TensorFlow Text too.");

const IMPLEMENTS: &str = "tf._implements";

fn run(run: &mut Run<'_>) -> Fallible {
    let with_used_states = keras_lstm::callees_with_used_states(run.body);
    for function in run.ops_named(&[func::FUNC]) {
        run.try_edit(function, |m| {
            let (inputs, results) = signature(m.op);
            let function = Function { m, inputs, results };
            match m.op.attr(IMPLEMENTS) {
                Some(implements) => fuse(function, implements),
                None => keras_lstm::fuse(function, &with_used_states),
            }
        })?;
    }
    Ok(())
}

fn fuse(function: Function<'_>, implements: &Attr) -> Matched {
    if let Some(name) = implements.as_str() {
        return match name {
            "embedding_matmul" => embedding_lookup(function),
            "LSTMCellSimple" => lstm_cell::fuse(function, false),
            "LayerNormalizedLstmCellSimple" => lstm_cell::fuse(function, true),
            "non_max_suppression_padded_v2" => vision::non_max_suppression(function),
            "addons:DenseImageWarp" => vision::dense_image_warp(function),
            _ => Err(Miss::Unrelated),
        };
    }
    let name = implements.param("name").and_then(Attr::as_symbol).or_unrelated()?;
    let attrs = implements.param("attrs").and_then(Attr::as_dict).or_unrelated()?;
    match name {
        "TFLite_Detection_PostProcess" => vision::detection(function, attrs),
        "addons:MaxUnpooling2D" => vision::max_unpooling(function, attrs),
        _ if name.starts_with("tftext:") && function.m.options().flag(&FUSE_TEXT) => {
            text::fuse(function, name, attrs)
        }
        _ => custom::fusable(function, name, attrs),
    }
}

#[derive(Clone, Copy)]
struct Function<'a> {
    m: Match<'a>,
    inputs: &'static [Type],
    results: &'static [Type],
}

impl<'a> Function<'a> {
    /// Warns, and leaves the function as it is.
    fn refusal(self, message: impl Into<String>) -> Miss {
        self.m.warn(message);
        Miss::Unrelated
    }

    fn check(self, holds: bool, message: &str) -> Matched {
        if holds { Ok(()) } else { Err(self.refusal(message)) }
    }

    /// An entry in the attributes that come with the name of what the function implements.
    fn setting<'d, T>(
        self,
        attrs: &'d Dict,
        name: &str,
        read: impl Fn(&'d Attr) -> Option<T>,
        complaint: &str,
    ) -> Matched<T> {
        attrs.get(name).and_then(read).ok_or_else(|| self.refusal(complaint))
    }

    fn check_counts(self, name: &str, inputs: usize, results: usize) -> Matched {
        let counts = [
            ("arguments to", self.inputs.len(), inputs),
            ("results from", self.results.len(), results),
        ];
        counts.into_iter().try_for_each(|(what, given, wanted)| {
            let message =
                format!("Invalid number of {what} {name}: {given}, and it needs {wanted}");
            self.check(given == wanted, &message)
        })
    }

    /// `body` gives the results from the arguments.
    fn replace_body(self, body: impl FnOnce(&[Val<'a>]) -> Matched<Vec<Val<'a>>>) -> Matched {
        let (m, old) = (self.m, self.m.op.region(0).or_unrelated()?);
        let new = m.region(self.inputs, |arguments| {
            m.build(func::RETURN, body(arguments)?).emit();
            Ok(())
        })?;
        let blocks: Vec<_> = old.blocks().map(|block| block.id()).collect();
        let ops: Vec<_> = old.blocks().flat_map(|block| block.ops()).map(Op::id).collect();
        let old = old.id();
        m.then(move |rewriter| {
            ops.into_iter().rev().for_each(|op| rewriter.body.erase(op));
            blocks.into_iter().for_each(|block| rewriter.body.detach_block(block));
            rewriter.body.move_blocks(new, old);
        });
        Ok(())
    }

    fn become_op(self, op: impl FnOnce(&[Val<'a>]) -> Building<'a>) -> Matched {
        self.replace_body(|arguments| Ok(op(arguments).values(self.results.iter().copied())))
    }

    fn become_custom(self, code: &str, options: &[u8]) -> Matched {
        self.become_op(|arguments| custom_op(self.m, code, options, arguments.to_vec()))
    }

    fn now_implements(self, name: &str) -> Matched {
        self.m.set_attr(IMPLEMENTS, Attr::string(name))
    }

    /// A matrix of static shape, transposed.
    fn transposed(self, matrix: Val<'a>) -> Val<'a> {
        self.m.build(tf::TRANSPOSE, [matrix, self.m.i32s([1, 0])]).inferred()
    }

    /// `value` under the type of one of the function's results.
    fn as_result(self, value: Val<'a>, index: usize) -> Matched<Val<'a>> {
        let ty = *self.results.get(index).or_unrelated()?;
        Ok(if ty == value.ty() { value } else { self.m.build(tensor::CAST, [value]).value(ty) })
    }
}

fn embedding_lookup(function: Function<'_>) -> Matched {
    for (what, is_right) in
        [("arguments", function.inputs.len() == 2), ("results", function.results.len() == 1)]
    {
        let message =
            format!("Invalid number of {what} in the embedding matmul composite function");
        function.check(is_right, &message)?;
    }
    function.now_implements("embedding_lookup")?;
    function.become_op(|it| function.m.build(tfl::EMBEDDING_LOOKUP, it.iter().rev().copied()))
}

/// The operands of TFLite's LSTMs. Each group has the gates in the order input, forget, cell, output.
struct Lstm<'a> {
    input: Val<'a>,
    weights: [Val<'a>; 4],
    recurrent_weights: [Val<'a>; 4],
    biases: [Val<'a>; 4],
    /// Its weights and its bias.
    projection: [Val<'a>; 2],
    /// The output and the cell.
    states: [Val<'a>; 2],
    layer_norms: [Val<'a>; 4],
    none: Val<'a>,
}

impl<'a> Lstm<'a> {
    /// Lingvo's cell is clipped to ±10. Keras's is not, though upstream clips it too.
    fn build(self, m: Match<'a>, name: &str, clips_cell: bool) -> Building<'a> {
        let peepholes = [self.none; 3];
        let operands = itertools::chain!(
            [self.input],
            self.weights,
            self.recurrent_weights,
            peepholes,
            self.biases,
            self.projection,
            self.states,
            self.layer_norms,
        );
        m.build(name, operands)
            .attr(ACTIVATION, Attr::string("TANH"))
            .attr("cell_clip", Attr::float(if clips_cell { 10.0 } else { 0.0 }, Type::f32()))
            .attr("proj_clip", Attr::float(0.0, Type::f32()))
    }
}
