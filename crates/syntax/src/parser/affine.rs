//! Affine maps and integer sets.

use mlir_analyzer_ir::{AffineExpr, AffineMap, AffineOp, IntegerSet};

use super::{Operand, Parse, Parser};
use crate::SyntaxKind;

/// Expressions are trees that are walked by recursion, so a long chain is as bad as deep nesting.
const MOST_TERMS: usize = 1000;

/// What the names in an expression stand for.
#[derive(Default)]
struct Inputs<'a> {
    dims: Vec<&'a str>,
    symbols: Vec<&'a str>,
    /// For an expression of values, those met so far as dimensions and as symbols.
    operands: Option<[Vec<Operand>; 2]>,
    terms: usize,
}

impl<'a> Parser<'a> {
    /// `(d0)[s0] -> (d0 + s0)`.
    pub fn affine_map(&mut self) -> Parse<AffineMap> {
        let mut inputs = self.affine_inputs()?;
        self.expect("->")?;
        self.affine_results("()", &mut inputs)
    }

    /// `[%i + 1, symbol(%n)]`, in `pair`: the map, and its dimensions followed by its symbols.
    pub fn affine_map_of_values(&mut self, pair: &str) -> Parse<(AffineMap, Vec<Operand>)> {
        let mut inputs = Inputs { operands: Some(Default::default()), ..Inputs::default() };
        let map = self.affine_results(pair, &mut inputs)?;
        Ok((map, inputs.operands.unwrap_or_default().concat()))
    }

    /// `%i + symbol(%n)`: the expression, its dimensions and its symbols.
    pub fn affine_expr_of_values(&mut self) -> Parse<(AffineExpr, [Vec<Operand>; 2])> {
        let mut inputs = Inputs { operands: Some(Default::default()), ..Inputs::default() };
        Ok((self.affine_sum(&mut inputs)?, inputs.operands.unwrap_or_default()))
    }

    fn affine_results(&mut self, pair: &str, inputs: &mut Inputs<'a>) -> Parse<AffineMap> {
        let results = self.delimited(pair, |p| {
            inputs.terms = 0;
            p.affine_sum(inputs)
        })?;
        Ok(AffineMap {
            dims: inputs.dims.len() as u32,
            symbols: inputs.symbols.len() as u32,
            results,
        })
    }

    pub(super) fn integer_set(&mut self) -> Parse<IntegerSet> {
        let mut inputs = self.affine_inputs()?;
        self.expect(":")?;
        let mut constraints = self.delimited("()", |p| {
            inputs.terms = 0;
            let left = p.affine_sum(&mut inputs)?;
            let Some(relation) = [">", "<", "="].into_iter().find(|relation| p.eat(relation))
            else {
                return Err(p.expected("`>=`, `<=` or `==`"));
            };
            p.expect("=")?;
            let right = p.affine_sum(&mut inputs)?;
            Ok((if relation == "<" { right - left } else { left - right }, relation == "="))
        })?;
        if constraints.is_empty() {
            constraints.push((AffineExpr::Constant(0), true));
        }
        Ok(IntegerSet {
            dims: inputs.dims.len() as u32,
            symbols: inputs.symbols.len() as u32,
            constraints,
        })
    }

    fn affine_inputs(&mut self) -> Parse<Inputs<'a>> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut name = |p: &mut Self| {
            let (at, name) = (p.range(), p.token(SyntaxKind::Ident, "a name such as `d0`")?);
            if seen.insert(name) {
                Ok(name)
            } else {
                Err(p.error(at, format!("`{name}` is declared twice")))
            }
        };
        let dims = self.delimited("()", &mut name)?;
        let symbols = if self.at("[") { self.delimited("[]", &mut name)? } else { Vec::new() };
        Ok(Inputs { dims, symbols, ..Inputs::default() })
    }

    fn affine_sum(&mut self, inputs: &mut Inputs<'a>) -> Parse<AffineExpr> {
        let mut sum = self.affine_product(inputs)?;
        while self.at("+") || self.at("-") {
            let is_addition = self.bump() == "+";
            let term = self.affine_product(inputs)?;
            sum = if is_addition { sum + term } else { sum - term };
        }
        Ok(sum)
    }

    fn affine_product(&mut self, inputs: &mut Inputs<'a>) -> Parse<AffineExpr> {
        let mut product = self.affine_factor(inputs)?;
        loop {
            let op = match self.peek() {
                "*" => AffineOp::Mul,
                "mod" => AffineOp::Mod,
                "floordiv" => AffineOp::FloorDiv,
                "ceildiv" => AffineOp::CeilDiv,
                _ => return Ok(product),
            };
            let (at, operator) = (self.range(), self.bump());
            let factor = self.affine_factor(inputs)?;
            if !(factor.is_symbolic() || op == AffineOp::Mul && product.is_symbolic()) {
                return Err(self.error(at, format!("`{operator}` by a dimension is not affine")));
            }
            product = AffineExpr::binary(op, product, factor);
        }
    }

    fn affine_factor(&mut self, inputs: &mut Inputs<'a>) -> Parse<AffineExpr> {
        inputs.terms += 1;
        if inputs.terms > MOST_TERMS {
            let message = format!("an affine expression has at most {MOST_TERMS} terms");
            return Err(self.fail(mlir_analyzer_ir::Code::LimitExceeded, self.range(), message));
        }
        if self.eat("-") {
            return Ok(-self.nested(|p| p.affine_factor(inputs))?);
        }
        if self.eat("(") {
            let inner = self.nested(|p| p.affine_sum(inputs))?;
            return self.expect(")").map(|()| inner);
        }
        if self.kind() == SyntaxKind::Integer {
            return Ok(AffineExpr::Constant(self.integer()?));
        }
        let Some(operands) = &mut inputs.operands else {
            let (at, name) = (self.range(), self.token(SyntaxKind::Ident, "an affine expression")?);
            return known_input(inputs, name)
                .ok_or_else(|| self.error(at, format!("`{name}` is not declared")));
        };
        let is_symbol = self.eat("symbol");
        if is_symbol {
            self.expect("(")?;
        }
        let operand = self.operand()?;
        if is_symbol {
            self.expect(")")?;
        }
        let name = self.text_of(operand.range);
        if !inputs.dims.contains(&name) && !inputs.symbols.contains(&name) {
            operands[usize::from(is_symbol)].push(operand);
            if is_symbol { &mut inputs.symbols } else { &mut inputs.dims }.push(name);
        }
        known_input(inputs, name).ok_or_else(|| self.give_up())
    }
}

fn known_input(inputs: &Inputs<'_>, name: &str) -> Option<AffineExpr> {
    let position =
        |names: &[&str]| names.iter().position(|other| *other == name).map(|index| index as u32);
    position(&inputs.dims)
        .map(AffineExpr::Dim)
        .or_else(|| position(&inputs.symbols).map(AffineExpr::Symbol))
}
