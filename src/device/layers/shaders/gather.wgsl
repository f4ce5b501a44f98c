// Copies rows out of a table, as `Lookup` describes them.
struct Arguments { count: u32, width: u32, wraps_at: u32, first: u32, shift: u32, has_order: u32 }
@group(0) @binding(1) var<storage> table: array<f32>; // rows × width
@group(0) @binding(2) var<storage> order: array<f32>;
@group(0) @binding(3) var<storage, read_write> gathered: array<f32>; // some rows × width

fn run(at: u32) {
    var row = (arguments.first + at / arguments.width) % arguments.wraps_at;
    if arguments.has_order == 1u { row = u32(order[row]); }
    gathered[at] = table[arguments.shift + row * arguments.width + at % arguments.width];
}
