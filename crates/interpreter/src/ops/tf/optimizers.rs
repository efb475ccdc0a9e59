//! The `ResourceApply` ops, which update a variable and its optimizer's state from a gradient.

use std::rc::Rc;

use itertools::Itertools;
use mlir_analyzer_tensor::require;

use super::variables::read;
use crate::fault::{Fault, Result};
use crate::ops::{Call, Outcome};
use crate::tensor::Tensor;
use crate::world::World;

/// Changes one element of each variable, given that element of every operand in the op's order.
type Update = Box<dyn Fn(&mut [f64]) -> Option<()>>;

/// An update of exactly `N` operands.
fn update<const N: usize>(apply: impl Fn([&mut f64; N]) + 'static) -> Update {
    Box::new(move |numbers| {
        <&mut [f64; N]>::try_from(numbers).ok().map(|all| apply(all.each_mut()))
    })
}

/// Moves `value` toward zero by `l1`, and divides by `by`.
fn shrink(value: f64, l1: f64, by: f64) -> f64 {
    value.signum() * (value.abs() - l1).max(0.0) / by
}

fn sign(value: f64) -> f64 {
    if value == 0.0 { 0.0 } else { value.signum() }
}

fn ftrl(
    by_rate: bool,
    [var, accum, linear]: [&mut f64; 3],
    [grad, rate, l1, l2, shrinkage, power]: [f64; 6],
) {
    let (next, scale) = (*accum + grad * grad, if by_rate { rate } else { 1.0 });
    *linear += scale
        * (grad + 2.0 * shrinkage * *var - (next.powf(-power) - accum.powf(-power)) / rate * *var);
    *var = -shrink(*linear, l1 * scale, scale * (next.powf(-power) / rate + 2.0 * l2));
    *accum = next;
}

fn formula(call: &Call<'_>) -> Option<Update> {
    let (nesterov, by_rate) = (call.flag("use_nesterov"), call.flag("multiply_linear_by_lr"));
    let slots = f64::from(call.flag("update_slots"));
    Some(match call.name.strip_prefix("ResourceApply")? {
        "GradientDescent" => update(|[var, rate, grad]| *var -= *rate * *grad),
        "ProximalGradientDescent" => update(|[var, rate, l1, l2, grad]| {
            *var = shrink(*var - *rate * *grad, *rate * *l1, 1.0 + *rate * *l2);
        }),
        "Momentum" => update(move |[var, accum, rate, grad, momentum]| {
            *accum = *accum * *momentum + *grad;
            *var -= *rate * if nesterov { *grad + *momentum * *accum } else { *accum };
        }),
        "KerasMomentum" => update(move |[var, accum, rate, grad, momentum]| {
            *accum = *accum * *momentum - *rate * *grad;
            *var += if nesterov { *accum * *momentum - *rate * *grad } else { *accum };
        }),
        "Adagrad" => update(move |[var, accum, rate, grad]| {
            *accum += slots * *grad * *grad;
            *var -= *rate * *grad / accum.sqrt();
        }),
        "AdagradV2" => update(move |[var, accum, rate, epsilon, grad]| {
            *accum += slots * *grad * *grad;
            *var -= *rate * *grad / (accum.sqrt() + *epsilon);
        }),
        "ProximalAdagrad" => update(|[var, accum, rate, l1, l2, grad]| {
            *accum += *grad * *grad;
            let rate = *rate / accum.sqrt();
            *var = shrink(*var - rate * *grad, rate * l1.max(0.0), 1.0 + rate * *l2);
        }),
        "Adadelta" => update(|[var, accum, steps, rate, rho, epsilon, grad]| {
            *accum = *rho * *accum + (1.0 - *rho) * *grad * *grad;
            let step = ((*steps + *epsilon) / (*accum + *epsilon)).sqrt() * *grad;
            *steps = *rho * *steps + (1.0 - *rho) * step * step;
            *var -= *rate * step;
        }),
        "Adam" => update(move |[var, m, v, power1, power2, rate, beta1, beta2, epsilon, grad]| {
            *m += (*grad - *m) * (1.0 - *beta1);
            *v += (*grad * *grad - *v) * (1.0 - *beta2);
            let direction = if nesterov { *m * *beta1 + (1.0 - *beta1) * *grad } else { *m };
            *var -= *rate * (1.0 - *power2).sqrt() / (1.0 - *power1) * direction
                / (v.sqrt() + *epsilon);
        }),
        "AdaMax" => update(|[var, m, v, power1, rate, beta1, beta2, epsilon, grad]| {
            *m += (*grad - *m) * (1.0 - *beta1);
            *v = (*beta2 * *v).max(grad.abs());
            *var -= *rate / (1.0 - *power1) * *m / (*v + *epsilon);
        }),
        "RMSProp" => update(|[var, square, step, rate, rho, momentum, epsilon, grad]| {
            *square += (*grad * *grad - *square) * (1.0 - *rho);
            *step = *step * *momentum + *rate * *grad / (*square + *epsilon).sqrt();
            *var -= *step;
        }),
        "CenteredRMSProp" => {
            update(|[var, mean, square, step, rate, rho, momentum, epsilon, grad]| {
                *square += (*grad * *grad - *square) * (1.0 - *rho);
                *mean += (*grad - *mean) * (1.0 - *rho);
                *step =
                    *step * *momentum + *rate * *grad / (*square - *mean * *mean + *epsilon).sqrt();
                *var -= *step;
            })
        }
        "AddSign" => update(|[var, m, rate, alpha, decay, beta, grad]| {
            *m = *m * *beta + *grad * (1.0 - *beta);
            *var -= *rate * (*alpha + *decay * sign(*grad) * sign(*m)) * *grad;
        }),
        "PowerSign" => update(|[var, m, rate, log_base, decay, beta, grad]| {
            *m = *m * *beta + *grad * (1.0 - *beta);
            *var -= *rate * (*log_base * *decay * sign(*grad) * sign(*m)).exp() * *grad;
        }),
        "Ftrl" => update(move |[var, accum, linear, grad, rate, l1, l2, power]| {
            ftrl(by_rate, [var, accum, linear], [*grad, *rate, *l1, *l2, 0.0, *power]);
        }),
        "FtrlV2" => update(move |[var, accum, linear, grad, rate, l1, l2, shrinkage, power]| {
            ftrl(by_rate, [var, accum, linear], [*grad, *rate, *l1, *l2, *shrinkage, *power]);
        }),
        _ => return None,
    })
}

