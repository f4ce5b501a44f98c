// a: outputs, b: targets; x: gradient, y: scores. p: width, q: rows counted, r: whether cross-entropy.
fn run(i: u32) {
    let first = i * arguments.p;
    let end = first + arguments.p;
    let right = first + u32(max(b[i], 0.0));
    var best = first;
    var invalid = false;
    for (var at = first; at < end; at++) {
        best = select(best, at, a[best] < a[at]);
        invalid |= is_nan(a[at]);
    }
    // Cross-entropy would subtract an infinite output from itself.
    invalid |= (arguments.r == 1u) & is_infinite(a[best]);
    var total = 0.0;
    for (var at = first; at < end; at++) { total += checked_exp(a[at] - a[best]); }
    var squares = 0.0;
    for (var at = first; at < end; at++) {
        let wanted = select(f32(at == right), b[i], arguments.p == 1u);
        squares += (a[at] - wanted) * (a[at] - wanted);
        let slopes = vec2(2.0 * (a[at] - wanted) / f32(arguments.p), checked_exp(a[at] - a[best]) / total - wanted);
        x[at] = flagged(slopes[arguments.r] / f32(arguments.count), invalid);
    }
    var loss = squares / f32(arguments.p);
    if arguments.r == 1u { loss = checked_log(total) + (a[best] - a[right]); }
    y[2u * i] = 0.0;
    if i < arguments.q { y[2u * i] = flagged(loss, invalid); }
    y[2u * i + 1u] = f32(i < arguments.q && best == right);
}
