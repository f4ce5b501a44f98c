// Subtracts from each row its mean.
@group(0) @binding(1) var<storage, read_write> values: array<f32>;
@group(0) @binding(2) var<storage, read_write> means: array<f32>;

fn run(row: u32, lane: u32) {
    let first = row * arguments.columns + lane;
    let end = (row + 1u) * arguments.columns;
    var sum = 0.0;
    for (var at = first; at < end; at += LANES) { sum += values[at]; }
    let mean = row_means(lane, vec2(sum)).x;
    for (var at = first; at < end; at += LANES) { values[at] -= mean; }
    if lane == 0u { means[row] = mean; }
}
