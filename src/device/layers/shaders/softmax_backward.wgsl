// An invocation takes one query.
struct Arguments { count: u32, positions: u32, scale: f32 }
@group(0) @binding(1) var<storage> probabilities: array<f32>; // queries × positions
@group(0) @binding(2) var<storage> d_probabilities: array<f32>; // queries × positions
@group(0) @binding(3) var<storage, read_write> d_logits: array<f32>; // queries × positions

fn run(query: u32) {
    let first = query * arguments.positions;
    let end = first + arguments.positions;
    var mean = 0.0;
    for (var at = first; at < end; at++) { mean += probabilities[at] * d_probabilities[at]; }
    for (var at = first; at < end; at++) {
        d_logits[at] = arguments.scale * probabilities[at] * (d_probabilities[at] - mean);
    }
}
