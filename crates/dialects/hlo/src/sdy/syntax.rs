//! The syntax of Shardy's attributes and regions. Sharding rules are kept as they are spelled.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Code, DialectValue, Dict, Name};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::after;
use mlir_analyzer_syntax::{Directive, Parse, Parser, RegionStyle};

use super::Axis;
use crate::names::sdy::CONSTANT;
use crate::syntax::ops::{parse_constant, print_constant};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.attr("mesh", mesh);
    hooks.attr("sharding", sharding);
    hooks.attr("sharding_per_value", |p, _| {
        let all = after(p, "<", shardings)?;
        p.expect(">").map(|()| all)
    });
    hooks
        .attr("manual_axes axis_ref_list list_of_axis_ref_lists all_to_all_param_list", axis_lists);
    hooks.row(&[CONSTANT]).syntax(parse_constant, print_constant);
    hooks.directive("Shardings", SHARDINGS);
    hooks.directive("Body", BODY);
}

/// `[<...>, <...>]`.
const SHARDINGS: Directive = Directive {
    parse: |p, slots| shardings(p).map(|all| slots[0].attr = Some(all.into())),
    print: |p, _, views| {
        p.text(
            views[0]
                .attr
                .as_ref()?
                .as_dialect()?
                .stripped()
                .strip_prefix('<')?
                .strip_suffix('>')?,
        );
        Some(())
    },
};

/// `(%a: type) { ... }`.
const BODY: Directive = Directive {
    parse: |p, slots| {
        let arguments = p.arguments()?;
        p.region(&arguments).map(|region| slots[0].regions.push(region))
    },
    print: |p, _, views| {
        let region = *views[0].regions.first()?;
        p.text("(");
        p.list(region.entry()?.arguments(), |p, argument| p.argument(argument, None));
        p.text(") ");
        p.region(region, RegionStyle::BODY);
        Some(())
    },
};

fn axis(p: &mut Parser<'_>) -> Parse<Axis> {
    let name = String::from_utf8_lossy(&p.string()?).into_owned();
    if !p.eat(":") {
        return Ok(Axis { name, part: None });
    }
    Ok(Axis {
        name,
        part: Some((after(p, "(", Parser::integer)?, after(p, ")", Parser::integer)?)),
    })
}

fn list(axes: &[Axis]) -> Attr {
    Attr::array(axes.iter().map(Axis::to_attr))
}

/// `{"a", "b":(1)2}`, with its spelling.
fn axes(p: &mut Parser<'_>) -> Parse<(Attr, String)> {
    let axes = p.delimited("{}", axis)?;
    Ok((list(&axes), format!("{{{}}}", axes.iter().format(", "))))
}

fn bracketed(items: Vec<(Attr, String)>) -> (Attr, String) {
    let (attrs, texts): (Vec<_>, Vec<_>) = items.into_iter().unzip();
    (Attr::array(attrs), format!("[{}]", texts.join(", ")))
}

fn axis_lists(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    let moved = |p: &mut Parser<'_>| {
        let (axes, text) = axes(p)?;
        Ok((
            axes,
            format!(
                "{text}: {}->{}",
                after(p, ":", Parser::integer)?,
                after(p, "->", Parser::integer)?
            ),
        ))
    };
    let (axes, text) = match name.mnemonic() {
        "list_of_axis_ref_lists" => bracketed(p.delimited("[]", axes)?),
        "all_to_all_param_list" => bracketed(p.delimited("[]", moved)?),
        _ => axes(p)?,
    };
    Ok(DialectValue::new(
        name,
        Dict::default().with("axes", axes),
        format!("sdy<{}{text}>", name.mnemonic()),
    ))
}

