//! Constraints on types.

use mlir_analyzer_ir::{DYNAMIC, Name, Signedness, Type, TypeKind};

use super::{Formula, Number, all, alternatives, is_named};

/// The types that an operand or a result may have.
#[derive(Clone, Debug)]
pub struct TypeConstraint(pub(crate) Formula<TypeTest>);

#[derive(Clone, Debug)]
pub(crate) enum TypeTest {
    Exactly(Type),
    /// Any signedness if there is none, and any width if there are none.
    Integer(Option<Signedness>, Vec<u32>),
    Float,
    Function,
    Container(Container, Box<Formula<TypeTest>>),
    Element(Box<Formula<TypeTest>>),
    Nested(Box<Formula<TypeTest>>),
    Quantized(Box<Formula<TypeTest>>),
    PerAxis,
    Ranked,
    Static,
    Rank(Vec<usize>),
    MinRank(usize),
    MaxRank(usize),
    Dialect(Name),
    /// The same, and a format shows it without its name.
    Stripped(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Container {
    Complex,
    Tensor,
    MemRef,
    Vector,
    Shaped,
    Tuple,
}

impl TypeConstraint {
    /// Whether `ty` is allowed; `None` if that cannot be told.
    pub fn check(&self, ty: Type) -> Option<bool> {
        self.0.check(ty)
    }

    /// Words that can follow "must be".
    pub fn description(&self) -> String {
        self.0.words()
    }

    /// The one type that is allowed, if there is just one.
    pub fn only_type(&self) -> Option<Type> {
        self.0.only_type()
    }

    pub(crate) fn stripped(&self) -> Option<Name> {
        self.0.find_required(&|test| {
            if let TypeTest::Stripped(name) = test { Some(*name) } else { None }
        })
    }
}

impl Formula<TypeTest> {
    pub(super) fn check(&self, ty: Type) -> Option<bool> {
        self.evaluate(&|test| test.check(ty))
    }

    pub(super) fn words(&self) -> String {
        self.describe(Number::Singular, &TypeTest::describe)
    }

    fn only_type(&self) -> Option<Type> {
        self.find_required(&|test| match test {
            TypeTest::Exactly(ty) => Some(*ty),
            TypeTest::Integer(Some(signedness), widths) if widths.len() == 1 => {
                Some(Type::integer(widths[0], *signedness))
            }
            TypeTest::Container(Container::Complex, part) => part.only_type().map(Type::complex),
            _ => None,
        })
    }
}

impl TypeTest {
    fn check(&self, ty: Type) -> Option<bool> {
        if ty.is_unknown() {
            return None;
        }
        // Any dialect can make a type of its own a float or a shaped type.
        let foreign = ty.as_dialect().is_some_and(|value| value.params().is_none());
        let unless_foreign = |holds: bool| (!foreign).then_some(holds);
        let shape = |test: &dyn Fn(&[i64]) -> bool| unless_foreign(ty.shape().is_some_and(test));
        match self {
            TypeTest::Exactly(wanted) if ty == *wanted => Some(true),
            TypeTest::Exactly(wanted) => (!ty.may_equal(*wanted)).then_some(false),
            TypeTest::Integer(signedness, widths) => {
                Some(ty.as_integer().is_some_and(|(width, has)| {
                    signedness.is_none_or(|wanted| wanted == has)
                        && (widths.is_empty() || widths.contains(&width))
                }))
            }
            TypeTest::Float => unless_foreign(ty.is_float()),
            TypeTest::Function => Some(ty.as_function().is_some()),
            TypeTest::Container(container, inner) => match (container, ty.kind()) {
                (Container::Complex, TypeKind::Complex(element))
                | (Container::Tensor | Container::Shaped, TypeKind::Tensor { element, .. })
                | (Container::MemRef | Container::Shaped, TypeKind::MemRef { element, .. })
                | (Container::Vector | Container::Shaped, TypeKind::Vector { element, .. }) => {
                    inner.check(*element)
                }
                (Container::Tuple, TypeKind::Tuple(members)) => {
                    all(members.iter().map(|&member| inner.check(member)))
                }
                (Container::Shaped, _) => unless_foreign(false),
                _ => Some(false),
            },
            TypeTest::Element(inner) => {
                inner.check(ty.element()).filter(|&holds| holds || !foreign)
            }
            TypeTest::Nested(inner) => match ty.as_tuple() {
                Some(members) => mlir_analyzer_ir::with_stack(|| {
                    all(members.iter().map(|&member| self.check(member)))
                }),
                None => inner.check(ty),
            },
            TypeTest::Quantized(storage) => match ty.as_dialect() {
                Some(value) if value.name().dialect() == "quant" => match value.param("storage") {
                    Some(ty) => storage.check(ty.as_type()?),
                    None => matches!(**storage, Formula::Any).then_some(true),
                },
                _ => unless_foreign(false),
            },
            TypeTest::PerAxis => match ty.as_dialect() {
                Some(value) if value.name().dialect() == "quant" => {
                    Some(value.params()?.contains("axis"))
                }
                _ => Some(false),
            },
            TypeTest::Ranked => shape(&|_| true),
            TypeTest::Static => shape(&|shape| !shape.contains(&DYNAMIC)),
            TypeTest::Rank(ranks) => shape(&|shape| ranks.contains(&shape.len())),
            TypeTest::MinRank(rank) => shape(&|shape| shape.len() >= *rank),
            TypeTest::MaxRank(rank) => shape(&|shape| shape.len() <= *rank),
            TypeTest::Stripped(name) if name.mnemonic().is_empty() => None,
            TypeTest::Dialect(name) | TypeTest::Stripped(name) => {
                ty.as_dialect().map_or(Some(false), |value| is_named(value, *name))
            }
        }
    }

    fn describe(&self, number: Number) -> String {
        match self {
            TypeTest::Exactly(ty) => ty.to_string(),
            TypeTest::Integer(signedness, widths) => {
                let noun = number.noun(match signedness {
                    None => "integer",
                    Some(Signedness::Signless) => "signless integer",
                    Some(Signedness::Signed) => "signed integer",
                    Some(Signedness::Unsigned) => "unsigned integer",
                });
                if widths.is_empty() {
                    noun
                } else {
                    format!("{noun} of {} bits", alternatives(widths.iter()))
                }
            }
            TypeTest::Float => number.noun("float"),
            TypeTest::Function => number.noun("function"),
            TypeTest::Container(container, inner) => {
                let noun = number.noun(match container {
                    Container::Complex => "complex number",
                    Container::Tensor => "tensor",
                    Container::MemRef => "memref",
                    Container::Vector => "vector",
                    Container::Shaped => "shaped type",
                    Container::Tuple => "tuple",
                });
                inner.describe_elements(noun, &TypeTest::describe)
            }
            TypeTest::Element(inner) => inner.describe_elements("made".into(), &TypeTest::describe),
            TypeTest::Nested(inner) => {
                format!("{}, or tuples of such", inner.describe(number, &TypeTest::describe))
            }
            TypeTest::Quantized(storage) => {
                storage.describe_elements(number.noun("quantized type"), &TypeTest::describe)
            }
            TypeTest::PerAxis => "quantized per axis".into(),
            TypeTest::Ranked => "of known rank".into(),
            TypeTest::Static => "of static shape".into(),
            TypeTest::Rank(ranks) => format!("of rank {}", alternatives(ranks.iter())),
            TypeTest::MinRank(rank) => format!("of rank {rank} or more"),
            TypeTest::MaxRank(rank) => format!("of rank {rank} or less"),
            TypeTest::Stripped(name) if name.mnemonic().is_empty() => {
                format!("what `{name}` allows")
            }
            TypeTest::Dialect(name) | TypeTest::Stripped(name) => format!("!{name}"),
        }
    }
}
