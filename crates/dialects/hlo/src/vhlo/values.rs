//! The text of VHLO's types and attributes.

use mlir_analyzer_ir::{
    Attr, Code, DialectValue, Dict, FloatKind, Name, Signedness, Type, TypeKind,
};
use mlir_analyzer_semantics::syntax::{after, name_range};
use mlir_analyzer_semantics::types::quant::Uniform;
use mlir_analyzer_syntax::{Parse, Parser, Stop};

const API_VERSIONS: [&str; 5] =
    ["UNSPECIFIED", "ORIGINAL", "STATUS_RETURNING", "STATUS_RETURNING_UNIFIED", "TYPED_FFI"];

fn stem(name: Name) -> &'static str {
    name.mnemonic().strip_suffix("_v1").unwrap_or_default()
}

fn unknown(p: &mut Parser<'_>, name: Name) -> Stop {
    p.fail(
        Code::Syntax,
        name_range(p, name),
        format!("`{name}` is not known as text; the bytecode of the same program may be read"),
    )
}

fn angled<'a, T>(p: &mut Parser<'a>, parse: impl FnOnce(&mut Parser<'a>) -> Parse<T>) -> Parse<T> {
    let inner = after(p, "<", parse)?;
    p.expect(">").map(|()| inner)
}

pub(super) fn parse_type(p: &mut Parser<'_>, name: Name) -> Parse<Type> {
    let integer = |prefix, signedness| {
        Some(Type::integer(stem(name).strip_prefix(prefix)?.parse().ok()?, signedness))
    };
    Ok(match stem(name) {
        "bool" => Type::int(1),
        "index" => Type::index(),
        "none" => Type::none(),
        "tf31" => Type::float(FloatKind::TF32),
        "token" => Type::dialect(DialectValue::plain("stablehlo.token")),
        "witness" => Type::dialect(DialectValue::plain("shape.witness")),
        "complex" => Type::complex(angled(p, Parser::ty)?),
        "unranked_tensor" => Type::unranked_tensor(angled(p, Parser::ty)?),
        "tuple" => Type::tuple(p.delimited("<>", Parser::ty)?),
        "future" => p.stripped_type("stablehlo.future".into())?,
        "tensor" => angled(p, |p| {
            let (shape, element) = (Some(p.sizes()?), p.ty()?);
            let encoding = if p.eat(",") { Some(p.attr()?) } else { None };
            Ok(Type::new(TypeKind::Tensor { shape, element, encoding }))
        })?,
        "buffer" => angled(p, |p| {
            Ok(Type::new(TypeKind::MemRef {
                shape: Some(p.sizes()?),
                element: p.ty()?,
                layout: None,
                space: None,
            }))
        })?,
        "func" => angled(p, |p| {
            let inputs = after(p, "(", types)?;
            p.expect(")")?;
            Ok(Type::function(inputs, after(p, "->", types)?))
        })?,
        "quant" => angled(p, |p| quantized(p, false))?,
        "quant_per_axis" => angled(p, |p| quantized(p, true))?,
        other => {
            let number = FloatKind::from_name(other)
                .map(Type::float)
                .or_else(|| integer("i", Signedness::Signless));
            number
                .or_else(|| integer("ui", Signedness::Unsigned))
                .ok_or_else(|| unknown(p, name))?
        }
    })
}

/// A list with nothing around it, or `()`.
fn types(p: &mut Parser<'_>) -> Parse<Vec<Type>> {
    if p.at("(") { p.delimited("()", Parser::ty) } else { p.separated(Parser::ty) }
}

fn quantized(p: &mut Parser<'_>, has_axis: bool) -> Parse<Type> {
    let (at, storage, expressed) = (p.range(), p.ty()?, after(p, ":", Parser::ty)?);
    p.expect(",")?;
    let (axis, scales, zero_points) = if has_axis {
        let axis = p.integer()?;
        let scales = after(p, ",", |p| p.delimited("[]", Parser::float))?;
        (Some(axis), scales, after(p, ",", Parser::integer_list)?)
    } else {
        (None, vec![p.float()?], vec![after(p, ":", Parser::integer)?])
    };
    let (min, max) = (after(p, ",", Parser::integer)?, after(p, ":", Parser::integer)?);
    let signedness = if after(p, ",", Parser::integer)? & 1 == 1 {
        Signedness::Signless
    } else {
        Signedness::Unsigned
    };
    let Some((width @ 1..=32, _)) =
        storage.as_integer().filter(|_| scales.len() == zero_points.len())
    else {
        return Err(p.fail(
            Code::InvalidType,
            p.range_since(at),
            "these are not the parameters of a quantized type",
        ));
    };
    Ok(Uniform {
        storage: Type::integer(width, signedness),
        min,
        max,
        expressed,
        axis,
        scales,
        zero_points,
    }
    .to_type())
}

/// `<name = value, ...>`, as StableHLO names and holds them.
fn fields(p: &mut Parser<'_>) -> Parse<Dict> {
    let field = |p: &mut Parser<'_>| {
        let snake = |letter: char| {
            letter.is_uppercase().then_some('_').into_iter().chain(letter.to_lowercase())
        };
        let name: String = p.keyword()?.chars().flat_map(snake).collect();
        let value = after(p, "=", |p| {
            if p.at("[") { p.integer_list().map(Attr::i64_array) } else { p.attr() }
        })?;
        Ok((
            Name::new(&name),
            value.as_str().filter(|_| name == "mesh").map_or_else(|| value.clone(), Attr::symbol),
        ))
    };
    Ok(p.delimited("<>", field)?.into_iter().collect())
}

pub(super) fn parse_attr(p: &mut Parser<'_>, name: Name) -> Parse<Attr> {
    let twin = Name::new(&["stablehlo.", stem(name)].concat());
    match stem(name) {
        "array" | "bool" | "float" | "integer" | "string" | "tensor" | "type" => {
            angled(p, Parser::attr)
        }
        "dict" => angled(p, |p| {
            let entry = |p: &mut Parser<'_>| {
                let (at, key) = (p.range(), p.attr()?);
                let key = key
                    .as_str()
                    .map(Name::new)
                    .ok_or_else(|| p.error(p.range_since(at), "a key is a string"))?;
                Ok((key, after(p, "=", Parser::attr)?))
            };
            Ok(p.delimited("{}", entry)?.into_iter().collect::<Dict>().into())
        }),
        "api_version" => {
            let case = API_VERSIONS
                .iter()
                .position(|it| p.peek().strip_prefix("API_VERSION_") == Some(it));
            let case =
                case.ok_or_else(|| p.expected("a version such as `API_VERSION_ORIGINAL`"))?;
            p.bump();
            Ok(Attr::i32(case as i32))
        }
        "sub_axis_info" => {
            fields(p).map(|all| Attr::i64_array(all.iter().filter_map(|it| it.1.as_int())))
        }
        "output_operand_alias" | "axis_ref" | "replica_group_mesh_axes" | "mesh_axis" => {
            Ok(crate::syntax::values::structure(twin, fields(p)?).into())
        }
        "comparison_direction"
        | "comparison_type"
        | "fft_type"
        | "precision"
        | "rng_algorithm"
        | "rng_distribution"
        | "transpose"
        | "result_accuracy_mode"
        | "result_accuracy"
        | "type_extensions" => p.stripped_attr(twin),
        _ => Err(unknown(p, name)),
    }
}
