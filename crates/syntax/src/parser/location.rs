//! Locations.

use mlir_analyzer_ir::{Attr, Location};

use super::{Parse, Parser};
use crate::SyntaxKind;

impl Parser<'_> {
    /// `loc(...)`, if that comes next.
    pub fn optional_location(&mut self) -> Parse<Option<Attr>> {
        if self.at("loc") { self.location().map(Some) } else { Ok(None) }
    }

    pub(super) fn location(&mut self) -> Parse<Attr> {
        self.node(SyntaxKind::Location, |p| {
            p.bump();
            p.parenthesized_location()
        })
    }

    fn parenthesized_location(&mut self) -> Parse<Attr> {
        self.expect("(")?;
        let location = self.inner_location()?;
        self.expect(")").map(|()| location)
    }

    fn inner_location(&mut self) -> Parse<Attr> {
        if self.kind() == SyntaxKind::HashName && self.peek().contains('.') {
            return self.attr();
        }
        let location = self.nested(|p| match (p.kind(), p.peek()) {
            (SyntaxKind::HashName, _) => {
                p.out.location_aliases.push(p.range());
                Ok(Location::Alias(p.bump()[1..].into()))
            }
            (SyntaxKind::String, _) => p.named_location(),
            _ if p.eat("unknown") => Ok(Location::Unknown),
            _ if p.eat("callsite") => {
                p.expect("(")?;
                let callee = p.inner_location()?;
                p.expect("at")?;
                let caller = p.inner_location()?;
                p.expect(")").map(|()| Location::CallSite { callee, caller })
            }
            _ if p.eat("fused") => {
                let metadata = if p.at("<") { Some(p.bracketed_attr()?) } else { None };
                Ok(Location::Fused {
                    metadata,
                    locations: p.delimited("[]", Parser::inner_location)?,
                })
            }
            _ => Err(p.expected("a location")),
        })?;
        Ok(location.into())
    }

    /// `"name"`, `"name"(child)`, or `"file":line[:column[ to [line]:column]]`.
    fn named_location(&mut self) -> Parse<Location> {
        let name = self.string()?.into();
        if !self.eat(":") {
            let child = if self.at("(") { Some(self.parenthesized_location()?) } else { None };
            return Ok(Location::Name {
                name,
                child: child.filter(|it| it.as_location() != Some(&Location::Unknown)),
            });
        }
        let line = self.coordinate()?;
        let start = (line, if self.eat(":") { self.coordinate()? } else { 0 });
        let mut end = start;
        if self.eat("to") {
            end.0 = if self.at(":") { line } else { self.coordinate()? };
            self.expect(":")?;
            end.1 = self.coordinate()?;
        }
        Ok(Location::File { path: name, start, end })
    }

    fn coordinate(&mut self) -> Parse<u32> {
        let at = self.range();
        let digits = self.token(SyntaxKind::Integer, "a line or column number")?;
        digits
            .parse()
            .map_err(|_| self.error(at, "this number is too large for a line or a column"))
    }
}
