//! Imports an op's traits, its effects and the relations between its types.

use itertools::Itertools;

use super::records::{DEPTH_LIMIT, Record, normalized, unprefixed};
use crate::Trait;
use crate::import::records::Definition;

/// Gives the traits of `op`, and adds a line for each that is written as one.
pub(super) fn import(op: Record<'_>, lines: &mut Vec<String>) -> Vec<Trait> {
    let mut records = Vec::new();
    flatten(op, 0, &mut records);
    let mut traits = records.iter().filter_map(|record| simple(record.text("trait"))).collect_vec();
    match effects(op, &records) {
        Own::Unsaid => {}
        Own::Only(Trait::Pure) if traits.contains(&Trait::RecursiveEffects) => {}
        Own::Only(effect) => traits.push(effect),
        Own::Any => traits.retain(|&each| each != Trait::RecursiveEffects),
    }
    // The verifier takes a function's type for a builtin one.
    if !lines.iter().any(|line| line == "attr function_type: type(function)") {
        traits.retain(|&each| each != Trait::Function);
    }
    if op.flag("hasVerifier") || op.flag("hasRegionVerifier") {
        traits.push(Trait::HasVerifier);
    }
    if op
        .record("opDialect")
        .is_some_and(|dialect| dialect.number("usePropertiesForAttributes") == Some(0))
    {
        traits.push(Trait::NoProperties);
    }
    lines.extend(
        records
            .iter()
            .filter_map(|&record| {
                relation(op, record).or_else(|| placement(op, record.text("trait")))
            })
            .unique(),
    );
    lines.extend(default_dialect(op, &records).map(|name| format!("default-dialect {name}")));
    // What is not known may be an effect.
    if op.has_gap("traits") {
        traits.retain(|each| {
            !matches!(each, Trait::Pure | Trait::ReadOnly | Trait::RecursiveEffects)
        });
    }
    let results = op.dag("results").collect_vec();
    let names_itself =
        records.iter().any(|record| record.text("trait").starts_with("OpAsmOpInterface"));
    if results.len() > 1 && !names_itself && results.iter().all(|(_, name)| !name.is_empty()) {
        lines.push("names declared".into());
    }
    Trait::ALL.iter().copied().filter(|each| traits.contains(each)).collect()
}

/// Code that returns no plain string is taken to return the op's own dialect.
fn default_dialect(op: Record<'_>, traits: &[Record<'_>]) -> Option<String> {
    const METHOD: &str = "getDefaultDialect";
    let code =
        normalized(&[op.text("extraClassDeclaration"), op.text("extraClassDefinition")].concat());
    let is_declared =
        traits.iter().any(|it| it.texts("alwaysOverriddenMethods").any(|it| it == METHOD));
    let written = code
        .split_once(&format!("{METHOD}(){{return\""))
        .and_then(|(_, rest)| rest.split_once('"'));
    let name = written.map_or(op.dialect("opDialect"), |(name, _)| name);
    // Without the interface, MLIR never calls the method.
    let is_asked = traits.iter().any(|it| it.text("cppInterfaceName") == "OpAsmOpInterface");
    ((is_declared || is_asked && code.contains(METHOD)) && super::is_name(name))
        .then(|| name.into())
}

fn flatten<'a>(list: Record<'a>, depth: usize, into: &mut Vec<Record<'a>>) {
    for record in list.list("traits").filter(|_| depth < DEPTH_LIMIT) {
        if into.iter().all(|seen| seen.name() != record.name()) {
            into.push(record);
            flatten(record, depth + 1, into);
        }
    }
}

fn simple(class: &str) -> Option<Trait> {
    Some(match class {
        "HasRecursiveMemoryEffects" => Trait::RecursiveEffects,
        "MaskingOpInterface::Trait" => Trait::Masking,
        "IsCommutative" => Trait::Commutative,
        "IsIdempotent" => Trait::Idempotent,
        "IsInvolution" => Trait::Involution,
        "IsTerminator" => Trait::Terminator,
        "IsIsolatedFromAbove" => Trait::IsolatedFromAbove,
        "RegionKindInterface::Trait" => Trait::GraphRegions,
        "SymbolOpInterface::Trait" => Trait::Symbol,
        "FunctionOpInterface::Trait" => Trait::Function,
        _ => return Trait::ALL.iter().copied().find(|each| each.name() == class),
    })
}

