//! The update rules of TensorFlow's optimizers.

use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::Variable;
use crate::names::tf;
use crate::passes::builders::TfBuilders;
use crate::passes::lowering::is_numeric;

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!(&[tf::RESOURCE_APPLY_GRADIENT_DESCENT], gradient_descent),
    pattern!(&[tf::RESOURCE_APPLY_MOMENTUM], momentum),
    pattern!(&[tf::RESOURCE_APPLY_KERAS_MOMENTUM], keras_momentum),
    pattern!("decompose_resource_apply_adagrad", &[tf::RESOURCE_APPLY_ADAGRAD], |m| {
        let (variables, [rate, gradient]) = split(m)?;
        adagrad(m, variables, rate, None, gradient)
    }),
    pattern!("decompose_resource_apply_adagrad_v2", &[tf::RESOURCE_APPLY_ADAGRAD_V2], |m| {
        let (variables, [rate, epsilon, gradient]) = split(m)?;
        adagrad(m, variables, rate, Some(epsilon), gradient)
    }),
    pattern!(&[tf::RESOURCE_APPLY_PROXIMAL_ADAGRAD], proximal_adagrad),
    pattern!(&[tf::RESOURCE_APPLY_ADAM], adam),
    pattern!(&[tf::RESOURCE_APPLY_RMS_PROP], rms_prop),
    pattern!(&[tf::RESOURCE_APPLY_CENTERED_RMS_PROP], centered_rms_prop),
    pattern!("decompose_resource_apply_ftrl", &[tf::RESOURCE_APPLY_FTRL], |m| {
        let (variables, settings) = split(m)?;
        ftrl(m, variables, settings, None)
    }),
    pattern!("decompose_resource_apply_ftrl_v2", &[tf::RESOURCE_APPLY_FTRL_V2], |m| {
        let (variables, [gradient, rate, l1, l2, shrinkage, power]) = split(m)?;
        ftrl(m, variables, [gradient, rate, l1, l2, power], Some(shrinkage))
    }),
];

