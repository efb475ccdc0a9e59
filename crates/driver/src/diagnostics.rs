//! The diagnostics that a person is shown.

use mlir_analyzer_db::Document;
use mlir_analyzer_ir::Code;
use mlir_analyzer_ir::Severity;
use mlir_analyzer_semantics::Gap;

use crate::Diagnostic;
use crate::SETTINGS_FILE;
use crate::expectations::drop_announced;
use crate::silencing::drop_silenced;

/// In the order of the text.
pub fn diagnostics(document: &Document) -> Vec<Diagnostic> {
    let mut all = document.diagnostics();
    for error in all.iter_mut().filter(|it| it.code == Code::Syntax) {
        let line = document.line(document.line_column(error.at.start()).line);
        if line.is_some_and(|(_, text)| text.contains(" opaque<\"")) {
            let note = "MLIR no longer has `opaque<...>` constants; an elided one is now `dense_resource<__elided__>`";
            error.notes.push(note.into());
        }
    }
    for more in missing_include(document).into_iter().chain(crate::lit::ignored_checks(document)) {
        all.insert(all.partition_point(|it| it.at.start() <= more.at.start()), more);
    }
    as_configured(document, all)
}

/// At the first op of a dialect that could not be read in full.
fn missing_include(document: &Document) -> Option<Diagnostic> {
    let missing = Some(document.registry().library()?.gaps()).filter(|all| !all.is_empty())?;
    let lacking = document
        .op_names()
        .filter_map(|(name, at)| Some((missing.iter().find(|it| it.0 == name.dialect())?, at)));
    let ((dialect, gap), at) = lacking.min_by_key(|(_, at)| at.start())?;
    let (file, include) = match gap {
        Gap::Include(file, include) => (file, include),
        Gap::Error(error) => {
            return Some(Diagnostic::new(
                Code::MissingInclude,
                at,
                format!("`{dialect}` is not checked in full: {error}"),
            ));
        }
    };
    let message = format!(
        "`{dialect}` is not checked in full: `{}` includes `{include}`, which cannot be found",
        file.display()
    );
    let remedy = format!(
        "name the folder that has it in {SETTINGS_FILE}, as in `includes = [\"/path/to/include\"]`"
    );
    Some(Diagnostic::new(Code::MissingInclude, at, message).note(remedy))
}

/// Gives each its chosen severity, and leaves out those that a comment silences or announces. An
/// `expected-error` comment counts whatever its wording: the words are another tool's.
pub fn as_configured(document: &Document, mut found: Vec<Diagnostic>) -> Vec<Diagnostic> {
    drop_announced(document, &mut found);
    drop_silenced(document, &mut found);
    let severities = document.options().severities;
    found.retain_mut(|it| {
        severities.of(it.code, it.severity).map(|chosen| it.severity = chosen).is_some()
    });
    found
}

/// With a note on where the user's program has made the op, if its location says so.
pub fn with_source(document: &Document, diagnostic: &Diagnostic) -> Diagnostic {
    let source = (diagnostic.severity != Severity::Hint)
        .then(|| document.source_at(diagnostic.at.start()))
        .flatten();
    source.into_iter().fold(diagnostic.clone(), |diagnostic, source| {
        diagnostic.note(format!("the op comes from {source}"))
    })
}

/// A diagnostic as one line of text, for where it is the reason for a refusal.
pub fn with_line(document: &Document, diagnostic: &Diagnostic) -> String {
    format!("line {}: {}", document.line_column(diagnostic.at.start()).line + 1, diagnostic.message)
}
