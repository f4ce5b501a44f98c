// One factor of a product, as `ShortFloat::round` leaves it. s: the fraction bits dropped, or zero.
fn factor(value: f32) -> f32 {
    if arguments.s == 0u { return value; }
    return shortened(value, arguments.s);
}
