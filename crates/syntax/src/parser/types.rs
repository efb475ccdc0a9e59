//! Types.

use mlir_analyzer_ir::{
    Attr, AttrKind, Code, DYNAMIC, Diagnostic, FloatKind, Signedness, Type, TypeKind, closest,
};
use rowan::TextRange;

use super::{HIGHEST_RANK, Parse, Parser};
use crate::SyntaxKind;
use crate::lexer::skip_while;

const WIDEST_INTEGER: u32 = (1 << 24) - 1;
const CONTAINERS: [&str; 5] = ["tensor", "memref", "vector", "complex", "tuple"];

/// The type that a single word names.
fn scalar_type(word: &str) -> Option<TypeKind> {
    let integer = |prefix, signedness| {
        let digits = word
            .strip_prefix(prefix)
            .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))?;
        let width = digits.parse().ok().filter(|&width| width <= WIDEST_INTEGER)?;
        Some(TypeKind::Integer { width, signedness })
    };
    match word {
        "index" => Some(TypeKind::Index),
        "none" => Some(TypeKind::None),
        _ => integer("i", Signedness::Signless)
            .or_else(|| integer("ui", Signedness::Unsigned))
            .or_else(|| integer("si", Signedness::Signed))
            .or_else(|| FloatKind::from_name(word).map(TypeKind::Float)),
    }
}

impl<'a> Parser<'a> {
    pub fn at_type(&self) -> bool {
        match self.kind() {
            SyntaxKind::Ident => {
                CONTAINERS.contains(&self.peek()) || scalar_type(self.peek()).is_some()
            }
            kind => kind == SyntaxKind::BangName || self.at("("),
        }
    }

    pub fn ty(&mut self) -> Parse<Type> {
        let spelling = self.simple_spelling();
        if let Some(&ty) = self.known_types.get(spelling) {
            self.bump_as(SyntaxKind::Ident, spelling.len());
            return Ok(ty);
        }
        let (start, weight) = (self.cursor.start, self.alias_weight);
        let ty = self.node(SyntaxKind::Type, |p| p.nested(Parser::uncached_type))?;
        if self.cursor.previous_end - start == spelling.len() && self.alias_weight == weight {
            self.known_types.insert(spelling, ty);
        }
        Ok(ty)
    }

