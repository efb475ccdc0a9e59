//! An einsum's equation, with a label for every dimension.

use itertools::Itertools;
use mlir_analyzer_rewrite::{Matched, OrMiss};
use mlir_analyzer_tensor::require;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Label {
    Letter(char),
    /// The dimension that an ellipsis has this far from its right end.
    Elided(usize),
}

pub(super) type Term = Vec<Label>;

/// The terms of operands with these ranks, and of the result.
pub(super) fn parse(equation: &str, ranks: &[usize]) -> Matched<(Vec<Term>, Term)> {
    let equation: String = equation.split_whitespace().collect();
    let (inputs, output) = equation.split_once("->").because("the equation has no `->`")?;
    require!(inputs.split(',').count() == ranks.len(), "the equation has other operands");
    let mut most_elided = 0;
    let mut terms = Vec::new();
    for (text, &rank) in inputs.split(',').zip(ranks) {
        let elided = rank.saturating_sub(text.replace("...", "").len());
        let term = expand(text, elided)?;
        require!(term.len() == rank, "`{text}` does not fit an operand of rank {rank}");
        most_elided = most_elided.max(elided);
        terms.push(term);
    }
    let output = expand(output, most_elided)?;
    require!(!output.is_empty(), "the result is a scalar");
    let is_given = |label| terms.iter().any(|term| term.contains(label));
    require!(output.iter().all(is_given), "the result has a label that no operand has");
    Ok((terms, output))
}

fn expand(text: &str, elided: usize) -> Matched<Term> {
    let (before, elided, after) = match text.split_once("...") {
        Some((before, after)) => (before, elided, after),
        None => (text, 0, ""),
    };
    let is_word = |part: &str| part.chars().all(|it| it.is_ascii_alphabetic());
    require!(is_word(before) && is_word(after), "`{text}` is not a list of labels");
    let (before, after) = (before.chars().map(Label::Letter), after.chars().map(Label::Letter));
    let term: Term = before.chain((0..elided).rev().map(Label::Elided)).chain(after).collect();
    require!(term.iter().all_unique(), "`{text}` has a label twice");
    Ok(term)
}

/// Where each of `labels` is in `term`.
pub(super) fn positions(labels: &[Label], term: &[Label]) -> Vec<i64> {
    let position = |label| term.iter().position(|other| other == label);
    labels.iter().filter_map(position).map(|index| index as i64).collect()
}
