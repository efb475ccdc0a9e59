//! Holding an op against its definition.

use mlir_analyzer_ir::{Anchor, Code, Diagnostic, Type, closest, count};
use mlir_analyzer_schema::{
    Arity, Aspect, Groups, OPERAND_SEGMENTS, Part, Presence, RESULT_SEGMENTS, Relation, ValueDef,
};
use mlir_analyzer_semantics::ensure;
use mlir_analyzer_semantics::verify::{Check, Verdict};
use smallvec::SmallVec;

pub(super) fn check(cx: &Check<'_>) -> Verdict {
    let (op, def) = (cx.op, cx.def);
    let operands = groups(
        cx,
        def.operand_groups(op),
        &def.operands,
        op.operands().len(),
        "operand",
        OPERAND_SEGMENTS,
    )?;
    let results = groups(
        cx,
        def.result_groups(op),
        &def.results,
        op.results().len(),
        "result",
        RESULT_SEGMENTS,
    )?;
    regions(cx)?;
    attrs(cx)?;
    for (wanted, index) in
        def.operands.iter().zip(operands).flat_map(|(def, group)| group.map(move |it| (def, it)))
    {
        let value = op.body().value(op.operand_ids()[index]);
        if wanted.constraint.check(value.ty()) == Some(false) {
            let error = Diagnostic::new(
                Code::OperandType,
                cx.at_operand(index),
                unmet("operand", wanted, value.ty()),
            );
            return Err(error.label(value, "defined here").into());
        }
    }
    for (wanted, index) in
        def.results.iter().zip(results).flat_map(|(def, group)| group.map(move |it| (def, it)))
    {
        let ty = cx.result(index)?;
        ensure!(
            cx,
            wanted.constraint.check(ty) != Some(false),
            Code::ResultType,
            "{}",
            unmet("result", wanted, ty)
        );
    }
    Ok(())
}

fn unmet(noun: &str, def: &ValueDef, ty: Type) -> String {
    format!("the {noun} `{}` must be {}, but is `{ty}`", def.name, def.constraint.description())
}

fn groups(
    cx: &Check<'_>,
    groups: Option<Groups>,
    defs: &[ValueDef],
    given: usize,
    noun: &str,
    sizes: &str,
) -> Verdict<Groups> {
    groups.ok_or_else(|| {
        if cx.def.is_inherent(sizes) {
            let message = format!(
                "`{sizes}` must deal {} into {}",
                count(given, noun),
                count(defs.len(), "group")
            );
            let code = if cx.op.attr(sizes).is_some() {
                Code::InvalidAttribute
            } else {
                Code::MissingAttribute
            };
            return Diagnostic::new(code, cx.at_attr(sizes), message).into();
        }
        let fixed = defs.iter().filter(|def| def.arity == Arity::One).count();
        let wanted = match fixed == defs.len() {
            true => count(fixed, noun),
            false if given < fixed => format!("at least {}", count(fixed, noun)),
            false if defs.len() == fixed + 1 => format!("at most {}", count(defs.len(), noun)),
            false => format!("{} and lists of equal length", count(fixed, noun)),
        };
        Diagnostic::new(Code::Arity, cx.op, format!("`{}` has {wanted}, not {given}", cx.op.name()))
            .into()
    })
}

fn regions(cx: &Check<'_>) -> Verdict {
    let (op, def) = (cx.op, cx.def);
    let lists = [
        (
            "region",
            op.regions().len(),
            def.regions.len(),
            def.regions.last().is_some_and(|it| it.variadic),
        ),
        (
            "successor",
            op.successors().len(),
            def.successors.len(),
            def.successors.last().is_some_and(|it| it.variadic),
        ),
    ];
    for (noun, given, named, is_open) in lists {
        let (least, bound) = if is_open { (named - 1, "at least ") } else { (named, "") };
        ensure!(
            cx,
            given == least || is_open && given > least,
            Code::Arity,
            "`{}` has {bound}{}, not {given}",
            op.name(),
            count(least, noun)
        );
    }
    for (region, wanted) in
        op.regions().zip(def.regions.iter().chain(def.regions.last().into_iter().cycle()))
    {
        let blocks = region.blocks().len();
        ensure!(
            cx,
            blocks >= wanted.min_blocks && wanted.max_blocks.is_none_or(|most| blocks <= most),
            Code::InvalidRegion,
            "the region `{}` cannot have {}",
            wanted.name,
            count(blocks, "block")
        );
    }
    Ok(())
}

