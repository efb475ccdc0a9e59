//! The C++ predicates of MLIR's own `.td` files that have a counterpart among the constraints.
//! All code here is [`normalized`](super::records::normalized).

use mlir_analyzer_ir::FloatKind;

use super::expr::Expr;

fn between<'a>(text: &'a str, prefix: &str, suffix: &str) -> Option<&'a str> {
    text.strip_prefix(prefix)?.strip_suffix(suffix)
}

fn number(text: &str, prefix: &str, suffix: &str) -> Option<i64> {
    between(text, prefix, suffix)?.parse().ok()
}

/// The class in `isa<Class>($_self)`.
fn tested_class(code: &str) -> Option<&str> {
    between(code, "isa<", ">($_self)").or_else(|| between(code, "$_self.isa<", ">()"))
}

/// The class and the rest in `cast<Class>($_self).rest`; the class is empty if there is no cast.
fn member(code: &str) -> Option<(&str, &str)> {
    (code.strip_prefix("cast<").and_then(|rest| rest.split_once(">($_self).")))
        .or_else(|| code.strip_prefix("$_self.cast<")?.split_once(">()."))
        .or_else(|| Some(("", code.strip_prefix("$_self.")?)))
}

/// The constraint that applies its argument to the part of `$_self` which `code` selects.
pub(super) fn selector(code: &str) -> Option<&'static str> {
    match member(code) {
        Some(("ComplexType", "getElementType()")) => Some("complex"),
        Some(("ShapedType" | "TensorType" | "VectorType" | "MemRefType", "getElementType()")) => {
            Some("element")
        }
        Some(("TypeAttr", "getValue()")) => Some("type"),
        _ => (code == "getElementTypeOrSelf($_self)").then_some("element"),
    }
}

/// As [`selector`], for code that is put around a predicate.
pub(super) fn wrapper(prefix: &str, suffix: &str) -> Option<&'static str> {
    if prefix.starts_with("all_of(cast<ArrayAttr>($_self),") {
        Some("list")
    } else if prefix.starts_with("all_of(cast<TupleType>($_self).getTypes(),") {
        Some("tuple")
    } else {
        between(prefix, "[](Type", "{return").and(between(suffix, ";}(", ")")).and_then(selector)
    }
}

pub(super) fn on_type(code: &str) -> Option<Expr> {
    let container = |name| Expr::call(name, Expr::Any);
    let ranked = |name| Expr::all_of([container(name), Expr::word("ranked")]);
    let unranked = |name| Expr::all_of([container(name), Expr::call("not", Expr::word("ranked"))]);
    if let Some(class) = tested_class(code) {
        return Some(match class {
            "Type" => Expr::Any,
            "IntegerType" => Expr::word("int"),
            "IndexType" => Expr::word("index"),
            "NoneType" => Expr::word("none"),
            "FloatType" => Expr::word("float"),
            "FunctionType" => Expr::word("function"),
            "BFloat16Type" => Expr::word("bf16"),
            "ComplexType" => container("complex"),
            "TupleType" => container("tuple"),
            "ShapedType" => container("shaped"),
            "VectorType" => container("vector"),
            "FixedVectorType" | "ScalableVectorType" => {
                Expr::all_of([container("vector"), Expr::Unchecked])
            }
            "TensorType" => container("tensor"),
            "RankedTensorType" => ranked("tensor"),
            "UnrankedTensorType" => unranked("tensor"),
            "BaseMemRefType" => container("memref"),
            "MemRefType" => ranked("memref"),
            "UnrankedMemRefType" => unranked("memref"),
            "quant::QuantizedType" => container("quantized"),
            _ => Expr::word(
                FloatKind::from_name(&format!("f{}", between(class, "Float", "Type")?))?.name(),
            ),
        });
    }
    let (_, call) = member(code)?;
    let sized =
        |method: &str, prefix: &str| Some(format!("{prefix}{}", number(call, method, ")")?));
    let bound = |test: &str, name: &str, shift: i64| {
        Some(format!("{name}({})", number(call, test, "")?.checked_add(shift)?))
    };
    let any_of = |words: &[&str]| Some(Expr::any_of(words.iter().copied().map(Expr::word)));
    match call {
        "isInteger()" => any_of(&["int"]),
        "isSignlessInteger()" => any_of(&["signless"]),
        "isSignedInteger()" => any_of(&["signed"]),
        "isUnsignedInteger()" => any_of(&["unsigned"]),
        "isIndex()" => any_of(&["index"]),
        "isIntOrIndex()" => any_of(&["int", "index"]),
        "isIntOrFloat()" => any_of(&["int", "float"]),
        "isSignlessIntOrIndex()" => any_of(&["signless", "index"]),
        "isSignlessIntOrFloat()" => any_of(&["signless", "float"]),
        "hasRank()" => any_of(&["ranked"]),
        "hasStaticShape()" => any_of(&["static"]),
        "hasTrait<ValueSemantics>()" => {
            Some(Expr::any_of([container("tensor"), container("vector")]))
        }
        _ => (sized("isSignlessInteger(", "i"))
            .or_else(|| sized("isSignedInteger(", "si"))
            .or_else(|| sized("isUnsignedInteger(", "ui"))
            .or_else(|| Some(sized("isInteger(", "int(")? + ")"))
            .or_else(|| {
                Some(
                    FloatKind::from_name(&between(call, "is", "()")?.to_lowercase())?.name().into(),
                )
            })
            .or_else(|| {
                is_shaped(code).then(|| {
                    (bound("getRank()==", "rank", 0))
                        .or_else(|| bound("getRank()>=", "min_rank", 0))
                        .or_else(|| bound("getRank()>", "min_rank", 1))
                        .or_else(|| bound("getRank()<=", "max_rank", 0))
                })?
            })
            .map(Expr::Word)
            .or_else(|| {
                Some(Expr::call(
                    "quantized",
                    Expr::Word(bound("getStorageTypeIntegralWidth()==", "int", 0)?),
                ))
            }),
    }
}

