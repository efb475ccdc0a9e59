//! Whether the two sides of a preview compute the same.

use std::ops::Range;

use mlir_analyzer_db::Document;
use mlir_analyzer_interpreter::{FunctionVerdict, Limits, ValidationOptions, Verdict, validate};
use mlir_analyzer_ir::Body;
use mlir_analyzer_rewrite::Step;
use mlir_analyzer_syntax::TextSize;

use crate::preview::{Subject, function_at};
use crate::slice::add_symbols;

/// Far below those of `opt --validate`, since this runs after every edit.
const LIMITS: Limits = Limits { steps: 1_000_000, iterations: 1_000, bytes: 256 << 20 };
const TRIALS: usize = 2;

/// Both sides, apart from their file, so that they can run while it is edited.
pub struct Trial {
    /// Empty, and kept for its dialects.
    document: Document,
    /// `None` for one that cannot be read.
    sides: [Option<Body>; 2],
    function: Option<String>,
    is_exact: bool,
}

impl Trial {
    /// Takes what [`crate::preview`] does. The function at `offset` is the one that is run.
    pub fn new(
        document: &Document,
        offset: TextSize,
        steps: &[Step],
        shown: Range<usize>,
    ) -> Result<Trial, String> {
        let subject = Subject::at(document, offset, steps)?;
        let function = function_at(document, offset).and_then(|(it, _)| document.function_op(it));
        let baselines = steps[shown.clone()].iter().filter_map(Step::baseline);
        let before: Vec<_> = steps[..shown.start].iter().cloned().chain(baselines).collect();
        let side = |steps| {
            let mut body = subject.after(steps)?.body.into_owned();
            if let Some(function) = function.filter(|_| subject.function.is_some()) {
                add_symbols(function, &mut body);
            }
            Ok::<_, String>(Some(body))
        };
        Ok(Trial {
            is_exact: steps[shown.clone()].iter().all(|step| step.info().is_exact),
            document: document.alike(""),
            sides: [side(&before[..])?, side(&steps[..shown.end])?],
            function: function.and_then(|op| op.symbol_name()).map(Into::into),
        })
    }

    /// For the outputs of another program, whose passes may round differently.
    pub(crate) fn of_sides(
        document: &Document,
        offset: TextSize,
        sides: [Option<Body>; 2],
    ) -> Trial {
        let function = function_at(document, offset).and_then(|(it, _)| document.function_op(it));
        let function = function.and_then(|op| op.symbol_name()).map(Into::into);
        Trial { document: document.alike(""), sides, function, is_exact: false }
    }

    pub fn run(&self) -> FunctionVerdict {
        let not_checked = |why: &str| FunctionVerdict {
            function: "module".into(),
            is_gap: false,
            verdict: Verdict::NotChecked(why.into()),
        };
        let ([Some(before), Some(after)], only) = (&self.sides, self.function.clone()) else {
            return not_checked("the program's output cannot be read");
        };
        let options = ValidationOptions {
            trials: TRIALS,
            limits: LIMITS,
            only,
            is_exact: self.is_exact,
            ..Default::default()
        };
        let verdicts = self
            .function
            .iter()
            .flat_map(|_| validate(before, after, self.document.registry(), &options));
        // Nested modules may each have a function of that name.
        let worst = verdicts.min_by_key(|it| matches!(it.verdict, Verdict::Same { .. }));
        worst.unwrap_or_else(|| not_checked("the place is in no function that can be run"))
    }
}
