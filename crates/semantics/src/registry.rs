//! The dialects that are known. Each is loaded when it is first met, and so is each of its ops.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use mlir_analyzer_ir::{Attr, Name, Op, Type, closest};
use mlir_analyzer_schema::{DefinitionError, DialectFile, Element, Literals, OpDef, Syntax, Trait};
use mlir_analyzer_syntax::{Grammar, OpSyntax, ParseValue, ValueSyntax, parse_fragment};
use rustc_hash::FxHashMap;

use crate::verify::VerifyAttr;
use crate::{BUNDLED, Hooks, Semantics};

/// A dialect that comes with the program.
pub(crate) struct Bundle {
    pub(crate) name: &'static str,
    pub(crate) definitions: fn() -> Cow<'static, str>,
    pub(crate) hooks: &'static [fn(&mut Hooks)],
}

/// All that is known of an op.
#[derive(Debug)]
pub struct OpInfo {
    syntax: OpSyntax,
    pub semantics: Semantics,
}

impl OpInfo {
    pub fn def(&self) -> &OpDef {
        &self.syntax.def
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.def().traits.has(wanted)
    }
}

struct Dialect {
    file: DialectFile,
    hooks: Hooks,
    ops: FxHashMap<Box<str>, OnceLock<Option<Arc<OpInfo>>>>,
}

impl Dialect {
    fn new(file: DialectFile, register: &[fn(&mut Hooks)]) -> Dialect {
        let mut hooks = Hooks::default();
        register.iter().for_each(|register| register(&mut hooks));
        let ops = file.op_names().map(|name| (name.into(), OnceLock::new())).collect();
        Dialect { file, hooks, ops }
    }
}

struct Entry {
    bundle: Option<&'static Bundle>,
    dialect: OnceLock<Option<Dialect>>,
}

pub struct Registry {
    dialects: FxHashMap<&'static str, Entry>,
    /// What is known of the ops with the first names, by their indices, in pages. Every pass over
    /// the IR asks this of every op.
    by_index: [OnceLock<Box<Page>>; PAGE],
    similar: Mutex<FxHashMap<Name, Option<Name>>>,
}

const PAGE: usize = 128;
type Page = [OnceLock<Option<Arc<OpInfo>>>; PAGE];

fn unset<T>() -> [OnceLock<T>; PAGE] {
    [const { OnceLock::new() }; PAGE]
}

impl Default for Registry {
    fn default() -> Registry {
        let entry = |bundle: &'static Bundle| {
            (bundle.name, Entry { bundle: Some(bundle), dialect: OnceLock::new() })
        };
        Registry {
            dialects: BUNDLED.iter().map(entry).collect(),
            by_index: unset(),
            similar: Mutex::default(),
        }
    }
}

