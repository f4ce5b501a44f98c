// product (rows × columns) = a (rows × depth) · b (depth × columns), in tiles of 32 × 32.
// An invocation keeps 4 × 4 sums, so two vec4 reads of workgroup memory feed sixteen multiplications.
// The sums are cut into parts of `part_depth` terms, and within a part they run in order of depth.
// `matmul.rs` adds the function `store`, with the bindings that it needs.

struct Arguments { a_strides: vec2<u32>, b_strides: vec2<u32>, rows: u32, columns: u32, depth: u32, part_depth: u32 }
@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage> a: array<f32>;
@group(0) @binding(2) var<storage> b: array<f32>;

// For each of 16 depths, 32 rows of a and 32 columns of b.
var<workgroup> a_tile: array<vec4<f32>, 128>;
var<workgroup> b_tile: array<vec4<f32>, 128>;

// The depth and the four lines that an invocation loads, chosen so that neighbours read neighbours.
fn share_of(index: u32, depth_stride: u32) -> vec2<u32> {
    return select(vec2(index / 8u, index % 8u), vec2(index % 16u, index / 16u), depth_stride == 1u);
}

// Past an edge it repeats the last line or depth, whose products are never used.
fn places_of(first: u32, lines: u32, line_stride: u32, k: u32, depth_stride: u32) -> vec4<u32> {
    return min(first + vec4(0u, 1u, 2u, 3u), vec4(lines - 1u)) * line_stride + min(k, arguments.depth - 1u) * depth_stride;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(local_invocation_id) cell: vec3<u32>, @builtin(workgroup_id) group: vec3<u32>) {
    let tiles_across = (arguments.columns + 31u) / 32u;
    let tiles = tiles_across * ((arguments.rows + 31u) / 32u);
    let tile = workgroup_index(group) % tiles;
    let part = workgroup_index(group) / tiles;
    let end = min(arguments.depth, (part + 1u) * arguments.part_depth);
    let top = tile / tiles_across * 32u;
    let left = tile % tiles_across * 32u;
    var sums = mat4x4<f32>();
    for (var k = part * arguments.part_depth; k < end; k += 16u) {
        for (var index = cell.y * 8u + cell.x; index < 128u; index += 64u) {
            let of_a = share_of(index, arguments.a_strides.y);
            let of_b = share_of(index, arguments.b_strides.x);
            let i = places_of(top + 4u * of_a.y, arguments.rows, arguments.a_strides.x, k + of_a.x, arguments.a_strides.y);
            let j = places_of(left + 4u * of_b.y, arguments.columns, arguments.b_strides.y, k + of_b.x, arguments.b_strides.x);
            a_tile[of_a.x * 8u + of_a.y] = vec4(a[i.x], a[i.y], a[i.z], a[i.w]);
            b_tile[of_b.x * 8u + of_b.y] = vec4(b[j.x], b[j.y], b[j.z], b[j.w]);
        }
        workgroupBarrier();
        for (var i = 0u; i < min(16u, arguments.depth - k); i++) {
            let down = a_tile[i * 8u + cell.y];
            let across = b_tile[i * 8u + cell.x];
            sums += mat4x4(down.x * across, down.y * across, down.z * across, down.w * across);
        }
        workgroupBarrier();
    }
    // The copy is what gets indexed, so that the sums themselves can stay in registers.
    var finished = sums;
    for (var index = 0u; index < 16u; index++) {
        let row = top + 4u * cell.y + index / 4u;
        let column = left + 4u * cell.x + index % 4u;
        if row < arguments.rows && column < arguments.columns {
            store((part * arguments.rows + row) * arguments.columns + column, column, finished[index / 4u][index % 4u]);
        }
    }
}
