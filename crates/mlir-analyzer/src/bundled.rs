//! The bundled passes, gathered into one catalog.

use std::sync::LazyLock;

use mlir_analyzer_rewrite::Catalog;

pub fn bundled() -> &'static Catalog {
    static BUNDLED: LazyLock<Catalog> = LazyLock::new(|| {
        Catalog::new(&[
            mlir_analyzer_passes_hlo::SET,
            mlir_analyzer_passes::SET,
            mlir_analyzer_passes_quant::SET,
            mlir_analyzer_passes_tac::SET,
            mlir_analyzer_passes_tf::SET,
            mlir_analyzer_passes_tfl::SET,
        ])
    });
    &BUNDLED
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_outermost_module_leaves_a_step_as_it_is() {
        let parse = |text: &str| bundled().parse_pipeline(text).unwrap();
        assert_eq!(parse("builtin.module(cse{}, inline)"), parse("cse,inline"));
        assert_ne!(parse("builtin.module(func.func(cse))"), parse("cse"));
        let steps =
            parse("builtin.module(func.func(tf-broadcast-fold{}, tf-fused-kernel-matcher))");
        let names: Vec<_> = steps.iter().map(|step| step.info().name).collect();
        assert_eq!(names, ["tf-broadcast-fold", "tf-fused-kernel-matcher"]);
    }

    #[test]
    fn mistakes_are_named() {
        for (pipeline, error) in [
            ("tf-broadcast-fol", "did you mean `tf-broadcast-fold`?"),
            ("func.func(tf-broadcast-fold", "a `)` is missing"),
            ("tf-broadcast-fold}", "a `}` closes nothing"),
            ("tf-broadcast-fold{x=1}", "`x` is no option of `tf-broadcast-fold`"),
            ("scf.for(tf-broadcast-fold)", "not on `scf.for`"),
            (&format!("{}{}", "any(".repeat(99), ")".repeat(99)), "nested more than"),
        ] {
            let message = bundled().parse_pipeline(pipeline).unwrap_err();
            assert!(message.contains(error), "{message}");
        }
    }
}
