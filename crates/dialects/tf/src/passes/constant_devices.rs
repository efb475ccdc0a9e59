//! Each device gets its own copy of the constants that it uses.

use mlir_analyzer_ir::{Attr, Body, OpId, Place, Substitution};
use mlir_analyzer_rewrite::{PassInfo, Scope};
use rustc_hash::FxHashMap;

use super::ops::text;
use crate::names::tf;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "constant-op-device-assignment",
    summary: "Copies each constant that has no device to the devices of its users.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tf"],
    options: &[],
    run: |run| {
        run.ops_named(&[tf::CONST]).into_iter().for_each(|op| distribute(run.body, op));
        Ok(())
    },
};

fn distribute(body: &mut Body, constant: OpId) {
    let op = body.op(constant);
    let (None, Some(value)) = (text(op, "device"), op.result(0)) else { return };
    let mut copies = FxHashMap::default();
    for usage in value.uses().collect::<Vec<_>>() {
        let Some(device) = text(body.op(usage.op), "device").map(Attr::string) else { continue };
        let copy = *copies.entry(device.clone()).or_insert_with(|| {
            let place = Place::Before(constant);
            let copy = body.duplicate(constant, place, &mut Substitution::default());
            body.attrs_mut(copy).set("device", device);
            body.op(copy).result_ids()[0]
        });
        body.set_operand(usage.op, usage.operand as usize, copy);
    }
    if body.op(constant).is_unused() {
        body.erase(constant);
    }
}
