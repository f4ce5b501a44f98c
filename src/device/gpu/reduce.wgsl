// Reduces `values` (outer × terms × inner) over its terms, in a fixed order. A workgroup takes `part_terms`
// terms of some neighbouring results, and `lanes` invocations share each result.
struct Arguments { reduction: u32, terms: u32, inner: u32, results: u32, lanes: u32, part_terms: u32, has_factors: u32, onto: u32 }
@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage> values: array<f32>;
@group(0) @binding(2) var<storage> factors: array<f32>;
// Parts × results.
@group(0) @binding(3) var<storage, read_write> results: array<f32>;

const SUM = 0u;
const MAX = 1u;

var<workgroup> lane_results: array<f32, 256>;

// A NaN survives a maximum or a minimum. It is told by its bits, which no compiler folds away.
fn combined(a: f32, b: f32) -> f32 {
  if arguments.reduction == SUM { return a + b; }
  let sizes = bitcast<vec2<u32>>(vec2(a, b)) & vec2(0x7fffffffu);
  let is_nan = sizes > vec2(dispatch.piece.infinite_bits);
  return select(a, b, is_nan.y | (!is_nan.x & select(b < a, a < b, arguments.reduction == MAX)));
}

@compute @workgroup_size(256)
fn main(@builtin(local_invocation_index) index: u32, @builtin(workgroup_id) group: vec3<u32>) {
  let across = 256u / arguments.lanes;
  let groups_across = (arguments.results + across - 1u) / across;
  let part = workgroup_index(group) / groups_across;
  let result = workgroup_index(group) % groups_across * across + index % across;
  let lane = index / across;
  let first = result / arguments.inner * arguments.terms * arguments.inner + result % arguments.inner;
  let end = select(0u, min(arguments.terms, (part + 1u) * arguments.part_terms), result < arguments.results);
  // Taking the first term again changes no maximum or minimum.
  var value = select(values[first], 0.0, arguments.reduction == SUM);
  for (var term = part * arguments.part_terms + lane; term < end; term += arguments.lanes) {
    let at = first + term * arguments.inner;
    value = combined(value, select(values[at], values[at] * factors[at], arguments.has_factors == 1u));
  }
  lane_results[index] = value;
  workgroupBarrier();
  if lane > 0u || result >= arguments.results { return; }
  for (var other = 1u; other < arguments.lanes; other++) { value = combined(value, lane_results[index + other * across]); }
  let at = part * arguments.results + result;
  if arguments.onto == 1u { value += results[at]; }
  results[at] = value;
}
