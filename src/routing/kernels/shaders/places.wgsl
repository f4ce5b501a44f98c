// The sort's results as floats. An invocation takes a slot and an expert. `capacity` is 0 unless rows are padded.
struct Arguments { count: u32, slots: u32, experts: u32, capacity: u32, rows: u32 }
@group(0) @binding(1) var<storage> sorted_rows: array<i32>; // tokens × top_k
@group(0) @binding(2) var<storage> sorted_counts: array<u32>; // experts
@group(0) @binding(3) var<storage, read_write> row_of_slot: array<f32>; // tokens × top_k
@group(0) @binding(4) var<storage, read_write> counts: array<f32>; // experts
@group(0) @binding(5) var<storage, read_write> segments: array<vec2<f32>>; // experts: the first row, and how many hold tokens

fn place(expert: u32) {
    var first = expert * arguments.capacity;
    var room = arguments.capacity;
    if arguments.capacity == 0u {
        for (var lower = 0u; lower < expert; lower++) { first += sorted_counts[lower]; }
        first = min(first, arguments.rows);
        room = arguments.rows - first;
    }
    counts[expert] = f32(sorted_counts[expert]);
    segments[expert] = vec2(f32(first), f32(min(room, sorted_counts[expert])));
}

fn run(index: u32) {
    if index < arguments.slots { row_of_slot[index] = f32(sorted_rows[index]); }
    if index < arguments.experts { place(index); }
}
