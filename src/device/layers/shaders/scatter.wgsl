// An invocation takes one value of the table and looks through all the ids, so that its sum has a fixed order.
struct Arguments { count: u32, width: u32, ids: u32, skipped: u32 }
@group(0) @binding(1) var<storage> ids: array<f32>;
@group(0) @binding(2) var<storage> rows: array<f32>; // ids × width
@group(0) @binding(3) var<storage, read_write> table: array<f32>; // vocabulary × width

fn run(at: u32) {
    let id = at / arguments.width;
    var sum = 0.0;
    for (var row = 0u; row < arguments.ids; row++) {
        if u32(ids[row]) == id { sum += rows[row * arguments.width + at % arguments.width]; }
    }
    table[at] = select(sum, 0.0, id == arguments.skipped);
}
