//! Attributes: immutable values that are cheap to clone and compare by structure.

use std::sync::Arc;

use smol_str::SmolStr;

use crate::{AffineMap, Dense, DialectValue, Dict, IntegerSet, Location, Signedness, Type};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Attr(Arc<AttrKind>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttrKind {
    Unit,
    /// Booleans are the `i1` values 0 and 1. Other signless values are sign-extended.
    Integer {
        value: i128,
        ty: Type,
    },
    Float {
        bits: u128,
        ty: Type,
    },
    /// MLIR's strings are bytes, and need not be UTF-8.
    String {
        bytes: Box<[u8]>,
        ty: Option<Type>,
    },
    Type(Type),
    Array(Vec<Attr>),
    Dict(Dict),
    /// `@outer::@inner`; never empty.
    Symbol(Vec<SmolStr>),
    /// `array<i64: 1, 2>`, holding the bits of each number as [`AttrKind::Integer`] would.
    DenseArray {
        element: Type,
        values: Vec<i64>,
    },
    Dense(Dense),
    /// `dense_resource<key>`.
    Resource {
        key: SmolStr,
        ty: Type,
    },
    Sparse {
        indices: Box<Dense>,
        values: Box<Dense>,
        ty: Type,
    },
    AffineMap(AffineMap),
    IntegerSet(IntegerSet),
    /// A memref's layout; any number may be [`crate::DYNAMIC`].
    Strided {
        strides: Vec<i64>,
        offset: i64,
    },
    Distinct {
        id: u64,
        value: Attr,
    },
    Location(Location),
    /// `ty` is set when the spelling ends in `: type`.
    Dialect {
        value: DialectValue,
        ty: Option<Type>,
    },
    /// Valid text whose value has no other form here, such as an integer of over 128 bits.
    Verbatim {
        text: Box<str>,
        ty: Option<Type>,
    },
}

/// `value` as an integer of type `ty` holds it: cut to its width, and sign-extended unless it is
/// unsigned or a boolean.
pub fn wrap_integer(value: i128, ty: Type) -> i128 {
    let (width, signedness) = ty.as_integer().unwrap_or((64, Signedness::Signless));
    match width {
        0 => 0,
        128.. => value,
        _ if signedness == Signedness::Unsigned || ty.is_int(1) => {
            (value as u128 & ((1 << width) - 1)) as i128
        }
        _ => value << (128 - width) >> (128 - width),
    }
}

impl Attr {
    pub fn new(kind: AttrKind) -> Attr {
        Attr(Arc::new(kind))
    }

    #[inline]
    pub fn kind(&self) -> &AttrKind {
        &self.0
    }

    pub fn unit() -> Attr {
        Attr::new(AttrKind::Unit)
    }

    pub fn bool(value: bool) -> Attr {
        Attr::int(value, Type::int(1))
    }

    pub fn int(value: impl Into<i128>, ty: Type) -> Attr {
        Attr::new(AttrKind::Integer { value: wrap_integer(value.into(), ty), ty })
    }

    pub fn i32(value: i32) -> Attr {
        Attr::int(value, Type::int(32))
    }

    pub fn i64(value: i64) -> Attr {
        Attr::int(value, Type::int(64))
    }

    pub fn index(value: i64) -> Attr {
        Attr::int(value, Type::index())
    }

    /// `value` rounded to `ty`, a float type.
    pub fn float(value: f64, ty: Type) -> Attr {
        let bits = ty.as_float().map_or(0, |kind| kind.encode(value));
        Attr::new(AttrKind::Float { bits, ty })
    }

    pub fn string(text: impl AsRef<[u8]>) -> Attr {
        Attr::new(AttrKind::String { bytes: text.as_ref().into(), ty: None })
    }

    pub fn symbol(name: impl Into<SmolStr>) -> Attr {
        Attr::new(AttrKind::Symbol(vec![name.into()]))
    }

    pub fn array(items: impl IntoIterator<Item = Attr>) -> Attr {
        Attr::new(AttrKind::Array(items.into_iter().collect()))
    }

    /// `[1, 2]`.
    pub fn i64_list(values: impl IntoIterator<Item = i64>) -> Attr {
        Attr::array(values.into_iter().map(Attr::i64))
    }

    /// `array<i64: 1, 2>`, or of another integer type.
    pub fn dense_array(element: Type, values: impl IntoIterator<Item = i64>) -> Attr {
        Attr::new(AttrKind::DenseArray { element, values: values.into_iter().collect() })
    }

    pub fn i64_array(values: impl IntoIterator<Item = i64>) -> Attr {
        Attr::dense_array(Type::int(64), values)
    }

    pub fn i32_array(values: impl IntoIterator<Item = i64>) -> Attr {
        Attr::dense_array(Type::int(32), values)
    }

    pub fn is_unit(&self) -> bool {
        matches!(*self.0, AttrKind::Unit)
    }

    pub fn as_bool(&self) -> Option<bool> {
        match *self.0 {
            AttrKind::Integer { value, ty } if ty.is_int(1) => Some(value != 0),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match *self.0 {
            AttrKind::Integer { value, .. } => value.try_into().ok(),
            _ => None,
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        match *self.0 {
            AttrKind::Float { bits, ty } => Some(ty.as_float()?.decode(bits)),
            _ => None,
        }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        match &*self.0 {
            AttrKind::String { bytes, .. } => Some(bytes),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        std::str::from_utf8(self.as_bytes()?).ok()
    }

    /// The type that a type attribute holds.
    pub fn as_type(&self) -> Option<Type> {
        match *self.0 {
            AttrKind::Type(ty) => Some(ty),
            _ => None,
        }
    }

    pub fn as_array(&self) -> Option<&[Attr]> {
        match &*self.0 {
            AttrKind::Array(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_dict(&self) -> Option<&Dict> {
        match &*self.0 {
            AttrKind::Dict(dict) => Some(dict),
            _ => None,
        }
    }

    #[inline]
    pub fn as_symbol_path(&self) -> Option<&[SmolStr]> {
        match &*self.0 {
            AttrKind::Symbol(path) => Some(path),
            _ => None,
        }
    }

    /// The name in a symbol reference that is not nested.
    pub fn as_symbol(&self) -> Option<&str> {
        match self.as_symbol_path()? {
            [name] => Some(name),
            _ => None,
        }
    }

    #[inline]
    pub fn as_dense(&self) -> Option<&Dense> {
        match &*self.0 {
            AttrKind::Dense(dense) => Some(dense),
            _ => None,
        }
    }

    pub fn as_affine_map(&self) -> Option<&AffineMap> {
        match &*self.0 {
            AttrKind::AffineMap(map) => Some(map),
            _ => None,
        }
    }

    pub fn as_location(&self) -> Option<&Location> {
        match &*self.0 {
            AttrKind::Location(location) => Some(location),
            _ => None,
        }
    }

    pub fn as_dialect(&self) -> Option<&DialectValue> {
        match &*self.0 {
            AttrKind::Dialect { value, .. } => Some(value),
            _ => None,
        }
    }

    /// A parameter of a dialect attribute.
    pub fn param(&self, name: &str) -> Option<&Attr> {
        self.as_dialect()?.param(name)
    }

    /// The case of an enumeration, be it a string or a dialect attribute (whose one parameter is
    /// `value`). Flags are joined as they are printed.
    pub fn as_case(&self) -> Option<&str> {
        self.param("value").unwrap_or(self).as_str()
    }

    /// The integers of a list in any of its spellings: `[1, 2]`, `array<i64: 1, 2>` or
    /// `dense<[1, 2]>`.
    pub fn as_ints(&self) -> Option<Vec<i64>> {
        match &*self.0 {
            AttrKind::Array(items) => items.iter().map(Attr::as_int).collect(),
            AttrKind::DenseArray { element, values } if !element.is_float() => Some(values.clone()),
            AttrKind::Dense(dense) => dense.to_ints(),
            _ => None,
        }
    }

    /// The type of the value, for attributes that have one.
    pub fn value_type(&self) -> Option<Type> {
        match &*self.0 {
            AttrKind::Integer { ty, .. }
            | AttrKind::Float { ty, .. }
            | AttrKind::Resource { ty, .. }
            | AttrKind::Sparse { ty, .. } => Some(*ty),
            AttrKind::Dense(dense) => Some(dense.ty()),
            AttrKind::String { ty, .. }
            | AttrKind::Dialect { ty, .. }
            | AttrKind::Verbatim { ty, .. } => *ty,
            _ => None,
        }
    }

    /// Whether the attribute is known only by its spelling; see [`Type::is_opaque`].
    pub fn is_opaque(&self) -> bool {
        match &*self.0 {
            AttrKind::Dialect { value, .. } => value.is_opaque(),
            AttrKind::Verbatim { .. } => true,
            AttrKind::Type(ty) => ty.is_opaque(),
            AttrKind::Array(items) => items.iter().any(Attr::is_opaque),
            _ => false,
        }
    }

    /// Calls `visit` on this attribute and on every one nested in it, outermost first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Attr)) {
        visit(self);
        let entries = match &*self.0 {
            AttrKind::Array(items) => return items.iter().for_each(|item| item.walk(visit)),
            AttrKind::Distinct { value, .. } => return value.walk(visit),
            AttrKind::Location(location) => return location.children().for_each(|c| c.walk(visit)),
            AttrKind::Dict(dict) => Some(dict),
            AttrKind::Dialect { value, .. } => value.params(),
            _ => None,
        };
        entries.into_iter().flat_map(Dict::iter).for_each(|(_, value)| value.walk(visit));
    }
}

impl From<Type> for Attr {
    fn from(ty: Type) -> Attr {
        Attr::new(AttrKind::Type(ty))
    }
}

impl From<Dict> for Attr {
    fn from(dict: Dict) -> Attr {
        Attr::new(AttrKind::Dict(dict))
    }
}

impl From<Dense> for Attr {
    fn from(dense: Dense) -> Attr {
        Attr::new(AttrKind::Dense(dense))
    }
}

impl From<AffineMap> for Attr {
    fn from(map: AffineMap) -> Attr {
        Attr::new(AttrKind::AffineMap(map))
    }
}

impl From<Location> for Attr {
    fn from(location: Location) -> Attr {
        Attr::new(AttrKind::Location(location))
    }
}

impl From<DialectValue> for Attr {
    fn from(value: DialectValue) -> Attr {
        Attr::new(AttrKind::Dialect { value, ty: None })
    }
}
