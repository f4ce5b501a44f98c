// One value of y = x·cos + rot(x)·sin. The first of a pair takes its partner's negative.

struct Arguments { strides: vec3<u32>, values: u32, second: u32, third: u32, width: u32, interleaved: u32 }
@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage> x: array<f32>;
@group(0) @binding(2) var<storage> cosines: array<f32>;
@group(0) @binding(3) var<storage> sines: array<f32>;
@group(0) @binding(4) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let i = invocation(id);
    if i >= arguments.values { return; }
    let row = i / arguments.width;
    let column = i % arguments.width;
    let outer = row / arguments.third;
    let at = column + dot(arguments.strides, vec3(outer / arguments.second, outer % arguments.second, row % arguments.third));
    let apart = select(arguments.width / 2u, 1u, arguments.interleaved == 1u);
    var turned: f32;
    if column / apart % 2u == 0u { turned = -x[i + apart]; } else { turned = x[i - apart]; }
    y[i] = x[i] * cosines[at] + turned * sines[at];
}
