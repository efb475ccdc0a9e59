//! The families of dialects that come with the program.

use std::sync::LazyLock;

use mlir_analyzer_rewrite::{Catalog, Family};

static FAMILIES: &[Family] = &[
    mlir_analyzer_upstream::FAMILY,
    mlir_analyzer_tf::FAMILY,
    mlir_analyzer_hlo::FAMILY,
    mlir_analyzer_tflite::FAMILY,
];

pub fn bundled() -> &'static Catalog {
    static BUNDLED: LazyLock<Catalog> = LazyLock::new(|| Catalog::new(FAMILIES));
    &BUNDLED
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_definitions_have_no_errors() {
        assert_eq!(bundled().registry().bundled_faults(), [""; 0]);
    }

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
