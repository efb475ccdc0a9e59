//! Products written as an equation, such as `...ab,bc->...ac`.

use std::collections::BTreeMap;

use crate::{Dim, Result, Shape, ShapeError, broadcast, require};

/// The labels of a term before its ellipsis, and those after it if it has one.
fn labels(term: &str) -> (Vec<char>, Option<Vec<char>>) {
    let list = |text: &str| text.chars().filter(|label| !label.is_whitespace()).collect();
    match term.split_once("...") {
        Some((before, after)) => (list(before), Some(list(after))),
        None => (list(term), None),
    }
}

/// Without `->`, the output has the labels that occur once, in order.
pub fn einsum(equation: &str, inputs: &[Shape]) -> Result<Shape> {
    let (terms, output) = equation.split_once("->").map_or((equation, None), |(a, b)| (a, Some(b)));
    let count = terms.split(',').count();
    require!(count == inputs.len(), "the equation has {count} inputs, not {}", inputs.len());
    let mut sizes: BTreeMap<char, (Dim, usize)> = BTreeMap::new();
    let mut batch = Shape::SCALAR;
    for (term, input) in terms.split(',').zip(inputs) {
        let what = format!("the operand for `{term}`");
        let (before, after) = labels(term);
        match &after {
            Some(after) => {
                input.require_min_rank(before.len() + after.len(), &what)?;
                batch = broadcast(&batch, &input.skip(before.len()).skip_back(after.len()))?;
            }
            None => drop(input.with_rank(before.len(), &what)?),
        }
        let leading = before.iter().enumerate().map(|(axis, label)| (label, input.dim(axis)));
        let trailing = after.iter().flatten().rev().enumerate();
        for (&label, dim) in leading.chain(trailing.map(|(at, label)| (label, input.dim_back(at))))
        {
            let (size, uses) = sizes.entry(label).or_insert((Dim::UNKNOWN, 0));
            *size = size.meet(dim, &format!("the sizes of `{label}`"))?;
            *uses += 1;
        }
    }
    let once = || sizes.iter().filter(|(_, (_, uses))| *uses == 1).map(|(&label, _)| label);
    let (before, after) = output.map_or_else(|| (Vec::new(), Some(once().collect())), labels);
    let shape = |labels: Vec<char>| -> Result<Shape> {
        let missing = |label| ShapeError::new(format!("no input has the output's label `{label}`"));
        labels.into_iter().map(|l| sizes.get(&l).map(|s| s.0).ok_or_else(|| missing(l))).collect()
    };
    match after {
        Some(after) => Ok(shape(before)?.then(&batch).then(&shape(after)?)),
        None => shape(before),
    }
}
