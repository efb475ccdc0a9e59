//! That a sharding fits its mesh and its value.

use itertools::{Itertools, izip};
use mlir_analyzer_ir::{Attr, Code, DYNAMIC, Diagnostic, Name, Type, closest, count};
use mlir_analyzer_semantics::verify::{AttrOwner, Check, OrUnchecked, Verdict, signature};
use mlir_analyzer_semantics::{Hooks, ensure};

use super::{Axis, Mesh, Sharding};
use crate::names::sdy::*;

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify_attr(attached);
    hooks.every_op().verify(|cx| {
        let own = ["sharding", "out_sharding"]
            .into_iter()
            .find(|name| cx.def.attr(name).is_some() && cx.attr(name).is_some());
        own.map_or(Ok(()), |name| {
            fits(cx, name, &cx.attr(name).and_then(Sharding::of).or_unchecked()?, cx.result(0)?)
                .map(drop)
        })
    });
    hooks.row(&[MANUAL_COMPUTATION, NAMED_COMPUTATION]).verify(computation);
    hooks.row(&[PROPAGATION_BARRIER]).verify(|cx| {
        ensure!(
            cx,
            cx.attr("allowed_direction")
                .and_then(|it| cx.registry.case_of(cx.op, "allowed_direction", it))
                .as_deref()
                != Some("BOTH"),
            Code::InvalidAttribute,
            "a barrier cannot allow both directions"
        );
        Ok(())
    });
}

fn attached(cx: &Check<'_>, owner: AttrOwner, name: Name, value: &Attr) -> Verdict {
    if name != "sdy.sharding" || value.is_opaque() {
        return Ok(());
    }
    let (inputs, results) = signature(cx.op).unwrap_or_default();
    let ty = match owner {
        AttrOwner::Argument(index) => inputs.get(index),
        AttrOwner::Result(index) => results.get(index),
        AttrOwner::Op => {
            let all = Sharding::each(value);
            ensure!(cx at cx.at_attr(&name), all.is_some(), Code::InvalidAttribute, "on an op, `{name}` is a `#sdy.sharding_per_value`");
            let (all, mut types) = (all.or_unchecked()?, cx.op.result_types().collect_vec());
            // An op with no result may still say on which device it runs.
            types.extend((types.is_empty() && all.len() == 1).then(Type::none));
            return each_fits(cx, &name, &all, &types).map(drop);
        }
    };
    let sharding = Sharding::of(value);
    ensure!(
        cx,
        sharding.is_some(),
        Code::InvalidAttribute,
        "on an argument or a result, `{name}` is a `#sdy.sharding`"
    );
    fits(cx, &name, &sharding.or_unchecked()?, *ty.or_unchecked()?).map(drop)
}

fn each_fits(cx: &Check<'_>, name: &str, all: &[Sharding], types: &[Type]) -> Verdict<Vec<Mesh>> {
    let (given, needed) = (count(all.len(), "sharding"), count(types.len(), "value"));
    ensure!(cx at cx.at_attr(name), all.len() == types.len(), Code::InvalidAttribute, "`{name}` has {given} for {needed}");
    all.iter().zip(types).map(|(sharding, &ty)| fits(cx, name, sharding, ty)).collect()
}

/// Gives the sharding's mesh.
fn fits(cx: &Check<'_>, name: &str, sharding: &Sharding, ty: Type) -> Verdict<Mesh> {
    let at = cx.at_attr(name);
    let mesh = match Mesh::of(&sharding.mesh) {
        Some(mesh) => mesh,
        None => cx
            .referred_symbol(name, &sharding.mesh, MESH)?
            .attrs
            .get("mesh")
            .and_then(Mesh::of)
            .or_unchecked()?,
    };
    let is_one_device = mesh.axes.is_empty() && !mesh.device_ids.is_empty();
    let ty =
        ty.as_tuple().and_then(|members| members.iter().exactly_one().ok()).copied().unwrap_or(ty);
    ensure!(cx at at, !ty.is_tensor() || ty.rank().is_some(), Code::InvalidAttribute, "`{ty}` has no rank, and so cannot be sharded");
    let names_nothing =
        sharding.dims.is_empty() && sharding.replicated.is_empty() && sharding.unreduced.is_empty();
    ensure!(cx at at, names_nothing || !is_one_device, Code::InvalidAttribute, "on a mesh of one device, a sharding lists no dimensions and no axes");
    ensure!(cx at at, names_nothing || ty.is_shaped() || ty.is_opaque(), Code::InvalidAttribute, "`{ty}` has no shape, so its sharding lists no dimensions and no axes");
    let shape = if ty.is_shaped() { ty.shape().or_unchecked()? } else { &[] };
    let listed = count(sharding.dims.len(), "dimension");
    ensure!(cx at at, is_one_device || sharding.dims.len() == shape.len(), Code::ShapeMismatch, "the sharding has {listed}, but `{ty}` has {}", shape.len());
    let bound = if names_nothing { Vec::new() } else { bound_axes(cx) };
    let mut seen: Vec<(&Axis, i64, i64)> = Vec::new();
    for axis in
        sharding.dims.iter().flatten().chain(&sharding.replicated).chain(&sharding.unreduced)
    {
        let Some((position, (before, size))) = mesh.position(&axis.name).zip(mesh.part(axis))
        else {
            let error = Diagnostic::new(
                Code::InvalidAttribute,
                at,
                format!("the mesh has no axis \"{}\"", axis.name),
            );
            let meant = closest(&axis.name, mesh.axes.iter().map(|it| it.0.as_str()));
            return Err(meant
                .into_iter()
                .fold(error, |error, meant| error.note(format!("did you mean \"{meant}\"?")))
                .into());
        };
        ensure!(cx at at, !axis.is_among(&bound), Code::InvalidAttribute, "the axis {axis} is manual here, so nothing can be sharded along it");
        let (whole, end) = (mesh.axes[position].1, before.saturating_mul(size));
        let is_part = before >= 1 && size > 1 && size < whole && whole % end == 0;
        ensure!(cx at at, axis.part.is_none() || is_part, Code::InvalidAttribute, "{axis} is no proper part of an axis of size {whole}");
        let clash = seen.iter().find(|(other, start, stop)| {
            other.name == axis.name && (*other == axis || before < *stop && *start < end)
        });
        ensure!(cx at at, clash.is_none(), Code::InvalidAttribute, "the sharding uses the axis {axis} twice");
        seen.push((axis, before, end));
    }
    for axes in [&sharding.replicated, &sharding.unreduced] {
        let is_ordered = axes.is_sorted_by_key(|axis| (mesh.position(&axis.name), axis.part));
        ensure!(cx at at, is_ordered, Code::InvalidAttribute, "{{{}}} is not in the order of the mesh", axes.iter().format(", "));
    }
    Ok(mesh)
}

