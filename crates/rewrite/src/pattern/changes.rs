//! Changing the body from a pattern. The changes are made in order, after all new ops are.

use mlir_analyzer_ir::{Anchor, Attr, Code, Diagnostic, Name, Type};
use mlir_analyzer_tensor::require;

use crate::{Match, Matched, Miss, Rewriter, Val, failure};

impl<'a> Match<'a> {
    /// Stages any change.
    pub fn then(self, change: impl FnOnce(&mut Rewriter<'_>) + 'static) {
        self.draft.staged.borrow_mut().changes.push(Box::new(change));
    }

    /// Erases the op, and has its users take `values`, whatever their types.
    pub fn replace(self, values: impl IntoIterator<Item = Val<'a>>) -> Matched {
        let (op, values): (_, Vec<_>) = (self.id(), values.into_iter().map(Val::id).collect());
        require!(values.len() == self.op.result_ids().len() && !self.op.is_pinned());
        require!(values.iter().zip(self.op.result_ids()).all(|(new, old)| new != old));
        self.then(move |rewriter| rewriter.replace(op, &values));
        Ok(())
    }

    /// Replaces the one result by `value`, if that keeps the type.
    pub fn fold_to(self, value: Val<'a>) -> Matched {
        require!(self.ty()? == value.ty());
        self.replace([value])
    }

    /// Replaces the one result by a constant of the op's dialect, if that keeps the type.
    pub fn fold_to_constant(self, value: impl Into<Attr>) -> Matched {
        let (value, ty) = (value.into(), self.ty()?);
        require!(value.value_type() == Some(ty));
        self.replace([self.constant(self.constant_op(self.op.name().dialect(), &value, ty), value)])
    }

    /// Erases an op whose results are unused by then.
    pub fn erase(self) -> Matched {
        let op = self.id();
        self.then(move |rewriter| rewriter.erase(op));
        Ok(())
    }

    /// Has the users of `old` take `new`, but for the ops that this pattern has built.
    pub fn replace_uses(self, old: Val<'a>, new: Val<'a>) -> Matched {
        require!(old != new && !old.value().is_some_and(|value| value.is_pinned()));
        let uses: Vec<_> = old.value().into_iter().flat_map(|value| value.uses()).collect();
        let (old, new) = (old.id(), new.id());
        self.then(move |rewriter| {
            for usage in uses {
                let index = usage.operand as usize;
                if rewriter.body.op(usage.op).operand_ids().get(index) == Some(&old) {
                    rewriter.set_operand(usage.op, index, new);
                }
            }
        });
        Ok(())
    }

    pub fn set_operand(self, index: usize, value: Val<'a>) -> Matched {
        self.operand(index)?;
        let (op, value) = (self.id(), value.id());
        self.then(move |rewriter| rewriter.set_operand(op, index, value));
        Ok(())
    }

    pub fn set_operands(self, values: impl IntoIterator<Item = Val<'a>>) -> Matched {
        let (op, values): (_, Vec<_>) = (self.id(), values.into_iter().map(Val::id).collect());
        self.then(move |rewriter| rewriter.set_operands(op, values));
        Ok(())
    }

    pub fn set_attr(self, name: &str, value: impl Into<Attr>) -> Matched {
        let (op, name, value) = (self.id(), Name::new(name), value.into());
        self.then(move |rewriter| {
            rewriter.body.attrs_mut(op).set(name, value);
            rewriter.revisit(op);
        });
        Ok(())
    }

    pub fn set_type(self, value: Val<'a>, ty: Type) -> Matched {
        let (op, value) = (self.id(), value.id());
        self.then(move |rewriter| {
            rewriter.body.set_type(value, ty);
            rewriter.revisit(op);
        });
        Ok(())
    }

    /// Declares that the rewrite changes a result `when`, such as "if x is NaN". It is then made
    /// only with fast math; otherwise the user reads this at the op.
    pub fn inexact(self, when: &'static str) {
        self.draft.staged.borrow_mut().inexact.get_or_insert(when);
    }

    /// Warns at the op, whether or not the pattern then applies.
    pub fn warn(self, message: impl Into<String>) {
        self.report(Diagnostic::new(Code::PassWarning, Anchor::Op(self.id()), message));
    }

    pub fn remark(self, message: impl Into<String>) {
        self.report(Diagnostic::new(Code::PassRemark, Anchor::Op(self.id()), message));
    }

    fn report(self, diagnostic: Diagnostic) {
        self.draft.staged.borrow_mut().diagnostics.push(diagnostic);
    }

    /// The miss that makes the whole pass fail at this op.
    pub fn failure(self, message: impl Into<String>) -> Miss {
        failure(self.id(), message).into()
    }
}
