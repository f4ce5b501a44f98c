// Many steps of one run to each invocation. `walk` and the constants are generated.

struct Arguments { first: u32, steps: u32, columns: u32, cells: u32, goal: f32 }
@group(0) @binding(0) var<uniform> arguments: Arguments;
// Four words for each input (its start, and its strides by step, column and row), then the values.
@group(0) @binding(1) var<storage> table: array<u32>;
// Blocks of BLOCK cells, each with ROWS rows.
@group(0) @binding(2) var<storage, read_write> state: array<u32>;

// Where an input's first value for a cell lies, and how far on the next step's does.
fn place_of(input: u32, cell: u32) -> vec2<u32> {
    let within = cell % arguments.columns * table[4u * input + 2u] + cell / arguments.columns * table[4u * input + 3u];
    return vec2(4u * INPUTS + table[4u * input] + within, table[4u * input + 1u]);
}

fn value_at(place: vec2<u32>, step: u32) -> f32 { return bitcast<f32>(table[place.x + step * place.y]); }

// As bits, where NaN and infinity are simply larger still.
fn size_of(value: f32) -> u32 { return bitcast<u32>(value) << 1u; }

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let cell = invocation(id);
    if cell < arguments.cells { walk(cell, cell / BLOCK * ROWS * BLOCK + cell % BLOCK); }
}
