// An invocation takes a slot, and a row too if that is padding. No two slots share a row, so no atomics are needed.
// `capacity` is 0 unless rows are padded.
struct Arguments { count: u32, slots: u32, width: u32, top_k: u32, rows: u32, capacity: u32 }
@group(0) @binding(1) var<storage> rows: array<f32>; // rows × width
@group(0) @binding(2) var<storage> row_of_slot: array<f32>; // tokens × top_k
@group(0) @binding(3) var<storage> gates: array<f32>; // tokens × top_k
@group(0) @binding(4) var<storage> segments: array<vec2<f32>>; // experts: the first row, and how many hold tokens
@group(0) @binding(5) var<storage> d_sums: array<f32>; // tokens × width
@group(0) @binding(6) var<storage, read_write> d_rows: array<f32>; // rows × width
@group(0) @binding(7) var<storage, read_write> d_gates: array<f32>; // tokens × top_k

fn differentiate(slot: u32) {
    let token = slot / arguments.top_k;
    let row = row_of_slot[slot];
    var d_gate = 0.0;
    if row >= 0.0 && u32(row) < arguments.rows {
        for (var column = 0u; column < arguments.width; column++) {
            let d_sum = d_sums[token * arguments.width + column];
            d_gate += d_sum * rows[u32(row) * arguments.width + column];
            d_rows[u32(row) * arguments.width + column] = gates[slot] * d_sum;
        }
    }
    d_gates[slot] = d_gate;
}

fn clear_if_padding(row: u32) {
    // `op_compile` may make the capacity a constant, and WGSL refuses a division by a constant 0.
    let segment = segments[row / max(arguments.capacity, 1u)];
    if row < u32(segment.x) + u32(segment.y) { return; }
    for (var column = 0u; column < arguments.width; column++) { d_rows[row * arguments.width + column] = 0.0; }
}

fn run(index: u32) {
    if index < arguments.slots { differentiate(index); }
    if index < arguments.rows && arguments.capacity > 0u { clear_if_padding(index); }
}
