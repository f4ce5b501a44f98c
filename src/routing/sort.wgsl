// One digit of a stable radix sort, in three stages. Ranks come from counting and prefix sums:
// an atomic ticket per expert would be shorter, but would change which tokens are dropped.

struct Arguments { stage: u32, slots: u32, blocks: u32, shift: u32 }
@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage> ids: array<u32>;
@group(0) @binding(2) var<storage> order: array<u32>;
// Blocks × 256 digits: first a count, then where that block's slots with that digit start.
@group(0) @binding(3) var<storage, read_write> table: array<u32>;
@group(0) @binding(4) var<storage, read_write> sorted: array<u32>;

const COUNT = 0u;
const SCAN = 1u;
const NO_DIGIT = 256u;

var<workgroup> lanes: array<u32, 256>;

fn matches_before(end: u32, digit: u32) -> u32 {
    var count = 0u;
    for (var lane = 0u; lane < end; lane++) { count += u32(lanes[lane] == digit); }
    return count;
}

// Run by one workgroup, with a digit to each invocation.
fn scan(digit: u32) {
    var total = 0u;
    for (var block = 0u; block < arguments.blocks; block++) { total += table[block * 256u + digit]; }
    lanes[digit] = total;
    workgroupBarrier();
    var start = 0u;
    for (var lower = 0u; lower < digit; lower++) { start += lanes[lower]; }
    for (var block = 0u; block < arguments.blocks; block++) {
        let count = table[block * 256u + digit];
        table[block * 256u + digit] = start;
        start += count;
    }
}

@compute @workgroup_size(256)
fn main(@builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) group: vec3<u32>) {
    if arguments.stage == SCAN {
        scan(lane);
        return;
    }
    let block = workgroup_index(group);
    let position = block * 256u + lane;
    var slot = position;
    var digit = NO_DIGIT;
    if position < arguments.slots {
        if arguments.shift > 0u { slot = order[position]; }
        digit = (ids[slot] >> arguments.shift) & 255u;
    }
    lanes[lane] = digit;
    workgroupBarrier();
    if arguments.stage == COUNT {
        table[position] = matches_before(256u, lane);
    } else if digit != NO_DIGIT {
        sorted[table[block * 256u + digit] + matches_before(lane, digit)] = slot;
    }
}
