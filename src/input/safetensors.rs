//! Named tensors in Hugging Face's safetensors format, by way of its own library.

use super::value::abridged;
use super::{Field, Numbers, Tensor, TensorInput};
use crate::error::{Code, Error, Result};
use crate::lane::Dtype;
use crate::limits::{self, Reservation};
use ::safetensors::tensor::TensorView;
use ::safetensors::{Dtype as Stored, SafeTensorError, SafeTensors};
use half::{bf16, f16};

const PATH: &str = "bytes";
/// A file begins with the length of its header, in this many bytes.
const PREFIX: usize = size_of::<u64>();
/// The header keeps the metadata under this name.
const RESERVED_NAME: &str = "__metadata__";
/// In the order of [`Dtype::ALL`].
const STORED: [Stored; 5] = [Stored::F32, Stored::F16, Stored::BF16, Stored::F64, Stored::I32];

/// A file whose header has been checked. Its tensors are converted one at a time.
pub struct Safetensors<'a> {
    /// In the order of their keys.
    pub metadata: Vec<(String, String)>,
    /// In the file's order.
    views: Vec<(String, TensorView<'a>, Dtype)>,
}

fn refusal(error: SafeTensorError) -> Error {
    match error {
        SafeTensorError::InvalidHeaderLength | SafeTensorError::MetadataIncompleteBuffer => {
            Code::SafetensorsLength.at(PATH)
        }
        SafeTensorError::InvalidOffset(name) => {
            Code::SafetensorsDamaged.at(PATH).text("name", &abridged(&name))
        }
        _ => Code::SafetensorsDamaged.at(PATH),
    }
}

/// The library would take a header of 100 MB, and many times that in memory to parse it.
fn check_header(bytes: &[u8]) -> Result<()> {
    // No header fills the upper half of its length, where the files of other formats have their text.
    let Some((length @ [.., 0, 0, 0, 0], _)) = bytes.split_first_chunk::<PREFIX>() else {
        return Err(Code::NotSafetensors.at(PATH));
    };
    if bytes[PREFIX..].trim_ascii_start().first().is_some_and(|first| *first != b'{') {
        return Err(Code::NotSafetensors.at(PATH));
    }
    limits::SAFETENSORS_HEADER.check(u64::from_le_bytes(*length) as f64, PATH).map(drop)
}

fn decoded<T, const N: usize>(bytes: &[u8], value: impl Fn([u8; N]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().map(|bytes| value(*bytes)).collect()
}

impl<'a> Safetensors<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        check_header(bytes)?;
        let (length, header) = SafeTensors::read_metadata(bytes).map_err(refusal)?;
        let mut views = Vec::new();
        for name in header.offset_keys() {
            let (info, path) =
                (header.info(&name).expect("it is listed"), format!("tensors.{}", abridged(&name)));
            let Some(format) = STORED.iter().position(|stored| *stored == info.dtype) else {
                let error = Code::WrongDtype.at(&path).text("value", &info.dtype.to_string());
                return Err(error.text("allowed", "F32, F16, BF16, F64, I32"));
            };
            limits::NESTING.check(info.shape.len() as f64, &path)?;
            limits::TENSOR_VALUES
                .check(info.shape.iter().map(|side| (*side).max(1) as f64).product(), &path)?;
            let data = &bytes[PREFIX + length..][info.data_offsets.0..info.data_offsets.1];
            let view = TensorView::new(info.dtype, info.shape.clone(), data).map_err(refusal)?;
            views.push((name, view, Dtype::ALL[format]));
        }
        let mut metadata: Vec<_> = header.metadata().clone().into_iter().flatten().collect();
        metadata.sort();
        Ok(Self { metadata, views })
    }

    pub fn tensors(&self) -> impl Iterator<Item = (&str, Tensor)> {
        self.views.iter().map(|(name, view, dtype)| {
            let data = match dtype {
                Dtype::F32 => Numbers::F32(decoded(view.data(), f32::from_le_bytes)),
                Dtype::F16 => Numbers::F32(decoded(view.data(), |it| f16::from_le_bytes(it).to_f32())),
                Dtype::Bf16 => Numbers::F32(decoded(view.data(), |it| bf16::from_le_bytes(it).to_f32())),
                Dtype::F64 => Numbers::F64(decoded(view.data(), f64::from_le_bytes)),
                Dtype::I32 => Numbers::I32(decoded(view.data(), i32::from_le_bytes)),
            };
            (name.as_str(), Tensor { data, shape: view.shape().to_vec(), dtype: *dtype })
        })
    }
}

