//! What an op may refer to by name, be that in its attributes, its types, or text that is not
//! understood. Whoever drops, renumbers or renames something asks here who else may need it.

use std::borrow::Cow;
use std::ops::Range;

use crate::{Attr, AttrKind, Block, Form, Fragment, Location, Op, Region, Type, TypeKind, Value};

/// A name in text that has no other form here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mention<'a> {
    Symbol(Cow<'a, str>),
    /// Without its `#`. Only those of locations are left in such text.
    Alias(&'a str),
    /// The number in `distinct[7]`.
    Distinct(u64),
    /// Any other word or string, which may be the key of a resource.
    Word(Cow<'a, str>),
}

/// A longer string is data, and no name.
const LONGEST_NAME: usize = 1 << 16;

/// The bytes that a quoted string stands for; `None` if it has an escape that MLIR lacks.
pub fn unescape(quoted: &str) -> Option<Vec<u8>> {
    let mut rest = quoted.strip_prefix('"')?.strip_suffix('"')?;
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        let hex = |index| char::from(*escape.as_bytes().get(index)?).to_digit(16);
        let (byte, length) = match *escape.as_bytes().first()? {
            byte @ (b'"' | b'\\') => (byte, 1),
            b'n' => (b'\n', 1),
            b't' => (b'\t', 1),
            _ => ((hex(0)? << 4 | hex(1)?) as u8, 2),
        };
        bytes.extend(plain.bytes().chain([byte]));
        rest = &escape[length..];
    }
    bytes.extend(rest.bytes());
    Some(bytes)
}

/// The end of the word or the string at `start`, and the name that it spells.
fn name_at(text: &str, start: usize) -> (usize, Option<Cow<'_, str>>) {
    let rest = &text.as_bytes()[start..];
    if rest.first() != Some(&b'"') {
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_$.".contains(byte);
        let end = start + rest.iter().take_while(is_part).count();
        return (end, (end > start).then(|| text[start..end].into()));
    }
    let mut length = 1;
    while let Some(&byte) = rest.get(length).filter(|&&byte| byte != b'"') {
        length += 1 + usize::from(byte == b'\\');
    }
    let end = text.len().min(start + length + 1);
    let bytes = (length <= LONGEST_NAME).then(|| unescape(&text[start..end])).flatten();
    (end, bytes.and_then(|bytes| String::from_utf8(bytes).ok()).map(Cow::Owned))
}

/// The names in `text`, each with its range there.
pub fn mentions_in(text: &str) -> impl Iterator<Item = (Range<usize>, Mention<'_>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let (start, first) = (at, *text.as_bytes().get(at)?);
            let has_sigil = b"@#!%^".contains(&first);
            let (mut end, name) = name_at(text, start + usize::from(has_sigil));
            let mention = name.and_then(|name| match first {
                b'@' => Some(Mention::Symbol(name)),
                b'#' => {
                    let is_part = |c: char| c.is_ascii_alphanumeric() || "_$.-".contains(c);
                    let rest = text[start + 1..].trim_start_matches(is_part);
                    let name = &text[start + 1..text.len() - rest.len()];
                    end = end.max(start + 1 + name.len());
                    (!name.contains('.') && !rest.starts_with('<')).then_some(Mention::Alias(name))
                }
                b'!' | b'%' | b'^' | b'0'..=b'9' => None,
                _ if name == "distinct" => {
                    let (number, _) =
                        text[end..].trim_start().strip_prefix('[')?.split_once(']')?;
                    let id = number.trim().parse().ok()?;
                    end += text[end..].find(']')? + 1;
                    Some(Mention::Distinct(id))
                }
                _ => Some(Mention::Word(name)),
            });
            at = end.max(start + 1);
            if let Some(mention) = mention {
                return Some((start..end, mention));
            }
        }
    })
}

fn symbols_in(text: &str, visit: &mut dyn FnMut(&str)) {
    for (_, mention) in text.contains('@').then(|| mentions_in(text)).into_iter().flatten() {
        if let Mention::Symbol(name) = mention {
            visit(&name);
        }
    }
}

