struct Arguments { count: u32, columns: u32 }
@group(0) @binding(1) var<storage> bias: array<f32>; // columns
@group(0) @binding(2) var<storage, read_write> values: array<f32>; // rows × columns

fn run(at: u32) { values[at] += bias[at % arguments.columns]; }
