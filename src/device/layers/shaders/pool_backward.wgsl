@group(0) @binding(2) var<storage> d_outputs: array<f32>; // examples × height / 2 × width / 2 × channels
@group(0) @binding(3) var<storage, read_write> d_inputs: array<f32>; // as the inputs

fn run(output: u32) {
    let square = square_of(output);
    let best = largest_in(square);
    // A square beside an odd last row or column clears that too.
    let rows = select(2u, 3u, square.top + 3u == arguments.height);
    let columns = select(2u, 3u, square.left + 3u == arguments.width);
    for (var row = 0u; row < rows; row++) {
        for (var column = 0u; column < columns; column++) {
            let place = place_in(square, row, column);
            d_inputs[place] = select(0.0, d_outputs[output], place == best);
        }
    }
}
