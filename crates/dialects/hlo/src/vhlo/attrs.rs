//! From a VHLO op's attributes, which are flat and all present, to StableHLO's.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Dict};
use mlir_analyzer_schema::{AttrDef, OpDef, Presence, Spelling};
use mlir_analyzer_syntax::{Grammar, parse_fragment};

use crate::names::stablehlo::*;
use crate::numbers;

const ALGORITHM: [&str; 7] = [
    "lhs_precision_type", "rhs_precision_type", "accumulation_type", "lhs_component_count",
    "rhs_component_count", "num_primitive_operations", "allow_imprecise_accumulation",
];

pub(super) fn translate(def: &OpDef, mut attrs: Dict, grammar: &dyn Grammar) -> Option<Dict> {
    // Takes those of the fields that are there, as one attribute that starts with `head`.
    let group = |attrs: &mut Dict, name: &str, head: &str, fields: &[&str]| {
        let taken = fields
            .iter()
            .filter_map(|field| Some(format!("{field} = {}", spelled(&attrs.remove(field)?))))
            .join(", ");
        attrs.set(
            name,
            parse_fragment(&format!("#stablehlo.{head}{taken}>"), grammar, |p| p.attr())?,
        );
        Some(())
    };
    let indexed = |lists: [&'static str; 5]| [&lists[..], &["index_vector_dim"]].concat();
    match def.name.as_str() {
        CONVOLUTION | DYNAMIC_CONV => {
            group(&mut attrs, "dimension_numbers", "conv<raw ", numbers::CONV.as_flattened())?
        }
        GATHER | DYNAMIC_GATHER => {
            group(&mut attrs, "dimension_numbers", "gather<", &indexed(numbers::GATHER))?
        }
        SCATTER => {
            group(&mut attrs, "scatter_dimension_numbers", "scatter<", &indexed(numbers::SCATTER))?
        }
        DOT_GENERAL => {
            group(&mut attrs, "dot_dimension_numbers", "dot<", &numbers::DOT)?;
            match attrs.get("lhs_component_count").and_then(Attr::as_int) {
                Some(_) => group(&mut attrs, "algorithm", "dot_algorithm<", &ALGORITHM)?,
                None => ALGORITHM.iter().for_each(|field| _ = attrs.remove(field)),
            }
        }
        _ => {}
    }
    if def.name == DYNAMIC_CONV {
        attrs.remove("padding");
    }
    if let Some(id) = def.attr("channel_handle").and_then(|_| attrs.remove("channel_id")) {
        let (id, kind) = (id.as_int()?, attrs.remove("channel_type"));
        if id != 0 || kind.is_some() {
            let text = format!(
                "#stablehlo.channel_handle<handle = {id}, type = {}>",
                kind.map_or(Some(0), |it| it.as_int())?
            );
            attrs.set("channel_handle", parse_fragment(&text, grammar, |p| p.attr())?);
        }
    }
    let layouts = ["operand_layouts", "result_layouts"];
    if layouts.iter().all(|name| attrs.get(name).is_some_and(is_empty)) {
        layouts.iter().for_each(|name| _ = attrs.remove(name));
    }
    let mut translated = Dict::default();
    for (name, value) in attrs {
        match def.attr(&name) {
            Some(own) if own.presence != Presence::Required && is_default(&name, &value) => {}
            Some(own) => _ = translated.set(name, converted(own, value)?),
            None if name == "result_tilings" && is_empty(&value) => {}
            None => _ = translated.set(name, value),
        }
    }
    Some(translated)
}

fn spelled(value: &Attr) -> String {
    match (value.as_ints(), value.as_int()) {
        (Some(list), _) => format!("{list:?}"),
        (_, Some(number)) if value.as_bool().is_none() => number.to_string(),
        _ => value.to_string(),
    }
}

fn is_empty(value: &Attr) -> bool {
    value.as_array().is_some_and(<[Attr]>::is_empty)
        || value.as_dict().is_some_and(Dict::is_empty)
        || value.as_bytes().is_some_and(<[u8]>::is_empty)
        || value.as_dense().is_some_and(|it| it.is_empty())
}

/// Whether VHLO writes `value` for the absence of the optional attribute `name`.
fn is_default(name: &str, value: &Attr) -> bool {
    let is_all = |number: f64| value.as_dense().and_then(|it| it.splat_value()) == Some(number);
    match name {
        "window_strides" | "lhs_dilation" | "rhs_dilation" | "base_dilations"
        | "window_dilations" => is_all(1.0),
        "padding" | "window_reversal" => is_all(0.0),
        "precision_config" => {
            value.as_array().is_some_and(|all| all.iter().all(|it| it.as_case() == Some("DEFAULT")))
        }
        "compare_type" => value.as_case() == Some("NOTYPE"),
        "version" => value.as_int() == Some(0),
        "api_version" => value.as_int() == Some(1),
        "dimension" => value.as_int() == Some(-1),
        "result_accuracy" => {
            let is_zero = |field| {
                value
                    .param(field)
                    .is_none_or(|it| it.as_float() == Some(0.0) || it.as_int() == Some(0))
            };
            ["atol", "rtol", "ulps"].into_iter().all(is_zero)
                && value.param("mode").and_then(Attr::as_case) == Some("DEFAULT")
        }
        "operand_layouts" | "result_layouts" => false,
        _ => is_empty(value) || value.as_bool() == Some(false),
    }
}

fn converted(def: &AttrDef, value: Attr) -> Option<Attr> {
    let symbol = |name: &Attr| name.as_str().map(Attr::symbol);
    match (def.name.as_str(), &def.spelling) {
        ("callee" | "decomposition", _) => symbol(&value),
        ("called_computations", _) => {
            value.as_array()?.iter().map(symbol).collect::<Option<Vec<_>>>().map(Attr::array)
        }
        (_, Spelling::List(element)) => Some(Attr::dense_array(*element, value.as_ints()?)),
        (_, Spelling::Unit) => Some(Attr::unit()),
        _ => Some(value),
    }
}
