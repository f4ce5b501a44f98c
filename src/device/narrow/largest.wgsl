// Each invocation finds the largest size among its share of the values, by their bits.
struct Arguments { count: u32, length: u32 }
@group(0) @binding(1) var<storage> values: array<u32>;
@group(0) @binding(2) var<storage, read_write> largest: array<u32>;

fn run(part: u32) {
    var most = 0u;
    for (var at = part; at < arguments.length; at += arguments.count) { most = max(most, values[at] & 0x7fffffffu); }
    largest[part] = most;
}
