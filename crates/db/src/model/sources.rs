//! The line and the layer of the user's program that made an op.

use std::fmt;

use mlir_analyzer_ir::Location;
use mlir_analyzer_syntax::TextSize;

use crate::{Document, FileOp};

/// The folders of installed code, and those of the frameworks themselves.
const INSTALLED: [&str; 4] = ["site-packages/", "dist-packages/", "/lib/python", "<frozen "];
const FRAMEWORKS: [&str; 4] = ["tensorflow/python/", "jax/_src/", "/torch/", "keras/src/"];
/// The file in which TensorFlow makes an op, and so its innermost frame.
const TENSORFLOW_OPS: &str = "framework/ops.py";

/// A place in the program that the IR was made from. Both numbers count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLine {
    pub path: String,
    pub line: u32,
    pub column: u32,
}

impl SourceLine {
    pub fn new(path: &[u8], (line, column): (u32, u32)) -> SourceLine {
        SourceLine {
            path: String::from_utf8_lossy(path).into(),
            line: line.max(1),
            column: column.max(1),
        }
    }

    fn is_in(&self, folders: &[&str]) -> bool {
        let path = self.path.replace('\\', "/");
        folders.iter().any(|folder| path.contains(folder))
    }

    /// Whether it is in the file `path`. The IR may have been made in another folder or on another
    /// machine, so a file's name is enough unless the location's own path is a file here.
    pub fn is_in_file(&self, path: &std::path::Path) -> bool {
        let own = std::path::Path::new(&self.path);
        let has_name = || {
            path.file_name()
                .is_some_and(|name| self.path.rsplit(['/', '\\']).next() == name.to_str())
        };
        path.ends_with(own)
            || has_name() && !self.is_in(&INSTALLED) && !(own.is_absolute() && own.is_file())
    }
}

/// What a location says of where its op was made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    /// The innermost call first.
    pub frames: Vec<SourceLine>,
    /// Such as `encoder/layer_3`.
    pub scope: Option<String>,
}

impl Source {
    /// From the parts of a location.
    pub fn new(parts: &[Location]) -> Source {
        let (mut frames, mut scope, mut is_tensorflow) = (Vec::new(), None, false);
        for part in parts {
            match part {
                Location::File { path, start, .. } => frames.push(SourceLine::new(path, *start)),
                // TensorFlow names the op's type so.
                Location::Name { name, child: None } if name.ends_with(b":") => {
                    is_tensorflow = true
                }
                Location::Name { name, .. } => {
                    scope = scope.or_else(|| scope_in(&String::from_utf8_lossy(name)))
                }
                _ => {}
            }
        }
        frames.dedup();
        // It mostly nests its frames the other way round.
        let is_its_own =
            |frame: Option<&SourceLine>| frame.is_some_and(|it| it.is_in(&[TENSORFLOW_OPS]));
        if (is_tensorflow || is_its_own(frames.last())) && !is_its_own(frames.first()) {
            frames.reverse();
        }
        Source { frames, scope }
    }

    /// What the framework calls the op or the argument, such as `model/conv1/Relu`. TensorFlow starts
    /// with the op's type, as in `Conv2D:`.
    pub fn name_in(parts: &[Location]) -> Option<String> {
        parts.iter().find_map(|part| match part {
            Location::Name { name, .. } if !name.ends_with(b":") => {
                Some(String::from_utf8_lossy(name).into())
            }
            _ => None,
        })
    }

    /// The innermost frame that is the user's own or, failing that, a library's.
    pub fn line(&self) -> Option<&SourceLine> {
        let outside = |folders: &[&str]| {
            self.frames.iter().find(|it| !it.is_in(folders) && !it.is_in(&FRAMEWORKS))
        };
        outside(&INSTALLED).or_else(|| outside(&[])).or(self.frames.first())
    }

    pub fn is_empty(&self) -> bool {
        self.frames.is_empty() && self.scope.is_none()
    }
}

/// `model.py:12, in encoder/layer_3`.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (line, scope) =
            (self.line().map(|it| format!("{}:{}", it.path, it.line)), self.scope.clone());
        f.write_str(
            &line
                .into_iter()
                .chain(scope)
                .collect::<Vec<_>>()
                .join(", in ")
                .replace(char::is_control, " "),
        )
    }
}

/// The last part of a name is the op's own, and JAX starts with the functions that it compiles.
fn scope_in(name: &str) -> Option<String> {
    let (scope, _) = name.split(';').next()?.rsplit_once('/')?;
    let parts: Vec<_> = scope.split('/').skip_while(|part| part.starts_with("jit(")).collect();
    Some(parts.join("/")).filter(|it| !it.is_empty())
}

impl FileOp<'_> {
    pub fn source(self) -> Source {
        Source::new(&self.location_parts())
    }
}

impl Document {
    /// Of the innermost op at `offset`, if its location says anything.
    pub fn source_at(&self, offset: TextSize) -> Option<Source> {
        Some(self.op_at(offset)?.source()).filter(|it| !it.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_is_the_innermost_of_the_users_own() {
        let file = |path: &str, line| Location::File {
            path: path.as_bytes().into(),
            start: (line, 1),
            end: (line, 1),
        };
        let name = |name: &str| Location::Name { name: name.as_bytes().into(), child: None };
        let (library, ops) = (
            file("/v/site-packages/flax/linen.py", 1),
            file("/v/site-packages/tensorflow/python/framework/ops.py", 2),
        );
        let shown = |parts: &[Location]| Source::new(parts).to_string();
        assert_eq!(
            shown(&[
                name("jit(f)/block/dot_general"),
                library.clone(),
                file("net.py", 3),
                file("net.py", 9)
            ]),
            "net.py:3, in block"
        );
        assert_eq!(
            shown(&[
                name("MatMul:"),
                name("a/b/MatMul"),
                file("net.py", 9),
                file("net.py", 3),
                ops.clone()
            ]),
            "net.py:3, in a/b"
        );
        assert_eq!(
            shown(&[name("MatMul:"), ops.clone(), file("net.py", 3), file("net.py", 9)]),
            "net.py:3"
        );
        assert_eq!(shown(&[library, ops]), "/v/site-packages/flax/linen.py:1");
    }
}
