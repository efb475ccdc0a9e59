//! Builds the region that a named op implies.

use std::cmp::Ordering;

use mlir_analyzer_ir::{Attr, BlockId, Dict, Name, NewOp, RegionId, Type, ValueId};
use mlir_analyzer_syntax::Parser;
use smallvec::SmallVec;

use crate::names::{arith, complex, linalg, math};
use crate::ops::linalg::named::Step;

#[derive(Clone, Copy)]
struct Scalar {
    id: ValueId,
    ty: Type,
}

struct Builder<'p, 'a> {
    p: &'p mut Parser<'a>,
    block: BlockId,
    is_unsigned: bool,
}

/// A region with an argument for each of `elements`, which yields what `compute` makes of those.
fn build(
    p: &mut Parser<'_>,
    elements: &[Type],
    compute: impl FnOnce(&mut Builder<'_, '_>, &[Scalar]) -> Option<Scalar>,
) -> RegionId {
    let region = p.empty_region();
    let block = p.implied_block(region, elements);
    let arguments: SmallVec<[Scalar; 5]> =
        p.body().block(block).arguments().map(|it| Scalar { id: it.id(), ty: it.ty() }).collect();
    let yielded = compute(&mut Builder { p, block, is_unsigned: false }, &arguments)
        .or(arguments.last().copied());
    p.implied_op(block, NewOp::new(linalg::YIELD).operands(yielded.map(|value| value.id)));
    region
}

pub(super) fn of_step(
    p: &mut Parser<'_>,
    step: Step,
    elements: &[Type],
    is_unsigned: bool,
) -> RegionId {
    build(p, elements, |builder, arguments| {
        builder.is_unsigned =
            is_unsigned || matches!(step, Step::Pool(name) if name.ends_with("_unsigned"));
        let is_copy = matches!(step, Step::Convert) && elements.first() == elements.last();
        // What upstream computes with a type that is not known here cannot be told.
        if !is_copy && elements.iter().any(|ty| ty.is_opaque()) {
            return None;
        }
        builder.step(step, arguments)
    })
}

/// The region of the short form, `{ op {attrs} }`, whose op takes the arguments at `order`.
pub(super) fn of_one_op(
    p: &mut Parser<'_>,
    (name, attrs): (Name, Dict),
    elements: &[Type],
    order: impl Iterator<Item = usize>,
) -> RegionId {
    build(p, elements, |builder, arguments| {
        let op = NewOp { attrs, ..NewOp::new(name) }
            .operands(order.filter_map(|index| Some(arguments.get(index)?.id)));
        Some(builder.add(op, *elements.last()?))
    })
}

impl Builder<'_, '_> {
    fn add(&mut self, op: NewOp, ty: Type) -> Scalar {
        let op = self.p.implied_op(self.block, op.results([ty]));
        Scalar { id: self.p.body().op(op).result_ids()[0], ty }
    }

    fn op(&mut self, name: &str, operands: &[Scalar], ty: Type) -> Scalar {
        self.add(NewOp::new(name).operands(operands.iter().map(|operand| operand.id)), ty)
    }

    fn constant(&mut self, value: Attr, ty: Type) -> Scalar {
        self.add(NewOp::new(arith::CONSTANT).attr("value", value), ty)
    }

    fn step(&mut self, step: Step, arguments: &[Scalar]) -> Option<Scalar> {
        let (&output, inputs) = arguments.split_last()?;
        let (function, term) = match (step, inputs) {
            (Step::Convert, &[input]) => return Some(self.convert(input, output.ty)),
            (Step::Apply(_), &[_, chosen, _]) => {
                return Some(self.op(arith::SELECT, inputs, chosen.ty));
            }
            (Step::Apply(name), &[a, b]) => return self.binary(name, a, b),
            (Step::Apply(name), &[input]) => return Some(self.unary(name, input)),
            (Step::Random, &[least, most, seed]) => {
                return self.random(least, most, seed, output.ty);
            }
            (Step::Pool(name), &[input, _]) => (name, self.convert(input, output.ty)),
            (Step::MultiplyAdd, &[a, b]) => {
                let (a, b) = (self.convert(a, output.ty), self.convert(b, output.ty));
                ("add", self.binary("mul", a, b)?)
            }
            (Step::QuantizedMultiplyAdd, &[a, b, a_zero, b_zero]) => {
                let [a, b] = [(a, a_zero), (b, b_zero)].map(|(value, zero)| {
                    let (value, zero) =
                        (self.convert(value, output.ty), self.convert(zero, output.ty));
                    self.binary("sub", value, zero)
                });
                ("add", self.binary("mul", a?, b?)?)
            }
            _ => return None,
        };
        self.binary(function, output, term)
    }

