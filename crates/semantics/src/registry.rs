//! The dialects that are known. Each is loaded when it is first met, and so is each of its ops.

use elsa::sync::FrozenMap;
use mlir_analyzer_ir::Weights;
use mlir_analyzer_syntax::Translation;
use std::any::Any;
use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Name, Op, Type, closest};
use mlir_analyzer_schema::{DefinitionError, DialectFile, Element, Literals, OpDef, Syntax, Trait};
use mlir_analyzer_syntax::{Grammar, OpSyntax, ParseValue, ValueSyntax, parse_fragment};
use rustc_hash::FxHashMap;

use crate::Library;
use crate::verify::VerifyAttr;
use crate::{Hooks, Semantics, builtin};

/// A dialect that comes with the program. A later bundle of its name adds hooks to it.
pub struct Bundle {
    pub name: &'static str,
    pub definitions: fn() -> Cow<'static, str>,
    pub hooks: &'static [fn(&mut Hooks)],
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
    fn new(file: DialectFile, hooks: Hooks) -> Dialect {
        let ops = file.op_names().map(|name| (name.into(), OnceLock::new())).collect();
        Dialect { file, hooks, ops }
    }
}

#[derive(Default)]
struct Entry {
    bundles: Vec<&'static Bundle>,
    /// Whether the user has named its definitions, so that no library replaces them.
    is_listed: bool,
    dialect: OnceLock<Option<Dialect>>,
}

impl Entry {
    fn hooks(&self) -> Hooks {
        let mut hooks = Hooks::default();
        self.bundles.iter().flat_map(|it| it.hooks).for_each(|register| register(&mut hooks));
        hooks
    }
}

pub struct Registry {
    dialects: FxHashMap<&'static str, Arc<Entry>>,
    library: Option<Arc<dyn Library>>,
    /// Whether the library's version of a bundled dialect holds.
    prefers_library: bool,
    found: FrozenMap<String, Box<OnceLock<Option<Dialect>>>>,
    /// What is known of the ops with the first names, by their indices, in pages. Every pass over
    /// the IR asks this of every op.
    by_index: [OnceLock<Box<Page>>; PAGE],
    similar: Mutex<FxHashMap<Name, Option<Name>>>,
    /// Those of the one file that this registry serves.
    weights: Arc<Weights>,
}

const PAGE: usize = 128;
type Page = [OnceLock<Option<Arc<OpInfo>>>; PAGE];

fn unset<T>() -> [OnceLock<T>; PAGE] {
    [const { OnceLock::new() }; PAGE]
}

impl Registry {
    /// What the op's definition calls `attr`, if its attribute `name` is of an enumeration.
    pub fn case_of(&self, op: Op<'_>, name: &str, attr: &Attr) -> Option<String> {
        Some(
            self.info(op.name())?
                .def()
                .attr(name)?
                .constraint
                .enumeration()?
                .case_of(attr)?
                .to_string(),
        )
    }
    /// The `builtin` dialect, and these.
    pub fn new(bundles: impl IntoIterator<Item = &'static Bundle>) -> Registry {
        let mut dialects = FxHashMap::<_, Entry>::default();
        for bundle in [&builtin::DIALECT].into_iter().chain(bundles) {
            dialects.entry(bundle.name).or_default().bundles.push(bundle);
        }
        let dialects = dialects.into_iter().map(|(name, entry)| (name, Arc::new(entry))).collect();
        let (library, prefers_library, found, similar, weights) = Default::default();
        Registry { dialects, library, prefers_library, found, by_index: unset(), similar, weights }
    }

    /// The same dialects, and any other that `library` has. With `prefers_library`, its versions of
    /// the bundled ones hold.
    pub fn with_library(&self, library: Arc<dyn Library>, prefers_library: bool) -> Registry {
        let (dialects, library) = (self.dialects.clone(), Some(library));
        Registry { dialects, library, prefers_library, ..Registry::new([]) }
    }

    /// The same dialects, for a text that names these weights.
    pub fn with_weights(&self, weights: Arc<Weights>) -> Registry {
        let (dialects, library) = (self.dialects.clone(), self.library.clone());
        Registry {
            dialects,
            library,
            prefers_library: self.prefers_library,
            weights,
            ..Registry::new([])
        }
    }

    pub fn shared_weights(&self) -> &Arc<Weights> {
        &self.weights
    }

    /// Whether a project's versions of bundled dialects hold.
    pub fn prefers_library(&self) -> bool {
        self.prefers_library
    }

    pub fn library(&self) -> Option<&dyn Library> {
        self.library.as_deref()
    }

    /// What is wrong in the bundled definitions.
    pub fn bundled_faults(&self) -> Vec<String> {
        let faults = |bundle: &&Bundle| {
            let errors = match DialectFile::new((bundle.definitions)()) {
                Ok(file) if file.name() != bundle.name => {
                    return vec![format!("{} is misnamed", bundle.name)];
                }
                Ok(file) => file.validate(self),
                Err(error) => vec![error],
            };
            errors.iter().map(|error| format!("{}: {error}", bundle.name)).collect()
        };
        self.dialects.values().filter_map(|entry| entry.bundles.first()).flat_map(faults).collect()
    }

