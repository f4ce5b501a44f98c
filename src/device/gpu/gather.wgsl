// Copies `source` to a result of `shape`. One step along an axis moves by that axis's stride in `source`.
struct Arguments { count: u32, rank: u32, shape: array<vec4<u32>, 7>, strides: array<vec4<u32>, 7> }
@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage> source: array<u32>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  let position = invocation(id);
  if position >= arguments.count { return; }
  var rest = position;
  var offset = 0u;
  for (var after = arguments.rank; after > 0u; after--) {
    let axis = after - 1u;
    let side = arguments.shape[axis / 4u][axis % 4u];
    offset += rest % side * arguments.strides[axis / 4u][axis % 4u];
    rest /= side;
  }
  result[position] = source[offset];
}
