// An invocation gives the norm of every `count`th entry of a strided matrix, less its entry in `origin` if it `subtracts`.
struct Arguments { count: u32, first: u32, len: u32, columns: u32, row_stride: u32, column_stride: u32, subtracts: u32 }
@group(0) @binding(1) var<storage> source: array<f32>;
@group(0) @binding(2) var<storage> origin: array<f32>;
@group(0) @binding(3) var<storage, read_write> norms: array<f32>;

fn entry(at: u32) -> f32 {
    let value = source[at / arguments.columns * arguments.row_stride + at % arguments.columns * arguments.column_stride];
    if arguments.subtracts == 1u { return value - origin[at]; }
    return value;
}

fn run(part: u32) {
    // Entries are divided by the largest, since the squares of a decayed moment would underflow.
    var largest = 1e-37;
    for (var at = part; at < arguments.len; at += arguments.count) { largest = max(largest, abs(entry(at))); }
    var squares = 0.0;
    for (var at = part; at < arguments.len; at += arguments.count) {
        let share = entry(at) / largest;
        squares += share * share;
    }
    norms[arguments.first + part] = largest * sqrt(squares);
}