/// The operands of an optimizer: its variables, and then tensors of their elements.
fn split<const VARIABLES: usize, const TENSORS: usize>(
    m: Match<'_>,
) -> Matched<([Variable<'_>; VARIABLES], [Val<'_>; TENSORS])> {
    let operands = m.all_operands();
    let (handles, tensors) = operands.split_first_chunk().or_unrelated()?;
    let tensors: [Val<'_>; TENSORS] = tensors.try_into().ok().or_unrelated()?;
    let element = tensors[0].element();
    require!(is_numeric(element));
    Ok((handles.map(|handle| Variable::new(m, handle, element)), tensors))
}

fn sqrt<'a>(m: Match<'a>, x: Val<'a>) -> Val<'a> {
    m.apply(tf::SQRT, [x])
}

fn square<'a>(m: Match<'a>, x: Val<'a>) -> Val<'a> {
    m.apply(tf::SQUARE, [x])
}

/// Moves `x` towards `zero` by `amount`, and no further.
fn shrink<'a>(m: Match<'a>, x: Val<'a>, zero: Val<'a>, amount: impl Fn() -> Val<'a>) -> Val<'a> {
    let sign = m.apply(tf::SIGN, [x]);
    let excess = m.sub(m.apply(tf::ABS, [x]), amount());
    m.mul(sign, m.apply(tf::MAXIMUM, [excess, zero]))
}

fn gradient_descent(m: Match<'_>) -> Matched {
    let ([weights], [rate, gradient]) = split(m)?;
    weights.assign(m.sub(weights.read(), m.mul(rate, gradient)));
    m.erase()
}

fn momentum(m: Match<'_>) -> Matched {
    let ([weights, velocity], [rate, gradient, momentum]) = split(m)?;
    let velocity = velocity.assign(m.add(m.mul(velocity.read(), momentum), gradient));
    let step = match m.flag("use_nesterov") {
        true => m.add(m.mul(gradient, rate), m.mul(velocity, m.mul(momentum, rate))),
        false => m.mul(velocity, rate),
    };
    weights.update(tf::SUB, step);
    m.erase()
}

/// Keras keeps the rate in the velocity.
fn keras_momentum(m: Match<'_>) -> Matched {
    let ([weights, velocity], [rate, gradient, momentum]) = split(m)?;
    let (kept, pull) = (m.mul(velocity.read(), momentum), m.mul(gradient, rate));
    let velocity = velocity.assign(m.sub(kept, pull));
    let step =
        if m.flag("use_nesterov") { m.sub(m.mul(velocity, momentum), pull) } else { velocity };
    weights.update(tf::ADD_V2, step);
    m.erase()
}

fn adagrad<'a>(
    m: Match<'a>,
    [weights, squares]: [Variable<'a>; 2],
    rate: Val<'a>,
    epsilon: Option<Val<'a>>,
    gradient: Val<'a>,
) -> Matched {
    require!(m.flag("update_slots"), "`update_slots` is false");
    let total = m.add(squares.read(), m.mul(gradient, gradient));
    let (pull, size) = (m.mul(rate, gradient), sqrt(m, total));
    weights.update(tf::SUB, m.div(pull, epsilon.map_or(size, |epsilon| m.add(size, epsilon))));
    squares.assign(total);
    m.erase()
}

fn proximal_adagrad(m: Match<'_>) -> Matched {
    let ([weights, squares], [rate, l1, l2, gradient]) = split(m)?;
    require!(gradient.element().is_float(), "the weights are not real numbers");
    let [one, zero] = [1.0, 0.0].map(|number| m.scalar_like(gradient, number));
    let total = m.add(squares.read(), square(m, gradient));
    let rate = m.mul(rate, m.apply(tf::RSQRT, [total]));
    let moved = m.sub(weights.read(), m.mul(gradient, rate));
    let shrunk = shrink(m, moved, zero, || m.mul(rate, l1));
    let chosen = m.select(m.compare(tf::GREATER, l1, zero), shrunk, moved);
    weights.assign(m.div(chosen, m.apply(tf::ADD, [one, m.mul(rate, l2)])));
    squares.assign(total);
    m.erase()
}

fn adam(m: Match<'_>) -> Matched {
    let ([weights, first, second], [power1, power2, rate, beta1, beta2, epsilon, gradient]) =
        split(m)?;
    let one = m.scalar_like(gradient, 1.0);
    let rate = m.mul(rate, m.div(sqrt(m, m.sub(one, power2)), m.sub(one, power1)));
    let fresh = || m.mul(m.sub(one, beta1), gradient);
    let mean = m.add(m.mul(beta1, first.read()), fresh());
    let spread = m.add(m.mul(beta2, second.read()), m.mul(m.sub(one, beta2), square(m, gradient)));
    let direction = if m.flag("use_nesterov") { m.add(m.mul(mean, beta1), fresh()) } else { mean };
    weights.update(tf::SUB, m.div(m.mul(rate, direction), m.add(sqrt(m, spread), epsilon)));
    first.assign(mean);
    second.assign(spread);
    m.erase()
}

fn rms_prop(m: Match<'_>) -> Matched {
    let ([weights, squares, velocity], [rate, decay, momentum, epsilon, gradient]) = split(m)?;
    let one = m.scalar_like(gradient, 1.0);
    let kept = m.mul(squares.read(), decay);
    let spread = squares.assign(m.add(kept, m.mul(square(m, gradient), m.sub(one, decay))));
    let (kept, pull) = (m.mul(momentum, velocity.read()), m.mul(rate, gradient));
    let step = velocity.assign(m.add(kept, m.div(pull, sqrt(m, m.add(spread, epsilon)))));
    weights.update(tf::SUB, step);
    m.erase()
}

fn centered_rms_prop(m: Match<'_>) -> Matched {
    let ([weights, means, squares, velocity], [rate, decay, momentum, epsilon, gradient]) =
        split(m)?;
    let one = m.scalar_like(gradient, 1.0);
    let [spread, mean] =
        [(squares, m.mul(gradient, gradient)), (means, gradient)].map(|(old, new)| {
            old.assign(m.add(m.mul(new, m.sub(one, decay)), m.mul(old.read(), decay)))
        });
    let (kept, pull) = (m.mul(momentum, velocity.read()), m.mul(rate, gradient));
    let variance = m.sub(spread, square(m, mean));
    let step = velocity.assign(m.add(kept, m.div(pull, sqrt(m, m.add(variance, epsilon)))));
    weights.update(tf::SUB, step);
    m.erase()
}

fn ftrl<'a>(
    m: Match<'a>,
    [weights, squares, linear]: [Variable<'a>; 3],
    [gradient, rate, l1, l2, power]: [Val<'a>; 5],
    shrinkage: Option<Val<'a>>,
) -> Matched {
    require!(gradient.element().is_float(), "the weights are not real numbers");
    // With `multiply_linear_by_lr`, every term is `rate` times as large.
    let is_scaled = m.flag("multiply_linear_by_lr");
    let times_rate = |x| if is_scaled { m.mul(x, rate) } else { x };
    let over_rate = |x| if is_scaled { x } else { m.div(x, rate) };
    let twice = |x| m.mul(x, m.scalar_like(x, 2.0));

    let (old, old_total) = (weights.read(), squares.read());
    let total = m.add(old_total, square(m, gradient));
    let exponent = m.apply(tf::NEG, [power]);
    let [size, old_size] = [total, old_total].map(|it| m.apply(tf::POW, [it, exponent]));
    let pull = shrinkage.map_or(gradient, |it| m.add(gradient, m.mul(twice(it), old)));
    let drift = m.mul(over_rate(m.sub(size, old_size)), old);
    let sum = linear.update(tf::ADD_V2, m.sub(times_rate(pull), drift));

    let shrunk = m.apply(tf::NEG, [shrink(m, sum, m.scalar_like(sum, 0.0), || times_rate(l1))]);
    weights.assign(m.div(shrunk, m.add(over_rate(size), times_rate(twice(l2)))));
    squares.assign(total);
    m.erase()
}
