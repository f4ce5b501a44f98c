// An invocation takes one value of one product.
struct Arguments {
    count: u32, rows: u32, depth: u32, columns: u32,
    left_row_stride: u32, left_column_stride: u32, right_row_stride: u32, right_column_stride: u32,
}
@group(0) @binding(1) var<storage> left: array<f32>; // products × rows × depth, or each transposed
@group(0) @binding(2) var<storage> right: array<f32>; // products × depth × columns, or each transposed
@group(0) @binding(3) var<storage, read_write> products: array<f32>; // products × rows × columns

fn run(at: u32) {
    let product = at / (arguments.rows * arguments.columns);
    let row = at / arguments.columns % arguments.rows;
    let column = at % arguments.columns;
    let left_first = product * arguments.rows * arguments.depth + row * arguments.left_row_stride;
    let right_first = product * arguments.depth * arguments.columns + column * arguments.right_column_stride;
    var sum = 0.0;
    for (var term = 0u; term < arguments.depth; term++) {
        sum += left[left_first + term * arguments.left_column_stride] * right[right_first + term * arguments.right_row_stride];
    }
    products[at] = sum;
}