    /// The text of the next type if it is quick to find, and else nothing.
    fn simple_spelling(&self) -> &'a str {
        // Each level of a nest would scan all those within.
        let is_wanted = self.trace.is_none() && self.value_depth < 8;
        if !is_wanted || !matches!(self.kind(), SyntaxKind::Ident | SyntaxKind::BangName) {
            return "";
        }
        let (bytes, mut end, mut depth) = (self.text.as_bytes(), self.cursor.end, 0);
        if bytes.get(end) != Some(&b'<') {
            return self.peek();
        }
        while let Some(byte) = bytes.get(end) {
            end += 1;
            match byte {
                b'<' => depth += 1,
                b'>' if depth == 1 => return &self.text[self.cursor.start..end],
                b'>' => depth -= 1,
                b'\n' | b'"' | b'/' => break,
                _ => {}
            }
        }
        ""
    }

    /// `: type`.
    pub fn colon_type(&mut self) -> Parse<Type> {
        self.expect(":")?;
        self.ty()
    }

    /// One or more types with commas between.
    pub fn types(&mut self) -> Parse<Vec<Type>> {
        self.separated(Parser::ty)
    }

    /// `(a, b) -> c`, as inputs and results.
    pub fn signature(&mut self) -> Parse<(Vec<Type>, Vec<Type>)> {
        if self.kind() == SyntaxKind::BangName {
            let at = self.range();
            let (inputs, results) = self
                .ty()?
                .as_function()
                .ok_or_else(|| self.error(at, "expected a function type"))?;
            return Ok((inputs.to_vec(), results.to_vec()));
        }
        if !self.at("(") {
            return Err(self.expected("a function type such as `(i32) -> i32`"));
        }
        let inputs = self.delimited("()", Parser::ty)?;
        self.expect("->")?;
        Ok((inputs, self.result_types()?))
    }

    /// What follows an arrow: one type, or a list in parentheses.
    pub fn result_types(&mut self) -> Parse<Vec<Type>> {
        if self.at("(") { self.delimited("()", Parser::ty) } else { Ok(vec![self.ty()?]) }
    }

    /// `-> types`, or nothing.
    pub fn optional_arrow_types(&mut self) -> Parse<Vec<Type>> {
        if self.eat("->") { self.result_types() } else { Ok(Vec::new()) }
    }

    fn uncached_type(&mut self) -> Parse<Type> {
        if self.kind() == SyntaxKind::BangName {
            return self.dialect_type();
        }
        if self.at("(") {
            let (inputs, results) = self.signature()?;
            return Ok(Type::function(inputs, results));
        }
        let word = self.peek();
        if let Some(kind) = scalar_type(word) {
            self.bump();
            return Ok(Type::new(kind));
        }
        if !CONTAINERS.contains(&word) {
            let Some(meant) = closest(word, CONTAINERS.into_iter().chain(["index"])) else {
                return Err(self.expected("a type"));
            };
            let error = Diagnostic::new(
                Code::Syntax,
                self.range(),
                format!("expected a type, found `{word}`"),
            );
            return Err(self.stop_with(error.suggest(self.range(), meant)));
        }
        self.bump();
        if word == "tuple" {
            return Ok(Type::tuple(self.delimited("<>", Parser::ty)?));
        }
        self.expect("<")?;
        let kind = match word {
            "tensor" => self.tensor()?,
            "memref" => self.memref()?,
            "vector" => self.vector()?,
            _ => TypeKind::Complex(self.element_type(word, |ty| ty.is_integer() || ty.is_float())?),
        };
        self.expect(">")?;
        Ok(Type::new(kind))
    }

    fn element_type(&mut self, container: &str, is_valid: fn(Type) -> bool) -> Parse<Type> {
        let start = self.range();
        let ty = self.ty()?;
        if is_valid(ty) || ty.as_dialect().is_some() || ty.is_unknown() {
            return Ok(ty);
        }
        Err(self.invalid_type(start, format!("a {container} cannot hold elements of type `{ty}`")))
    }

    fn invalid_type(&mut self, start: TextRange, message: impl Into<String>) -> super::Stop {
        self.fail(Code::InvalidType, self.range_since(start), message)
    }

    fn tensor(&mut self) -> Parse<TypeKind> {
        let shape = self.shape()?;
        let element = self.element_type("tensor", is_number_or_vector)?;
        let start = self.range();
        let encoding = if self.eat(",") { Some(self.attr()?) } else { None };
        if shape.is_none() && encoding.is_some() {
            return Err(self.invalid_type(start, "an unranked tensor has no encoding"));
        }
        if let Some(bounds) = encoding.as_ref().and_then(|it| it.param("bounds")?.as_ints())
            && let Some(sizes) = &shape
            && (bounds.len() != sizes.len()
                || bounds
                    .iter()
                    .zip(sizes)
                    .any(|(&bound, &size)| bound != DYNAMIC && size != DYNAMIC))
        {
            let message =
                "there must be a bound for each size, and it must be `?` where the size is static";
            return Err(self.invalid_type(start, message));
        }
        Ok(TypeKind::Tensor { shape, element, encoding })
    }

    fn memref(&mut self) -> Parse<TypeKind> {
        let shape = self.shape()?;
        let element =
            self.element_type("memref", |ty| is_number_or_vector(ty) || ty.is_memref())?;
        let mut attrs: Vec<Attr> = Vec::new();
        let start = self.range();
        while attrs.len() < 2 && self.eat(",") {
            attrs.push(self.attr()?);
        }
        let layout_rank = attrs.first().and_then(|attr| match attr.kind() {
            AttrKind::AffineMap(map) => Some(map.dims as usize),
            AttrKind::Strided { strides, .. } => Some(strides.len()),
            _ => None,
        });
        if layout_rank.is_some() && layout_rank != shape.as_ref().map(Vec::len) {
            return Err(self.invalid_type(start, "a memref's layout must have its rank"));
        }
        let layout = (layout_rank.is_some() || attrs.len() == 2).then(|| attrs.remove(0));
        let layout =
            layout.filter(|layout| !layout.as_affine_map().is_some_and(|map| map.is_identity()));
        Ok(TypeKind::MemRef {
            shape,
            element,
            layout,
            space: attrs.pop().filter(|space| space.as_int() != Some(0)),
        })
    }

    fn vector(&mut self) -> Parse<TypeKind> {
        let (mut shape, mut scalable) = (Vec::new(), Vec::new());
        while self.kind() == SyntaxKind::Integer || self.at("[") {
            let (start, is_scalable) = (self.range(), self.eat("["));
            let size = self.next_size(shape.len())?;
            if size <= 0 {
                return Err(self.invalid_type(start, "a vector's sizes are static and positive"));
            }
            if is_scalable {
                self.expect("]")?;
            }
            self.expect_x()?;
            shape.push(size);
            scalable.push(is_scalable);
        }
        let element = self.element_type("vector", |ty| ty.width().is_some())?;
        Ok(TypeKind::Vector { shape, scalable, element })
    }

    /// `*x`, or sizes with an `x` after each.
    fn shape(&mut self) -> Parse<Option<Vec<i64>>> {
        if self.eat("*") {
            return self.expect_x().map(|()| None);
        }
        let mut sizes = Vec::new();
        while self.at_size() {
            sizes.push(self.next_size(sizes.len())?);
            self.expect_x()?;
        }
        Ok(Some(sizes))
    }

    /// `2x?x3`, or nothing: sizes with an `x` between them.
    pub fn sizes(&mut self) -> Parse<Vec<i64>> {
        let mut sizes = Vec::new();
        while self.at_size() {
            sizes.push(self.next_size(sizes.len())?);
            if !self.peek().starts_with('x') {
                break;
            }
            self.expect_x()?;
        }
        Ok(sizes)
    }

    fn at_size(&self) -> bool {
        self.kind() == SyntaxKind::Integer || self.at("?")
    }

    /// The size after `count` others.
    fn next_size(&mut self, count: usize) -> Parse<i64> {
        if count == HIGHEST_RANK {
            let message = format!("a shape has at most {HIGHEST_RANK} sizes");
            return Err(self.fail(Code::LimitExceeded, self.range(), message));
        }
        if self.eat("?") {
            return Ok(DYNAMIC);
        }
        // The lexer reads `0x4` as one hex number.
        let (at, digits) =
            (self.range(), skip_while(self.peek().as_bytes(), 0, |byte| byte.is_ascii_digit()));
        if digits == 0 {
            return Err(self.expected("a size"));
        }
        let size = self.bump_as(SyntaxKind::Integer, digits).parse();
        size.map_err(|_| self.fail(Code::InvalidType, at, "this size does not fit in 64 bits"))
    }

    /// Takes the `x` that starts the next word.
    pub fn expect_x(&mut self) -> Parse<()> {
        if !self.peek().starts_with('x') {
            return Err(self.expected("`x` after the size"));
        }
        self.bump_as(SyntaxKind::Punctuation, 1);
        Ok(())
    }
}

fn is_number_or_vector(ty: Type) -> bool {
    ty.width().is_some() || ty.as_complex().is_some() || ty.is_vector()
}
