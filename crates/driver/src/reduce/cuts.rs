//! The ways in which a body gets smaller. A cut need not leave it valid: the verifier decides.

use std::collections::HashSet;

use mlir_analyzer_ir::{Attr, AttrKind, Body, Dense, Name, NewOp, Op, OpId, Place};
use mlir_analyzer_rewrite::remove_operand;
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;

use super::signatures::{CAST, Signatures, returned};

#[derive(Clone, Copy)]
pub(super) struct Cut(OpId, Kind);

#[derive(Clone, Copy)]
enum Kind {
    /// With the ops that name it.
    Symbol,
    /// Its results become arguments.
    Op,
    /// Its results become its operands.
    Bypass,
    /// It gives way to the ops of this region.
    Unwrap(usize),
    EmptyRegion(usize),
    /// A branch goes to this successor alone.
    Jump(usize),
    /// A branch gives way to the block that only it leads to.
    Merge,
    Returned(usize),
    Argument(usize),
    Operand(usize),
    Result(usize),
    Attribute(Name),
    Property(Name),
    /// A constant's elements all become its first.
    Splat(Name),
}

type List = fn(&Body, &Registry) -> Vec<Cut>;

/// Those that remove most come first.
pub(super) const KINDS: [List; 11] = [
    |body, _| {
        each(body, |op| {
            op.symbol_name()
                .filter(|_| op.parent().is_some() || !op.is("builtin.module"))
                .map(|_| Kind::Symbol)
        })
    },
    |body, _| each(body, |op| (0..returned(op).map_or(0, <[_]>::len)).map(Kind::Returned)),
    |body, registry| each(body, |op| is_plain(op, registry).then_some(Kind::Op)),
    |body, _| {
        each(body, |op| {
            let all = returned(op).and(op.entry(0)).into_iter().flat_map(|it| it.arguments());
            all.enumerate()
                .filter(|(_, it)| it.is_unused())
                .map(|(at, _)| Kind::Argument(at))
                .collect::<Vec<_>>()
        })
    },
    |body, _| each(body, |op| (!op.is_unused() && op.operands().len() > 0).then_some(Kind::Bypass)),
    |body, _| {
        let is_inner = |op: Op<'_>| op.symbol_name().is_none() && op.parent().is_some();
        each(body, |op| (0..if is_inner(op) { op.regions().len() } else { 0 }).map(Kind::Unwrap))
    },
    |body, _| {
        each(body, |op| {
            (0..Some(op.successors().len()).filter(|it| *it > 1).unwrap_or(0)).map(Kind::Jump)
        })
    },
    |body, _| each(body, |op| (op.successors().len() == 1).then_some(Kind::Merge)),
    // No definition says what these ops need.
    |body, registry| {
        each(body, |op| {
            let parts = (0..op.operands().len()).map(Kind::Operand);
            let parts = parts.chain((0..op.results().len()).map(Kind::Result));
            let parts = parts.chain((0..op.regions().len()).map(Kind::EmptyRegion));
            let is_unknown = op.is_exact() && registry.info_of(op).is_none();
            parts.filter(move |_| is_unknown)
        })
    },
    |body, _| {
        each(body, |op| {
            let properties =
                op.properties().and_then(Attr::as_dict).into_iter().flat_map(|it| it.iter());
            let own = op.attrs().iter().map(|(name, _)| Kind::Attribute(name));
            own.chain(properties.map(|(name, _)| Kind::Property(name))).collect::<Vec<_>>()
        })
    },
    |body, _| {
        each(body, |op| {
            let constants = op.attrs().iter().filter(|(_, attr)| splat(attr).is_some());
            constants.map(|(name, _)| Kind::Splat(name)).collect::<Vec<_>>()
        })
    },
];

fn each<'a, Kinds: IntoIterator<Item = Kind>>(
    body: &'a Body,
    kinds: impl Fn(Op<'a>) -> Kinds,
) -> Vec<Cut> {
    body.walk().flat_map(|op| kinds(op).into_iter().map(move |kind| Cut(op.id(), kind))).collect()
}

