// Subtracts from each row its mean. One invocation takes one row.

struct Arguments { rows: u32, columns: u32 }
@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage, read_write> values: array<f32>;
@group(0) @binding(2) var<storage, read_write> means: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let row = invocation(id);
    if row >= arguments.rows { return; }
    let first = row * arguments.columns;
    var sum = 0.0;
    for (var i = first; i < first + arguments.columns; i++) { sum += values[i]; }
    means[row] = sum / f32(arguments.columns);
    for (var i = first; i < first + arguments.columns; i++) { values[i] -= means[row]; }
}
