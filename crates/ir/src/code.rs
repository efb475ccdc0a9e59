//! The stable codes of diagnostics. Users store them, so a code is never renamed or reused.

use crate::Severity;

macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident $summary:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            $(#[doc = $summary] $variant,)*
        }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => $name,)* }
            }

            pub fn severity(self) -> Severity {
                match self { $(Code::$variant => Severity::$severity,)* }
            }

            pub fn summary(self) -> &'static str {
                match self { $(Code::$variant => $summary,)* }
            }
        }
    };
}

codes! {
    NotText "not-text" Error "The file is neither text nor a binary file that can be read."
    Syntax "syntax" Error "The text does not follow the grammar."
    InvalidType "invalid-type" Error "A type has parameters that it cannot have."
    InvalidLiteral "invalid-literal" Error "An attribute's value does not fit its type."
    LimitExceeded "limit-exceeded" Error "The input is nested or repeated beyond a stated limit."
    UnknownOp "unknown-op" Error "An op in custom syntax is a near miss of one that its dialect has."
    UndefinedValue "undefined-value" Error "A value is used but defined nowhere in scope."
    UndefinedBlock "undefined-block" Error "A branch names a block that its region lacks."
    UndefinedAlias "undefined-alias" Error "A type or attribute alias is not defined."
    UndefinedSymbol "undefined-symbol" Error "A symbol is not defined, or is of the wrong kind."
    Redefinition "redefinition" Error "A value, block, alias or symbol is defined twice."
    TypeMismatch "type-mismatch" Error "Two types that must agree do not."
    Dominance "dominance" Error "A value is used where its definition does not reach."
    Terminator "terminator" Error "A block ends wrongly, or a terminator is not last."
    Arity "arity" Error "An op has the wrong number of operands, results, regions or successors."
    OperandType "operand-type" Error "An operand has a type that the op does not take."
    ResultType "result-type" Error "A result has a type that the op cannot give."
    MissingAttribute "missing-attribute" Error "An op lacks an attribute that it needs."
    InvalidAttribute "invalid-attribute" Error "An attribute has a value that the op does not take."
    InvalidRegion "invalid-region" Error "A region has the wrong blocks, arguments or contents."
    MisplacedOp "misplaced-op" Error "An op is inside one that cannot hold it."
    ShapeMismatch "shape-mismatch" Error "The written shapes break a rule of the op."
    InvalidOp "invalid-op" Error "An op breaks another of its own rules."
    PassFailed "pass-failed" Error "A pass cannot be applied."
    RunFailed "run-failed" Error "Running the program stops at this op."
    UnmetExpectation "unmet-expectation" Error "An `expected-error` comment or the like announces a diagnostic that did not come."
    TfliteUnsupported "tflite-unsupported" Error "An op would not convert to TFLite."
    Unwritable "unwritable" Error "An op cannot be written in the binary format that was asked for."
    MisspeltOp "misspelt-op" Warning "An op in generic syntax, or its dialect, is a near miss of a known one."
    ShapeConflict "shape-conflict" Warning "Inferred shapes contradict each other."
    NeverLive "never-live" Warning "A value in an executor graph is dead in every run."
    NeverLiveTogether "never-live-together" Warning "An op's inputs are never all live."
    MergeRace "merge-race" Warning "Several inputs of a Merge are live at once."
    DeadFetch "dead-fetch" Warning "A fetched value may be dead."
    InvalidComment "invalid-comment" Warning "A `// mlir-analyzer:` comment is malformed, or names a code that does not exist."
    IgnoredCheck "ignored-check" Warning "A comment of a lit test looks like a directive, but FileCheck passes over it."
    Lint "lint" Warning "A project's own rule or lint has found something. It is shown with that one's name."
    PassWarning "pass-warning" Warning "A pass went on past something that it could not do."
    TfliteFlex "tflite-flex" Warning "An op would need TFLite's Flex delegate."
    TfliteCustom "tflite-custom" Warning "An op would need a custom TFLite kernel."
    TfliteUnchecked "tflite-unchecked" Warning "Whether an op converts to TFLite depends on variables."
    PassRemark "pass-remark" Hint "A pass says what it decided."
    MissingInclude "missing-include" Hint "The TableGen source of an op's dialect includes a file that cannot be found, or has an error."
    OldSpelling "old-spelling" Hint "Upstream no longer reads this spelling."
    UnusedValue "unused-value" Hint "Nothing uses the results of an op without effects."
    UnreachableCode "unreachable-code" Hint "A block or branch is never run."
    UnusedFunction "unused-function" Hint "Nothing refers to a private function."
}

impl Code {
    /// Whether editors should grey out what the diagnostic covers.
    pub fn marks_dead_code(self) -> bool {
        matches!(
            self,
            Code::NeverLive | Code::UnusedValue | Code::UnreachableCode | Code::UnusedFunction
        )
    }
}
