//! The spelling of types and attributes, as MLIR prints them.

mod affine;
mod attr;
mod elements;
mod number;

use std::fmt::{self, Display, Write};

use crate::mention::{Mention, mentions_in};
use crate::{Attr, DYNAMIC, Signedness, Type, TypeKind};

pub use self::affine::write_affine_expr;
pub use self::number::float_literal;

/// What a printer of whole programs adds to the plain spelling.
pub trait Style {
    /// The name that stands for `attr`, with its `#`.
    fn alias(&mut self, _attr: &Attr) -> Option<&str> {
        None
    }

    /// The name that stands for a tuple type, with its `!`.
    fn type_alias(&mut self, _ty: Type) -> Option<&str> {
        None
    }

    /// Constants with more elements than this are left out.
    fn elision_limit(&self) -> Option<usize> {
        None
    }

    /// The number under which `distinct[id]` is shown.
    fn distinct(&mut self, id: u64) -> u64 {
        id
    }

    /// Told of each key of a resource that may have been written.
    fn resource(&mut self, _key: &str) {}

    /// Whether the text will be a file of its own. Aliases and `distinct` attributes then get new
    /// names, also in text that is not understood, and weights that lie outside are written out.
    fn renames(&self) -> bool {
        false
    }

    /// The location that an alias of the source stands for.
    fn location(&mut self, _alias: &str) -> Option<Attr> {
        None
    }

    /// The new name of such an alias, for text that cannot be written anew.
    fn renamed_alias(&mut self, _alias: &str) -> Option<&str> {
        None
    }
}

/// Everything in full.
pub struct Plain;

impl Style for Plain {}

/// Appends spellings to a string.
pub struct Writer<'a> {
    out: &'a mut String,
    style: &'a mut dyn Style,
}

impl<'a> Writer<'a> {
    pub fn new(out: &'a mut String, style: &'a mut dyn Style) -> Writer<'a> {
        Writer { out, style }
    }

    fn text(&mut self, text: &str) {
        self.out.push_str(text);
    }

    fn show(&mut self, value: impl Display) {
        // Writing to a `String` cannot fail.
        let _ = write!(self.out, "{value}");
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut each: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.text(", ");
            }
            each(self, item);
        }
    }

    /// Text that has no other form here, with what it mentions kept alive and in step.
    pub fn verbatim(&mut self, text: &str) {
        let mut done = 0;
        for (at, mention) in self.style.renames().then(|| mentions_in(text)).into_iter().flatten() {
            let renamed = match mention {
                Mention::Alias(name) => self.style.renamed_alias(name).map(str::to_owned),
                Mention::Distinct(id) => Some(format!("distinct[{}]", self.style.distinct(id))),
                Mention::Word(word) => {
                    self.style.resource(&word);
                    None
                }
                Mention::Symbol(_) => None,
            };
            if let Some(renamed) = renamed {
                self.out.extend([&text[done..at.start], &renamed]);
                done = at.end;
            }
        }
        self.text(&text[done..]);
    }

    fn size(&mut self, size: i64) {
        if size == DYNAMIC { self.text("?") } else { self.show(size) }
    }

    pub fn ty(&mut self, ty: Type) {
        if ty.as_tuple().is_some()
            && let Some(alias) = self.style.type_alias(ty)
        {
            return self.out.push_str(alias);
        }
        self.type_in_full(ty);
    }

    /// The type itself, even if it has an alias.
    pub fn type_in_full(&mut self, ty: Type) {
        match ty.kind() {
            TypeKind::Integer { width, signedness } => {
                self.text(match signedness {
                    Signedness::Signless => "i",
                    Signedness::Signed => "si",
                    Signedness::Unsigned => "ui",
                });
                self.show(width);
            }
            TypeKind::Index => self.text("index"),
            TypeKind::Float(kind) => self.text(kind.name()),
            TypeKind::None => self.text("none"),
            TypeKind::Complex(part) => self.container("complex<", Some(&[]), *part, &[]),
            TypeKind::Tuple(members) => {
                self.text("tuple<");
                self.types(members.iter().copied());
                self.text(">");
            }
            TypeKind::Function { inputs, results } => self.signature(inputs, results),
            TypeKind::Tensor { shape, element, encoding } => {
                self.container("tensor<", shape.as_deref(), *element, &[]);
                if let Some(encoding) = encoding {
                    self.out.pop();
                    self.text(", ");
                    self.attr(encoding);
                    self.text(">");
                }
            }
            TypeKind::MemRef { shape, element, layout, space } => {
                self.container("memref<", shape.as_deref(), *element, &[layout, space]);
            }
            TypeKind::Vector { shape, scalable, element } => {
                self.text("vector<");
                for (size, scalable) in shape.iter().zip(scalable) {
                    let (open, close) = if *scalable { ("[", "]x") } else { ("", "x") };
                    self.show(format_args!("{open}{size}{close}"));
                }
                self.ty(*element);
                self.text(">");
            }
            TypeKind::Dialect(value) => {
                self.text("!");
                self.verbatim(value.text());
            }
            TypeKind::Unknown => self.text("<<unknown type>>"),
        }
    }

    fn container(
        &mut self,
        open: &str,
        shape: Option<&[i64]>,
        element: Type,
        rest: &[&Option<Attr>],
    ) {
        self.text(open);
        for &size in shape.unwrap_or_default() {
            self.size(size);
            self.text("x");
        }
        if shape.is_none() {
            self.text("*x");
        }
        self.ty(element);
        for attr in rest.iter().copied().flatten() {
            self.text(", ");
            self.attr_without_default_type(attr);
        }
        self.text(">");
    }

    pub fn types(&mut self, types: impl IntoIterator<Item = Type>) {
        self.list(types, Self::ty);
    }

    /// `(a, b) -> c`.
    pub fn signature(&mut self, inputs: &[Type], results: &[Type]) {
        self.text("(");
        self.types(inputs.iter().copied());
        self.text(") -> ");
        self.result_types(results);
    }

    /// What follows an arrow: in parentheses unless it is one type, and no function type.
    pub fn result_types(&mut self, results: &[Type]) {
        match results {
            [only] if only.as_function().is_none() => self.ty(*only),
            _ => {
                self.text("(");
                self.types(results.iter().copied());
                self.text(")");
            }
        }
    }

    /// A quoted string, with what is not printable ASCII as hex escapes.
    pub fn string(&mut self, bytes: &[u8]) {
        self.text("\"");
        for &byte in bytes {
            match byte {
                b'\\' => self.text("\\\\"),
                b' '..=b'~' if byte != b'"' => self.out.push(byte.into()),
                _ => self.show(format_args!("\\{byte:02X}")),
            }
        }
        self.text("\"");
    }

    /// A name, quoted unless it is a bare identifier.
    pub fn keyword_or_string(&mut self, name: &str) {
        let bare = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte));
        if bare { self.text(name) } else { self.string(name.as_bytes()) }
    }
}

/// The plain spelling that `write` makes.
pub fn spell(write: impl FnOnce(&mut Writer<'_>)) -> String {
    let mut out = String::new();
    write(&mut Writer::new(&mut out, &mut Plain));
    out
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&spell(|writer| writer.ty(*self)))
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl Display for Attr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&spell(|writer| writer.attr(self)))
    }
}

impl fmt::Debug for Attr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
