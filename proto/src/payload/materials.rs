//! Material definitions, sorted by name and laid out in columns so that they compress well.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use voxhold_voxel::{Class, Material, MaterialId, varint};

use crate::message::Materials;
use crate::{Refusal, limits};

/// Ends a name. UTF-8 never holds it.
const END: u8 = 0xff;
/// The longest prefix that a name shares with the one before.
const MAX_SHARED: usize = END as usize - 1;
const LOOK_BYTES: usize = 4;

/// Packs up to [`limits::MATERIALS_PER_MESSAGE`] definitions, with or without their names.
pub fn write<'a>(
    definitions: impl IntoIterator<Item = (MaterialId, &'a Material)>,
    named: bool,
) -> Materials {
    let mut definitions: Vec<_> = definitions.into_iter().collect();
    definitions.sort_unstable_by_key(|&(id, material)| (named.then_some(&material.name), id));
    let (mut ids, mut looks, mut names) = (Vec::new(), Vec::new(), Vec::new());
    let (mut last_id, mut last_name) = (0, &[][..]);
    for (id, material) in definitions {
        varint::write_signed(&mut ids, i64::from(id) - last_id);
        last_id = id.into();
        looks.extend(material.color.into_iter().chain([material.class as u8]));
        if named {
            let name = material.name.as_bytes();
            let pairs = name.iter().zip(last_name).take(MAX_SHARED);
            let shared = pairs.take_while(|(a, b)| a == b).count();
            names.push(shared as u8);
            names.extend_from_slice(&name[shared..]);
            names.push(END);
            last_name = name;
        }
    }
    Materials { zstd: false, ids: ids.into(), looks: looks.into(), names: names.into() }
}

/// What [`write()`] gave, compressed at this zstd level if that makes it smaller.
#[cfg(feature = "zstd")]
pub fn compress(plain: Materials, level: i32) -> Materials {
    let column = |bytes: &[u8]| zstd::bulk::compress(bytes, level).map(Into::into).ok();
    match [&plain.ids, &plain.looks, &plain.names].map(|bytes| column(bytes)) {
        [Some(ids), Some(looks), Some(names)] => {
            core::cmp::min_by_key(plain, Materials { zstd: true, ids, looks, names }, size)
        }
        _ => plain,
    }
}

/// The bytes of a message's columns.
pub fn size(message: &Materials) -> usize {
    message.ids.len() + message.looks.len() + message.names.len()
}

/// Calls `define` with each definition. A name is empty if the message has none.
pub fn read(message: &Materials, define: impl FnMut(MaterialId, &Material)) -> Result<(), Refusal> {
    read_columns(message, define).ok_or_else(|| Refusal::malformed("materials"))
}

fn read_columns(message: &Materials, mut define: impl FnMut(MaterialId, &Material)) -> Option<()> {
    let ids = column(&message.ids, message.zstd, 5)?;
    let looks = column(&message.looks, message.zstd, LOOK_BYTES)?;
    let names = column(&message.names, message.zstd, limits::MATERIAL_NAME_BYTES + 2)?;
    let (named, mut ids, mut names) = (!names.is_empty(), &ids[..], &names[..]);
    let (looks, spare) = looks.as_chunks::<LOOK_BYTES>();
    let (mut id, mut name) = (0i64, Vec::new());
    for &[red, green, blue, class] in looks {
        id = id.checked_add(varint::read_signed(&mut ids)?)?;
        if named {
            let shared = usize::from(*names.split_off_first()?);
            let length = names.iter().position(|&byte| byte == END)?;
            (shared <= name.len() && shared + length <= limits::MATERIAL_NAME_BYTES)
                .then_some(())?;
            name.truncate(shared);
            name.extend_from_slice(&names.split_off(..=length)?[..length]);
        }
        let name = str::from_utf8(&name).ok()?.into();
        let material =
            Material { name, color: [red, green, blue], class: Class::from_code(class)? };
        define(id.try_into().ok()?, &material);
    }
    (ids.is_empty() && names.is_empty() && spare.is_empty()).then_some(())
}

/// A column's plain bytes, if they are at most `each` for every definition that a message may have.
fn column(bytes: &[u8], zstd: bool, each: usize) -> Option<Cow<'_, [u8]>> {
    let limit = each * limits::MATERIALS_PER_MESSAGE;
    #[cfg(feature = "zstd")]
    if zstd {
        let size = zstd::zstd_safe::get_frame_content_size(bytes).ok()??;
        let size = usize::try_from(size).ok().filter(|&size| size <= limit)?;
        return zstd::bulk::decompress(bytes, size).ok().map(Cow::Owned);
    }
    (!zstd && bytes.len() <= limit).then_some(bytes.into())
}
