//! Lints of one's own.

use std::sync::Arc;

use mlir_analyzer_db::{self as db, Check, FileOp, QueryKey};
use mlir_analyzer_ide::{self as ide, Code, TextRange};
use mlir_analyzer_ir as ir;

use crate::{Function, Op, Pattern, Severity};

/// A check whose findings come with a file's [diagnostics](crate::File::diagnostics), under its
/// name as their code. `// mlir-analyzer: allow(NAME)` silences one.
#[derive(Clone)]
pub struct Lint(pub(crate) db::Lint);

impl Lint {
    /// `check` is given each function, and is memoized as a [`Query`](crate::Query) is.
    pub fn new(
        name: &str,
        check: impl Fn(Function<'_>) -> Vec<Finding> + Send + Sync + 'static,
    ) -> Lint {
        let check =
            move |op: FileOp<'_>| check(Function(Op::of(op))).into_iter().map(|it| it.0).collect();
        Lint::with(name, Check::Function(QueryKey::default(), Arc::new(check)))
    }

    /// Reports each op that fits a pattern. In the message, `$name` stands for a capture.
    pub fn of_pattern(name: &str, pattern: Pattern, message: &str) -> Lint {
        Lint::with(name, Check::Pattern(pattern.0, message.into()))
    }

    fn with(name: &str, check: Check) -> Lint {
        Lint(db::Lint { name: name.into(), severity: ide::Severity::Warning, check })
    }

    /// Without this, its findings are warnings.
    #[must_use]
    pub fn severity(mut self, severity: Severity) -> Lint {
        self.0.severity = match severity {
            Severity::Error => ide::Severity::Error,
            Severity::Warning => ide::Severity::Warning,
            Severity::Hint => ide::Severity::Hint,
        };
        self
    }
}

/// What a [`Lint`] has to say of an op. It moves with its function, so it reads no position.
#[derive(Clone, Debug)]
pub struct Finding(ide::Diagnostic);

fn name_range(op: Op<'_>) -> TextRange {
    op.in_file().map(FileOp::name_range).unwrap_or_default()
}

impl Finding {
    pub fn new(op: Op<'_>, message: impl Into<String>) -> Finding {
        Finding(ide::Diagnostic::new(Code::Lint, name_range(op), message))
    }

    /// Another op that explains it.
    #[must_use]
    pub fn label(self, op: Op<'_>, message: impl Into<String>) -> Finding {
        Finding(self.0.label(name_range(op), message))
    }

    /// Offers to put `replacement` in the place of all the [text](Op::text) of `op`, if it has any.
    #[must_use]
    pub fn fix(
        mut self,
        title: impl Into<String>,
        op: Op<'_>,
        replacement: impl Into<String>,
    ) -> Finding {
        self.0.fix = op.in_file().filter(|it| it.is_written()).map(|op| ir::Fix {
            title: title.into(),
            at: op.range(),
            replacement: replacement.into(),
        });
        self
    }
}
