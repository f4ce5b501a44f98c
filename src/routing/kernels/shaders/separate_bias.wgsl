// For `linear_gradients.wgsl`, where the bias's gradient has a buffer of its own.
@group(0) @binding(5) var<storage, read_write> d_bias: array<f32>; // outputs

fn store_d_bias(at: u32, value: f32) { d_bias[at] = value; }
