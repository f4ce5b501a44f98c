// Every shader may call these.

// A long dispatch runs in pieces, each of which is told where it starts. See `batch.rs`.
struct Piece { first_workgroup: u32, first_invocation: u32, infinite_bits: u32, unused: u32 }
struct AfterArguments { arguments: array<vec4<u32>, 15>, piece: Piece }
@group(0) @binding(15) var<uniform> dispatch: AfterArguments;

fn invocation(id: vec3<u32>) -> u32 { return dispatch.piece.first_invocation + id.x; }
fn workgroup_index(id: vec3<u32>) -> u32 { return dispatch.piece.first_workgroup + id.x; }

// As `nearest_bits` in `lane/rounding.rs`.
fn nearest_bits(bits: u32, dropped: u32) -> u32 {
    let lost = (1u << dropped) - 1u;
    return (bits + (lost >> 1u) + ((bits >> dropped) & 1u)) & ~lost;
}
