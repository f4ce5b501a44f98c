// Rounds `source` into `rounded`, as `ShortFloat::round` does.

struct Arguments { count: u32, dropped: u32 }
@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage> source: array<u32>;
@group(0) @binding(2) var<storage, read_write> rounded: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let i = invocation(id);
    if i >= arguments.count { return; }
    let bits = source[i];
    rounded[i] = select(nearest_bits(bits, arguments.dropped), bits, (bits & 0x7f800000u) == dispatch.piece.infinite_bits);
}