/// What an op declares of its effects, apart from those in its regions.
enum Own {
    Unsaid,
    Only(Trait),
    Any,
}

fn effects(op: Record<'_>, traits: &[Record<'_>]) -> Own {
    // Code decides the effects of an op that declares the interface's methods.
    let on_memory = |record: &&Record<'_>| record.text("trait") == "MemoryEffectOpInterface::Trait";
    let declared = traits.iter().filter(on_memory).collect_vec();
    let of_values = op
        .dag("arguments")
        .chain(op.dag("results"))
        .flat_map(|(value, _)| value.list("decorators"));
    let effects =
        declared.iter().flat_map(|record| record.list("effects")).chain(of_values).collect_vec();
    let is_harmless = |effect: &Record<'_>| {
        ["::Read", "::Allocate"].iter().any(|name| effect.text("effect").ends_with(name))
    };
    if declared.iter().any(|record| !record.has("effects")) || !effects.iter().all(is_harmless) {
        Own::Any
    } else if !effects.is_empty() {
        Own::Only(Trait::ReadOnly)
    } else if declared.is_empty() {
        Own::Unsaid
    } else {
        Own::Only(Trait::Pure)
    }
}

fn relation(op: Record<'_>, record: Record<'_>) -> Option<String> {
    let is_part =
        |name: &str| op.dag("arguments").chain(op.dag("results")).any(|(_, part)| part == name);
    if record.is("ShapedTypeMatchesElementCountAndTypes") {
        return Some(format!(
            "derive {} = element({})",
            record.text("elements"),
            record.text("shaped")
        ));
    }
    if record.is("TypesMatchWith") {
        let (from, to) = Some((record.text("lhs"), record.text("rhs")))
            .filter(|(from, to)| is_part(from) && is_part(to))?;
        return Some(match normalized(record.text("transformer")).trim_start_matches("::") {
            "$_self" | "cast<Type>($_self)" => format!("same type {from}, {to}"),
            "getI1SameShape($_self)" => format!("derive {to} = with({from}, i1)"),
            code => match super::predicates::selector(code)? {
                "complex" => format!("derive {to} = part({from})"),
                "element" => format!("derive {to} = element({from})"),
                _ => return None,
            },
        });
    }
    let aspects = [
        ("AllTypesMatch", "type"),
        ("AllElementTypesMatch", "element"),
        ("AllShapesMatch", "shape"),
        ("AllRanksMatch", "rank"),
        ("AllElementCountsMatch", "count"),
    ];
    let (_, aspect) = aspects.iter().find(|(class, _)| record.is(class))?;
    let parts = record.texts("values").collect_vec();
    (parts.len() > 1 && parts.iter().all(|part| is_part(part)))
        .then(|| format!("same {aspect} {}", parts.join(", ")))
}

/// The line for a trait that names other ops by their C++ classes, if all of them are known.
fn placement(op: Record<'_>, class: &str) -> Option<String> {
    let class = normalized(class);
    let (template, arguments) = class.strip_suffix(">::Impl")?.split_once('<')?;
    let keyword = match template {
        "HasParent" => "parent",
        "SingleBlockImplicitTerminator" => "terminator",
        _ => return None,
    };
    let names: Option<Vec<_>> = arguments.split(',').map(|class| op_of_class(op, class)).collect();
    Some(format!("{keyword} {}", names?.join(", ")))
}

fn op_of_class(from: Record<'_>, path: &str) -> Option<String> {
    let (namespace, class) = path.rsplit_once("::").unwrap_or((from.text("cppNamespace"), path));
    let mut ops = from.records().instances("Op");
    match ops
        .find(|op| unprefixed(op.name()) == class && op.text("cppNamespace").ends_with(namespace))
    {
        Some(op) => Some(format!("{}.{}", op.dialect("opDialect"), op.text("opName"))),
        None if path == "ModuleOp" => Some("builtin.module".into()),
        None => (path == "func::FuncOp").then(|| "func.func".into()),
    }
}
