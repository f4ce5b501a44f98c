// FP8, with one scale for the tensor. An invocation takes a value.
struct Arguments { count: u32, least_largest: f32, fraction_bits: u32, least_normal: f32, largest: f32 }
@group(0) @binding(1) var<storage> source: array<f32>;
@group(0) @binding(2) var<storage> largest_size: array<u32>;
@group(0) @binding(3) var<storage, read_write> rounded: array<f32>;

fn run(at: u32) {
    let scale = arguments.largest / max(from_bits(largest_size[0]), arguments.least_largest);
    rounded[at] = flagged(nearest(source[at] * scale) / scale, largest_size[0] >= dispatch.piece.infinite_bits);
}
