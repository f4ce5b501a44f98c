// Rounds `values` in place, to the same bits as
// `lane/rounding.rs`, in integers, so it needs no f16 feature and no compiler can rearrange it.

struct Arguments {
    dropped: u32,
    lowest_normal: u32,
    beyond: u32,
    scale: f32,
    inverse_scale: f32,
    stochastic: u32,
    key: u32,
    count: u32,
}
@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage, read_write> values: array<f32>;

const SIGN_BIT = 0x80000000u;
const TINIEST_BITS = 103u << 23u;

fn random_bits(index: u32) -> u32 {
    var bits = (arguments.key + 0x9e3779b9u) ^ index;
    bits = (bits ^ (bits >> 16u)) * 0x85ebca6bu;
    bits = (bits ^ (bits >> 13u)) * 0xc2b2ae35u;
    return bits ^ (bits >> 16u);
}

fn rounded_size(size: u32, random: u32) -> u32 {
    let stochastic = arguments.stochastic == 1u;
    let dropped = arguments.dropped + arguments.lowest_normal - min(arguments.lowest_normal, size >> 23u);
    if dropped > 23u {
        let tiniest = from_bits(TINIEST_BITS);
        let threshold = select(0.5, f32(random >> 8u) * tiniest, stochastic);
        return select(0u, TINIEST_BITS, size > bitcast<u32>(threshold * tiniest));
    }
    let lost = (1u << dropped) - 1u;
    let nearest = nearest_bits(size, dropped);
    let chosen = (size + (random & lost)) & ~lost;
    if nearest >= arguments.beyond { return dispatch.piece.infinite_bits; }
    return select(nearest, chosen, stochastic && chosen < arguments.beyond);
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let i = invocation(id);
    if i >= arguments.count { return; }
    var value = values[i];
    // Even multiplying by 1 may flush a subnormal number, or lose a NaN.
    let scaled = (arguments.scale != 1.0) & !is_nan(value);
    if scaled { value *= arguments.scale; }
    let bits = bitcast<u32>(value);
    let size = bits & ~SIGN_BIT;
    if arguments.dropped > 0u && size < dispatch.piece.infinite_bits {
        value = from_bits(rounded_size(size, random_bits(i)) | (bits & SIGN_BIT));
    }
    if scaled { value *= arguments.inverse_scale; }
    values[i] = value;
}
