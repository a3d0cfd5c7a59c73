//! The numbers in a glTF file's buffers.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::Arc;

use base64::Engine;
use playcrew_project::{Error, Result};

use super::document::{Accessor, Document, numbered};
use super::meshopt::CompressedView;
use crate::geometry::{check_triangles, invalid_model};
use crate::model::file::Fetch;

pub enum UriContent {
    Inline(Arc<[u8]>),
    File(String),
}

impl UriContent {
    pub fn of(uri: &str) -> Result<Self> {
        Ok(match uri.strip_prefix("data:").and_then(|it| it.split_once(',')) {
            Some((_, data)) => Self::Inline(
                base64::prelude::BASE64_STANDARD.decode(data).map_err(invalid_model)?.into(),
            ),
            None => {
                Self::File(percent_encoding::percent_decode_str(uri).decode_utf8_lossy().into())
            }
        })
    }
}

/// How one number is stored.
#[derive(Clone, Copy)]
struct Encoding {
    size: usize,
    /// What a normalised integer is divided by.
    largest: f64,
    read: fn(&[u8]) -> f64,
}

impl Encoding {
    fn of(component_type: u32) -> Result<Self> {
        macro_rules! stored_as {
            ($kind:ty, $largest:expr) => {
                Self {
                    size: size_of::<$kind>(),
                    largest: $largest.into(),
                    read: |it| <$kind>::from_le_bytes(std::array::from_fn(|at| it[at])).into(),
                }
            };
        }
        Ok(match component_type {
            5120 => stored_as!(i8, i8::MAX),
            5121 => stored_as!(u8, u8::MAX),
            5122 => stored_as!(i16, i16::MAX),
            5123 => stored_as!(u16, u16::MAX),
            5125 => stored_as!(u32, u32::MAX),
            5126 => stored_as!(f32, 1),
            _ => return Err(unreadable()),
        })
    }
}

fn unreadable() -> Error {
    invalid_model("its data is cut short or of the wrong type")
}

impl Accessor {
    /// The value that a stored number stands for.
    pub fn value_of(&self, stored: f64) -> f64 {
        match Encoding::of(self.component_type) {
            Ok(it) if self.normalized => (stored / it.largest).max(-1.0),
            _ => stored,
        }
    }

    fn width(&self) -> usize {
        let widths = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)];
        widths.iter().find(|it| it.0 == self.kind).map_or(0, |it| it.1)
    }
}

pub struct Data<'a> {
    pub document: &'a Document,
    /// A buffer that cannot be loaded is an error only once it is used.
    buffers: Vec<Result<Arc<[u8]>>>,
    decompressed: Vec<OnceCell<Result<Vec<u8>>>>,
}

impl<'a> Data<'a> {
    pub fn new(document: &'a Document, mut binary: Option<Cow<[u8]>>, fetch: Fetch) -> Self {
        let missing = || invalid_model("it is cut short: its binary part is missing");
        let buffers = document.buffers.iter().map(|buffer| match &buffer.uri {
            None => binary.take().map(Arc::from).ok_or_else(missing),
            Some(uri) => match UriContent::of(uri)? {
                UriContent::Inline(bytes) => Ok(bytes),
                UriContent::File(name) => fetch("buffer", &name),
            },
        });
        let decompressed = document.buffer_views.iter().map(|_| OnceCell::new()).collect();
        Self { document, buffers: buffers.collect(), decompressed }
    }

    fn bytes(&self, buffer: usize, offset: usize, length: usize) -> Result<&[u8]> {
        let all = numbered(&self.buffers, buffer, "a buffer")?.as_ref().map_err(Error::clone)?;
        all.get(offset..).and_then(|it| it.get(..length)).ok_or_else(unreadable)
    }

    pub fn view(&self, number: usize) -> Result<&[u8]> {
        let view = numbered(&self.document.buffer_views, number, "a buffer view")?;
        let Some(it) = CompressedView::of(view)? else {
            return self.bytes(view.buffer, view.byte_offset, view.byte_length);
        };
        let decode = || it.decode(self.bytes(it.buffer, it.byte_offset, it.byte_length)?);
        self.decompressed[number].get_or_init(decode).as_deref().map_err(Error::clone)
    }

    /// `count` elements of `size` bytes each.
    fn elements(
        &self,
        (view, offset): (usize, usize),
        count: usize,
        size: usize,
    ) -> Result<impl Iterator<Item = &[u8]>> {
        let bytes = self.view(view)?.get(offset..).ok_or_else(unreadable)?;
        let stride = self.document.buffer_views[view].byte_stride.unwrap_or(size).max(size);
        let available = bytes.len().checked_sub(size).map_or(0, |rest| rest / stride + 1);
        if available < count {
            return Err(unreadable());
        }
        Ok(bytes.chunks(stride).take(count))
    }

    pub fn accessor(&self, number: usize) -> Result<&'a Accessor> {
        numbered(&self.document.accessors, number, "an accessor")
    }

    /// The first `N` numbers of each of an accessor's elements.
    fn read<T: Copy, const N: usize>(
        &self,
        number: usize,
        convert: fn(f64) -> T,
    ) -> Result<Vec<[T; N]>> {
        let accessor = self.accessor(number)?;
        let encoding = Encoding::of(accessor.component_type)?;
        if accessor.width() < N {
            return Err(unreadable());
        }
        check_triangles(accessor.count / 3)?;
        let size = accessor.width() * encoding.size;
        let element = |bytes: &[u8]| {
            std::array::from_fn(|at| {
                convert(accessor.value_of((encoding.read)(&bytes[at * encoding.size..])))
            })
        };
        let mut all = match accessor.buffer_view {
            Some(view) => self
                .elements((view, accessor.byte_offset), accessor.count, size)?
                .map(element)
                .collect(),
            None => vec![[convert(0.0); N]; accessor.count],
        };
        if let Some(sparse) = &accessor.sparse {
            let (indices, values) = (&sparse.indices, &sparse.values);
            let index = Encoding::of(indices.component_type)?;
            let indices = self.elements(
                (indices.buffer_view, indices.byte_offset),
                sparse.count,
                index.size,
            )?;
            let values =
                self.elements((values.buffer_view, values.byte_offset), sparse.count, size)?;
            for (at, bytes) in indices.zip(values) {
                *all.get_mut((index.read)(at) as usize).ok_or_else(unreadable)? = element(bytes);
            }
        }
        Ok(all)
    }

    pub fn numbers<const N: usize>(&self, accessor: usize) -> Result<Vec<[f32; N]>> {
        self.read(accessor, |it| it as f32)
    }

    pub fn indices(&self, accessor: usize) -> Result<Vec<u32>> {
        self.read::<_, 1>(accessor, |it| it as u32).map(Vec::into_flattened)
    }
}
