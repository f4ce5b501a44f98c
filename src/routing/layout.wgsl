// From the sorted slots: each slot's row, each row's token and each expert's count.

// A capacity of zero means no padding.
struct Arguments { slots: u32, choices: u32, rows: u32, capacity: u32, counted: u32, running: u32 }
@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage> ids: array<u32>;
@group(0) @binding(2) var<storage> order: array<u32>;
@group(0) @binding(3) var<storage, read_write> row_of_slot: array<i32>;
// Counts from 1, and zero is padding.
@group(0) @binding(4) var<storage, read_write> token_of_row: array<u32>;
@group(0) @binding(5) var<storage, read_write> counts: array<u32>;

// How many slots name a lower expert.
fn queue_start(expert: u32) -> u32 {
    var low = 0u;
    var high = arguments.slots;
    while low < high {
        let middle = (low + high) / 2u;
        if ids[order[middle]] < expert { low = middle + 1u; } else { high = middle; }
    }
    return low;
}

// The place in the order of the slot that takes a row, or a place past the end if none does.
fn taker(row: u32) -> u32 {
    if arguments.capacity == 0u { return row; }
    let expert = row / arguments.capacity;
    let place = queue_start(expert) + row % arguments.capacity;
    return select(arguments.slots, place, place < queue_start(expert + 1u));
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let i = invocation(id);
    if i < arguments.counted {
        counts[i] = queue_start(i + 1u) - select(queue_start(i), 0u, arguments.running == 1u);
    }
    if i < arguments.rows {
        let place = taker(i);
        token_of_row[i] = select(0u, order[min(place, arguments.slots - 1u)] / arguments.choices + 1u, place < arguments.slots);
    }
    if i >= arguments.slots { return; }
    let slot = order[i];
    var row = i32(i);
    if arguments.capacity > 0u {
        let rank = i - queue_start(ids[slot]);
        row = select(-1, i32(ids[slot] * arguments.capacity + rank), rank < arguments.capacity);
    }
    row_of_slot[slot] = row;
}
