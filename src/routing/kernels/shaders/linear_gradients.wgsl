@group(0) @binding(2) var<storage> inputs: array<f32>; // rows × inputs
@group(0) @binding(3) var<storage> d_outputs: array<f32>; // rows × outputs
@group(0) @binding(4) var<storage, read_write> d_weight: array<f32>; // experts × outputs × inputs

fn run_expert(at: u32) {
    let output = at / arguments.inputs;
    let input = at % arguments.inputs;
    let end = first_row() + token_rows();
    var sums = vec2(0.0);
    for (var row = first_row(); row < end; row++) {
        let d_output = d_outputs[row * arguments.outputs + output];
        sums += vec2(factor(d_output) * factor(inputs[row * arguments.inputs + input]), d_output);
    }
    d_weight[weight_at(output, input)] = sums.x;
    if input == 0u { store_d_bias(bias_at(output), sums.y); }
}
