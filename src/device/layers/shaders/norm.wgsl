@group(0) @binding(1) var<storage> inputs: array<f32>; // rows × columns
@group(0) @binding(2) var<storage> weight: array<f32>; // columns
@group(0) @binding(3) var<storage, read_write> outputs: array<f32>; // rows × columns
@group(0) @binding(4) var<storage, read_write> normalized: array<f32>; // rows × columns
@group(0) @binding(5) var<storage, read_write> inverse_deviations: array<f32>; // rows

fn run(row: u32, lane: u32) {
    let first = row * arguments.columns;
    let end = first + arguments.columns;
    var sum = 0.0;
    for (var at = first + lane; at < end; at += LANES) { sum += inputs[at]; }
    let mean = select(0.0, row_means(lane, vec2(sum)).x, arguments.is_centred == 1u);
    var squares = 0.0;
    for (var at = first + lane; at < end; at += LANES) { squares += (inputs[at] - mean) * (inputs[at] - mean); }
    let inverse_deviation = 1.0 / sqrt(row_means(lane, vec2(squares)).x + bitcast<f32>(arguments.eps));
    for (var at = first + lane; at < end; at += LANES) {
        let value = (inputs[at] - mean) * inverse_deviation;
        normalized[at] = value;
        outputs[at] = value * weight[at - first];
    }
    if lane == 0u { inverse_deviations[row] = inverse_deviation; }
}
