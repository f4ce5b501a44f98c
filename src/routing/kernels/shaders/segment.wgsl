// What the experts' linear layer and its gradients share. A dispatch takes one or more experts, with `each`
// invocations for each. `capacity` is 0 unless rows are padded.
struct Arguments {
    count: u32, each: u32, first_expert: u32, capacity: u32, inputs: u32, outputs: u32,
    weight_stride: u32, bias_stride: u32, first_bias: u32, dropped_bits: u32,
}
@group(0) @binding(1) var<storage> segments: array<vec2<f32>>; // experts: the first row, and how many hold tokens

// This invocation's expert, counting from the dispatch's first.
var<private> expert: u32;

fn run(index: u32) {
    expert = index / arguments.each;
    run_expert(index % arguments.each);
}

fn first_row() -> u32 { return u32(segments[arguments.first_expert + expert].x); }
fn token_rows() -> u32 { return u32(segments[arguments.first_expert + expert].y); }
fn weight_at(output: u32, input: u32) -> u32 { return expert * arguments.weight_stride + output * arguments.inputs + input; }
fn bias_at(output: u32) -> u32 { return arguments.first_bias + expert * arguments.bias_stride + output; }

// One factor of a product, as `ShortFloat::round` leaves it.
fn factor(value: f32) -> f32 {
    if arguments.dropped_bits == 0u { return value; }
    return shortened(value, arguments.dropped_bits);
}
