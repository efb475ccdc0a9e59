//! From entities to their text, also for those of a body that was copied out of the file.

use mlir_analyzer_ir::{Anchor, Attr, Body, Def, Diagnostic, Op, Origin, id_at};
use mlir_analyzer_syntax::TextRange;

use crate::database::Db;
use crate::link::resolve;
use crate::parse::Located;
use crate::parse::body;
use crate::point::{Point, Site};
use crate::{Document, symbols};

pub(crate) fn op_of(db: &dyn Db, site: Site) -> Option<Op<'_>> {
    Some(body(db, site.segment).op(site.anchor.op()?))
}

impl Document {
    /// The text of an entity: for an op, its name. A part that is not written falls back on its op.
    pub fn range_of(&self, Site { segment, anchor }: Site) -> Option<TextRange> {
        let Located { body, map } = self.located(segment);
        let range = match anchor {
            Anchor::Op(op) => map.op_name(op),
            Anchor::Operand(op, index) => {
                map.operands(op).get(index).copied().unwrap_or(map.op_name(op))
            }
            Anchor::Attr(op, name) => map.attr(op, name).unwrap_or(map.op_name(op)),
            Anchor::Block(block) => map.label(block)?,
            Anchor::Value(value) => {
                let (segment, value) = resolve(self.db(), segment, body.value(value))
                    .map(|it| (it.segment, it.value))?;
                let map = &self.parsed(segment).map;
                let op = || value.producer().or_else(|| value.block()?.parent_op());
                return Some(self.absolute(
                    segment,
                    map.value(value.id()).or_else(|| Some(map.op_name(op()?.id())))?,
                ));
            }
            Anchor::Symbol(op, attr) => {
                let name = body.op(op).attr(&attr).and_then(Attr::as_symbol)?;
                let (segment, op) = symbols::definition(self.db(), segment, body.op(op), name)?;
                return self
                    .range_of(Site { segment, anchor: Anchor::Attr(op.id(), "sym_name".into()) });
            }
        };
        Some(self.absolute(segment, range))
    }

    /// Gives a diagnostic its spans. One about an op is on the line of that op's name, as
    /// upstream's are; a detail on another line becomes a label.
    pub(crate) fn show(&self, diagnostic: &Diagnostic<Site>) -> Option<Diagnostic<TextRange>> {
        let detail = self.range_of(diagnostic.at)?;
        let mut shown = diagnostic.locate(detail, |&site| self.range_of(site));
        let name = op_of(self.db(), diagnostic.at)
            .and_then(|op| self.range_of(Site { anchor: op.into(), ..diagnostic.at }));
        let line = |range: TextRange| self.line_column(range.start()).line;
        if let Some(name) = name.filter(|&name| name != detail && line(name) != line(detail)) {
            shown.labels.insert(0, (std::mem::replace(&mut shown.at, name), "here".into()));
        }
        Some(shown)
    }

    /// The name of the op that an origin stands for.
    pub fn origin_range(&self, origin: Origin) -> Option<TextRange> {
        let Point { segment, op } = self.at_origin(origin)?;
        self.range_of(Site { segment, anchor: op.into() })
    }

    /// The entity of the text from which one of a spliced body descends.
    pub fn source_site(&self, spliced: &Body, anchor: Anchor) -> Option<Site> {
        let op = |id| self.at_origin(spliced.op(id).origin()).map(|it| (it.segment, it.op));
        let block = |id| {
            let block = spliced.block(id);
            let (parent, region) = (block.parent_op()?, block.region()?);
            let (segment, source) = op(parent.id())?;
            let source = source.region(parent.regions().position(|other| other == region)?)?;
            Some((segment, source.blocks().nth(region.blocks().position(|other| other == block)?)?))
        };
        let (segment, anchor) = match anchor {
            Anchor::Op(id) => op(id).map(|(segment, op)| (segment, op.into()))?,
            Anchor::Operand(id, index) => {
                op(id).map(|(segment, op)| (segment, Anchor::Operand(op.id(), index)))?
            }
            Anchor::Attr(id, name) => {
                op(id).map(|(segment, op)| (segment, Anchor::Attr(op.id(), name)))?
            }
            Anchor::Symbol(id, name) => {
                op(id).map(|(segment, op)| (segment, Anchor::Symbol(op.id(), name)))?
            }
            Anchor::Block(id) => {
                block(id).map(|(segment, block)| (segment, Anchor::Block(block.id())))?
            }
            Anchor::Value(id) => match spliced.value(id).def() {
                Def::Result(id, index) => {
                    op(id).and_then(|(it, op)| Some((it, op.result(index as usize)?.into())))?
                }
                Def::Argument(id, index) => block(id)
                    .and_then(|(it, block)| Some((it, block.argument(index as usize)?.into())))?,
                Def::Import => return None,
            },
        };
        Some(Site { segment, anchor })
    }

    /// Gives its spans to a diagnostic about a spliced body.
    pub(crate) fn show_spliced(
        &self,
        spliced: &Body,
        diagnostic: &Diagnostic,
    ) -> Option<Diagnostic<TextRange>> {
        let find = |anchor: &Anchor| self.source_site(spliced, *anchor);
        self.show(&diagnostic.locate(find(&diagnostic.at)?, find))
    }

    pub(crate) fn at_origin(&self, origin: Origin) -> Option<Point<'_>> {
        let segment = self.numbered(origin.part)?;
        let (source, index) = (body(self.db(), segment), origin.op as usize);
        (index < source.op_capacity()).then(|| Point { segment, op: source.op(id_at(index)) })
    }

    /// The text from which an entity of a copied body descends.
    pub fn source_range(&self, copy: &Body, anchor: Anchor) -> Option<TextRange> {
        self.range_of(self.source_site(copy, anchor)?)
    }
}
