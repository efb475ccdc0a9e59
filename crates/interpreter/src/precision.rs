//! What limits the accuracy of a run's results.

use std::cell::{Cell, RefCell};

use fastrand::Rng;
use mlir_analyzer_ir::{FloatKind, Op, Type};
use rustc_hash::FxHashSet;

use crate::fault::Result;
use crate::kernels::{Rounding, is_quantized};
use crate::tensor::{Kind, Tensor};

#[derive(Default)]
pub(crate) struct Precision {
    /// Of the floats that ops gave, the kind with the fewest digits.
    pub(crate) coarsest: Cell<Option<FloatKind>>,
    pub(crate) is_quantized: Cell<bool>,
    /// The quantized types whose range a value exceeded.
    pub(crate) saturated: RefCell<FxHashSet<Type>>,
    /// Whether an op has given a NaN or an infinity.
    pub(crate) has_left_range: Cell<bool>,
    /// Saves a look at every element, where nobody asks that.
    pub(crate) ignores_range: bool,
    /// If set, every result is off by a step of its type, which shows how much such steps matter.
    pub(crate) jitter: RefCell<Option<Rng>>,
}

impl Precision {
    pub(crate) fn note_range(&self, result: &Tensor, op: Op<'_>) {
        if !self.ignores_range
            && result.element().is_float()
            && !op.operand_ids().is_empty()
            && !result.stored().is_finite()
        {
            self.has_left_range.set(true);
        }
    }
    /// Takes note of a result with the written element type `element`, and quantizes it to that.
    pub(crate) fn store(
        &self,
        result: &Tensor,
        element: Type,
        rounding: Rounding,
    ) -> Result<Tensor> {
        if !is_quantized(element) {
            if let Ok(Kind::Float(kind) | Kind::Complex(kind)) = Kind::of(element) {
                self.coarsest.update(|known| {
                    known.into_iter().chain([kind]).min_by_key(|it| it.precision())
                });
            }
            return self.jittered(result.clone());
        }
        self.is_quantized.set(true);
        let mut stored = result.clone();
        if result.element().is_float() {
            self.saturated.borrow_mut().extend(result.exceeds(element)?.then_some(element));
            stored = result.quantize(element, rounding)?;
        }
        self.jittered(stored.convert(element)?)
    }

    fn jittered(&self, result: Tensor) -> Result<Tensor> {
        match self.jitter.borrow_mut().as_mut() {
            Some(rng) => result.jitter(rng),
            None => Ok(result),
        }
    }
}
