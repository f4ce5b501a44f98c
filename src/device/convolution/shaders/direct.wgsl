// One part of one result to an invocation, sharing nothing.
fn run(i: u32) {
    let part = i / part_at(1u);
    let plane = i / (arguments.rows * arguments.columns) % arguments.planes;
    let row = i / arguments.columns % arguments.rows;
    let column = i % arguments.columns;
    var sum = 0.0;
    for (var depth = part * arguments.part_depth; depth < part_end(part); depth++) {
        sum += left(plane, row, depth) * right(plane, depth, column);
    }
    x[part_at(part) + result_at(plane, row, column)] = sum;
}
