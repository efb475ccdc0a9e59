//! The syntax of the ops that apply maps and sets: arithmetic, loops and conditionals.

use mlir_analyzer_ir::{
    AffineExpr, AffineMap, Attr, AttrKind, Code, Dense, Op, Type, Value, count,
};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::syntax::{after, group, print_between};
use mlir_analyzer_syntax::{Argument, OpState, Operand, Parse, Parser, Printer};

use crate::names::affine::*;
use crate::ops::regions::{
    self, Carried, parse_body, parse_counters, print_assignments, print_body, print_results,
};

/// For each bound of a `parallel`: what comes before it, what combines a group, and its attributes.
const PARALLEL_BOUNDS: [[&str; 4]; 2] = [
    ["=", "max", "lowerBoundsMap", "lowerBoundsGroups"],
    ["to", "min", "upperBoundsMap", "upperBoundsGroups"],
];

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[APPLY, MIN, MAX]).syntax(parse_apply, print_apply);
    rows.row(&[IF]).syntax(parse_if, print_if);
    rows.row(&[FOR]).syntax(parse_for, print_for);
    rows.row(&[PARALLEL]).syntax(parse_parallel, print_parallel);
}

/// How many dimensions and symbols a map or a set takes.
pub(crate) fn input_counts(attr: &Attr) -> Option<(usize, usize)> {
    match attr.kind() {
        AttrKind::AffineMap(map) => Some((map.dims as usize, map.symbols as usize)),
        AttrKind::IntegerSet(set) => Some((set.dims as usize, set.symbols as usize)),
        _ => None,
    }
}

/// `#map(%dims)[%symbols]`. Gives how many operands that is.
fn parse_applied(p: &mut Parser<'_>, state: &mut OpState<'_>, name: &str) -> Parse<usize> {
    let (at, attr) = (p.range(), p.named_attr(name.into(), Parser::attr)?);
    let dims = p.delimited("()", Parser::operand)?;
    let symbols = if p.at("[") { p.delimited("[]", Parser::operand)? } else { Vec::new() };
    if let Some(wanted) =
        input_counts(&attr).filter(|&wanted| wanted != (dims.len(), symbols.len()))
    {
        let message = format!(
            "this takes {} and {}",
            count(wanted.0, "dimension"),
            count(wanted.1, "symbol")
        );
        return Err(p.fail(Code::Arity, p.range_since(at), message));
    }
    state.attrs.set(name, attr);
    state.add_operands(&dims, Type::index());
    state.add_operands(&symbols, Type::index());
    Ok(dims.len() + symbols.len())
}

fn print_applied(p: &mut Printer<'_>, attr: &Attr, inputs: &[Value<'_>]) -> Option<()> {
    let (dims, symbols) = inputs.split_at_checked(input_counts(attr)?.0)?;
    p.text(" ");
    p.attr(attr);
    print_between(p, "(", dims.iter().copied(), ")");
    if !symbols.is_empty() {
        print_between(p, "[", symbols.iter().copied(), "]");
    }
    Some(())
}

fn parse_apply(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    parse_applied(p, state, "map")?;
    state.result_types.push(Type::index());
    p.attr_dict(&mut state.attrs)
}

fn print_apply(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_applied(p, op.attr("map")?, &op.operands().collect::<Vec<_>>())?;
    p.attr_dict(op, &["map"]);
    Some(())
}

fn parse_if(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    parse_applied(p, state, "condition")?;
    state.result_types = p.optional_arrow_types()?.into();
    regions::parse_branches(p, state)
}

fn print_if(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_applied(p, op.attr("condition")?, &op.operands().collect::<Vec<_>>())?;
    p.optional_arrow_types(op.result_types());
    regions::print_branches(p, op)?;
    p.attr_dict(op, &["condition"]);
    Some(())
}

