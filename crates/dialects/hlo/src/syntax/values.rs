//! The types and attributes of the HLO dialects, but for enumerations.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Code, DialectValue, Dict, Name};
use mlir_analyzer_semantics::syntax::name_range;
use mlir_analyzer_syntax::{Parse, Parser};

use super::fields::{self, Field, Kind};
use crate::names::stablehlo;
use crate::numbers::{DOT, GATHER, SCATTER};

fn lists<const N: usize>(names: [&'static str; N]) -> [Field; N] {
    names.map(|name| Field::optional(name, Kind::List))
}

fn fields_of(name: Name) -> Vec<Field> {
    let (required, optional) = (Field::required, Field::optional);
    let index_vector = [optional("index_vector_dim", Kind::Int)];
    let ragged = lists(["lhs_ragged_dimensions", "rhs_group_dimensions"]);
    match (name.dialect(), name.mnemonic()) {
        ("chlo", "ragged_dot") => [&lists(DOT)[..], &ragged].concat(),
        ("mhlo", "ragged_dot") => {
            [&[required("dot_dimension_numbers", Kind::Attr)][..], &ragged].concat()
        }
        ("mhlo", "type_extensions") => vec![required("bounds", Kind::List)],
        ("mhlo", "cross_program_prefetch") => vec![
            required("parameter", Kind::Int),
            required("indices", Kind::List),
            optional("offset", Kind::Count),
        ],
        ("stablehlo", "mesh_axis") => {
            vec![required("name", Kind::Attr), required("size", Kind::Int)]
        }
        (_, "dot") => lists(DOT).to_vec(),
        (_, "gather") => [&lists(GATHER)[..], &index_vector].concat(),
        (_, "scatter") => [&lists(SCATTER)[..], &index_vector].concat(),
        (_, "channel_handle") => vec![required("handle", Kind::Int), required("type", Kind::Int)],
        (_, "output_operand_alias") => vec![
            required("output_tuple_indices", Kind::List),
            required("operand_index", Kind::Int),
            required("operand_tuple_indices", Kind::List),
        ],
        (_, "dot_algorithm") => vec![
            required("lhs_precision_type", Kind::Type),
            required("rhs_precision_type", Kind::Type),
            required("accumulation_type", Kind::Type),
            required("lhs_component_count", Kind::Int),
            required("rhs_component_count", Kind::Int),
            required("num_primitive_operations", Kind::Int),
            required("allow_imprecise_accumulation", Kind::Bool),
        ],
        (_, "result_accuracy") => vec![
            optional("atol", Kind::Float),
            optional("rtol", Kind::Float),
            optional("ulps", Kind::Int),
            required("mode", Kind::Attr),
        ],
        (_, "axis_ref") => {
            vec![required("name", Kind::Attr), optional("sub_axis_info", Kind::SubAxis)]
        }
        (_, "replica_group_mesh_axes") => {
            vec![required("mesh", Kind::Attr), required("axes", Kind::Attr)]
        }
        _ => Vec::new(),
    }
}

pub(super) fn parse_struct(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    let at = p.range();
    let value = fields::parse(p, name, &fields_of(name))?;
    match name.mnemonic() {
        "dot_algorithm" if !is_known_algorithm(&value) => {
            let message = "no hardware is known to have this dot algorithm";
            Err(p.fail(Code::InvalidAttribute, p.range_since(at), message))
        }
        _ => Ok(value),
    }
}

/// The attribute `name` with those fields.
pub(crate) fn structure(name: Name, params: Dict) -> DialectValue {
    fields::value(name, &fields_of(name), params)
}

fn is_known_algorithm(algorithm: &DialectValue) -> bool {
    let ty = |name| algorithm.param(name).map(Attr::to_string).unwrap_or_default();
    let int = |name| algorithm.param(name).and_then(Attr::as_int).unwrap_or_default();
    let (lhs, rhs) = (ty("lhs_precision_type"), ty("rhs_precision_type"));
    let (sum, steps) = (ty("accumulation_type"), int("num_primitive_operations"));
    if int("lhs_component_count") != 1 || int("rhs_component_count") != 1 {
        return false;
    }
    if lhs.starts_with("f8E") && rhs.starts_with("f8E") {
        return sum == "f32" && steps == 1;
    }
    let is_listed = matches!(
        (&*lhs, &*sum, steps),
        ("f16", "f16" | "f32", 1)
            | ("bf16", "bf16", 1)
            | ("bf16", "f32", 1 | 3 | 6 | 9)
            | ("tf32", "f32", 1 | 3)
            | ("f32", "f32", 1)
            | ("f64", "f64", 1)
    );
    is_listed && lhs == rhs && int("allow_imprecise_accumulation") == 0
}

/// `#stablehlo.dot`, from its lists in the order of [`DOT`].
pub(super) fn dot_numbers(axes: impl Iterator<Item = Vec<i64>>) -> Attr {
    let with = |params: Dict, (name, axes)| params.with(name, Attr::i64_array(axes));
    let params = DOT.into_iter().zip(axes).fold(Dict::default(), with);
    fields::value(Name::new(stablehlo::DOT), &lists(DOT), params).into()
}

/// Both spellings are read, and printed as `bounds<1, ?>`.
pub(super) fn parse_bounds(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    let bounds = if name.mnemonic() == "bounds" {
        p.delimited("<>", Parser::integer_or_dynamic)?
    } else {
        let value = fields::parse(p, name, &[Field::required("bounds", Kind::List)])?;
        value.param("bounds").and_then(Attr::as_ints).unwrap_or_default()
    };
    let text = format!("stablehlo.bounds<{}>", fields::sizes_text(&bounds));
    let params = Dict::default().with("bounds", Attr::i64_array(bounds));
    Ok(DialectValue::new("stablehlo.bounds", params, text))
}

/// `<axes=[<name = "x", size = 2>], device_ids=dense<...>>`, where the ids may be left out.
pub(super) fn parse_mesh(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    ["<", "axes", "="].into_iter().try_for_each(|token| p.expect(token))?;
    let axes = p.delimited("[]", |p| p.stripped_attr(Name::new("stablehlo.mesh_axis")))?;
    let spelled = axes.iter().filter_map(Attr::as_dialect).map(DialectValue::stripped).join(", ");
    let mut text = format!("{name}<axes=[{spelled}]");
    let mut params = Dict::default().with("axes", Attr::array(axes));
    if p.eat(",") {
        p.expect("device_ids")?;
        p.expect("=")?;
        let ids = p.attr()?;
        text += &format!(", device_ids={ids}");
        params.set("device_ids", ids);
    }
    p.expect(">")?;
    Ok(DialectValue::new(name, params, text + ">"))
}

/// Its `result_index` lists a result, and then a path into that result's tuples.
pub(super) fn parse_result_alias(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    let fields = [
        Field::optional("tuple_indices", Kind::List),
        Field::required("result_index", Kind::List),
        Field::optional("must_alias", Kind::Flag),
    ];
    let (at, value) = (p.range(), fields::parse(p, name, &fields)?);
    match value.param("result_index").and_then(Attr::as_ints).is_some_and(|path| path.is_empty()) {
        true => Err(p.error(p.range_since(at), "`result_index` must name a result")),
        false => Ok(value),
    }
}

pub(super) fn refuse_type(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    Err(p.fail(Code::InvalidType, name_range(p, name), format!("there is no type `!{name}`")))
}

/// A future or an async bundle: `<type, ...>`.
pub(super) fn parse_holder(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    let (at, types) = (p.range(), p.delimited("<>", Parser::ty)?);
    let is_stable = name.dialect() == "stablehlo";
    if let Some(ty) = types.iter().find(|ty| is_stable && !(ty.is_tensor() && ty.rank().is_some()))
    {
        let message = format!("a future holds ranked tensors, not `{ty}`");
        return Err(p.fail(Code::InvalidType, p.range_since(at), message));
    }
    let text = format!("{name}<{}>", types.iter().format(", "));
    let params = Dict::default().with("types", Attr::array(types.into_iter().map(Attr::from)));
    Ok(DialectValue::new(name, params, text))
}
