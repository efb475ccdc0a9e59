//! Copies each subgraph for the other devices that could run it.

use mlir_analyzer_ir::OpId;
use mlir_analyzer_rewrite::{Fallible, Functions, PassInfo, Run, Scope, failure};
use rustc_hash::FxHashSet;

use super::placement::{COST, Inference, Placement, device_of, interface_of, is_cast, work_in};
use super::target::{CPU, DEVICES, Target};
use super::to_float;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-get-alternative-subgraph",
    summary: "Adds a copy of each subgraph for every device that can run it, rewritten to suit that device.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tfl"],
    options: &[DEVICES],
    run,
};

fn run(run: &mut Run<'_>) -> Fallible {
    let Some(&module) = run.outermost().first() else { return Ok(()) };
    if run.options.list(&DEVICES).is_empty() {
        return Err(failure(
            module,
            "no device specs specified: name the devices with `device-specs`",
        ));
    }
    let targets = Target::chosen(run, module)?;
    let mut functions = Functions::of(run.body, run.registry);
    let placed =
        functions.defined.iter().filter(|&&function| device_of(run.body.op(function)).is_some());
    let subgraphs =
        placed.map(|&function| Subgraph::read(run, function)).collect::<Fallible<Vec<_>>>()?;
    let mut present: FxHashSet<_> =
        subgraphs.iter().map(|it| (&it.interface, it.placement.clone())).collect();
    for subgraph in &subgraphs {
        let own = subgraph.placement.inference;
        let kinds = own.is_quantized().then_some(own).into_iter().chain([Inference::Float]);
        for (target, inference) in itertools::iproduct!(&targets, kinds) {
            let placement = Placement { device: target.device(), inference };
            if present.insert((&subgraph.interface, placement.clone())) {
                subgraph.add_copy(run, &mut functions, target, &placement)?;
            }
        }
        // Last, so that no copy inherits what suits this device.
        if let Some(target) = Target::named(run.catalog, &subgraph.placement.device) {
            target.transform(run, subgraph.function)?;
        }
    }
    Ok(())
}

struct Subgraph {
    function: OpId,
    interface: String,
    placement: Placement,
}

impl Subgraph {
    fn read(run: &Run<'_>, function: OpId) -> Fallible<Subgraph> {
        let op = run.body.op(function);
        let placement = Placement::of(op).filter(|it| it.inference != Inference::Unknown);
        let placement = placement.ok_or_else(|| {
            failure(function, "cannot find inference type annotation: the function needs a known `tac.inference_type`")
        })?;
        let interface = interface_of(op).ok_or_else(|| {
            failure(
                function,
                "the func op does not have interface_name, after which its copies are named",
            )
        })?;
        Ok(Subgraph { function, interface: interface.into(), placement })
    }

    fn add_copy(
        &self,
        run: &mut Run<'_>,
        functions: &mut Functions,
        target: &Target,
        placement: &Placement,
    ) -> Fallible {
        let copy =
            functions.add_copy(run.body, self.function, &format!("{}_{placement}", self.interface));
        if self.placement.inference.is_quantized() && placement.inference == Inference::Float {
            to_float::convert(run, copy)?;
        }
        target.transform(run, copy)?;
        let ops = work_in(run, copy);
        let is_supported =
            |&op: &OpId| is_cast(run.body.op(op)) || (target.supports)(run.body.op(op));
        if placement.device != CPU && !ops.iter().all(is_supported) {
            run.body.erase(copy);
            return Ok(());
        }
        for op in ops.into_iter().chain([copy]) {
            let attrs = run.body.attrs_mut(op);
            attrs.extend(placement.attrs());
            // What the original cost says nothing of the copy.
            attrs.remove(COST);
        }
        Ok(())
    }
}