/// The manual axes of the computations around the op.
fn bound_axes(cx: &Check<'_>) -> Vec<Axis> {
    cx.ancestors().filter_map(|it| Axis::list(it.attrs.get("manual_axes")?.param("axes")?)).concat()
}

fn computation(cx: &Check<'_>) -> Verdict {
    let body = cx.op.entry(0).or_unchecked()?;
    let manual = super::sharding::manual_axes(cx.op);
    for axis in bound_axes(cx) {
        ensure!(
            cx,
            !axis.is_among(&manual),
            Code::InvalidAttribute,
            "the axis {axis} is manual already"
        );
    }
    let sides = [
        (
            "in_shardings",
            "operand",
            cx.op.operand_types().collect_vec(),
            body.argument_types().collect_vec(),
        ),
        (
            "out_shardings",
            "result",
            cx.op.result_types().collect_vec(),
            body.last().or_unchecked()?.operand_types().collect_vec(),
        ),
    ];
    let mut meshes = Vec::new();
    for (name, noun, outer, inner) in sides {
        ensure!(
            cx,
            outer.len() == inner.len(),
            Code::InvalidRegion,
            "the op has {}, and its region {}",
            count(outer.len(), noun),
            inner.len()
        );
        let mut expected = outer.clone();
        if let Some(all) = cx.attr(name) {
            let all = Sharding::each(all).or_unchecked()?;
            for (ty, sharding, mesh) in
                izip!(&mut expected, &all, each_fits(cx, name, &all, &outer)?)
            {
                *ty = local_type(cx, *ty, sharding, &mesh, &manual)?;
                meshes.extend(Some(mesh).filter(|it| !it.axes.is_empty()));
                ensure!(cx at cx.at_attr(name), meshes.first() == meshes.last() || !cx.op.is(MANUAL_COMPUTATION), Code::InvalidAttribute, "all the shardings must be of one mesh");
            }
        }
        for (index, (wanted, found)) in expected.into_iter().zip(inner).enumerate() {
            let agrees = wanted.shape() == found.shape() && wanted.element() == found.element();
            ensure!(
                cx,
                agrees,
                Code::TypeMismatch,
                "in the region, {noun} {index} must be a `{wanted}`, not a `{found}`"
            );
        }
    }
    Ok(())
}

/// The type of one device's part of a `ty`.
fn local_type(
    cx: &Check<'_>,
    ty: Type,
    sharding: &Sharding,
    mesh: &Mesh,
    manual: &[Axis],
) -> Verdict<Type> {
    // An empty mesh stands for that of the other shardings.
    if mesh.axes.is_empty() {
        return Ok(ty);
    }
    for axis in manual {
        ensure!(cx at cx.at_attr("manual_axes"), mesh.position(&axis.name).is_some(), Code::InvalidAttribute, "the mesh has no axis {axis}");
    }
    let is_manual = |axis: &&Axis| axis.is_among(manual);
    ensure!(
        cx,
        sharding.dims.iter().all(|axes| axes.is_sorted_by_key(|axis| !is_manual(&axis))),
        Code::InvalidAttribute,
        "in a dimension, the manual axes come before the others"
    );
    let mut shape = ty.shape().unwrap_or_default().to_vec();
    for (size, axes) in shape.iter_mut().zip(&sharding.dims).filter(|(size, _)| **size != DYNAMIC) {
        let shards = mesh.shards(axes.iter().filter(is_manual)).or_unchecked()?;
        ensure!(
            cx,
            *size % shards == 0,
            Code::ShapeMismatch,
            "a dimension of {size} in `{ty}` cannot be cut into {shards} equal shards"
        );
        *size /= shards;
    }
    Ok(ty.with_shape(shape))
}
