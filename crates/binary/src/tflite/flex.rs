//! The attributes of a composite or a custom call, as a FlexBuffer's map.

use flexbuffers::{Builder, FlexBufferType, MapBuilder, Reader, VectorBuilder};
use itertools::Itertools;
use mlir_analyzer_ir::{Attr, AttrKind, Dense, Dict, Name, Type};

use super::types::{element_code, element_type};
use crate::Result;

/// Before the key of a map that stands for a tensor.
const TENSOR: &str = "_TENSOR_V1_";
const DEEPEST: usize = 32;

pub(super) fn read(bytes: &[u8]) -> Result<Dict> {
    if bytes.is_empty() {
        return Ok(Dict::default());
    }
    // Each value takes a byte or more, unless parts are shared.
    let mut allowance = 16 * bytes.len();
    let root = Reader::get_root(bytes).ok().and_then(|root| value(&root, 0, &mut allowance));
    root.and_then(|it| it.as_dict().cloned())
        .ok_or_else(|| "an operator's attributes are damaged".into())
}

fn value(reader: &Reader<&[u8]>, depth: usize, allowance: &mut usize) -> Option<Attr> {
    *allowance = allowance.checked_sub(1 + reader.length()).filter(|_| depth < DEEPEST)?;
    Some(match reader.flexbuffer_type() {
        FlexBufferType::Null => Attr::unit(),
        FlexBufferType::Bool => Attr::bool(reader.get_bool().ok()?),
        FlexBufferType::Int | FlexBufferType::IndirectInt => Attr::i64(reader.get_i64().ok()?),
        FlexBufferType::UInt | FlexBufferType::IndirectUInt => {
            Attr::i64(reader.get_u64().ok()? as i64)
        }
        FlexBufferType::Float | FlexBufferType::IndirectFloat => {
            Attr::float(reader.get_f64().ok()?, Type::f32())
        }
        FlexBufferType::String => Attr::string(reader.get_str().ok()?),
        FlexBufferType::Blob => Attr::string(reader.get_blob().ok()?.0),
        FlexBufferType::Map => {
            let (map, mut dict) = (reader.get_map().ok()?, Dict::default());
            for index in 0..map.len() {
                let key = map.keys_vector().index(index).ok()?.get_key().ok()?;
                *allowance = allowance.checked_sub(key.len())?;
                let entry = value(&map.index(index).ok()?, depth + 1, allowance)?;
                match key.strip_prefix(TENSOR) {
                    Some(name) => dict.set(name, tensor(entry.as_dict()?)?),
                    None => dict.set(Name::new(key), entry),
                };
            }
            dict.into()
        }
        _ => {
            let list = reader.get_vector().ok()?;
            Attr::array(
                (0..list.len())
                    .map(|index| value(&list.index(index).ok()?, depth + 1, allowance))
                    .collect::<Option<Vec<_>>>()?,
            )
        }
    })
}

fn tensor(parts: &Dict) -> Option<Dense> {
    let element = element_type(parts.get("TENSOR_TYPE")?.as_int()?.try_into().ok()?)
        .filter(|it| it.width().is_some())?;
    let shape =
        parts.get("TENSOR_SHAPE")?.as_ints().filter(|sizes| sizes.iter().all(|&size| size >= 0))?;
    let (ty, data) = (Type::tensor(shape, element), parts.get("TENSOR_DATA")?.as_array()?);
    (ty.element_count()? == data.len() as i64).then_some(())?;
    Some(match element.is_float() {
        true => {
            Dense::from_floats(ty, data.iter().map(Attr::as_float).collect::<Option<Vec<_>>>()?)
        }
        false => Dense::from_ints(ty, data.iter().map(Attr::as_int).collect::<Option<Vec<_>>>()?),
    })
}

/// `None` if an attribute has no such form.
pub(super) fn write(attrs: &Dict) -> Option<Vec<u8>> {
    let mut builder = Builder::default();
    write_map(attrs, builder.start_map())?;
    Some(builder.take_buffer())
}

fn write_map(attrs: &Dict, mut map: MapBuilder<'_>) -> Option<()> {
    for (name, attr) in attrs.iter().map(|(name, attr)| (name.as_str(), attr)) {
        (!name.contains('\0')).then_some(())?;
        match attr.kind() {
            AttrKind::Unit => map.push(name, ()),
            AttrKind::Integer { .. } if let Some(flag) = attr.as_bool() => map.push(name, flag),
            AttrKind::Integer { .. } => map.push(name, attr.as_int()?),
            AttrKind::Float { .. } => map.push(name, attr.as_float()? as f32),
            AttrKind::String { .. } => map.push(name, attr.as_str()?),
            AttrKind::Array(items) => write_list(items, map.start_vector(name))?,
            AttrKind::Dict(inner) => write_map(inner, map.start_map(name))?,
            AttrKind::Dense(dense) => {
                let ints = dense.to_ints().map(|all| {
                    all.into_iter().map(|it| Attr::int(it, dense.ty().element())).collect_vec()
                });
                let data = ints.or_else(|| {
                    Some(
                        dense
                            .to_floats()?
                            .into_iter()
                            .map(|it| Attr::float(it, Type::f32()))
                            .collect(),
                    )
                })?;
                let parts = Dict::default()
                    .with("TENSOR_SHAPE", Attr::i64_list(dense.ty().shape()?.iter().copied()));
                let parts = parts
                    .with("TENSOR_TYPE", Attr::i64(element_code(dense.ty())?.into()))
                    .with("TENSOR_DATA", Attr::array(data));
                write_map(&parts, map.start_map(&[TENSOR, name].concat()))?;
            }
            _ => return None,
        }
    }
    Some(())
}

fn write_list(items: &[Attr], mut list: VectorBuilder<'_>) -> Option<()> {
    for attr in items {
        match attr.kind() {
            AttrKind::Integer { .. } if let Some(flag) = attr.as_bool() => list.push(flag),
            AttrKind::Integer { .. } => list.push(attr.as_int()?),
            AttrKind::Float { .. } => list.push(attr.as_float()? as f32),
            AttrKind::String { .. } => list.push(attr.as_str()?),
            AttrKind::Array(inner) => write_list(inner, list.start_vector())?,
            AttrKind::Dict(inner) => write_map(inner, list.start_map())?,
            _ => return None,
        }
    }
    Some(())
}
