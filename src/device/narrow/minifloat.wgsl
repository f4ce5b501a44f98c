// As `Minifloat::nearest`. The shader's arguments describe the format.
fn nearest(value: f32) -> f32 {
    let size = min(size_bits(value), bitcast<u32>(arguments.largest));
    let gap = max(size & 0x7f800000u, bitcast<u32>(arguments.least_normal)) - (arguments.fraction_bits << 23u);
    let rounded = round(from_bits(size) * from_bits((254u << 23u) - gap)) * from_bits(gap);
    return select(rounded, -rounded, value < 0.0);
}
