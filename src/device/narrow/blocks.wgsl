// MXFP4. An invocation takes a block: up to 32 values of the summed axis, which lie `stride` apart.
struct Arguments { count: u32, depth: u32, stride: u32, fraction_bits: u32, least_normal: f32, largest: f32 }
@group(0) @binding(1) var<storage> source: array<f32>;
@group(0) @binding(2) var<storage, read_write> rounded: array<f32>;

fn run(block: u32) {
    let stride = arguments.stride;
    let blocks_in_line = (arguments.depth + 31u) / 32u;
    let from_depth = 32u * (block / stride % blocks_in_line);
    let first = (block / stride / blocks_in_line * arguments.depth + from_depth) * stride + block % stride;
    let end = first + min(32u, arguments.depth - from_depth) * stride;
    var power = 0u;
    for (var at = first; at < end; at += stride) { power = max(power, size_bits(source[at]) & 0x7f800000u); }
    // E2M1's largest power of two is 4.
    let unit = max(power, 3u << 23u) - (2u << 23u);
    for (var at = first; at < end; at += stride) {
        let value = nearest(source[at] * from_bits((254u << 23u) - unit)) * from_bits(unit);
        rounded[at] = flagged(value, power == dispatch.piece.infinite_bits);
    }
}