    fn unary(&mut self, function: &str, input: Scalar) -> Scalar {
        match function {
            "abs" => self.op(math::ABSF, &[input], input.ty),
            "negf" => self.op(arith::NEGF, &[input], input.ty),
            "square" => self.op(arith::MULF, &[input, input], input.ty),
            "reciprocal" => {
                let ty = if input.ty.is_float() { input.ty } else { Type::f32() };
                let one = self.constant(Attr::float(1.0, ty), ty);
                self.op(arith::DIVF, &[one, input], input.ty)
            }
            _ => self.op(&format!("math.{function}"), &[input], input.ty),
        }
    }

    fn binary(&mut self, function: &str, a: Scalar, b: Scalar) -> Option<Scalar> {
        let [for_floats, for_integers, for_complex] = match function {
            "add" if a.ty.is_int(1) => [arith::ORI; 3],
            "mul" if a.ty.is_int(1) => [arith::ANDI; 3],
            "add" => [arith::ADDF, arith::ADDI, complex::ADD],
            "sub" => [arith::SUBF, arith::SUBI, complex::SUB],
            "mul" => [arith::MULF, arith::MULI, complex::MUL],
            "div" => [arith::DIVF, arith::DIVSI, complex::DIV],
            "div_unsigned" => [arith::DIVUI; 3],
            "max_signed" => [arith::MAXIMUMF, arith::MAXSI, arith::MAXIMUMF],
            "min_signed" => [arith::MINIMUMF, arith::MINSI, arith::MINIMUMF],
            "max_unsigned" => [arith::MAXIMUMF, arith::MAXUI, arith::MAXIMUMF],
            "min_unsigned" => [arith::MINIMUMF, arith::MINUI, arith::MINIMUMF],
            "powf" => [math::POWF; 3],
            _ => return None,
        };
        let name = match a.ty.as_complex() {
            Some(_) => for_complex,
            None if a.ty.is_float() => for_floats,
            None => for_integers,
        };
        Some(self.op(name, &[a, b], a.ty))
    }

    /// A value that cannot be converted stays as it is, and the op that uses it is then at fault.
    fn convert(&mut self, value: Scalar, to: Type) -> Scalar {
        let from = value.ty;
        if from == to {
            return value;
        }
        if let Some(part) = to.as_complex() {
            let parts = match from.as_complex() {
                Some(old) => [complex::RE, complex::IM]
                    .map(|name| self.op(name, &[value], old))
                    .map(|it| self.convert(it, part)),
                None => [self.convert(value, part), self.constant(Attr::float(0.0, part), part)],
            };
            return self.op(complex::CREATE, &parts, to);
        }
        let by_sign = |signed, unsigned| if self.is_unsigned { unsigned } else { signed };
        let name = match (from.is_float(), to.is_float(), to.width().cmp(&from.width())) {
            _ if from.width().is_none() || to.width().is_none() => return value,
            (false, false, _) if from.is_index() || to.is_index() => arith::INDEX_CAST,
            (true, false, _) => by_sign(arith::FPTOSI, arith::FPTOUI),
            (false, true, _) => by_sign(arith::SITOFP, arith::UITOFP),
            (_, _, Ordering::Equal) => return value,
            (true, true, Ordering::Greater) => arith::EXTF,
            (true, true, Ordering::Less) => arith::TRUNCF,
            (false, false, Ordering::Greater) => by_sign(arith::EXTSI, arith::EXTUI),
            (false, false, Ordering::Less) => arith::TRUNCI,
        };
        self.op(name, &[value], to)
    }

    fn integer(&mut self, value: i64, ty: Type) -> Scalar {
        let constant = self.constant(Attr::i64(value), Type::int(64));
        self.convert(constant, ty)
    }

    /// Two rounds of a linear congruential generator on the position, scaled into a range.
    fn random(
        &mut self,
        least: Scalar,
        most: Scalar,
        seed: Scalar,
        output: Type,
    ) -> Option<Scalar> {
        let (word, real) = (Type::int(32), Type::f64());
        let offset = self.integer(i32::MAX.into(), real);
        let [column, row] = [1, 0].map(|dim| {
            let index =
                self.add(NewOp::new(linalg::INDEX).attr("dim", Attr::i64(dim)), Type::index());
            self.convert(index, word)
        });
        let mut state = seed;
        for position in [row, column] {
            state = self.binary("add", position, state)?;
            for (function, operand) in [("mul", 1_103_515_245), ("add", 12_345)] {
                let operand = self.integer(operand, word);
                state = self.binary(function, state, operand)?;
            }
        }
        let state = self.convert(state, real);
        let (shifted, span) =
            (self.binary("add", offset, state)?, self.binary("sub", most, least)?);
        let unit = self.constant(Attr::float(2.328_306_4e-10, real), real);
        let scale = self.binary("mul", span, unit)?;
        let scaled = self.binary("mul", shifted, scale)?;
        let value = self.binary("add", scaled, least)?;
        Some(self.convert(value, output))
    }
}