impl Registry {
    /// The bundled dialects and no others.
    pub fn bundled() -> &'static Registry {
        static BUNDLED: LazyLock<Registry> = LazyLock::new(Registry::default);
        &BUNDLED
    }

    /// Adds the dialect that a definition file describes, in place of any other of its name.
    pub fn add(&mut self, definitions: String) -> Result<(), Vec<DefinitionError>> {
        let file = DialectFile::new(definitions.into()).map_err(|error| vec![error])?;
        let name = file.name().as_str();
        let dialect = OnceLock::from(Some(Dialect::new(file, &[])));
        (self.by_index, self.similar) = (unset(), Mutex::default());
        let replaced = self.dialects.insert(name, Entry { bundle: None, dialect });
        let errors = self.dialect(name).map_or(Vec::new(), |dialect| dialect.file.validate(self));
        if errors.is_empty() {
            return Ok(());
        }
        self.by_index = unset();
        self.dialects.remove(name);
        self.dialects.extend(replaced.map(|entry| (name, entry)));
        Err(errors)
    }

    fn dialect(&self, name: &str) -> Option<&Dialect> {
        let Entry { bundle, dialect } = self.dialects.get(name)?;
        // A test sees to it that the bundled files have no errors.
        let load = || {
            bundle.and_then(|it| {
                Some(Dialect::new(DialectFile::new((it.definitions)()).ok()?, it.hooks))
            })
        };
        dialect.get_or_init(load).as_ref()
    }

    #[inline]
    pub fn info(&self, name: Name) -> Option<&OpInfo> {
        let Some(page) = self.by_index.get(name.index() / PAGE) else {
            return self.find(name).map(|it| &**it);
        };
        let page = page.get_or_init(|| Box::new(unset()));
        page[name.index() % PAGE].get_or_init(|| self.find(name).cloned()).as_deref()
    }

    fn find(&self, name: Name) -> Option<&Arc<OpInfo>> {
        let (dialect, mnemonic) = name.parts();
        let dialect = self.dialect(dialect)?;
        dialect.ops.get(mnemonic)?.get_or_init(|| self.load_op(dialect, mnemonic)).as_ref()
    }

    /// What is known of `op`, if its name is known and it was parsed in full.
    #[inline]
    pub fn info_of(&self, op: Op<'_>) -> Option<&OpInfo> {
        self.info(op.name()).filter(|_| op.is_exact())
    }

    #[inline]
    pub fn has_trait(&self, op: Op<'_>, wanted: Trait) -> bool {
        self.info_of(op).is_some_and(|info| info.has(wanted))
    }

    /// An attribute of `op`, or its default.
    pub fn attr<'a>(&'a self, op: Op<'a>, name: &str) -> Option<&'a Attr> {
        op.attr(name).or_else(|| self.info(op.name())?.def().attr(name)?.default.as_ref())
    }

    /// The op of a known dialect that the unknown `name` is likely a slip for.
    pub fn similar(&self, name: Name) -> Option<Name> {
        let dialect = self.dialect(name.dialect())?;
        *self.similar.lock().unwrap_or_else(PoisonError::into_inner).entry(name).or_insert_with(
            || {
                let meant = closest(name.mnemonic(), dialect.file.op_names())?;
                Some(Name::new(&format!("{}.{meant}", name.dialect())))
            },
        )
    }

    /// In no particular order.
    pub fn dialect_names(&self) -> impl Iterator<Item = &'static str> {
        self.dialects.keys().copied()
    }

    /// The mnemonics of a dialect's ops.
    pub fn op_names(&self, dialect: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.dialect(dialect).into_iter().flat_map(|it| it.file.op_names())
    }

    /// The mnemonics of a dialect's types.
    pub fn type_names(&self, dialect: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.dialect(dialect).into_iter().flat_map(|it| {
            let custom = it.hooks.types.iter().map(|&(name, _)| name).filter(|&name| name != "*");
            it.file.type_names().chain(custom)
        })
    }

    /// The rule for attributes whose names start with `dialect`.
    pub fn attr_verifier(&self, dialect: &str) -> Option<VerifyAttr> {
        self.dialect(dialect)?.hooks.attr_verifier
    }

    fn load_op(&self, dialect: &Dialect, mnemonic: &str) -> Option<Arc<OpInfo>> {
        let def = dialect.file.op(mnemonic, self)?.ok()?;
        let (mut hooks, mut semantics) = dialect.hooks.of(mnemonic);
        semantics.trait_verifiers =
            dialect.hooks.traits.iter().copied().filter(|&(it, _)| def.traits.has(it)).collect();
        if matches!(&def.syntax, Syntax::Format(elements) if elements.iter().any(may_hold_directive))
        {
            let shared =
                self.dialect("builtin").into_iter().flat_map(|builtin| &builtin.hooks.directives);
            hooks.directives = dialect.hooks.directives.iter().chain(shared).copied().collect();
        }
        Some(Arc::new(OpInfo { syntax: OpSyntax { def, hooks }, semantics }))
    }
}

fn may_hold_directive(element: &Element) -> bool {
    matches!(element, Element::Custom(..) | Element::Optional { .. } | Element::Clauses(_))
}

fn custom_syntax(hooks: &[(&str, ParseValue)], wanted: &str) -> Option<ValueSyntax> {
    hooks
        .iter()
        .find(|(mnemonic, _)| *mnemonic == wanted)
        .map(|&(_, parse)| ValueSyntax::Custom(parse))
}

impl Grammar for Registry {
    fn op(&self, name: Name) -> Option<&OpSyntax> {
        self.info(name).map(|info| &info.syntax)
    }

    fn similar_op(&self, name: Name) -> Option<Name> {
        self.similar(name)
    }

    fn type_syntax(&self, name: Name) -> Option<ValueSyntax> {
        let dialect = self.dialect(name.dialect())?;
        custom_syntax(&dialect.hooks.types, name.mnemonic())
            .or_else(|| dialect.file.has_type(name.mnemonic()).then_some(ValueSyntax::Plain))
            .or_else(|| custom_syntax(&dialect.hooks.types, "*"))
    }

    fn attr_syntax(&self, name: Name) -> Option<ValueSyntax> {
        let dialect = self.dialect(name.dialect())?;
        custom_syntax(&dialect.hooks.attrs, name.mnemonic())
            .or_else(|| dialect.file.enum_stored_as(&name).map(ValueSyntax::Enum))
            .or_else(|| custom_syntax(&dialect.hooks.attrs, "*"))
    }
}

impl Literals for Registry {
    fn ty(&self, text: &str) -> Option<Type> {
        parse_fragment(text, self, |parser| parser.ty())
    }

    fn attr(&self, text: &str, ty: Option<Type>) -> Option<Attr> {
        let parse = |ty| parse_fragment(text, self, |parser| parser.attr_of_type(ty));
        parse(ty).or_else(|| parse(None))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bundled_definitions_have_no_errors_and_every_hook_has_its_op() {
        let registry = Registry::bundled();
        let mut faults = Vec::new();
        for bundle in BUNDLED {
            let file = DialectFile::new((bundle.definitions)())
                .unwrap_or_else(|it| panic!("{}: {it}", bundle.name));
            assert_eq!(file.name(), bundle.name);
            faults.extend(
                file.validate(registry).iter().map(|error| format!("{}: {error}", bundle.name)),
            );
            let dialect = registry.dialect(bundle.name).unwrap();
            let strays = dialect.hooks.op_names().filter(|name| !dialect.ops.contains_key(*name));
            faults.extend(
                strays
                    .map(|name| format!("{}: a hook names `{name}`, which is no op", bundle.name)),
            );
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}