fn is_terminator(op: Op<'_>, registry: &Registry) -> bool {
    let may_be = || {
        let needs_one = op.parent().is_some_and(|it| !registry.has_trait(it, Trait::NoTerminator));
        registry.info_of(op).is_none()
            && op.next().is_none()
            && op.results().len() == 0
            && needs_one
    };
    registry.has_trait(op, Trait::Terminator) || op.successors().len() > 0 || may_be()
}

fn is_plain(op: Op<'_>, registry: &Registry) -> bool {
    let is_stand_in = op.is(CAST) && op.operands().len() == 0 && !op.is_unused();
    let is_frame = op.symbol_name().is_some() || op.is("builtin.module") && op.parent().is_none();
    let is_written = op.is_exact() || op.loose().is_some();
    is_written && !is_stand_in && !is_frame && !is_terminator(op, registry)
}

fn splat(attr: &Attr) -> Option<Dense> {
    match attr.kind() {
        AttrKind::Dense(all) if !all.is_splat() && all.len() > 1 && all.strings().is_none() => {
            let size = Dense::element_bytes(all.ty().element())?;
            Dense::from_bytes(all.ty(), all.bytes().get(..size)?)
        }
        AttrKind::Resource { ty, .. } | AttrKind::Sparse { ty, .. } => {
            Dense::from_bytes(*ty, &vec![0; Dense::element_bytes(ty.element())?])
        }
        _ => None,
    }
}

/// `body` after those of `cuts` that still apply.
pub(super) fn with_cuts(body: &Body, cuts: &[Cut], registry: &Registry) -> Body {
    let (mut next, signatures) = (body.clone(), Signatures::of(body, registry));
    cuts.iter().rev().for_each(|cut| _ = cut.make(&mut next, &signatures));
    signatures.finish(&mut next);
    next
}

