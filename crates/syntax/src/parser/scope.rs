//! The names of values and blocks.
//!
//! A use is bound here only where that is plainly right: the definition came before, reaches it
//! and has the stated type. Any other use becomes an import, which linking judges with the whole
//! file in view.

use mlir_analyzer_ir::{BlockId, Code, Diagnostic, Type, ValueId, id_at, index_of};
use rowan::TextRange;
use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::{Operand, Parse, Parser};
use crate::SyntaxKind;

/// A name's values, whose ids follow each other.
#[derive(Clone, Copy)]
struct Definition {
    first: ValueId,
    count: u32,
    block: BlockId,
    /// The index of its scope.
    scope: usize,
    range: TextRange,
}

pub(super) struct Scopes<'a> {
    visible: FxHashMap<&'a str, Definition>,
    /// Each name defined in an open region, with the definition that it hides.
    defined: Vec<(&'a str, Option<Definition>)>,
    current: Scope<'a>,
    outer: Vec<Scope<'a>>,
}

struct Scope<'a> {
    entry: BlockId,
    block: BlockId,
    first_defined: usize,
    /// The outermost scope whose values can be used here.
    isolation: usize,
    /// The outermost scope whose names cannot be defined again here.
    shadowing: usize,
    imports: FxHashMap<(&'a str, u32, Type), ValueId>,
    /// Each block by name, where it was first named, and whether it is defined.
    blocks: FxHashMap<&'a str, (BlockId, TextRange, bool)>,
}

impl Scope<'_> {
    fn new(entry: BlockId) -> Self {
        let (imports, blocks) = Default::default();
        Scope { entry, block: entry, first_defined: 0, isolation: 0, shadowing: 0, imports, blocks }
    }
}

impl Scopes<'_> {
    pub(super) fn new(top: BlockId) -> Self {
        Scopes {
            visible: FxHashMap::default(),
            defined: Vec::new(),
            current: Scope::new(top),
            outer: Vec::new(),
        }
    }

    /// The block that ops go into.
    pub(super) fn block(&self) -> BlockId {
        self.current.block
    }

    pub(super) fn set_block(&mut self, block: BlockId) {
        self.current.block = block;
    }

    pub(super) fn enter(&mut self, entry: BlockId, is_isolated: bool, may_shadow: bool) {
        let index = self.outer.len() + 1;
        let inner = Scope {
            first_defined: self.defined.len(),
            isolation: if is_isolated { index } else { self.current.isolation },
            shadowing: if is_isolated || may_shadow { index } else { self.current.shadowing },
            ..Scope::new(entry)
        };
        self.outer.push(std::mem::replace(&mut self.current, inner));
    }

    /// Lets the rest of the region define again the names that it has so far.
    pub(super) fn allow_redefinition(&mut self, name: &str) {
        if let Some(definition) = self.visible.get_mut(name) {
            definition.range = TextRange::default();
        }
    }

    pub(super) fn is_defined_here(&self, name: &str) -> bool {
        self.visible.get(name).is_some_and(|definition| definition.scope == self.outer.len())
    }

    fn reaches(&self, definition: &Definition) -> bool {
        let scope = self.outer.get(definition.scope).unwrap_or(&self.current);
        definition.scope >= self.current.isolation
            && [scope.entry, scope.block].contains(&definition.block)
    }
}

impl<'a> Parser<'a> {
    pub(super) fn leave_scope(&mut self) {
        self.report_undefined_blocks();
        let scopes = &mut self.scopes;
        for (name, hidden) in scopes.defined.drain(scopes.current.first_defined..).rev() {
            match hidden {
                Some(definition) => scopes.visible.insert(name, definition),
                None => scopes.visible.remove(name),
            };
        }
        if let Some(outer) = scopes.outer.pop() {
            scopes.current = outer;
        }
    }

    pub(super) fn report_undefined_blocks(&mut self) {
        for (name, &(_, range, _)) in
            self.scopes.current.blocks.iter().filter(|(_, block)| !block.2)
        {
            let message = format!("this region has no block `{name}`");
            self.out.diagnostics.push(Diagnostic::new(Code::UndefinedBlock, range, message));
        }
    }

    /// Gives the name at `range` to `count` values from `first` on.
    pub(super) fn define(&mut self, range: TextRange, first: ValueId, count: u32) {
        let name = &self.text[range][1..];
        for index in 0..count {
            let value = id_at(index_of(first) + index as usize);
            self.body.set_name(
                value,
                if count == 1 { SmolStr::new(name) } else { format_smolstr!("{name}#{index}") },
            );
            self.out.map.add_value(value, range);
        }
        let scopes = &mut self.scopes;
        let definition =
            Definition { first, count, block: scopes.block(), scope: scopes.outer.len(), range };
        let hidden = scopes.visible.insert(name, definition);
        scopes.defined.push((name, hidden));
        if let Some(earlier) =
            hidden.filter(|it| it.scope >= scopes.current.shadowing && !it.range.is_empty())
        {
            let error =
                Diagnostic::new(Code::Redefinition, range, format!("`%{name}` is defined twice"));
            self.out.diagnostics.push(error.label(earlier.range, "first defined here"));
        }
    }

    /// The value for a use that states the type `ty`, or an unknown type. An op that `is_verified`
    /// must see only what it states, as it would if the value were in another segment.
    pub(super) fn resolve(&mut self, operand: Operand, ty: Type, is_verified: bool) -> ValueId {
        let name = &self.text[operand.name][1..];
        if let Some(definition) = self.scopes.visible.get(name)
            && operand.index < definition.count
            && self.scopes.reaches(definition)
        {
            let value = id_at(index_of(definition.first) + operand.index as usize);
            if self.body.value(value).ty() == ty || ty.is_unknown() && !is_verified {
                return value;
            }
        }
        *self.scopes.current.imports.entry((name, operand.index, ty)).or_insert_with(|| {
            let import = match operand.index {
                0 => self.body.add_import(name, ty),
                index => self.body.add_import(format_smolstr!("{name}#{index}"), ty),
            };
            self.out.map.add_value(import, operand.range);
            import
        })
    }

    /// `^bb1`.
    pub fn successor(&mut self) -> Parse<BlockId> {
        let range = self.range();
        let name = self.token(SyntaxKind::BlockName, "a block such as `^bb1`")?;
        let unseen = || (self.body.new_block(), range, false);
        Ok(self.scopes.current.blocks.entry(name).or_insert_with(unseen).0)
    }

    /// The block that the label at `range` starts; `fresh` if no branch has named it.
    pub(super) fn define_block(&mut self, range: TextRange, fresh: Option<BlockId>) -> BlockId {
        let name = &self.text[range];
        let block = match self.scopes.current.blocks.get(name) {
            Some(&(block, _, false)) => block,
            known => {
                if let Some(&(_, earlier, _)) = known {
                    let error = Diagnostic::new(
                        Code::Redefinition,
                        range,
                        format!("`{name}` is defined twice"),
                    );
                    self.out.diagnostics.push(error.label(earlier, "first defined here"));
                }
                fresh.unwrap_or_else(|| self.body.new_block())
            }
        };
        self.scopes.current.blocks.insert(name, (block, range, true));
        self.body.set_label(block, &name[1..]);
        self.out.map.add_label(block, range);
        block
    }
}