fn dtype_of(tensor: &TensorInput) -> Dtype {
    tensor.dtype.unwrap_or(Dtype::F32)
}

fn encoded(tensor: &TensorInput) -> Result<Vec<u8>> {
    let dtype = dtype_of(tensor);
    if dtype == Dtype::I32 {
        return Ok(tensor.to_i32()?.into_iter().flat_map(i32::to_le_bytes).collect());
    }
    let values = tensor.to_f64()?;
    if let Some(at) = values.iter().position(|value| dtype.round(*value).is_infinite()) {
        return Err(tensor.not_finite(at, dtype));
    }
    let singles = values.iter().map(|value| *value as f32);
    Ok(match dtype {
        Dtype::F16 => singles.flat_map(|value| f16::from_f32(value).to_le_bytes()).collect(),
        Dtype::Bf16 => singles.flat_map(|value| bf16::from_f32(value).to_le_bytes()).collect(),
        Dtype::F32 => singles.flat_map(f32::to_le_bytes).collect(),
        _ => values.iter().flat_map(|value| value.to_le_bytes()).collect(),
    })
}

/// Each tensor is stored in its own dtype. Whatever is written can be read again.
pub fn write_safetensors(tensors: &Field, metadata: &Field) -> Result<Vec<u8>> {
    // transformers refuses a file whose metadata names no framework.
    let mut texts = vec![("format".to_owned(), "pt".to_owned())];
    for (at, key) in if metadata.is_given() { metadata.keys()? } else { Vec::new() }.into_iter().enumerate() {
        texts.push((key.to_owned(), metadata.get_near(key, at).text()?.to_owned()));
    }
    limits::SAFETENSORS_HEADER
        .check(texts.iter().map(|(_, text)| text.len() as f64).sum(), &metadata.path)?;
    let mut inputs = Vec::new();
    for (at, name) in tensors.keys()?.into_iter().enumerate() {
        let field = tensors.get_near(name, at);
        if name == RESERVED_NAME {
            return Err(Code::GivenTwice.at(&field.path).text("value", name).text("other", "metadata"));
        }
        inputs.push((name, TensorInput::read(&field)?));
    }
    let stored = |tensor: &TensorInput| STORED[dtype_of(tensor) as usize];
    let size = inputs.iter().map(|(_, tensor)| (tensor.len() * (stored(tensor).bitsize() / 8)) as f64).sum();
    limits::SAFETENSORS_BYTES.check(size, &tensors.path)?;
    // The values are held twice: by tensor, and in the file.
    let _memory = Reservation::new(2.0 * size, &tensors.path)?;
    let values = inputs.iter().map(|(_, tensor)| encoded(tensor)).collect::<Result<Vec<_>>>()?;
    let views = inputs.iter().zip(&values).map(|((name, tensor), bytes)| {
        Ok((*name, TensorView::new(stored(tensor), tensor.shape.clone(), bytes).map_err(refusal)?))
    });
    let views = views.collect::<Result<Vec<_>>>()?;
    let file = ::safetensors::serialize(views, Some(texts.into_iter().collect())).map_err(refusal)?;
    limits::SAFETENSORS_BYTES.check(file.len() as f64, &tensors.path)?;
    check_header(&file).map(|()| file)
}
