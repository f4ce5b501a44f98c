// Many steps of one run on a surface. `advance` and the constants are generated.
struct Arguments { steps: u32, stride: u32 }
@group(0) @binding(0) var<uniform> arguments: Arguments;
// The first row, then `stride` values for each step.
@group(0) @binding(1) var<storage> table: array<f32>;
// The number of steps taken, then a row for each.
@group(0) @binding(2) var<storage, read_write> rows: array<f32>;

var<private> row: array<f32, WIDTH>;
var<private> largest_bits: u32;

// Sizes are compared as bits, where NaN and infinity are simply larger still.
fn watch(value: f32) { largest_bits = max(largest_bits, size_bits(value)); }

@compute @workgroup_size(1)
fn main() {
  for (var channel = 0u; channel < WIDTH; channel++) { row[channel] = table[channel]; }
  for (var step = 0u; step < arguments.steps && largest_bits < LARGEST_BITS; step++) {
    advance(WIDTH + step * arguments.stride);
    for (var channel = 0u; channel < WIDTH; channel++) { rows[1u + step * WIDTH + channel] = row[channel]; }
    rows[0] = f32(step + 1u);
  }
}
