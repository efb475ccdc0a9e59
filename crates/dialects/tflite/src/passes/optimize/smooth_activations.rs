//! Hard swish, GELU, the logistic function and ELU, from the formulas in which frameworks spell them.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use mlir_analyzer_ir::Attr;
use mlir_analyzer_rewrite::{Match, Matched, Miss, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;

use super::reading::{Read, is_near, is_unfused, unary};
use crate::names::tfl;
use crate::passes::builders::ACTIVATION;

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!(&[tfl::MUL, tfl::DIV], hard_swish),
    pattern!(&[tfl::MUL], gelu),
    pattern!(&[tfl::DIV], logistic),
    pattern!(&[tfl::SELECT], elu),
];

/// No formula here nests more multiplications than this.
const MOST_STEPS: usize = 4;

/// A product, however its factors are ordered and grouped.
struct Product<'a> {
    coefficient: f64,
    factors: Vec<Val<'a>>,
}

impl<'a> Product<'a> {
    /// A value that has another use is one factor, but for `value` itself.
    fn of(value: Val<'a>) -> Product<'a> {
        let mut product = Product { coefficient: 1.0, factors: Vec::new() };
        if product.split(value, MOST_STEPS).is_err() {
            product.factors.push(value);
        }
        product
    }

    fn multiply(&mut self, value: Val<'a>, steps: usize) {
        if let Ok(number) = value.real() {
            self.coefficient *= number;
        } else if !value.has_one_use() || self.split(value, steps).is_err() {
            self.factors.push(value);
        }
    }

    fn split(&mut self, value: Val<'a>, steps: usize) -> Matched {
        let (op, steps) = (value.producer()?, steps.checked_sub(1).or_unrelated()?);
        require!(is_unfused(op));
        let (first, second) = (op.operand(0)?, op.operand(1));
        match op.name() {
            tfl::MUL => self.multiply(second?, steps),
            tfl::DIV => self.coefficient /= second?.real()?,
            tfl::NEG => self.coefficient = -self.coefficient,
            tfl::POW if second?.is_near(3.0) => {
                self.factors.extend([first; 3]);
                return Ok(());
            }
            _ => return Err(Miss::Unrelated),
        }
        self.multiply(first, steps);
        Ok(())
    }

    fn is(&self, coefficient: f64, factors: &[Val<'a>]) -> bool {
        is_near(self.coefficient, coefficient) && self.factors == factors
    }

    /// The `x` of `coefficient * x * gate`, and what `read` makes of that `x` and the gate.
    fn gated<T>(
        &self,
        coefficient: f64,
        read: fn(Val<'a>, Val<'a>) -> Matched<T>,
    ) -> Matched<(Val<'a>, T)> {
        let [a, b] = self.factors[..].try_into().ok().or_unrelated()?;
        require!(is_near(self.coefficient, coefficient));
        read(a, b).map(|it| (a, it)).or_else(|_| read(b, a).map(|it| (b, it)))
    }
}

/// `x * relu6(x + 3) / 6`.
fn hard_swish(m: Match<'_>) -> Matched {
    let (input, ()) = Product::of(m.result()?).gated(1.0 / 6.0, |input, gate| {
        let sum = gate.made_by(tfl::ADD)?;
        let [shifted, three] = sum.operands()?;
        require!(shifted == input && three.is_near(3.0) && sum.text(ACTIVATION)? == "RELU6");
        Ok(())
    })?;
    unary(m, tfl::HARD_SWISH, input)?.replacing(m)
}

/// What `sum` adds 1 to.
fn one_plus(sum: Val<'_>) -> Matched<Val<'_>> {
    let [value, one] = sum.sole()?.parts(tfl::ADD)?;
    require!(one.is_near(1.0));
    Ok(value)
}

/// `x / 2` times `erfc(-x / √2)`, or `1 + erf(x / √2)`, or the approximation of that by `tanh`.
fn gelu(m: Match<'_>) -> Matched {
    let (input, is_approximate) = Product::of(m.result()?).gated(0.5, gelu_gate)?;
    unary(m, tfl::GELU, input)?.attr("approximate", Attr::bool(is_approximate)).replacing(m)
}

/// Whether the gate is the approximate one.
fn gelu_gate<'a>(input: Val<'a>, gate: Val<'a>) -> Matched<bool> {
    let argument = |value: Val<'a>, name| value.sole()?.input_of(name)?.sole().map(Product::of);
    if argument(gate, tf::ERFC).is_ok_and(|it| it.is(-FRAC_1_SQRT_2, &[input])) {
        return Ok(false);
    }
    let curve = one_plus(gate)?;
    if argument(curve, tf::ERF).is_ok_and(|it| it.is(FRAC_1_SQRT_2, &[input])) {
        return Ok(false);
    }
    approximates_erf(argument(curve, tfl::TANH)?, input).map(|()| true)
}

/// `√(2 / π) * (x + 0.044715 * x³)`.
fn approximates_erf<'a>(argument: Product<'a>, input: Val<'a>) -> Matched {
    let [sum] = argument.factors[..].try_into().ok().or_unrelated()?;
    let [left, right] = Val::sole(sum)?.parts(tfl::ADD)?;
    let cube = if left == input { right } else { left };
    require!(is_near(argument.coefficient, FRAC_2_PI.sqrt()) && [left, right].contains(&input));
    require!(Product::of(cube.sole()?).is(0.044715, &[input; 3]));
    Ok(())
}

/// `1 / (1 + exp(-x))`; or `(x >= 0 ? 1 : e) / (1 + e)` with `e = exp(-|x|)`, which cannot overflow.
fn logistic(m: Match<'_>) -> Matched {
    let [numerator, denominator] = m.result()?.parts(tfl::DIV)?;
    let power = one_plus(denominator)?;
    let exponent = power.input_of(tfl::EXP)?.sole()?.input_of(tfl::NEG)?;
    if numerator.is_near(1.0) && power.has_one_use() {
        return unary(m, tfl::LOGISTIC, exponent)?.replacing(m);
    }
    let input = exponent.sole()?.input_of(tfl::ABS)?;
    let [condition, one, otherwise] = numerator.sole()?.parts([tfl::SELECT, tfl::SELECT_V2])?;
    let [compared, zero] = condition.parts(tfl::GREATER_EQUAL)?;
    require!(compared == input && zero.is_near(0.0) && one.is_near(1.0));
    require!(otherwise == power && power.use_count() == 2);
    unary(m, tfl::LOGISTIC, input)?.replacing(m)
}

/// `x > 0 ? x : exp(x > 0 ? 0 : x) - 1`.
fn elu(m: Match<'_>) -> Matched {
    let [condition, input, otherwise] = m.operands()?;
    let [power, one] = otherwise.sole()?.parts(tfl::SUB)?;
    let [inner, zero, exponent] = power.sole()?.input_of(tfl::EXP)?.sole()?.parts(tfl::SELECT)?;
    require!(one.is_near(1.0) && zero.is_near(0.0) && exponent == input);
    for condition in [condition, inner] {
        let [compared, zero] = condition.parts(tfl::GREATER)?;
        require!(compared == input && zero.is_near(0.0));
    }
    unary(m, tfl::ELU, input)?.replacing(m)
}
