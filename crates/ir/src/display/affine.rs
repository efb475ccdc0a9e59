//! The spelling of affine expressions, maps and sets.

use super::Writer;
use crate::{AffineExpr, AffineMap, AffineOp, IntegerSet};

/// Writes `expr`, with `leaf` writing each dimension and symbol.
pub fn write_affine_expr(
    out: &mut String,
    expr: &AffineExpr,
    leaf: &dyn Fn(&mut String, &AffineExpr),
) {
    ExprWriter { out, leaf }.expr(expr, false);
}

struct ExprWriter<'a> {
    out: &'a mut String,
    leaf: &'a dyn Fn(&mut String, &AffineExpr),
}

impl ExprWriter<'_> {
    /// A `tight` place needs parentheses around anything but a leaf.
    fn expr(&mut self, expr: &AffineExpr, tight: bool) {
        let (op, (left, right)) = match expr {
            AffineExpr::Constant(value) => return self.out.push_str(&value.to_string()),
            AffineExpr::Binary(op, pair) => (*op, &**pair),
            _ => return (self.leaf)(self.out, expr),
        };
        self.out.extend(tight.then_some('('));
        match op {
            AffineOp::Add => self.sum(left, right),
            AffineOp::Mul if right.as_constant() == Some(-1) => {
                self.out.push('-');
                self.expr(left, true);
            }
            AffineOp::Mul => self.infix(left, " * ", right),
            AffineOp::Mod => self.infix(left, " mod ", right),
            AffineOp::FloorDiv => self.infix(left, " floordiv ", right),
            AffineOp::CeilDiv => self.infix(left, " ceildiv ", right),
        }
        self.out.extend(tight.then_some(')'));
    }

    fn infix(&mut self, left: &AffineExpr, operator: &str, right: &AffineExpr) {
        self.expr(left, true);
        self.out.push_str(operator);
        self.expr(right, true);
    }

    /// A negative term is written as a subtraction.
    fn sum(&mut self, left: &AffineExpr, right: &AffineExpr) {
        self.expr(left, false);
        match (right.with_constant(AffineOp::Mul), right.as_constant()) {
            (Some((term, -1)), _) => {
                self.out.push_str(" - ");
                self.expr(term, term.operands(AffineOp::Add).is_some());
            }
            (Some((term, factor @ ..-1)), _) => {
                self.out.push_str(" - ");
                self.expr(term, true);
                self.out.push_str(&format!(" * {}", factor.unsigned_abs()));
            }
            (_, Some(value @ ..0)) => self.out.push_str(&format!(" - {}", value.unsigned_abs())),
            _ => {
                self.out.push_str(" + ");
                self.expr(right, false);
            }
        }
    }
}

impl Writer<'_> {
    pub(super) fn affine_map(&mut self, map: &AffineMap) {
        self.affine_inputs(map.dims, map.symbols);
        self.text(" -> (");
        self.list(&map.results, Self::affine_expr);
        self.text(")");
    }

    pub(super) fn integer_set(&mut self, set: &IntegerSet) {
        self.affine_inputs(set.dims, set.symbols);
        self.text(" : (");
        self.list(&set.constraints, |writer, (expr, is_equality)| {
            writer.affine_expr(expr);
            writer.text(if *is_equality { " == 0" } else { " >= 0" });
        });
        self.text(")");
    }

    fn affine_inputs(&mut self, dims: u32, symbols: u32) {
        self.text("(");
        self.list(0..dims, |writer, position| writer.show(format_args!("d{position}")));
        self.text(")");
        if symbols > 0 {
            self.text("[");
            self.list(0..symbols, |writer, position| writer.show(format_args!("s{position}")));
            self.text("]");
        }
    }

    fn affine_expr(&mut self, expr: &AffineExpr) {
        write_affine_expr(self.out, expr, &|out, leaf| match leaf {
            AffineExpr::Dim(position) => out.push_str(&format!("d{position}")),
            AffineExpr::Symbol(position) => out.push_str(&format!("s{position}")),
            _ => {}
        });
    }
}
