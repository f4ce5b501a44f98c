// What an expert's linear layer and its gradients share. `capacity` is 0 unless rows are padded.
struct Arguments { count: u32, expert: u32, capacity: u32, inputs: u32, outputs: u32, dropped_bits: u32 }
@group(0) @binding(1) var<storage> segments: array<vec2<f32>>; // experts: the first row, and how many hold tokens

fn first_row() -> u32 { return u32(segments[arguments.expert].x); }
fn token_rows() -> u32 { return u32(segments[arguments.expert].y); }

// One factor of a product, as `ShortFloat::round` leaves it.
fn factor(value: f32) -> f32 {
    if arguments.dropped_bits == 0u { return value; }
    return shortened(value, arguments.dropped_bits);
}
