// Checks some tensors that are packed end to end, each starting at a multiple of 64 values.
// Sizes are compared as bits, where NaN is simply larger still. Every invocation that writes, writes 1.
struct Arguments { count: u32, flag: u32, too_large_bits: u32, tensors: u32, ends: array<vec4<u32>, 14> }
@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage> values: array<f32>;
@group(0) @binding(2) var<storage, read_write> flags: array<f32>;

// Updates run over the gaps between tensors too, and may leave anything there.
fn is_in_gap(at: u32) -> bool {
    for (var tensor = 0u; tensor < arguments.tensors; tensor++) {
        let end = arguments.ends[tensor / 4u][tensor % 4u];
        if at >= end && at < (end + 63u) / 64u * 64u { return true; }
    }
    return false;
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let at = invocation(id);
    if at >= arguments.count || (bitcast<u32>(values[at]) & 0x7fffffffu) < arguments.too_large_bits { return; }
    if !is_in_gap(at) { flags[arguments.flag] = 1.0; }
}
