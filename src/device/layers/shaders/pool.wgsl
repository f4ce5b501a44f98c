@group(0) @binding(2) var<storage, read_write> outputs: array<f32>; // examples × height / 2 × width / 2 × channels

fn run(output: u32) { outputs[output] = inputs[largest_in(square_of(output))]; }
