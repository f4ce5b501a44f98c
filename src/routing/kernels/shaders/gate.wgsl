// An invocation takes a token.
struct Arguments { count: u32, experts: u32, top_k: u32, renorm: u32, has_bias: u32 }
@group(0) @binding(1) var<storage> logits: array<f32>; // tokens × experts
@group(0) @binding(2) var<storage> bias: array<f32>; // experts
@group(0) @binding(3) var<storage, read_write> probabilities: array<f32>; // tokens × experts
@group(0) @binding(4) var<storage, read_write> ids: array<f32>; // tokens × top_k
@group(0) @binding(5) var<storage, read_write> gates: array<f32>; // tokens × top_k
@group(0) @binding(6) var<storage, read_write> summaries: array<f32>; // tokens × 3: entropy, log-sum-exp², log-sum-exp

fn score(token: u32, expert: u32) -> f32 {
    if arguments.has_bias == 1u { return probabilities[token * arguments.experts + expert] + bias[expert]; }
    return logits[token * arguments.experts + expert];
}

// Each choice is the best of those that rank after the one before, so nothing needs marking.
fn choose(token: u32) {
    let none = arguments.experts;
    var last = 0u;
    for (var choice = 0u; choice < arguments.top_k; choice++) {
        let bar = score(token, last);
        var best = none;
        for (var expert = 0u; expert < arguments.experts; expert++) {
            let own = score(token, expert);
            let open = choice == 0u || own < bar || (own == bar && expert > last);
            if open && (best == none || score(token, best) < own) { best = expert; }
        }
        last = select(best, choice, best == none);
        let chosen = token * arguments.experts + last;
        ids[token * arguments.top_k + choice] = f32(last);
        gates[token * arguments.top_k + choice] = select(probabilities[chosen], logits[chosen], arguments.renorm == 1u);
    }
}

// The softmax of the chosen logits, which `choose` left in the gates.
fn renormalise(token: u32, invalid: bool) {
    let first = token * arguments.top_k;
    let end = first + arguments.top_k;
    var largest = gates[first];
    for (var slot = first; slot < end; slot++) { largest = max(largest, gates[slot]); }
    var total = 0.0;
    for (var slot = first; slot < end; slot++) { total += checked_exp(gates[slot] - largest); }
    for (var slot = first; slot < end; slot++) { gates[slot] = flagged(checked_exp(gates[slot] - largest) / total, invalid); }
}

fn run(token: u32) {
    let first = token * arguments.experts;
    let end = first + arguments.experts;
    var largest = logits[first];
    // `max` may drop a NaN, and softmax would subtract an infinite logit from itself.
    var invalid = false;
    for (var at = first; at < end; at++) {
        largest = max(largest, logits[at]);
        invalid |= is_nan(logits[at]);
    }
    invalid |= is_infinite(largest);
    var total = 0.0;
    for (var at = first; at < end; at++) { total += checked_exp(logits[at] - largest); }
    var entropy = checked_log(total);
    for (var at = first; at < end; at++) {
        probabilities[at] = flagged(checked_exp(logits[at] - largest) / total, invalid);
        entropy -= probabilities[at] * (logits[at] - largest);
    }
    let log_sum = largest + checked_log(total);
    summaries[3u * token] = flagged(entropy, invalid);
    summaries[3u * token + 1u] = flagged(log_sum * log_sum, invalid);
    summaries[3u * token + 2u] = flagged(log_sum, invalid);
    choose(token);
    if arguments.renorm == 1u { renormalise(token, invalid); }
}
