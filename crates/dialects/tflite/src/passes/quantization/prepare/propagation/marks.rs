//! Writes what propagation has found as casts.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, OpId, Place, Type, ValueId};
use mlir_analyzer_rewrite::{Fallible, Match, Matched, OrMiss, Run, Val};
use mlir_analyzer_tensor::require;

use super::{Conflict, Findings, Port, takes_part};
use crate::passes::quantization::casts::{Casts, DEQUANTIZE, after_quantize};
use crate::passes::quantization::prepare::Settings;

/// A value that may need casts.
struct Site {
    /// The op that gives the value, or its function.
    owner: OpId,
    place: Place,
    value: ValueId,
    key: ValueId,
}

pub(super) fn insert(
    run: &mut Run<'_>,
    function: OpId,
    found: &Findings,
    settings: &Settings,
) -> Fallible {
    let op = run.body.op(function);
    let arguments = op.entry(0).into_iter().flat_map(|entry| {
        entry.arguments().map(move |argument| (function, Place::Start(entry.id()), argument))
    });
    let producers = op.walk().filter(|&op| takes_part(op, settings));
    let results =
        producers.flat_map(|op| op.results().map(move |it| (op.id(), Place::After(op.id()), it)));
    let sites = arguments.chain(results).map(|(owner, place, value)| Site {
        owner,
        place,
        value: value.id(),
        key: after_quantize(value).unwrap_or(value).id(),
    });
    for site in sites.collect_vec() {
        if let Some(&element) = found.inferred.get(&site.key) {
            run.try_edit(site.owner, |m| mark(m, &site, element, settings.casts))?;
        }
        if let Some(conflicts) = found.conflicts.get(&site.key) {
            run.try_edit(site.owner, |m| requantize(m, &site, conflicts, settings.casts))?;
        }
    }
    Ok(())
}

fn stands_for(element: Type, value: Val<'_>) -> bool {
    let expressed =
        element.as_dialect().and_then(|it| it.param("expressed")).and_then(Attr::as_type);
    value.ty().is_tensor() && expressed == Some(value.element())
}

fn mark(m: Match<'_>, site: &Site, element: Type, casts: Casts) -> Matched {
    let value = m.val(site.value);
    require!(stands_for(element, value));
    m.insert_at(site.place);
    m.replace_uses(value, casts.volatile_pair(m, value, element))
}

fn requantize(m: Match<'_>, site: &Site, conflicts: &[Conflict], casts: Casts) -> Matched {
    let value = m.val(site.value);
    m.insert_at(site.place);
    if let [Conflict { port: Port::Result(..), element }] = *conflicts {
        require!(stands_for(element, value));
        return m.replace_uses(value, casts.quantize(m, value, element));
    }
    require!(
        conflicts.iter().all(|conflict| matches!(conflict.port, Port::Operand(..))),
        "the op and its users all need other parameters than its result has"
    );
    let quantized = match after_quantize(value.value().or_unrelated()?) {
        Some(quantized) => m.val(quantized.id()),
        None => value,
    };
    if let Ok(cast) = quantized.producer() {
        m.insert_at(Place::After(cast.id()));
    }
    let dequantize = quantized.used_by(DEQUANTIZE)?;
    require!(quantized.has_one_use(), "a value with several casts is not requantized");
    requantize_for_users(m, dequantize, conflicts, casts)
}

/// Gives each user in `conflicts` a pair of casts with the parameters that it needs.
fn requantize_for_users<'a>(
    m: Match<'a>,
    dequantize: Match<'a>,
    conflicts: &[Conflict],
    casts: Casts,
) -> Matched {
    let (quantized, real) = (dequantize.operand(0)?, dequantize.result()?);
    let elements = conflicts.iter().map(|conflict| conflict.element).unique().collect_vec();
    let ports = conflicts.iter().map(|conflict| (conflict.element, conflict.port)).into_group_map();
    for (index, &element) in elements.iter().enumerate() {
        let requantized = casts.quantize(m, quantized, element);
        // The old cast serves the first users, if no user needs it as it is.
        if index == 0 && real.use_count() <= elements.len() {
            dequantize.set_operand(0, requantized)?;
            continue;
        }
        let own = casts.dequantize(m, requantized, real.ty());
        for &port in &ports[&element] {
            if let Port::Operand(user, operand) = port {
                m.at(user).set_operand(operand, own)?;
            }
        }
    }
    Ok(())
}
