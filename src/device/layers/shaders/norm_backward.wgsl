@group(0) @binding(1) var<storage> d_outputs: array<f32>; // rows × columns
@group(0) @binding(2) var<storage> weight: array<f32>; // columns
@group(0) @binding(3) var<storage> normalized: array<f32>; // rows × columns
@group(0) @binding(4) var<storage> inverse_deviations: array<f32>; // rows
@group(0) @binding(5) var<storage, read_write> d_inputs: array<f32>; // rows × columns

fn run(row: u32, lane: u32) {
    let first = row * arguments.columns;
    let end = first + arguments.columns;
    var sums = vec2(0.0);
    for (var at = first + lane; at < end; at += LANES) { sums += d_outputs[at] * weight[at - first] * vec2(1.0, normalized[at]); }
    let means = row_means(lane, sums);
    let shift = select(0.0, means.x, arguments.is_centred == 1u);
    for (var at = first + lane; at < end; at += LANES) {
        d_inputs[at] = inverse_deviations[row] * (d_outputs[at] * weight[at - first] - shift - normalized[at] * means.y);
    }
}
