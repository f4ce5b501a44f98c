// Copies a batch's rows out of a data set, from its place `first` on.
struct Arguments { count: u32, width: u32, rows: u32, first: u32, has_order: u32 }
@group(0) @binding(1) var<storage> source: array<f32>; // rows × width
@group(0) @binding(2) var<storage> order: array<f32>; // rows
@group(0) @binding(3) var<storage, read_write> batch: array<f32>; // batch size × width

fn run(at: u32) {
    var row = (arguments.first + at / arguments.width) % arguments.rows;
    if arguments.has_order == 1u { row = u32(order[row]); }
    batch[at] = source[row * arguments.width + at % arguments.width];
}