fn attrs(cx: &Check<'_>) -> Verdict {
    for def in &cx.def.attrs {
        match cx.op.attrs().get(&def.name) {
            Some(value) if def.constraint.check(value) == Some(false) => {
                let message = format!(
                    "the attribute `{}` must be {}",
                    def.name,
                    def.constraint.description()
                );
                return Err(Diagnostic::new(
                    Code::InvalidAttribute,
                    cx.at_attr(&def.name),
                    message,
                )
                .into());
            }
            None if def.presence == Presence::Required => {
                let message = format!("`{}` needs the attribute `{}`", cx.op.name(), def.name);
                let mut error = Diagnostic::new(Code::MissingAttribute, cx.op, message);
                let others = cx
                    .op
                    .attrs()
                    .iter()
                    .map(|(name, _)| name.as_str())
                    .filter(|name| cx.def.attr(name).is_none());
                if let Some(slip) = closest(&def.name, others) {
                    error = error.label(cx.at_attr(slip), format!("did you mean `{}`?", def.name));
                }
                return Err(error.into());
            }
            _ => {}
        }
    }
    Ok(())
}

/// One value of a part, or the value of an attribute.
#[derive(Clone, Copy)]
struct Member {
    ty: Type,
    at: Anchor,
    part: Part,
}

fn members(cx: &Check<'_>, groups: &[Groups; 2], part: Part) -> SmallVec<[Member; 2]> {
    let op = cx.op;
    let value = |id| op.body().value(id).ty();
    match part {
        Part::Operand(index) => groups[0][index]
            .clone()
            .map(|it| Member { ty: value(op.operand_ids()[it]), at: cx.at_operand(it), part })
            .collect(),
        Part::Result(index) => groups[1][index]
            .clone()
            .map(|it| Member { ty: value(op.result_ids()[it]), at: op.into(), part })
            .collect(),
        Part::Attr(index) => {
            let name = cx.def.attrs[index].name;
            let ty = op.attr(&name).and_then(|attr| attr.value_type());
            ty.map(|ty| Member { ty, at: Anchor::Attr(op.id(), name), part }).into_iter().collect()
        }
    }
}

pub(super) fn relations(cx: &Check<'_>) -> Verdict {
    let def = cx.def;
    if def.relations.is_empty() {
        return Ok(());
    }
    let groups =
        [def.operand_groups(cx.op), def.result_groups(cx.op)].map(Option::unwrap_or_default);
    let name = |member: Member| match member.part {
        Part::Operand(index) => def.operands[index].name,
        Part::Result(index) => def.results[index].name,
        Part::Attr(index) => def.attrs[index].name,
    };
    for relation in &def.relations {
        match relation {
            Relation::Same(aspect, parts) => {
                let mut lists = parts
                    .iter()
                    .map(|&part| members(cx, &groups, part))
                    .filter(|list| !list.is_empty());
                let Some(first) = lists.next() else { continue };
                for (a, b) in lists.flat_map(|other| pairs(first.clone(), other)) {
                    let (agree, what) = agreement(*aspect, a.ty, b.ty);
                    let code = if matches!(aspect, Aspect::Type | Aspect::Element) {
                        Code::TypeMismatch
                    } else {
                        Code::ShapeMismatch
                    };
                    ensure!(cx at b.at, agree, code,
                        "`{}` and `{}` must have the same {what}, but are `{}` and `{}`", name(a), name(b), a.ty, b.ty);
                }
            }
            Relation::Derived { from, to, by } => {
                for (from, to) in pairs(members(cx, &groups, *from), members(cx, &groups, *to)) {
                    let Some(wanted) = by.apply(from.ty) else { continue };
                    ensure!(cx at to.at, wanted.may_equal(to.ty), Code::TypeMismatch,
                        "as `{}` is `{}`, `{}` must be `{wanted}`, but is `{}`", name(from), from.ty, name(to), to.ty);
                }
            }
        }
    }
    Ok(())
}

/// Lists go together pairwise, and a lone member goes with each of the other's.
fn pairs(
    a: SmallVec<[Member; 2]>,
    b: SmallVec<[Member; 2]>,
) -> impl Iterator<Item = (Member, Member)> {
    let length =
        if a.len() == 1 || b.len() == 1 { a.len() * b.len() } else { a.len().min(b.len()) };
    (0..length).map(move |index| (a[index % a.len()], b[index % b.len()]))
}

fn agreement(aspect: Aspect, a: Type, b: Type) -> (bool, &'static str) {
    fn if_known<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
        a.is_none() || b.is_none() || a == b
    }
    match aspect {
        Aspect::Type => (a.may_equal(b), "type"),
        Aspect::Element => (a.element().may_equal(b.element()), "element type"),
        Aspect::Shape => (if_known(a.shape(), b.shape()), "shape"),
        Aspect::Rank => (if_known(a.rank(), b.rank()), "rank"),
        Aspect::ElementCount => {
            (if_known(a.element_count(), b.element_count()), "number of elements")
        }
    }
}
