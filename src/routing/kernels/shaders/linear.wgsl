@group(0) @binding(2) var<storage> inputs: array<f32>; // rows × inputs
@group(0) @binding(3) var<storage> weight: array<f32>; // experts × outputs × inputs
@group(0) @binding(4) var<storage> bias: array<f32>; // experts × outputs
@group(0) @binding(5) var<storage, read_write> outputs: array<f32>; // rows × outputs

fn run_expert(at: u32) {
    let row = first_row() + at / arguments.outputs;
    let output = at % arguments.outputs;
    if at / arguments.outputs >= token_rows() {
        if arguments.capacity > 0u { outputs[row * arguments.outputs + output] = 0.0; }
        return;
    }
    var sum = 0.0;
    for (var input = 0u; input < arguments.inputs; input++) {
        sum += factor(inputs[row * arguments.inputs + input]) * factor(weight[weight_at(output, input)]);
    }
    outputs[row * arguments.outputs + output] = sum + bias[bias_at(output)];
}
