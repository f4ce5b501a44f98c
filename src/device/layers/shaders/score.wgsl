// An invocation takes a row. Rows from `counted` on score zero.
struct Arguments { count: u32, width: u32, counted: u32, is_cross_entropy: u32 }
@group(0) @binding(1) var<storage> outputs: array<f32>; // rows × width
@group(0) @binding(2) var<storage> targets: array<f32>; // rows: a class, or a number if the width is 1
@group(0) @binding(3) var<storage, read_write> scores: array<f32>; // rows × 2: the loss, and 1 if the class is right
@group(0) @binding(4) var<storage, read_write> d_outputs: array<f32>; // rows × width

fn run(row: u32) {
    let first = row * arguments.width;
    let end = first + arguments.width;
    let right = first + u32(max(targets[row], 0.0));
    var best = first;
    var invalid = false;
    for (var at = first; at < end; at++) {
        best = select(best, at, outputs[best] < outputs[at]);
        invalid |= is_nan(outputs[at]);
    }
    // Cross-entropy would subtract an infinite output from itself.
    invalid |= (arguments.is_cross_entropy == 1u) & is_infinite(outputs[best]);
    var total = 0.0;
    for (var at = first; at < end; at++) { total += checked_exp(outputs[at] - outputs[best]); }
    var squares = 0.0;
    for (var at = first; at < end; at++) {
        let wanted = select(f32(at == right), targets[row], arguments.width == 1u);
        let error = outputs[at] - wanted;
        squares += error * error;
        let slopes = vec2(2.0 * error / f32(arguments.width), checked_exp(outputs[at] - outputs[best]) / total - wanted);
        d_outputs[at] = flagged(slopes[arguments.is_cross_entropy] / f32(arguments.count), invalid);
    }
    var loss = squares / f32(arguments.width);
    if arguments.is_cross_entropy == 1u { loss = checked_log(total) + (outputs[best] - outputs[right]); }
    scores[2u * row] = 0.0;
    if row < arguments.counted { scores[2u * row] = flagged(loss, invalid); }
    scores[2u * row + 1u] = f32(row < arguments.counted && best == right);
}
