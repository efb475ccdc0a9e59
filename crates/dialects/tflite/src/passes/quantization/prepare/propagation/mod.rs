//! Spreads quantization parameters over a function, from the casts that it has and from its weights.
//!
//! The parameters of a value that already has a cast are *given*: they are read from the quantized
//! value beside it. Those of any other are *inferred*. Neither kind changes once it is known, so an op
//! that needs other parameters gets a requantization.

mod bias;
mod constants;
mod marks;
mod same_scale;

use mlir_analyzer_ir::{Body, Op, OpId, Type, Value, ValueId};
use mlir_analyzer_rewrite::{Fallible, Run};
use mlir_analyzer_upstream::names::arith;
use rustc_hash::{FxHashMap, FxHashSet};

use self::constants::Weight;
use super::Settings;
use crate::passes::quantization::casts::{after_quantize, before_dequantize};
use crate::passes::quantization::kernels::{fixed_output, has_quantized_kernel};
use crate::passes::quantization::params::{checked, is_quantized};

pub(super) fn propagate(run: &mut Run<'_>, function: OpId, settings: &Settings) -> Fallible {
    let weights = constants::separate(run.body, function, settings.runtime);
    let pending =
        run.body.op(function).walk().filter(|&op| takes_part(op, settings)).map(Op::id).collect();
    let (found, done) = Default::default();
    let mut solver = Solver { body: run.body, settings, weights, found, pending, done };
    solver.solve();
    let found = solver.found;
    marks::insert(run, function, &found, settings)
}

fn takes_part(op: Op<'_>, settings: &Settings) -> bool {
    op.is(arith::CONSTANT) || has_quantized_kernel(op) || settings.runtime.keeps_scale(op)
}

/// Where an op takes or gives a value.
#[derive(Clone, Copy)]
enum Port {
    Operand(OpId, usize),
    Result(OpId, usize),
}

impl Port {
    fn value(self, body: &Body) -> Option<Value<'_>> {
        match self {
            Port::Operand(op, index) => body.op(op).operand(index),
            Port::Result(op, index) => body.op(op).result(index),
        }
    }

    /// The value that stands for all on both sides of a pair of casts.
    fn key(self, body: &Body) -> Option<Value<'_>> {
        let value = self.value(body)?;
        let quantized = match self {
            Port::Operand(..) => before_dequantize(value),
            Port::Result(..) => after_quantize(value),
        };
        Some(quantized.unwrap_or(value))
    }
}

/// A port that needs other parameters than its value has.
struct Conflict {
    port: Port,
    element: Type,
}

/// By the keys of values.
#[derive(Default)]
struct Findings {
    inferred: FxHashMap<ValueId, Type>,
    conflicts: FxHashMap<ValueId, Vec<Conflict>>,
}

struct Solver<'a> {
    body: &'a mut Body,
    settings: &'a Settings,
    weights: FxHashMap<OpId, Weight>,
    found: Findings,
    /// A stack, so that the last op is the first to ask for parameters.
    pending: Vec<OpId>,
    done: FxHashSet<OpId>,
}

impl Solver<'_> {
    fn solve(&mut self) {
        while let Some(op) = self.pending.pop() {
            if !self.done.contains(&op)
                && takes_part(self.body.op(op), self.settings)
                && self.visit(op)
            {
                self.done.insert(op);
            }
        }
    }

    /// Returns whether the op knew enough to have its say.
    fn visit(&mut self, id: OpId) -> bool {
        let (op, settings) = (self.body.op(id), self.settings);
        if settings.runtime.keeps_scale(op) {
            return self.share_scale(id);
        }
        let own = match self.weights.get(&id) {
            _ if !settings.infers_ranges => None,
            Some(_) if settings.is_strict || self.params(Port::Result(id, 0)).is_some() => None,
            Some(weight) => weight.params(op, settings),
            None if settings.follows_casts => None,
            None => fixed_output(op, settings.activations).as_ref().and_then(checked),
        };
        let biases = settings.runtime.biases(op);
        if let Some(element) = own {
            self.require(Port::Result(id, 0), element);
        }
        biases.iter().filter(|bias| !self.derive_bias(id, bias)).count() == 0
    }

    fn given(&self, port: Port) -> Option<Type> {
        Some(port.key(self.body)?.ty().element()).filter(|&element| is_quantized(element))
    }

    fn params(&self, port: Port) -> Option<Type> {
        self.given(port).or_else(|| self.found.inferred.get(&port.key(self.body)?.id()).copied())
    }

    fn require(&mut self, port: Port, element: Type) {
        let (Some(value), Some(key)) = (port.value(self.body), port.key(self.body)) else { return };
        match self.params(port) {
            Some(known) if known == element => {}
            Some(_) => {
                self.found.conflicts.entry(key.id()).or_default().push(Conflict { port, element })
            }
            None => {
                self.found.inferred.insert(key.id(), element);
                match port {
                    Port::Operand(..) => self.pending.extend(value.producer().map(Op::id)),
                    Port::Result(..) => self.pending.extend(value.users().map(Op::id)),
                }
            }
        }
    }
}
