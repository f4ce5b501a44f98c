// The shader declares `Arguments`, which starts with `count`, and defines `run`, which is called for every index below that.
@group(0) @binding(0) var<uniform> arguments: Arguments;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = invocation(id);
    if index < arguments.count { run(index); }
}
