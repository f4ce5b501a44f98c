//! Changes that leave a document valid JSON. Changed bytes would seldom get past the syntax.

use libfuzzer_sys::{fuzz_crossover, fuzz_mutator, fuzzer_mutate};
use serde_json::{Value, json};
use std::hash::{DefaultHasher, Hash, Hasher};

#[rustfmt::skip]
const NUMBERS: &[f64] = &[
    0.0, -0.0, 1.0, -1.0, 2.0, 3.0, 5.0, 0.5, 0.999999999, 17.0, 255.0, 256.0, 1e-320, 1e-45, 1e-8, 65504.0, 1e7,
    2147483648.0, 4294967295.0, 4294967296.0, 9007199254740992.0, 1e19, 1e30, -1e30, 1e39, 1e308,
];

struct Dice(DefaultHasher);

impl Dice {
    fn new(seed: u32) -> Self {
        let mut hasher = DefaultHasher::new();
        seed.hash(&mut hasher);
        Self(hasher)
    }

    fn below(&mut self, count: usize) -> usize {
        count.hash(&mut self.0);
        self.0.finish() as usize % count
    }

    /// A JSON pointer to some part of `tree`, which is seldom the whole.
    fn place_in(&mut self, mut tree: &Value) -> String {
        let mut pointer = String::new();
        while pointer.is_empty() || self.below(6) > 0 {
            let parts: Vec<_> = match tree {
                Value::Array(items) => {
                    items.iter().enumerate().map(|(at, it)| (at.to_string(), it)).collect()
                }
                Value::Object(entries) => entries.iter().map(|(key, it)| (key.clone(), it)).collect(),
                _ => Vec::new(),
            };
            let Some((key, part)) = parts.get(self.below(parts.len().max(1))) else { break };
            (pointer, tree) = (format!("{pointer}/{key}"), part);
        }
        pointer
    }
}

fn change(value: &mut Value, dice: &mut Dice) {
    match (dice.below(8), &mut *value) {
        (0, _) => {
            *value = [json!(null), json!([]), json!({}), json!(""), json!([*value])][dice.below(5)].take()
        }
        (_, Value::Bool(flag)) => *flag = !*flag,
        (_, Value::String(text)) => {
            let mut bytes = [text.as_bytes(), &[0; 16]].concat();
            let length = fuzzer_mutate(&mut bytes, text.len(), text.len() + 16);
            *text = String::from_utf8_lossy(&bytes[..length]).into_owned();
        }
        (1..4, Value::Array(items)) if !items.is_empty() => drop(items.remove(dice.below(items.len()))),
        (_, Value::Array(items)) if !items.is_empty() => items.push(items[dice.below(items.len())].clone()),
        (_, Value::Object(entries)) => entries.retain(|_, _| dice.below(4) > 0),
        _ => *value = json!(NUMBERS[dice.below(NUMBERS.len())]),
    }
}

/// Gives the length, which is 0 if it does not fit.
fn write(tree: &Value, out: &mut [u8]) -> usize {
    let text = tree.to_string();
    out.get_mut(..text.len()).map(|out| out.copy_from_slice(text.as_bytes())).map_or(0, |()| text.len())
}

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let (mut dice, mut tree) = (Dice::new(seed), serde_json::from_slice(&data[..size]).unwrap_or(json!({})));
    let place = dice.place_in(&tree);
    tree.pointer_mut(&place).into_iter().for_each(|value| change(value, &mut dice));
    write(&tree, &mut data[..most])
});

// Grafts a part of one document onto the same place in another.
fuzz_crossover!(|host: &[u8], donor: &[u8], out: &mut [u8], seed: u32| {
    let [mut host, donor]: [Value; 2] =
        [host, donor].map(|it| serde_json::from_slice(it).unwrap_or_default());
    let place = Dice::new(seed).place_in(&donor);
    if let (Some((parent, key)), Some(part)) = (place.rsplit_once('/'), donor.pointer(&place)) {
        match host.pointer_mut(parent) {
            Some(Value::Object(entries)) => drop(entries.insert(key.to_owned(), part.clone())),
            Some(Value::Array(items)) => items.push(part.clone()),
            _ => {}
        }
    }
    write(&host, out)
});
