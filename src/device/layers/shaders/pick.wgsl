// Copies a strided matrix into `packed`, from its place `first` on.
struct Arguments { count: u32, columns: u32, row_stride: u32, column_stride: u32, first: u32 }
@group(0) @binding(1) var<storage> source: array<f32>;
@group(0) @binding(2) var<storage, read_write> packed: array<f32>;

fn run(at: u32) {
    let row = at / arguments.columns;
    let column = at % arguments.columns;
    packed[arguments.first + at] = source[row * arguments.row_stride + column * arguments.column_stride];
}
