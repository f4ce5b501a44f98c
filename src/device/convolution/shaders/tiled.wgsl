// A tile of results to a workgroup, which loads each factor once.

var<workgroup> lefts: array<f32, TILE * TILE>;
var<workgroup> rights: array<f32, TILE * TILE>;

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(local_invocation_id) cell: vec3<u32>, @builtin(workgroup_id) group: vec3<u32>) {
    let tile = workgroup_index(group);
    let tiles = (vec2(arguments.rows, arguments.columns) + TILE - 1u) / TILE;
    let part = tile / (tiles.x * tiles.y * arguments.planes);
    let plane = tile / (tiles.x * tiles.y) % arguments.planes;
    let row = tile / tiles.y % tiles.x * TILE + cell.y;
    let column = tile % tiles.y * TILE + cell.x;
    var sum = 0.0;
    for (var depth = part * arguments.part_depth; depth < part_end(part); depth += TILE) {
        var factors = vec2(0.0);
        if row < arguments.rows && depth + cell.x < arguments.depth { factors.x = left(plane, row, depth + cell.x); }
        if column < arguments.columns && depth + cell.y < arguments.depth { factors.y = right(plane, depth + cell.y, column); }
        lefts[cell.y * TILE + cell.x] = factors.x;
        rights[cell.y * TILE + cell.x] = factors.y;
        workgroupBarrier();
        for (var i = 0u; i < TILE; i++) { sum += lefts[cell.y * TILE + i] * rights[i * TILE + cell.x]; }
        workgroupBarrier();
    }
    if row < arguments.rows && column < arguments.columns { x[part_at(part) + result_at(plane, row, column)] = sum; }
}
