// a: logits, b: bias; x: probabilities, y: ids, z: gates, w: summaries.
// p: experts, q: choices, r: whether to renormalise, s: whether there is a bias.

fn score(first: u32, expert: u32) -> f32 {
    if arguments.s == 1u { return x[first + expert] + b[expert]; }
    return a[first + expert];
}

// Each choice is the best of those that rank after the one before, so nothing needs marking.
fn choose(i: u32) {
    let first = i * arguments.p;
    var last = 0u;
    for (var choice = 0u; choice < arguments.q; choice++) {
        let bar = score(first, last);
        var best = arguments.p;
        for (var expert = 0u; expert < arguments.p; expert++) {
            let own = score(first, expert);
            let open = choice == 0u || own < bar || (own == bar && expert > last);
            if open && (best == arguments.p || score(first, best) < own) { best = expert; }
        }
        last = select(best, choice, best == arguments.p);
        y[i * arguments.q + choice] = f32(last);
        z[i * arguments.q + choice] = select(x[first + last], a[first + last], arguments.r == 1u);
    }
}

fn renormalise(first: u32, end: u32, invalid: bool) {
    var largest = z[first];
    for (var at = first; at < end; at++) { largest = max(largest, z[at]); }
    var total = 0.0;
    for (var at = first; at < end; at++) { total += checked_exp(z[at] - largest); }
    for (var at = first; at < end; at++) { z[at] = flagged(checked_exp(z[at] - largest) / total, invalid); }
}

fn run(i: u32) {
    let first = i * arguments.p;
    let end = first + arguments.p;
    var largest = a[first];
    // `max` may drop a NaN, and softmax would subtract an infinite logit from itself.
    var invalid = false;
    for (var at = first; at < end; at++) {
        largest = max(largest, a[at]);
        invalid |= is_nan(a[at]);
    }
    invalid |= is_infinite(largest);
    var total = 0.0;
    for (var at = first; at < end; at++) { total += checked_exp(a[at] - largest); }
    var entropy = checked_log(total);
    for (var at = first; at < end; at++) {
        x[at] = flagged(checked_exp(a[at] - largest) / total, invalid);
        entropy -= x[at] * (a[at] - largest);
    }
    let log_sum = largest + checked_log(total);
    w[3u * i] = flagged(entropy, invalid);
    w[3u * i + 1u] = flagged(log_sum * log_sum, invalid);
    w[3u * i + 2u] = flagged(log_sum, invalid);
    choose(i);
    if arguments.r == 1u { renormalise(i * arguments.q, (i + 1u) * arguments.q, invalid); }
}
