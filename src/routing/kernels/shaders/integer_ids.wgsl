// The sort reads ids as integers.
struct Arguments { count: u32 }
@group(0) @binding(1) var<storage> floats: array<f32>; // tokens × top_k
@group(0) @binding(2) var<storage, read_write> integers: array<u32>; // tokens × top_k

fn run(slot: u32) { integers[slot] = u32(floats[slot]); }