/// A number, a value, or an applied map, which `combiner` precedes if it has several results.
fn parse_bound(
    p: &mut Parser<'_>,
    state: &mut OpState<'_>,
    name: &str,
    combiner: &str,
) -> Parse<usize> {
    let (at, is_combined) = (p.range(), p.eat(combiner));
    let (symbols, expr) = if p.at_operand() {
        state.add_operands(&[p.operand()?], Type::index());
        (1, AffineExpr::Symbol(0))
    } else if p.at_number() {
        (0, AffineExpr::Constant(p.integer()?))
    } else {
        let operands = parse_applied(p, state, name)?;
        if !is_combined
            && state
                .attrs
                .get(name)
                .and_then(Attr::as_affine_map)
                .is_some_and(|map| map.results.len() > 1)
        {
            return Err(
                p.error(at, format!("a bound with several results needs `{combiner}` before it"))
            );
        }
        return Ok(operands);
    };
    state.attrs.set(name, AffineMap { dims: 0, symbols, results: vec![expr] });
    Ok(symbols as usize)
}

fn print_bound(
    p: &mut Printer<'_>,
    attr: &Attr,
    inputs: &[Value<'_>],
    combiner: &str,
) -> Option<()> {
    let map = attr.as_affine_map()?;
    match (&map.results[..], map.dims, map.symbols) {
        ([AffineExpr::Constant(bound)], 0, 0) => p.show(format_args!(" {bound}")),
        ([AffineExpr::Symbol(_)], 0, 1) => print_between(p, " ", inputs.iter().copied(), ""),
        (results, ..) => {
            p.text(if results.len() == 1 { "" } else { combiner });
            print_applied(p, attr, inputs)?;
        }
    }
    Some(())
}

fn parse_for(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let mut counter = Argument::new(p.value_name()?, Type::index());
    counter.location = p.optional_location()?;
    let lower = after(p, "=", |p| parse_bound(p, state, "lowerBoundMap", "max"))?;
    let upper = after(p, "to", |p| parse_bound(p, state, "upperBoundMap", "min"))?;
    state.attrs.set("step", Attr::index(if p.eat("step") { p.integer()? } else { 1 }));
    let carried = Carried::parse(p, "iter_args")?;
    state.set_segment_sizes([lower, upper, carried.first_values.len()]);
    carried.finish(p, state, vec![counter])?;
    p.attr_dict(&mut state.attrs)
}

fn print_for(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    let body = op.entry(0)?;
    print_between(p, " ", [body.argument(0)?], " =");
    print_bound(p, op.attr("lowerBoundMap")?, &group(p, op, "lowerBoundOperands")?, " max")?;
    p.text(" to");
    print_bound(p, op.attr("upperBoundMap")?, &group(p, op, "upperBoundOperands")?, " min")?;
    let step = op.attr("step")?.as_int()?;
    if step != 1 {
        p.show(format_args!(" step {step}"));
    }
    print_assignments(
        p,
        " iter_args",
        body.arguments().skip(1),
        group(p, op, "inits")?.into_iter(),
    );
    print_results(p, op);
    print_body(p, op, 0)?;
    p.attr_dict(op, &["lowerBoundMap", "upperBoundMap", "step"]);
    Some(())
}

/// `expr` with each dimension and symbol at the position that `positions` has for it.
fn renumbered(expr: &AffineExpr, positions: &[Vec<u32>; 2]) -> AffineExpr {
    match expr {
        AffineExpr::Dim(old) => AffineExpr::Dim(positions[0][*old as usize]),
        AffineExpr::Symbol(old) => AffineExpr::Symbol(positions[1][*old as usize]),
        AffineExpr::Binary(op, pair) => {
            AffineExpr::binary(*op, renumbered(&pair.0, positions), renumbered(&pair.1, positions))
        }
        AffineExpr::Constant(_) => expr.clone(),
    }
}

/// `(0, max(%a, %b))`: one map for all the groups, in which each value is one input.
fn parse_groups(
    p: &mut Parser<'_>,
    state: &mut OpState<'_>,
    [before, combiner, map, groups]: [&str; 4],
) -> Parse<()> {
    let (mut results, mut inputs) = (Vec::new(), [Vec::<Operand>::new(), Vec::new()]);
    p.expect(before)?;
    let lengths = p.delimited("()", |p| {
        let (exprs, own) = if p.eat(combiner) {
            let (map, mut dims) = p.affine_map_of_values("()")?;
            let symbols = dims.split_off(map.dims as usize);
            (map.results, [dims, symbols])
        } else {
            p.affine_expr_of_values().map(|(expr, own)| (vec![expr], own))?
        };
        let positions = [0, 1].map(|kind| {
            let position = |operand: &Operand| {
                let known = inputs[kind]
                    .iter()
                    .position(|other| p.text_of(other.range) == p.text_of(operand.range));
                inputs[kind].extend(known.is_none().then_some(*operand));
                known.unwrap_or(inputs[kind].len() - 1) as u32
            };
            own[kind].iter().map(position).collect()
        });
        results.extend(exprs.iter().map(|expr| renumbered(expr, &positions)));
        Ok(exprs.len() as i64)
    })?;
    state.attrs.set(
        map,
        AffineMap { dims: inputs[0].len() as u32, symbols: inputs[1].len() as u32, results },
    );
    state.attrs.set(
        groups,
        Dense::from_ints(Type::tensor([lengths.len() as i64], Type::int(32)), lengths),
    );
    state.add_operands(&inputs.concat(), Type::index());
    Ok(())
}

fn parse_parallel(p: &mut Parser<'_>, state: &mut OpState<'_>) -> Parse<()> {
    let counters = parse_counters(p)?;
    PARALLEL_BOUNDS.into_iter().try_for_each(|bound| parse_groups(p, state, bound))?;
    let steps =
        if p.eat("step") { p.delimited("()", Parser::integer)? } else { vec![1; counters.len()] };
    state.attrs.set("steps", Attr::i64_list(steps));
    let kinds = state
        .def()
        .attr("reductions")
        .and_then(|attr| attr.constraint.enumeration())
        .ok_or_else(|| p.give_up())?;
    let reductions =
        if p.eat("reduce") { p.delimited("()", |p| p.enum_attr(&kinds))? } else { Vec::new() };
    state.attrs.set("reductions", Attr::array(reductions));
    state.result_types = p.optional_arrow_types()?.into();
    parse_body(p, state, &counters)?;
    p.attr_dict(&mut state.attrs)
}

fn print_parallel(p: &mut Printer<'_>, op: Op<'_>) -> Option<()> {
    print_between(p, " (", op.entry(0)?.arguments(), ")");
    let mut operands = op.operands();
    for [before, combiner, map, groups] in PARALLEL_BOUNDS {
        let map = op.attr(map)?.as_affine_map()?;
        let [dims, symbols] = [map.dims, map.symbols]
            .map(|count| operands.by_ref().take(count as usize).collect::<Vec<_>>());
        let mut exprs = map.results.iter();
        p.show(format_args!(" {before} ("));
        p.list(op.attr(groups)?.as_ints()?, |p, length| {
            p.text(&if length == 1 { String::new() } else { format!("{combiner}(") });
            p.list(exprs.by_ref().take(length as usize), |p, expr| {
                p.affine_expr_of_values(expr, &dims, &symbols)
            });
            p.text(if length == 1 { "" } else { ")" });
        });
        p.text(")");
    }
    let steps = op.attr("steps")?.as_ints()?;
    if steps.iter().any(|&step| step != 1) {
        p.text(" step (");
        p.list(steps, Printer::show);
        p.text(")");
    }
    let def = p.def(op)?;
    if op.results().len() > 0 {
        let kinds = def.attr("reductions")?.constraint.enumeration()?;
        p.text(" reduce (");
        p.list(
            op.attr("reductions")?.as_array()?.iter().filter_map(|kind| kinds.case_of(kind)),
            |p, kind| p.show(format_args!("\"{kind}\"")),
        );
        p.text(")");
    }
    print_results(p, op);
    print_body(p, op, 0)?;
    p.attr_dict(op, &def.attrs.iter().map(|attr| attr.name.as_str()).collect::<Vec<_>>());
    Some(())
}
