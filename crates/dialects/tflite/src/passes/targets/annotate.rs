//! Gives each op a device.

use mlir_analyzer_rewrite::{Fallible, PassInfo, Run, Scope};

use super::placement::{Inference, Placement, work_in};
use super::target::{CPU, DEVICES, Target};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-target-annotation",
    summary: "Marks each op with the first of the given devices that supports it, or else the CPU.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tfl"],
    options: &[DEVICES],
    run,
};

fn run(run: &mut Run<'_>) -> Fallible {
    for function in run.outermost() {
        let targets = Target::chosen(run, function)?;
        for id in work_in(run, function) {
            let op = run.body.op(id);
            if op.attr("tac.skip_target_annotation").is_some() {
                continue;
            }
            let target = targets.iter().find(|target| (target.supports)(op));
            let device = target.map_or(CPU.into(), |target| target.device());
            let placement = Placement { device, inference: Inference::of(op) };
            run.body.attrs_mut(id).extend(placement.attrs());
        }
    }
    Ok(())
}
