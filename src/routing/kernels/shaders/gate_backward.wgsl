// An invocation takes a token. `per_count` and `per_log_sum` are the factors of the balance loss and the z-loss.
struct Arguments { count: u32, experts: u32, top_k: u32, renorm: u32, per_count: f32, per_log_sum: f32 }
@group(0) @binding(1) var<storage> probabilities: array<f32>; // tokens × experts
@group(0) @binding(2) var<storage> ids: array<f32>; // tokens × top_k
@group(0) @binding(3) var<storage> gates: array<f32>; // tokens × top_k
@group(0) @binding(4) var<storage> summaries: array<f32>; // tokens × 3, of which the last is the log-sum-exp
@group(0) @binding(5) var<storage> d_gates: array<f32>; // tokens × top_k
@group(0) @binding(6) var<storage> counts: array<f32>; // experts
@group(0) @binding(7) var<storage, read_write> d_logits: array<f32>; // tokens × experts

fn run(token: u32) {
    let first = token * arguments.experts;
    let first_slot = token * arguments.top_k;
    // A softmax takes this much from every logit that it spans: the chosen, or all.
    var pull = 0.0;
    for (var slot = first_slot; slot < first_slot + arguments.top_k; slot++) { pull += gates[slot] * d_gates[slot]; }
    let from_chosen = select(0.0, pull, arguments.renorm == 1u);
    var expected = 0.0;
    for (var expert = 0u; expert < arguments.experts; expert++) { expected += probabilities[first + expert] * counts[expert]; }
    let shift = arguments.per_log_sum * summaries[3u * token + 2u] - arguments.per_count * expected - (pull - from_chosen);
    for (var expert = 0u; expert < arguments.experts; expert++) {
        d_logits[first + expert] = probabilities[first + expert] * (arguments.per_count * counts[expert] + shift);
    }
    for (var slot = first_slot; slot < first_slot + arguments.top_k; slot++) {
        d_logits[first + u32(ids[slot])] += gates[slot] * (d_gates[slot] - from_chosen);
    }
}
