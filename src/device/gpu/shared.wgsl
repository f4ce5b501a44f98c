// Every shader may call these. `pipelines.rs` defines `INVOCATIONS_IN_ROW`.

// A dispatch too long for one row of workgroups goes on in further rows.
fn invocation(id: vec3<u32>) -> u32 { return id.x + id.y * INVOCATIONS_IN_ROW; }

// As `nearest_bits` in `lane/rounding.rs`.
fn nearest_bits(bits: u32, dropped: u32) -> u32 {
    let lost = (1u << dropped) - 1u;
    return (bits + (lost >> 1u) + ((bits >> dropped) & 1u)) & ~lost;
}
