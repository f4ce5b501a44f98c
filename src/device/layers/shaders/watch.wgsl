// Sizes are compared as bits, where NaN is simply larger still. Every invocation that writes, writes 1.
struct Arguments { count: u32, flag: u32, too_large_bits: u32 }
@group(0) @binding(1) var<storage> values: array<f32>;
@group(0) @binding(2) var<storage, read_write> flags: array<f32>;

fn run(at: u32) {
    if (bitcast<u32>(values[at]) & 0x7fffffffu) >= arguments.too_large_bits { flags[arguments.flag] = 1.0; }
}