impl Cut {
    /// `None` if it does not apply any more.
    fn make(self, body: &mut Body, signatures: &Signatures<'_>) -> Option<()> {
        let (Cut(id, kind), registry) = (self, signatures.registry);
        let op = body.op(id);
        let home = op.block()?.id();
        match kind {
            Kind::Symbol => {
                for user in signatures.referrers(body, id).into_iter().rev() {
                    if !body.op(user).ancestors().any(|it| it.id() == id) {
                        Cut(user, Kind::Op).make(body, signatures);
                    }
                }
                body.erase(id);
            }
            Kind::Op => {
                op.results().all(|it| it.is_unused() || !it.ty().is_unknown()).then_some(())?;
                for result in op.result_ids().to_vec() {
                    signatures.replace(body, result, id)?;
                }
                body.erase(id);
            }
            Kind::Bypass => {
                let pairs = op.results().filter(|it| !it.is_unused()).map(|result| {
                    let alike = op.operands().find(|it| it.ty().may_equal(result.ty()))?;
                    Some((result.id(), alike.id()))
                });
                let pairs: Vec<_> = pairs.collect::<Option<_>>()?;
                pairs.into_iter().for_each(|(old, new)| body.replace_uses(old, new));
                body.erase(id);
            }
            Kind::Unwrap(index) => {
                let entry = op.entry(index).filter(|it| it.successors().next().is_none())?;
                let end = entry.last().filter(|it| is_terminator(*it, registry));
                let inner: Vec<_> = entry.ops().filter(|it| Some(*it) != end).map(Op::id).collect();
                let yielded = op.results().zip(end.into_iter().flat_map(Op::operands));
                let yielded = yielded.filter(|(old, new)| old.ty() == new.ty());
                let yielded: Vec<_> = yielded.map(|(old, new)| (old.id(), new.id())).collect();
                let arguments = entry.argument_ids().to_vec();
                yielded.into_iter().for_each(|(old, new)| body.replace_uses(old, new));
                arguments.into_iter().try_for_each(|it| signatures.replace(body, it, id))?;
                inner.into_iter().for_each(|it| body.move_op(it, Place::Before(id)));
                Cut(id, Kind::Op).make(body, signatures)?;
            }
            Kind::EmptyRegion(index) => {
                let region = op.region(index)?;
                let inner: Vec<_> = region.blocks().flat_map(|it| it.ops()).map(Op::id).collect();
                let region = region.id();
                inner.into_iter().for_each(|it| body.erase(it));
                body.retain_blocks(region, |_| false);
            }
            Kind::Jump(index) => {
                let target = op.successors().nth(index)?;
                let types: Vec<_> = target.argument_types().collect();
                let mut jump = NewOp::new(Name::new(&format!("{}.br", op.name().dialect())));
                jump.successors.push(target.id());
                jump.operands.extend(types.into_iter().map(|ty| signatures.fresh(body, id, ty)));
                let jump = body.insert(Place::Before(id), jump);
                body.erase(id);
                drop_unreachable(body, jump)?;
            }
            Kind::Merge => {
                let target = op
                    .successors()
                    .next()
                    .filter(|it| it.incoming_count() == 1 && it.id() != home)?;
                (target.arguments().len() == op.operands().len()).then_some(())?;
                let passed = target.argument_ids().iter().zip(op.operand_ids());
                let passed: Vec<_> = passed.map(|(old, new)| (*old, *new)).collect();
                let (inner, target): (Vec<_>, _) =
                    (target.ops().map(Op::id).collect(), target.id());
                body.erase(id);
                passed.into_iter().for_each(|(old, new)| body.replace_uses(old, new));
                inner.into_iter().for_each(|it| body.move_op(it, Place::End(home)));
                body.detach_block(target);
            }
            Kind::Returned(index) => signatures.drop_result(body, id, index)?,
            Kind::Argument(index) => signatures.drop_argument(body, id, index)?,
            Kind::Operand(index) => {
                op.operand(index)?;
                remove_operand(body, id, index);
            }
            Kind::Result(index) => {
                op.result(index).filter(|it| it.is_unused())?;
                body.remove_result(id, index);
            }
            Kind::Attribute(name) => _ = body.attrs_mut(id).remove(&name)?,
            Kind::Property(name) => {
                let mut rest = op.properties()?.as_dict()?.clone();
                rest.remove(&name)?;
                let rest = (!rest.is_empty()).then(|| rest.into());
                remake_with_properties(body, id, rest);
            }
            Kind::Splat(name) => {
                let constant = splat(op.attr(&name)?)?;
                body.attrs_mut(id).set(name, constant);
            }
        }
        Some(())
    }
}

fn remake_with_properties(body: &mut Body, id: OpId, properties: Option<Attr>) {
    let op = body.op(id);
    let mut new =
        NewOp::new(op.name()).operands(op.operand_ids().to_vec()).results(op.result_types());
    (new.attrs, new.properties, new.location) =
        (op.attrs().clone(), properties, op.location().cloned());
    new.successors.extend(op.successors().map(|it| it.id()));
    for old in op.regions().map(|it| it.id()).collect::<Vec<_>>() {
        let region = body.new_region();
        body.move_blocks(old, region);
        new.regions.push(region);
    }
    let new = body.insert(Place::Before(id), new);
    for index in 0..body.op(id).result_ids().len() {
        let [from, to] = [id, new].map(|it| body.op(it).result_ids()[index]);
        body.replace_uses(from, to);
    }
    body.erase(id);
}

/// In the region of `op`.
fn drop_unreachable(body: &mut Body, op: OpId) -> Option<()> {
    let region = body.op(op).block()?.region()?;
    let (mut reached, mut pending) = (HashSet::new(), vec![region.entry()?]);
    while let Some(block) = pending.pop() {
        if reached.insert(block.id()) {
            pending.extend(block.successors());
        }
    }
    let others = region.blocks().filter(|it| !reached.contains(&it.id()));
    let (dead, region): (Vec<_>, _) =
        (others.flat_map(|it| it.ops()).map(Op::id).collect(), region.id());
    dead.into_iter().for_each(|it| body.erase(it));
    body.retain_blocks(region, |it| reached.contains(&it));
    Some(())
}
