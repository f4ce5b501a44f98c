// For `linear_gradients.wgsl`, where the biases' gradients lie between those of the weights.
fn store_d_bias(at: u32, value: f32) { d_weight[at] = value; }