impl Type {
    fn mentioned_symbols(self, visit: &mut dyn FnMut(&str)) {
        let (attrs, types): ([&Option<Attr>; 2], [&[Type]; 2]) = match self.kind() {
            TypeKind::Dialect(value) => return symbols_in(value.text(), visit),
            TypeKind::Tuple(members) => ([&None; 2], [members, &[]]),
            TypeKind::Function { inputs, results } => ([&None; 2], [inputs, results]),
            TypeKind::Tensor { encoding, .. } => ([encoding, &None], [&[self.element()], &[]]),
            TypeKind::MemRef { layout, space, .. } => ([layout, space], [&[self.element()], &[]]),
            TypeKind::Vector { .. } => ([&None; 2], [&[self.element()], &[]]),
            _ => return,
        };
        attrs.into_iter().flatten().for_each(|attr| attr.mentioned_symbols(visit));
        types.into_iter().flatten().for_each(|ty| ty.mentioned_symbols(visit));
    }
}

impl Attr {
    fn mentioned_symbols(&self, visit: &mut dyn FnMut(&str)) {
        self.walk(&mut |part| {
            match part.kind() {
                AttrKind::Symbol(path) => path.iter().for_each(|name| visit(name)),
                AttrKind::Dialect { value, .. } => symbols_in(value.text(), visit),
                AttrKind::Location(Location::Fused { metadata: Some(metadata), .. }) => {
                    metadata.mentioned_symbols(visit);
                }
                _ => {}
            }
            part.as_type().or(part.value_type()).inspect(|ty| ty.mentioned_symbols(visit));
        });
    }
}

impl Op<'_> {
    /// Calls `visit` on each name by which the op itself may refer to a symbol.
    pub fn mentioned_symbols(self, mut visit: impl FnMut(&str)) {
        let attrs = self.attrs().iter().map(|(_, attr)| attr).chain(self.properties());
        attrs.chain(self.location()).for_each(|attr| attr.mentioned_symbols(&mut visit));
        let arguments = self.regions().flat_map(Region::blocks).flat_map(Block::argument_types);
        self.result_types().chain(arguments).for_each(|ty| ty.mentioned_symbols(&mut visit));
        for fragment in self.loose().into_iter().flat_map(|it| &it.fragments) {
            match fragment {
                Fragment::Text(text) => symbols_in(text, &mut visit),
                Fragment::Alias(_, attr) => attr.mentioned_symbols(&mut visit),
                _ => {}
            }
        }
    }

    /// Whether a result is [pinned](Value::is_pinned).
    pub fn is_pinned(self) -> bool {
        self.results().any(Value::is_pinned)
    }
}

impl<'a> Op<'a> {
    /// The names that an op of unknown syntax may bind in its regions.
    pub fn bound_names(self) -> impl Iterator<Item = Value<'a>> {
        let firsts = self.regions().filter_map(|region| region.entry()?.first());
        let arguments = self
            .entry(0)
            .filter(|_| self.is_loose_function())
            .into_iter()
            .flat_map(Block::arguments);
        firsts.filter(|first| *first.form() == Form::Binder).flat_map(Op::results).chain(arguments)
    }
}

impl Value<'_> {
    /// Whether an op of unknown syntax has its name where that may be a use, or may bind another
    /// value. Either reading holds only while the value stays where it is, under its name.
    pub fn is_pinned(self) -> bool {
        let may_bind = |user: Op<'_>| user.bound_names().any(|bound| bound.key() == self.key());
        self.body().has_binders() && self.users().any(may_bind)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_name_is_found_outside_strings() {
        let text = r##"x<@f, @"a\22b", #l-1, #d.a, #d<1>, distinct [3]<>, "@g #h", 1e3, é %v>"##;
        let found: Vec<_> = mentions_in(text).map(|(at, it)| (&text[at], it)).collect();
        let expected = [
            ("x", Mention::Word("x".into())),
            ("@f", Mention::Symbol("f".into())),
            (r#"@"a\22b""#, Mention::Symbol("a\"b".into())),
            ("#l-1", Mention::Alias("l-1")),
            ("distinct [3]", Mention::Distinct(3)),
            ("\"@g #h\"", Mention::Word("@g #h".into())),
        ];
        assert_eq!(found, expected);
    }
}