    /// Adds the dialect that a definition file describes, in place of any other of its name.
    pub fn add(&mut self, definitions: String) -> Result<(), Vec<DefinitionError>> {
        let file = DialectFile::new(definitions.into()).map_err(|error| vec![error])?;
        let name = file.name().as_str();
        let bundles = self.dialects.get(name).map_or(Vec::new(), |entry| entry.bundles.clone());
        let entry = Arc::new(Entry { bundles, is_listed: true, ..Entry::default() });
        entry.dialect.get_or_init(|| Some(Dialect::new(file, entry.hooks().without_rules())));
        (self.by_index, self.similar) = (unset(), Mutex::default());
        let replaced = self.dialects.insert(name, entry);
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
        self.found(name).or_else(|| self.given(name))
    }

    pub fn has_dialect(&self, name: &str) -> bool {
        self.dialect(name).is_some()
    }

    /// Whether the dialect is bundled, and the user has not named other definitions for it.
    pub fn is_bundled(&self, name: &str) -> bool {
        self.dialects.get(name).is_some_and(|entry| !entry.is_listed)
    }

    /// From the library.
    fn found(&self, name: &str) -> Option<&Dialect> {
        let (library, entry) = (self.library.as_ref()?, self.dialects.get(name));
        if entry.is_some_and(|entry| entry.is_listed || !self.prefers_library || name == "builtin")
        {
            return None;
        }
        let cell =
            self.found.get(name).unwrap_or_else(|| self.found.insert(name.into(), Box::default()));
        let load = || {
            let file = DialectFile::new(String::from(&*library.definitions(name)?).into()).ok()?;
            Some(Dialect::new(
                file,
                entry.map_or_else(Hooks::default, |it| it.hooks().without_rows()),
            ))
        };
        cell.get_or_init(load).as_ref()
    }

    /// Bundled or listed.
    fn given(&self, name: &str) -> Option<&Dialect> {
        let entry = self.dialects.get(name)?;
        // A test sees to it that the bundled files have no errors.
        let file = || DialectFile::new((entry.bundles.first()?.definitions)()).ok();
        entry.dialect.get_or_init(|| Some(Dialect::new(file()?, entry.hooks()))).as_ref()
    }

    /// What a dialect has attached to itself as a whole.
    pub fn extension<T: Any>(&self, dialect: &str) -> Option<&T> {
        self.given(dialect)?.hooks.extensions.iter().find_map(|it| it.downcast_ref())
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
        let [given, found] = [Registry::given, Registry::found].map(|source| {
            let dialect = source(self, Some(dialect).filter(|_| !mnemonic.is_empty())?)?;
            dialect.ops.get(mnemonic)?.get_or_init(|| self.load_op(dialect, mnemonic)).as_ref()
        });
        // Where a project's version of an op is the bundled one, the code for that still serves.
        given
            .filter(|given| found.is_none_or(|found| is_same_op(found.def(), given.def())))
            .or(found)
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

    /// By its definition or, if its syntax is not known, by its looks.
    pub fn is_function(&self, op: Op<'_>) -> bool {
        op.is_loose_function() || self.has_trait(op, Trait::Function)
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

    /// The op that `name` would be but for a slip in its unknown dialect. Real dialects often differ
    /// in one letter, as `mhlo` and `vhlo` do, or by a prefix.
    pub fn with_similar_dialect(&self, name: Name) -> Option<Name> {
        let (written, mnemonic) = name.parts();
        let letters = |word: &str| word.bytes().sorted_unstable().collect::<Vec<_>>();
        let is_telling = |known: &&str| {
            known.len() > 4 && !written.ends_with(known) || letters(known) == letters(written)
        };
        if mnemonic.is_empty() || self.has_dialect(written) {
            return None;
        }
        let meant = closest(written, self.dialects.keys().copied()).filter(is_telling)?;
        self.given(meant)?
            .ops
            .contains_key(mnemonic)
            .then(|| Name::new(&format!("{meant}.{mnemonic}")))
    }

    /// In no particular order.
    pub fn dialect_names(&self) -> impl Iterator<Item = &'static str> {
        let found =
            self.library.iter().flat_map(|it| it.dialect_names()).map(|it| Name::new(&it).as_str());
        self.dialects.keys().copied().chain(found).unique()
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
        self.given(dialect)?.hooks.attr_verifier
    }

    fn load_op(&self, dialect: &Dialect, mnemonic: &str) -> Option<Arc<OpInfo>> {
        let def = dialect.file.op(mnemonic, self)?.ok()?;
        let (mut hooks, mut semantics) = dialect.hooks.of(def.name);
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

fn is_same_op(found: &OpDef, bundled: &OpDef) -> bool {
    let names = |def: &OpDef| -> Vec<Name> {
        let values = def.operands.iter().chain(&def.results).map(|it| it.name);
        values.chain(def.attrs.iter().map(|it| it.name)).collect()
    };
    let has_syntax = match (&found.syntax, &bundled.syntax) {
        (Syntax::Format(ours), Syntax::Format(theirs)) => ours == theirs,
        (Syntax::Generic, Syntax::Generic) | (Syntax::Custom, _) => true,
        _ => false,
    };
    has_syntax && names(found) == names(bundled)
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

    fn may_lack_ops(&self, dialect: &str) -> bool {
        self.found(dialect).is_some()
    }

    fn translation(&self, dialect: &str) -> Option<&Translation> {
        self.extension(dialect)
    }

    fn weights(&self) -> &Weights {
        &self.weights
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
