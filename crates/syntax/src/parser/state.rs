//! The parts of an op while it is parsed, and the pieces of syntax that yield them.

use mlir_analyzer_ir::{Attr, BlockId, Body, Code, Dict, Name, NewOp, OpId, Place, RegionId, Type};
use mlir_analyzer_schema::{OPERAND_SEGMENTS, OpDef};
use rowan::TextRange;
use smallvec::SmallVec;

use super::{Parse, Parser};
use crate::{OpSyntax, SyntaxKind};

/// A value's name where it is used or defined, before it is looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// With the `#1`, if it has one.
    pub range: TextRange,
    pub(super) name: TextRange,
    pub(super) index: u32,
}

/// An argument of a region that is written before the region.
#[derive(Clone, Debug)]
pub struct Argument {
    pub name: Operand,
    pub ty: Type,
    pub attrs: Dict,
    pub location: Option<Attr>,
}

impl Argument {
    pub fn new(name: Operand, ty: Type) -> Argument {
        Argument { name, ty, attrs: Dict::default(), location: None }
    }
}

/// A known op as far as it is parsed.
#[derive(Debug)]
pub struct OpState<'a> {
    pub(super) syntax: &'a OpSyntax,
    /// Each with the type that the text gives it.
    pub operands: SmallVec<[(Operand, Type); 4]>,
    pub result_types: SmallVec<[Type; 2]>,
    pub attrs: Dict,
    pub regions: SmallVec<[RegionId; 4]>,
    pub successors: SmallVec<[BlockId; 4]>,
    /// Holds unless a location follows the op.
    pub location: Option<Attr>,
}

impl<'a> OpState<'a> {
    pub(super) fn new(syntax: &'a OpSyntax) -> OpState<'a> {
        let (operands, result_types, attrs, regions, successors, location) = Default::default();
        OpState { syntax, operands, result_types, attrs, regions, successors, location }
    }

    pub fn def(&self) -> &'a OpDef {
        &self.syntax.def
    }

    pub fn operand_type(&self, index: usize) -> Option<Type> {
        self.operands.get(index).map(|&(_, ty)| ty)
    }

    /// Adds operands that all have one type.
    pub fn add_operands(&mut self, operands: &[Operand], ty: Type) {
        self.operands.extend(operands.iter().map(|&operand| (operand, ty)));
    }

    /// Says how many operands each named operand stands for.
    pub fn set_segment_sizes(&mut self, sizes: impl IntoIterator<Item = usize>) {
        self.attrs
            .set(OPERAND_SEGMENTS, Attr::i32_array(sizes.into_iter().map(|size| size as i64)));
    }
}

