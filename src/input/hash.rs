//! Telling whether two pieces of input are the same, without keeping either.

use super::Value;

/// The values of a typed array that are copied at once.
const BLOCK: usize = 1024;

/// A step of SplitMix64. The standard hasher would add kilobytes to every embed.
pub fn mix(hash: u64, word: u64) -> u64 {
    let bits = (hash ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

fn hash_of_text(text: &str) -> u64 {
    text.bytes().fold(mix(0, 1), |hash, byte| mix(hash, byte.into()))
}

/// Hashes an object's entries in any order, and leaves out the keys in `skipped`.
pub fn hash_of(value: &Value, skipped: &[&str]) -> u64 {
    match value {
        Value::Null => 0,
        Value::Bool(flag) => mix(mix(0, 2), (*flag).into()),
        Value::Number(number) => mix(mix(0, 3), number.to_bits()),
        Value::Text(text) | Value::Foreign(text) => hash_of_text(text),
        Value::List(items) => items.iter().fold(mix(0, 4), |hash, item| mix(hash, hash_of(item, &[]))),
        Value::Map(entries) => {
            // A null counts, since it switches LAMB's `max_grad_norm` off.
            let given = entries.iter().filter(|(key, _)| !skipped.contains(&&**key));
            let hashes = given.map(|(key, value)| mix(mix(0, hash_of_text(key)), hash_of(value, &[])));
            mix(mix(0, 5), hashes.fold(0, u64::wrapping_add))
        }
        Value::Packed(packed) => (0..packed.len()).step_by(BLOCK).fold(mix(0, 6), |hash, from| {
            let block = &mut [0.0; BLOCK][..BLOCK.min(packed.len() - from)];
            packed.copy_f64(from, block);
            block.iter().fold(hash, |hash, number| mix(hash, number.to_bits()))
        }),
    }
}
