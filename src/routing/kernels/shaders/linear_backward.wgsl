@group(0) @binding(2) var<storage> d_outputs: array<f32>; // rows × outputs
@group(0) @binding(3) var<storage> weight: array<f32>; // experts × outputs × inputs
@group(0) @binding(4) var<storage, read_write> d_inputs: array<f32>; // rows × inputs

fn run_expert(at: u32) {
    let row = first_row() + at / arguments.inputs;
    let input = at % arguments.inputs;
    if at / arguments.inputs >= token_rows() {
        if arguments.capacity > 0u { d_inputs[row * arguments.inputs + input] = 0.0; }
        return;
    }
    var sum = 0.0;
    for (var output = 0u; output < arguments.outputs; output++) {
        sum += factor(d_outputs[row * arguments.outputs + output]) * factor(weight[weight_at(output, input)]);
    }
    d_inputs[row * arguments.inputs + input] = sum;
}
