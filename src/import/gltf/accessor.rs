//! The numbers that a glTF keeps in its buffers.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use percent_encoding::percent_decode_str;

use super::{Document, Json};
use crate::Shape;
use crate::import::{LARGEST_FILE, Refusal, confine};

/// An accessor without a buffer may declare any count at no cost to the file.
const MOST_ROWS: usize = 3 * Shape::MOST_TRIANGLES;

/// How an accessor's numbers are stored.
#[derive(Clone, Copy)]
struct Component {
    bytes: usize,
    read: fn(&[u8]) -> f64,
    /// What a normalised 1 is stored as.
    full: f64,
}

impl Component {
    fn of(holder: &Json) -> Result<Self, Refusal> {
        macro_rules! stored_as {
            ($type:ty) => {
                Self {
                    bytes: size_of::<$type>(),
                    read: |bytes| {
                        bytes.try_into().map_or(0.0, |it| <$type>::from_le_bytes(it).into())
                    },
                    full: <$type>::MAX.into(),
                }
            };
        }
        let kind = holder.key("componentType");
        Ok(match kind.whole()? {
            Some(5120) => stored_as!(i8),
            Some(5121) => stored_as!(u8),
            Some(5122) => stored_as!(i16),
            Some(5123) => stored_as!(u16),
            Some(5125) => stored_as!(u32),
            Some(5126) => Self { full: 1.0, ..stored_as!(f32) },
            _ => return Err(kind.refuse("glTF has no such type; export the file again")),
        })
    }
}

impl Document {
    /// The rows of the accessor whose index `reference` is. Each must have `N` numbers.
    pub fn accessor<const N: usize>(&self, reference: &Json) -> Result<Vec<[f64; N]>, Refusal> {
        let list = self.list("accessors");
        let accessor = list.at(reference.required(reference.index_in(&list)?)?);
        let kinds = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        if !kinds.contains(&(accessor.key("type").text().unwrap_or_default(), N)) {
            return Err(accessor.refuse(format!("its type does not have {N} numbers; mend it")));
        }
        let component = Component::of(&accessor)?;
        let mut numbers = self.rows(&accessor, component, count_of(&accessor)?, N)?;
        let sparse = accessor.key("sparse");
        if sparse.is_given() {
            let (count, indices) = (count_of(&sparse)?, sparse.key("indices"));
            let places = self.rows(&indices, Component::of(&indices)?, count, 1)?;
            let values = self.rows(&sparse.key("values"), component, count, N)?;
            for (place, value) in places.into_iter().zip(values.chunks(N)) {
                let row = numbers.chunks_mut(N).nth(place as usize);
                row.ok_or_else(|| indices.refuse("one is out of range"))?.copy_from_slice(value);
            }
        }
        if accessor.key("normalized").is_true() {
            numbers.iter_mut().for_each(|number| *number = (*number / component.full).max(-1.0));
        }
        if !numbers.iter().all(|number| number.is_finite()) {
            return Err(accessor.refuse("it holds a number that is not finite; mend it"));
        }
        Ok(numbers.as_chunks().0.to_vec())
    }

    /// `count` rows of `width` numbers from the view that `holder` names, or zeros if it names none.
    fn rows(
        &self,
        holder: &Json,
        component: Component,
        count: usize,
        width: usize,
    ) -> Result<Vec<f64>, Refusal> {
        self.spend(holder, 4 * count * width)?;
        let view = holder.key("bufferView").entry_of(&self.list("bufferViews"))?;
        if !view.is_given() || count == 0 {
            return Ok(vec![0.0; count * width]);
        }
        if ["EXT_meshopt_compression", "KHR_meshopt_compression"]
            .iter()
            .any(|name| view.extension(name).is_given())
        {
            return Err(view.refuse("meshopt compression is not read; export without it"));
        }
        let whole = |json: &Json, key| json.key(key).whole().map(Option::unwrap_or_default);
        let (size, buffer) = (width * component.bytes, self.buffer(&view.key("buffer"))?);
        let stride = whole(&view, "byteStride")?.max(size);
        let (start, length) = (whole(&view, "byteOffset")?, whole(&view, "byteLength")?);
        let offset = whole(holder, "byteOffset")?;
        let needed = stride.saturating_mul(count - 1).saturating_add(size);
        let bytes =
            buffer.get(start..).and_then(|it| it.get(..length)?.get(offset..)?.get(..needed));
        let bytes = bytes.ok_or_else(|| {
            holder
                .refuse(format!("its {count} entries pass the end of its buffer; export it again"))
        })?;
        let rows = bytes.chunks(stride).flat_map(|row| row[..size].chunks(component.bytes));
        Ok(rows.map(component.read).collect())
    }

    fn buffer(&self, reference: &Json) -> Result<&[u8], Refusal> {
        let list = self.list("buffers");
        let index = reference.required(reference.index_in(&list)?)?;
        if let Some(bytes) = self.buffers[index].get() {
            return Ok(bytes);
        }
        let uri = list.at(index).key("uri");
        let Some(text) = uri.text() else { return uri.required(self.binary.as_deref()) };
        let bytes = match text.strip_prefix("data:") {
            Some(data) => data
                .split_once(";base64,")
                .and_then(|(_, digits)| STANDARD_PAD_INDIFFERENT.decode(digits).ok())
                .ok_or_else(|| "its data is not base64; export the file again".to_owned()),
            None => {
                let name = percent_decode_str(text).decode_utf8_lossy();
                confine::raw_data(&self.folder, &name, &self.loader)
            }
        };
        let bytes = bytes.map_err(|why| uri.refuse(why))?;
        self.spend(&uri, bytes.len())?;
        Ok(self.buffers[index].get_or_init(|| bytes))
    }

    /// Many entries may name the same data, so the work is bounded in all.
    pub(super) fn spend(&self, on: &Json, bytes: usize) -> Result<(), Refusal> {
        self.spent.set(self.spent.get() + bytes as u64);
        match self.spent.get() <= LARGEST_FILE {
            true => Ok(()),
            false => Err(on.refuse("the data in use is past the limit of 1 GiB; simplify it")),
        }
    }
}

fn count_of(holder: &Json) -> Result<usize, Refusal> {
    let count = holder.key("count");
    match count.required(count.whole()?)? {
        rows @ 0..=MOST_ROWS => Ok(rows),
        rows => Err(count.refuse(format!("{rows} is past the limit of {MOST_ROWS}; simplify it"))),
    }
}
