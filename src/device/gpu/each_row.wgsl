// A workgroup takes a row. The shader defines `run(row, lane)`, which every lane calls, and in which
// a lane takes every `LANES`th column.

struct Arguments { rows: u32, columns: u32, eps: u32, is_centred: u32 }
@group(0) @binding(0) var<uniform> arguments: Arguments;

const LANES = 32u;
var<workgroup> lane_sums: array<vec2<f32>, LANES>;

// Two means over the row, from each lane's sums.
fn row_means(lane: u32, sums: vec2<f32>) -> vec2<f32> {
    lane_sums[lane] = sums;
    workgroupBarrier();
    var total = vec2(0.0);
    for (var other = 0u; other < LANES; other++) { total += lane_sums[other]; }
    workgroupBarrier();
    return total / f32(arguments.columns);
}

@compute @workgroup_size(LANES)
fn main(@builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) group: vec3<u32>) {
    run(workgroup_index(group), lane);
}
