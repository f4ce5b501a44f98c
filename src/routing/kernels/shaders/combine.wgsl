struct Arguments { count: u32, width: u32, top_k: u32, rows: u32 }
@group(0) @binding(1) var<storage> rows: array<f32>; // rows × width
@group(0) @binding(2) var<storage> row_of_slot: array<f32>; // tokens × top_k
@group(0) @binding(3) var<storage> gates: array<f32>; // tokens × top_k
@group(0) @binding(4) var<storage, read_write> sums: array<f32>; // tokens × width

fn run(at: u32) {
    let token = at / arguments.width;
    for (var choice = 0u; choice < arguments.top_k; choice++) {
        let slot = token * arguments.top_k + choice;
        let row = row_of_slot[slot];
        if row >= 0.0 && u32(row) < arguments.rows {
            sums[at] += gates[slot] * rows[u32(row) * arguments.width + at % arguments.width];
        }
    }
}
