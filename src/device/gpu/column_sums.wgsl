// Sums the columns of `values` in a fixed order. A workgroup takes `part_rows` rows of some neighbouring
// columns, and `lanes` invocations share each column.

struct Arguments { rows: u32, columns: u32, lanes: u32, part_rows: u32, has_factors: u32, onto: u32 }
@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage> values: array<f32>;
@group(0) @binding(2) var<storage> factors: array<f32>;
// Parts × columns.
@group(0) @binding(3) var<storage, read_write> sums: array<f32>;

var<workgroup> lane_sums: array<f32, 256>;

@compute @workgroup_size(256)
fn main(@builtin(local_invocation_index) index: u32, @builtin(workgroup_id) group: vec3<u32>) {
    let across = 256u / arguments.lanes;
    let groups_across = (arguments.columns + across - 1u) / across;
    let part = workgroup_index(group) / groups_across;
    let column = workgroup_index(group) % groups_across * across + index % across;
    let lane = index / across;
    let end = select(0u, min(arguments.rows, (part + 1u) * arguments.part_rows), column < arguments.columns);
    var sum = 0.0;
    for (var row = part * arguments.part_rows + lane; row < end; row += arguments.lanes) {
        let at = row * arguments.columns + column;
        sum += values[at] * select(1.0, factors[at], arguments.has_factors == 1u);
    }
    lane_sums[index] = sum;
    workgroupBarrier();
    if lane > 0u || column >= arguments.columns { return; }
    for (var other = 1u; other < arguments.lanes; other++) { sum += lane_sums[index + other * across]; }
    let at = part * arguments.columns + column;
    if arguments.onto == 1u { sum += sums[at]; }
    sums[at] = sum;
}
