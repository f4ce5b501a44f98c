// Copies each row's token. Values move as integers, so that no bit is flushed or rounded.

struct Arguments { values: u32, width: u32 }
@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage> x: array<u32>;
@group(0) @binding(2) var<storage> token_of_row: array<u32>;
@group(0) @binding(3) var<storage, read_write> rows: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let i = invocation(id);
    if i >= arguments.values { return; }
    let token = token_of_row[i / arguments.width];
    rows[i] = select(0u, x[(max(token, 1u) - 1u) * arguments.width + i % arguments.width], token > 0u);
}
