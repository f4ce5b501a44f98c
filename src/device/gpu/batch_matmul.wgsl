// An invocation takes one value of one product. Each buffer is groups × rows × heads × columns.
struct Arguments {
    count: u32, rows: u32, depth: u32, columns: u32,
    left_row_stride: u32, left_column_stride: u32, left_heads: u32, left_width: u32,
    right_row_stride: u32, right_column_stride: u32, right_heads: u32, right_width: u32,
    heads: u32,
}
@group(0) @binding(1) var<storage> left: array<f32>; // each rows × depth, or transposed
@group(0) @binding(2) var<storage> right: array<f32>; // each depth × columns, or transposed
@group(0) @binding(3) var<storage, read_write> products: array<f32>; // each rows × columns

fn start_of(product: u32, heads: u32, width: u32, len: u32) -> u32 {
    return (product - product % heads) * len + product % heads * width;
}

fn run(at: u32) {
    let column = at % arguments.columns;
    let head = at / arguments.columns % arguments.heads;
    let line = at / arguments.columns / arguments.heads;
    let row = line % arguments.rows;
    let product = line / arguments.rows * arguments.heads + head;
    let left_first = start_of(product, arguments.left_heads, arguments.left_width, arguments.rows * arguments.depth)
        + row * arguments.left_row_stride;
    let right_first = start_of(product, arguments.right_heads, arguments.right_width, arguments.depth * arguments.columns)
        + column * arguments.right_column_stride;
    var sum = 0.0;
    for (var term = 0u; term < arguments.depth; term++) {
        sum += left[left_first + term * arguments.left_column_stride] * right[right_first + term * arguments.right_row_stride];
    }
    products[at] = sum;
}