impl Parser<'_> {
    pub fn at_operand(&self) -> bool {
        self.kind() == SyntaxKind::ValueName
    }

    /// `%x` or `%x#1`.
    pub fn operand(&mut self) -> Parse<Operand> {
        self.node(SyntaxKind::ValueUse, |p| {
            let mut operand = p.value_name()?;
            if p.kind() == SyntaxKind::HashName
                && let Ok(index) = p.peek()[1..].parse()
            {
                p.bump();
                (operand.index, operand.range) = (index, p.range_since(operand.name));
            }
            Ok(operand)
        })
    }

    /// `%x`, where it is defined.
    pub fn value_name(&mut self) -> Parse<Operand> {
        let name = self.range();
        self.token(SyntaxKind::ValueName, "a value such as `%x`")?;
        Ok(Operand { range: name, name, index: 0 })
    }

    /// Any number of operands with commas between. A comma that no operand follows is left.
    pub fn operands(&mut self) -> Parse<Vec<Operand>> {
        let mut operands = Vec::new();
        while self.at_operand() {
            operands.push(self.operand()?);
            if !(self.at(",") && self.peek_second().starts_with('%') && self.eat(",")) {
                break;
            }
        }
        Ok(operands)
    }

    /// Adds operands with a type each, and fails if the two lists differ in length.
    pub fn add_operands(
        &mut self,
        state: &mut OpState<'_>,
        operands: &[Operand],
        types: &[Type],
    ) -> Parse<()> {
        self.check_type_count(operands.len(), types.len())?;
        state.operands.extend(operands.iter().copied().zip(types.iter().copied()));
        Ok(())
    }

    pub(super) fn check_type_count(&mut self, operands: usize, types: usize) -> Parse<()> {
        if operands == types {
            return Ok(());
        }
        let count = mlir_analyzer_ir::count;
        let message = format!(
            "the op has {}, but {} for them",
            count(operands, "operand"),
            count(types, "type")
        );
        Err(self.fail(Code::Arity, self.op_name_range(), message))
    }

    /// `%a, %b : type, type`, or nothing.
    pub fn typed_operands(&mut self, state: &mut OpState<'_>) -> Parse<usize> {
        let operands = self.operands()?;
        if !operands.is_empty() {
            self.expect(":")?;
            let types = self.types()?;
            self.add_operands(state, &operands, &types)?;
        }
        Ok(operands.len())
    }

    /// `%x: type`, then attributes if they are allowed, then a location if there is one.
    pub fn argument(&mut self, allow_attrs: bool) -> Parse<Argument> {
        self.node(SyntaxKind::Argument, |p| {
            let mut argument = Argument::new(p.value_name()?, p.colon_type()?);
            if allow_attrs && p.at("{") {
                argument.attrs = p.dict()?;
            }
            argument.location = p.optional_location()?;
            Ok(argument)
        })
    }

    /// `(%x: type, ...)`. An error ends its argument and no more, so that while one is being typed
    /// the function keeps its others, and all that follows from them.
    pub fn arguments(&mut self) -> Parse<Vec<Argument>> {
        self.expect("(")?;
        let (mut all, mut first_error, mut needs_comma) = (Vec::new(), None, false);
        while !self.eat(")") {
            if needs_comma && !self.eat(",") {
                let stop = self.expected("`,` or `)`");
                self.at_argument().then_some(()).ok_or(stop)?;
                first_error = first_error.or(self.failure.take());
            }
            let start = self.checkpoint();
            let parsed = self.argument(true);
            needs_comma = parsed.is_ok();
            if let Err(stop) = parsed {
                let failure = self.failure.take();
                self.retreat(start);
                match self
                    .attempt(Parser::skip_argument)
                    .zip(failure.as_ref().filter(|it| it.is_error()))
                {
                    Some((name, _)) => all.push(Argument::new(name, Type::unknown())),
                    None => {
                        self.failure = first_error.or(failure);
                        return Err(stop);
                    }
                }
                first_error = first_error.or(failure);
            }
            all.extend(parsed);
        }
        self.out.diagnostics.extend(first_error);
        Ok(all)
    }

    fn at_argument(&self) -> bool {
        self.kind() == SyntaxKind::ValueName && self.peek_second() == ":"
    }

    /// Goes on to the next argument on this line, and gives the name of this one.
    fn skip_argument(&mut self) -> Parse<Operand> {
        self.peek().starts_with('%').then_some(()).ok_or_else(|| self.give_up())?;
        let name = self.range();
        self.bump();
        while !(self.at_argument() || self.at(")") && matches!(self.peek_second(), "->" | "{")) {
            if self.at_marker()
                || self.cursor.starts_line
                || matches!(self.peek(), "{" | "}" | "(" | ")")
            {
                return Err(self.give_up());
            }
            self.bump();
        }
        Ok(Operand { range: name, name, index: 0 })
    }

    /// `(%a = %x, %b = %y)`: the names that a region binds, and their first values.
    pub fn assignments(&mut self) -> Parse<(Vec<Operand>, Vec<Operand>)> {
        let pairs = self.delimited("()", |p| {
            let name = p.value_name()?;
            p.expect("=")?;
            Ok((name, p.operand()?))
        })?;
        Ok(pairs.into_iter().unzip())
    }

    /// The range of the name of the op in hand.
    pub fn op_name_range(&self) -> TextRange {
        self.op.name
    }

    /// Where the op in hand has this attribute in a dictionary, name included.
    pub fn attr_range(&self, name: &str) -> Option<TextRange> {
        let own = &self.attr_ranges[self.op.first_attr..];
        own.iter().find(|(other, _)| *other == name).map(|&(_, range)| range)
    }

    /// The definition of an op that the text names.
    pub fn def(&self, name: Name) -> Option<&OpDef> {
        self.source.grammar.op(name).map(|syntax| &syntax.def)
    }

    /// What has been built so far.
    pub fn body(&self) -> &Body {
        &self.body
    }

    /// A region with no block.
    pub fn empty_region(&mut self) -> RegionId {
        self.body.new_region()
    }

    /// Adds a block that the text only implies.
    pub fn implied_block(&mut self, region: RegionId, arguments: &[Type]) -> BlockId {
        let block = self.body.new_block();
        self.body.append_block(region, block);
        for &ty in arguments {
            self.body.add_argument(block, ty, None);
        }
        block
    }

    /// Adds an op that the text only implies to the end of a block.
    pub fn implied_op(&mut self, block: BlockId, op: NewOp) -> OpId {
        self.out.map.add_op(self.op.name, self.op.name, [], []);
        self.body.insert(Place::End(block), op)
    }
}