/// `<["a"=2, "b"=4], device_ids=[...]>`.
fn mesh(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    let at = p.range();
    let axes =
        after(p, "<", |p| p.delimited("[]", |p| Ok((axis(p)?, after(p, "=", Parser::integer)?))))?;
    let mut ids = if p.eat(",") {
        after(p, "device_ids", |p| after(p, "=", Parser::integer_list))?
    } else {
        Vec::new()
    };
    p.expect(">")?;
    let devices = axes.iter().try_fold(1i64, |count, it| count.checked_mul(it.1));
    let fault = if let Some(twice) = axes.iter().map(|it| &it.0.name).duplicates().next() {
        Some(format!("the mesh has the axis \"{twice}\" twice"))
    } else if axes.iter().any(|it| it.1 < 1) {
        Some("an axis has a size of at least 1".into())
    } else if !ids.is_empty() && Some(ids.len() as i64) != devices {
        Some(format!(
            "the mesh has {} devices, but {} are listed",
            devices.unwrap_or(i64::MAX),
            ids.len()
        ))
    } else if ids.iter().any(|&id| id < 0)
        || !axes.is_empty() && !ids.iter().copied().sorted().eq(0..ids.len() as i64)
    {
        Some("the devices are numbered from 0, and each is listed once".into())
    } else {
        None
    };
    if let Some(fault) = fault {
        return Err(p.fail(Code::InvalidAttribute, p.range_since(at), fault));
    }
    if !axes.is_empty() && ids.is_sorted() {
        ids.clear();
    }
    let listed = if ids.is_empty() { String::new() } else { format!(", device_ids={ids:?}") };
    let text = format!(
        "{name}<[{}]{listed}>",
        axes.iter().map(|(axis, size)| format!("{axis}={size}")).format(", ")
    );
    let (names, sizes): (Vec<_>, Vec<_>) = axes.into_iter().unzip();
    let params = Dict::default().with("names", list(&names)).with("sizes", Attr::i64_array(sizes));
    Ok(DialectValue::new(name, params.with("device_ids", Attr::i64_array(ids)), text))
}

/// `{"a", ?}p1`, where `?` lets more axes be added and the number is a priority.
fn dimension(p: &mut Parser<'_>) -> Parse<(Attr, String)> {
    let at = p.range();
    let items = p.delimited("{}", |p| {
        if p.at("?") && p.peek_second() == "}" && p.eat("?") { Ok(None) } else { axis(p).map(Some) }
    })?;
    let has_priority =
        p.peek().strip_prefix('p').is_some_and(|digits| digits.parse::<u64>().is_ok());
    let priority = if has_priority { p.bump() } else { "" };
    if has_priority && items.is_empty() {
        return Err(p.fail(
            Code::InvalidAttribute,
            p.range_since(at),
            "a dimension that is closed and not sharded has no priority",
        ));
    }
    let text = items.iter().map(|it| it.as_ref().map_or("?".into(), Axis::to_string)).join(", ");
    Ok((list(&items.into_iter().flatten().collect_vec()), format!("{{{text}}}{priority}")))
}

/// `<@mesh, [{"a"}, {}], replicated={"b"}, unreduced=max{"c"}>`.
fn sharding(p: &mut Parser<'_>, name: Name) -> Parse<DialectValue> {
    p.expect("<")?;
    let mesh: Attr = match p.peek() {
        "mesh" => after(p, "mesh", |p| mesh(p, "sdy.mesh".into()))?.into(),
        word if word.starts_with('@') => p.attr()?,
        _ => return Err(p.expected("a mesh, such as `@mesh`")),
    };
    let (dims, spelled) = bracketed(after(p, ",", |p| p.delimited("[]", dimension))?);
    let mut text = format!("{name}<{}, {spelled}", mesh.to_string().trim_start_matches("#sdy."));
    let (mut params, mut rest) =
        (Dict::default().with("mesh", mesh).with("dims", dims), Vec::new());
    while p.eat(",") {
        if !matches!(p.peek(), "replicated" | "unreduced") || params.contains(p.peek()) {
            return Err(p.expected("`replicated` or `unreduced`, each once"));
        }
        let field = p.bump();
        p.expect("=")?;
        let how = if field == "unreduced" && matches!(p.peek(), "sum" | "max" | "min") {
            p.bump()
        } else {
            "sum"
        };
        let (axes, spelled) = axes(p)?;
        rest.extend(
            (spelled != "{}")
                .then(|| format!(", {field}={}{spelled}", how.trim_start_matches("sum"))),
        );
        params.set(field, axes);
    }
    p.expect(">")?;
    text.extend(rest.into_iter().sorted());
    let absent = ["replicated", "unreduced"]
        .into_iter()
        .filter(|field| !params.contains(field))
        .collect_vec();
    params.extend(absent.into_iter().map(|field| (field, list(&[]))));
    Ok(DialectValue::new(name, params, text + ">"))
}

fn shardings(p: &mut Parser<'_>) -> Parse<DialectValue> {
    let all = p.delimited("[]", |p| p.stripped_attr("sdy.sharding".into()))?;
    let text = all.iter().filter_map(Attr::as_dialect).map(DialectValue::stripped).join(", ");
    let params = Dict::default().with("shardings", Attr::array(all));
    Ok(DialectValue::new(
        "sdy.sharding_per_value",
        params,
        format!("sdy.sharding_per_value<[{text}]>"),
    ))
}