pub(super) fn apply(world: &World<'_>, call: &Call<'_>) -> Outcome {
    let Some(update) = formula(call) else { return Ok(None) };
    let variables: Vec<_> = call.operands.iter().map_while(|it| it.variable().ok()).collect();
    require!(variables.iter().map(|it| Rc::as_ptr(it)).all_unique(), "one variable is given twice");
    let others = call.tensors(variables.len()..)?;
    let gradient = others
        .iter()
        .max_by_key(|it| it.rank())
        .ok_or_else(|| Fault::trap("there is no gradient"))?;
    if !gradient.element().is_float() {
        return Err(gradient.wrong_type());
    }
    require!(
        others.iter().filter(|it| it.rank() > 0).count() <= 1,
        "only the gradient may be more than a scalar"
    );
    if call.name.starts_with("ResourceApplyFtrl") {
        require!(call.tensor(5)?.to_float()? >= 0.0, "`l1` is negative");
    }
    let olds: Vec<_> = (0..variables.len())
        .map(|at| read(world, call, at, Some(gradient.ty())))
        .collect::<Result<_>>()?;
    let shape = gradient.shape();
    require!(
        olds.iter().all(|it| it.shape() == shape),
        "the gradient does not have the variables' shape"
    );
    let columns = olds.iter().chain(&others).map(|it| it.broadcast_to(shape)?.to_floats());
    let mut columns: Vec<_> = columns.collect::<Result<_>>()?;
    let mut row = vec![0.0; columns.len()];
    for at in 0..gradient.len() {
        row.iter_mut().zip(&columns).for_each(|(number, column)| *number = column[at]);
        update(&mut row).ok_or_else(|| Fault::trap("an operand is missing"))?;
        columns.iter_mut().zip(&row).for_each(|(column, &number)| column[at] = number);
    }
    for (variable, column) in variables.into_iter().zip(columns) {
        variable.write(Tensor::from_floats(gradient.element(), shape, column)?.into());
    }
    Ok(Some(Vec::new()))
}
