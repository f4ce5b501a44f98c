// sums += a · b, with each sum split into `parts` that add themselves in whatever order they finish.
// With no parts, it clears the sums instead.

struct Arguments {
    a_strides: vec2<u32>, b_strides: vec2<u32>, cells: u32, columns: u32, depth: u32, parts: u32, has_b: u32,
}
@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage> a: array<f32>;
@group(0) @binding(2) var<storage> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> sums: array<atomic<u32>>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let i = invocation(id);
    // Parts lie a whole product apart, so that they fall to different workgroups.
    let cell = i % arguments.cells;
    let part = i / arguments.cells;
    if arguments.parts == 0u && part == 0u { atomicStore(&sums[cell], 0u); }
    if part >= arguments.parts { return; }

    var sum = 0.0;
    for (var k = part; k < arguments.depth; k += arguments.parts) {
        let factor = select(1.0, b[dot(vec2(k, cell % arguments.columns), arguments.b_strides)], arguments.has_b == 1u);
        sum += a[dot(vec2(cell / arguments.columns, k), arguments.a_strides)] * factor;
    }
    // WGSL has no atomic floats, so the bits are swapped until no other part has come between.
    var seen = atomicLoad(&sums[cell]);
    loop {
        let attempt = atomicCompareExchangeWeak(&sums[cell], seen, bitcast<u32>(bitcast<f32>(seen) + sum));
        if attempt.exchanged { break; }
        seen = attempt.old_value;
    }
}
