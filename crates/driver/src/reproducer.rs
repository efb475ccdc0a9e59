//! The pipeline that a crash reproducer holds among its resources.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Where the pipeline is, without its quotes.
pub(crate) fn pipeline_range(text: &str) -> Option<Range<usize>> {
    static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"^\s*mlir_reproducer\s*:\s*\{[^"}]*pipeline\s*:\s*"((?:[^"\\\n]|\\.)*)""#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let start = text.rfind("mlir_reproducer")?;
    let found = ENTRY.captures(&text[start..])?.get(1)?;
    Some(start + found.start()..start + found.end())
}

pub fn reproducer_pipeline(text: &str) -> Option<String> {
    let quoted = format!("\"{}\"", &text[pipeline_range(text)?]);
    String::from_utf8(mlir_analyzer_ir::unescape(&quoted)?).ok()
}

/// A printed module as a reproducer of `pipeline`.
pub fn with_pipeline(module: &str, pipeline: &str) -> String {
    let escaped = pipeline.replace('\\', "\\\\").replace('"', "\\22");
    match pipeline_range(module) {
        Some(old) => [&module[..old.start], &escaped, &module[old.end..]].concat(),
        None => format!(
            "{module}{{-#\n  external_resources: {{\n    mlir_reproducer: {{\n      pipeline: \"{escaped}\",\n      \
             disable_threading: false,\n      verify_each: true\n    }}\n  }}\n#-}}\n"
        ),
    }
}
