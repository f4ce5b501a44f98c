// An invocation takes one query, which sees the keys up to its own position.
struct Arguments { count: u32, positions: u32, scale: f32, faintest: f32 }
@group(0) @binding(1) var<storage> logits: array<f32>; // queries × positions
@group(0) @binding(2) var<storage, read_write> probabilities: array<f32>; // queries × positions
@group(0) @binding(3) var<storage, read_write> largest: array<f32>; // queries

fn odds(logit: f32, most: f32) -> f32 {
    let shifted = arguments.scale * logit - most;
    return select(exp(shifted), 0.0, shifted < arguments.faintest);
}

fn run(query: u32) {
    let first = query * arguments.positions;
    let end = first + query % arguments.positions + 1u;
    var most = logits[first];
    var invalid = false;
    for (var at = first; at < end; at++) {
        most = max(most, logits[at]);
        invalid |= is_nan(logits[at]);
    }
    invalid |= is_infinite(most);
    most *= arguments.scale;
    var total = 0.0;
    for (var at = first; at < end; at++) { total += odds(logits[at], most); }
    for (var at = first; at < first + arguments.positions; at++) {
        probabilities[at] = flagged(select(0.0, odds(logits[at], most) / total, at < end), invalid);
    }
    largest[query] = most;
}
