// The shader defines `run`, which is called for every `i` below `arguments.count`.
// `each.rs` adds the bindings: inputs are `a`, `b`, … and outputs `x`, `y`, ….

struct Arguments { count: u32, p: u32, q: u32, r: u32, s: u32, t: u32 }
@group(0) @binding(0) var<uniform> arguments: Arguments;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let i = invocation(id);
    if i < arguments.count { run(i); }
}