/// Whether `code` casts to one of the builtin types that have a rank.
fn is_shaped(code: &str) -> bool {
    matches!(
        member(code),
        Some(("ShapedType" | "RankedTensorType" | "TensorType" | "VectorType" | "MemRefType", _))
    )
}

pub(super) fn on_attr(code: &str) -> Option<Expr> {
    let dense_of = |element| Expr::call("dense", Expr::call("shaped", element));
    if let Some(class) = tested_class(code) {
        return Some(Expr::word(match class {
            "UnitAttr" => "unit",
            "BoolAttr" => "bool",
            "StringAttr" => "string",
            "IntegerAttr" => "integer",
            "FloatAttr" => "float",
            "DictionaryAttr" => "dict",
            "AffineMapAttr" => "affine_map",
            "IntegerSetAttr" => "integer_set",
            "LocationAttr" => "location",
            "TypedAttr" => "typed",
            "ElementsAttr" => "elements",
            "SymbolRefAttr" => "symbol",
            "FlatSymbolRefAttr" => "flat_symbol",
            "DenseBoolArrayAttr" => "array(i1)",
            "TypeAttr" => return Some(Expr::call("type", Expr::Any)),
            "ArrayAttr" => return Some(Expr::call("list", Expr::Any)),
            "DenseElementsAttr" | "DenseIntElementsAttr" => return Some(dense_of(Expr::Any)),
            "DenseFPElementsAttr" => return Some(dense_of(Expr::word("float"))),
            _ => {
                let element = between(class, "Dense", "ArrayAttr")
                    .filter(|name| name.starts_with(['I', 'F']))?;
                return Some(Expr::Word(format!("array({})", element.to_lowercase())));
            }
        }));
    }
    let on_part = |part: &str| on_type(&code.contains(part).then(|| code.replace(part, "$_self"))?);
    let of_number = on_part("cast<IntegerAttr>($_self).getType()")
        .or_else(|| on_part("cast<FloatAttr>($_self).getType()"));
    if let Some(ty) = of_number {
        // Only the name of one type is an attribute constraint too.
        return Some(ty).filter(|ty| matches!(ty, Expr::Word(name) if name == "index" || name.ends_with(char::is_numeric)));
    }
    if let Some(ty) = on_part("cast<TypeAttr>($_self).getValue()") {
        return Some(Expr::call("type", ty));
    }
    let (class, call) = member(code)?;
    if let Some(test) =
        call.strip_prefix("getType().getElementType().").filter(|_| class.starts_with("Dense"))
    {
        return on_type(&format!("$_self.{test}")).map(dense_of);
    }
    let bound = |test: &str, suffix: &str, name: &str| {
        Some(Expr::Word(format!("{name}({})", number(call, test, suffix)?)))
    };
    match (class, call) {
        ("IntegerAttr", "getValue().isStrictlyPositive()") => Some(Expr::word("min(1)")),
        ("IntegerAttr", _) => {
            bound("getInt()>=", "", "min").or_else(|| bound("getInt()<=", "", "max"))
        }
        ("ArrayAttr" | "DenseArrayAttr", _) => (bound("size()==", "", "length"))
            .or_else(|| bound("size()>=", "", "min_length"))
            .or_else(|| bound("size()<=", "", "max_length")),
        _ => bound("getType().getShape()==ArrayRef<int64_t>({", "})", "length"),
    }
}
