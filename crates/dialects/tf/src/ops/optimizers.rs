//! The ops that update a variable and its optimizer's state from a gradient.

use std::rc::Rc;

use itertools::Itertools;
use mlir_analyzer_interpreter::{Call, Fault, Machine, Result, Results, Runs, Tensor, World};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::shape::rules::like;
use mlir_analyzer_tensor::require;

use super::variables::read;
use crate::names::tf::*;

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[
        APPLY_ADADELTA, APPLY_ADAGRAD, APPLY_ADAGRAD_DA, APPLY_ADAGRAD_V2, APPLY_ADAM,
        APPLY_ADA_MAX, APPLY_ADD_SIGN, APPLY_CENTERED_RMS_PROP, APPLY_FTRL, APPLY_FTRL_V2,
        APPLY_GRADIENT_DESCENT, APPLY_MOMENTUM, APPLY_POWER_SIGN, APPLY_PROXIMAL_ADAGRAD,
        APPLY_PROXIMAL_GRADIENT_DESCENT, APPLY_RMS_PROP, SPARSE_APPLY_ADADELTA,
        SPARSE_APPLY_ADAGRAD, SPARSE_APPLY_ADAGRAD_DA, SPARSE_APPLY_ADAGRAD_V2,
        SPARSE_APPLY_CENTERED_RMS_PROP, SPARSE_APPLY_FTRL, SPARSE_APPLY_FTRL_V2,
        SPARSE_APPLY_MOMENTUM, SPARSE_APPLY_PROXIMAL_ADAGRAD,
        SPARSE_APPLY_PROXIMAL_GRADIENT_DESCENT, SPARSE_APPLY_RMS_PROP,
    ])
    .shape(like::<0>);
    rows.row(&[RESOURCE_APPLY_ADADELTA]).control(|machine, call| {
        update(machine, call, |[var, accum, steps, rate, rho, epsilon, grad]| {
            *accum = *rho * *accum + (1.0 - *rho) * *grad * *grad;
            let step = ((*steps + *epsilon) / (*accum + *epsilon)).sqrt() * *grad;
            *steps = *rho * *steps + (1.0 - *rho) * step * step;
            *var -= *rate * step;
        })
    });
    rows.row(&[RESOURCE_APPLY_ADAGRAD]).control(|machine, call| {
        let slots = f64::from(call.flag("update_slots"));
        update(machine, call, |[var, accum, rate, grad]| {
            *accum += slots * *grad * *grad;
            *var -= *rate * *grad / accum.sqrt();
        })
    });
    rows.row(&[RESOURCE_APPLY_ADAGRAD_V2]).control(|machine, call| {
        let slots = f64::from(call.flag("update_slots"));
        update(machine, call, |[var, accum, rate, epsilon, grad]| {
            *accum += slots * *grad * *grad;
            *var -= *rate * *grad / (accum.sqrt() + *epsilon);
        })
    });
    rows.row(&[RESOURCE_APPLY_ADAM]).control(|machine, call| {
        let nesterov = call.flag("use_nesterov");
        update(machine, call, |[var, m, v, power1, power2, rate, beta1, beta2, epsilon, grad]| {
            *m += (*grad - *m) * (1.0 - *beta1);
            *v += (*grad * *grad - *v) * (1.0 - *beta2);
            let direction = if nesterov { *m * *beta1 + (1.0 - *beta1) * *grad } else { *m };
            *var -= *rate * (1.0 - *power2).sqrt() / (1.0 - *power1) * direction
                / (v.sqrt() + *epsilon);
        })
    });
    rows.row(&[RESOURCE_APPLY_ADA_MAX]).control(|machine, call| {
        update(machine, call, |[var, m, v, power1, rate, beta1, beta2, epsilon, grad]| {
            *m += (*grad - *m) * (1.0 - *beta1);
            *v = (*beta2 * *v).max(grad.abs());
            *var -= *rate / (1.0 - *power1) * *m / (*v + *epsilon);
        })
    });
    rows.row(&[RESOURCE_APPLY_ADD_SIGN]).control(|machine, call| {
        update(machine, call, |[var, m, rate, alpha, decay, beta, grad]| {
            *m = *m * *beta + *grad * (1.0 - *beta);
            *var -= *rate * (*alpha + *decay * sign(*grad) * sign(*m)) * *grad;
        })
    });
    rows.row(&[RESOURCE_APPLY_CENTERED_RMS_PROP]).control(|machine, call| {
        update(machine, call, |[var, mean, square, step, rate, rho, momentum, epsilon, grad]| {
            *square += (*grad * *grad - *square) * (1.0 - *rho);
            *mean += (*grad - *mean) * (1.0 - *rho);
            *step = *step * *momentum + *rate * *grad / (*square - *mean * *mean + *epsilon).sqrt();
            *var -= *step;
        })
    });
    rows.row(&[RESOURCE_APPLY_FTRL]).control(|machine, call| {
        let by_rate = call.flag("multiply_linear_by_lr");
        update(machine, call, |[var, accum, linear, grad, rate, l1, l2, power]| {
            ftrl(by_rate, [var, accum, linear], [*grad, *rate, *l1, *l2, 0.0, *power]);
        })
    });
    rows.row(&[RESOURCE_APPLY_FTRL_V2]).control(|machine, call| {
        let by_rate = call.flag("multiply_linear_by_lr");
        update(machine, call, |[var, accum, linear, grad, rate, l1, l2, shrinkage, power]| {
            ftrl(by_rate, [var, accum, linear], [*grad, *rate, *l1, *l2, *shrinkage, *power]);
        })
    });
    rows.row(&[RESOURCE_APPLY_GRADIENT_DESCENT])
        .control(|machine, call| update(machine, call, |[var, rate, grad]| *var -= *rate * *grad));
    rows.row(&[RESOURCE_APPLY_KERAS_MOMENTUM]).control(|machine, call| {
        let nesterov = call.flag("use_nesterov");
        update(machine, call, |[var, accum, rate, grad, momentum]| {
            *accum = *accum * *momentum - *rate * *grad;
            *var += if nesterov { *accum * *momentum - *rate * *grad } else { *accum };
        })
    });
    rows.row(&[RESOURCE_APPLY_MOMENTUM]).control(|machine, call| {
        let nesterov = call.flag("use_nesterov");
        update(machine, call, |[var, accum, rate, grad, momentum]| {
            *accum = *accum * *momentum + *grad;
            *var -= *rate * if nesterov { *grad + *momentum * *accum } else { *accum };
        })
    });
    rows.row(&[RESOURCE_APPLY_POWER_SIGN]).control(|machine, call| {
        update(machine, call, |[var, m, rate, log_base, decay, beta, grad]| {
            *m = *m * *beta + *grad * (1.0 - *beta);
            *var -= *rate * (*log_base * *decay * sign(*grad) * sign(*m)).exp() * *grad;
        })
    });
    rows.row(&[RESOURCE_APPLY_PROXIMAL_ADAGRAD]).control(|machine, call| {
        update(machine, call, |[var, accum, rate, l1, l2, grad]| {
            *accum += *grad * *grad;
            let rate = *rate / accum.sqrt();
            *var = shrink(*var - rate * *grad, rate * l1.max(0.0), 1.0 + rate * *l2);
        })
    });
    rows.row(&[RESOURCE_APPLY_PROXIMAL_GRADIENT_DESCENT]).control(|machine, call| {
        update(machine, call, |[var, rate, l1, l2, grad]| {
            *var = shrink(*var - *rate * *grad, *rate * *l1, 1.0 + *rate * *l2);
        })
    });
    rows.row(&[RESOURCE_APPLY_RMS_PROP]).control(|machine, call| {
        update(machine, call, |[var, square, step, rate, rho, momentum, epsilon, grad]| {
            *square += (*grad * *grad - *square) * (1.0 - *rho);
            *step = *step * *momentum + *rate * *grad / (*square + *epsilon).sqrt();
            *var -= *step;
        })
    });
}

/// `formula` changes one element of each variable, given that element of every operand in order.
fn update<const N: usize>(
    machine: &Machine<'_>,
    call: &Call<'_>,
    formula: impl Fn([&mut f64; N]),
) -> Results {
    apply(machine.world()?, call, &|numbers| {
        <&mut [f64; N]>::try_from(numbers).ok().map(|all| formula(all.each_mut()))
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

fn apply(world: &World<'_>, call: &Call<'_>, update: &dyn Fn(&mut [f64]) -> Option<()>) -> Results {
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
    if call.is(RESOURCE_APPLY_FTRL) || call.is(RESOURCE_APPLY_FTRL_V2) {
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
    Ok(Vec::new())
}
