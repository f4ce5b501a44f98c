// WGSL's built-ins are coarse, or undefined on part of their domain. These agree with the CPU.
//
// A compiler may assume that no float is NaN or infinite, as Metal's does. So no function here gives NaN for
// an operand outside its domain: the caller flags that operand first, and `flagged` makes the NaN from
// integers once all arithmetic is done. Infinity's bits come from a uniform, which hides them from the compiler.

// A call is not a constant expression, which may hold neither NaN nor infinity.
fn from_bits(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn infinity() -> f32 { return from_bits(dispatch.piece.infinite_bits); }
fn size_bits(x: f32) -> u32 { return bitcast<u32>(x) & 0x7fffffffu; }
fn is_nan(x: f32) -> bool { return size_bits(x) > dispatch.piece.infinite_bits; }
fn is_infinite(x: f32) -> bool { return size_bits(x) == dispatch.piece.infinite_bits; }

fn flagged(x: f32, invalid: bool) -> f32 {
    return from_bits(select(bitcast<u32>(x), dispatch.piece.infinite_bits | 0x400000u, invalid));
}

fn checked_sqrt(x: f32) -> f32 { return sqrt(select(x, 0.0, x < 0.0)); }

fn checked_divide(a: f32, b: f32) -> f32 {
    let sign_bit = (bitcast<u32>(a) ^ bitcast<u32>(b)) & 0x80000000u;
    return select(a / b, from_bits(dispatch.piece.infinite_bits | sign_bit), (b == 0.0) & !is_nan(a));
}

fn checked_exp(x: f32) -> f32 { return select(exp(x), infinity(), x > 88.72); }

fn checked_log(x: f32) -> f32 { return select(log(x), -infinity(), x <= 0.0); }

fn expm1(x: f32) -> f32 {
    let series = x * (1.0 + x / 2.0 * (1.0 + x / 3.0 * (1.0 + x / 4.0 * (1.0 + x / 5.0 * (1.0 + x / 6.0)))));
    return select(checked_exp(x) - 1.0, series, abs(x) < 0.2);
}

fn log1p(x: f32) -> f32 {
    let s = x / (2.0 + x);
    let q = s * s;
    return select(checked_log(1.0 + x), 2.0 * s * (1.0 + q * (1.0 / 3.0 + q * (0.2 + q / 7.0))), abs(x) < 0.25);
}

// The built-in overflows on some GPUs long after the result has reached 1.
fn bounded_tanh(x: f32) -> f32 {
    let grown = expm1(2.0 * x);
    return select(grown / (grown + 2.0), sign(x), abs(x) > 10.0);
}

fn sigmoid(x: f32) -> f32 {
    let small = checked_exp(-abs(x));
    return select(1.0, small, x < 0.0) / (1.0 + small);
}

// The built-ins need only be right to 2^-11. A quarter turn is subtracted in three exact parts.
fn sine_cosine(x: f32) -> vec2<f32> {
    let turns = round(x * 0.63661977);
    let rest = fma(turns, -7.54979e-8, fma(turns, -4.837513e-4, fma(turns, -1.5703125, x)));
    // Far out, rounding leaves more than a quarter turn, where the series would grow without bound.
    let r = select(rest, 0.0, abs(rest) > 1.5);
    let q = r * r;
    let sine = r * (1.0 - q / 6.0 * (1.0 - q / 20.0 * (1.0 - q / 42.0 * (1.0 - q / 72.0))));
    let cosine = 1.0 - q / 2.0 * (1.0 - q / 12.0 * (1.0 - q / 30.0 * (1.0 - q / 56.0 * (1.0 - q / 90.0))));
    let quarter = i32(turns) & 3;
    let pair = select(vec2(sine, cosine), vec2(cosine, -sine), (quarter & 1) == 1);
    return select(pair, -pair, quarter >= 2);
}

// atan2. The built-in atan may be 4,096 ulps out, which one Newton step mends.
fn angle(y: f32, x: f32) -> f32 {
    let larger = max(abs(x), abs(y));
    let ratio = select(min(abs(x), abs(y)) / larger, f32(larger != 0.0), abs(x) == abs(y));
    var a = atan(ratio);
    let guess = sine_cosine(a);
    a += (ratio * guess.y - guess.x) / (guess.y + ratio * guess.x);
    a = select(a, 1.57079633 - a, abs(y) > abs(x));
    a = select(a, 3.14159265 - a, x < 0.0);
    return select(a, -a, y < 0.0);
}

fn has_no_power(base: f32, exponent: f32) -> bool {
    return (base < 0.0) & !is_infinite(base) & (floor(exponent) != exponent);
}

// The built-in is undefined for a base of zero or less.
fn signed_pow(base: f32, exponent: f32) -> f32 {
    let size = select(checked_exp(exponent * checked_log(abs(base))), 1.0, (exponent == 0.0) | (abs(base) == 1.0));
    let is_odd = !is_infinite(exponent) & (fract(exponent * 0.5) == 0.5);
    return select(size, -size, (base < 0.0) & is_odd);
}

// Division is inexact, so the first quotient may be one out.
fn python_remainder(a: f32, b: f32) -> f32 {
    let r = select(a - b * floor(a / b), a, is_infinite(b));
    if r * sign(b) < 0.0 { return r + b; }
    return select(r, r - b, abs(r) >= abs(b));
}

// Rounds away the last fraction bits, as bf16, TF32 and HF32 do.
fn shortened(x: f32, dropped: u32) -> f32 {
    return select(from_bits(nearest_bits(bitcast<u32>(x), dropped)), x, is_nan(x));
}

// Below its least normal number, 2^-14, f16's values are the multiples of 2^-24.
fn nearest_f16(x: f32) -> f32 {
    let size = size_bits(x);
    let subnormal = bitcast<u32>(round(from_bits(min(size, 0x38800000u)) * 16777216.0) * 0x1p-24f);
    let rounded = select(nearest_bits(size, 13u), subnormal, size < 0x38800000u);
    let held = select(rounded, max(size, dispatch.piece.infinite_bits), rounded >= 0x47800000u);
    return from_bits(held | (bitcast<u32>(x) & 0x80000000u));
}
