//! Turns a file's bytes into text. It is a wasm file of its own, because its tables are large and
//! are needed only when a file is opened.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use wasm_bindgen::prelude::*;

/// The detector is slow on all but plain ASCII, so it reads this much from the first other byte.
const SAMPLE_BYTES: usize = 1 << 18;

#[wasm_bindgen(getter_with_clone)]
pub struct Decoded {
    pub text: String,
    pub encoding: String,
    /// Whether some bytes mean nothing in this encoding. They are U+FFFD in `text`.
    pub is_damaged: bool,
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    if let Some((marked, _)) = Encoding::for_bom(bytes) {
        return marked;
    }
    let end = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..end], end == bytes.len());
    detector.guess(None, Utf8Detection::Allow)
}

/// Without a `label`, the encoding is guessed. Gives nothing for a label that names no encoding.
#[wasm_bindgen]
pub fn decode(bytes: &[u8], label: Option<String>) -> Option<Decoded> {
    let encoding = match label {
        Some(label) => Encoding::for_label_no_replacement(label.as_bytes())?,
        None => guess(bytes),
    };
    let (text, is_damaged) = encoding.decode_with_bom_removal(bytes);
    Some(Decoded { text: text.into_owned(), encoding: encoding.name().to_owned(), is_damaged })
}
