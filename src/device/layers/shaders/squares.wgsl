// What pooling and its gradient share. An invocation takes one output, and so one 2 × 2 square of one channel.
// With `flatten`, an example's outputs lie channel by channel.
struct Arguments { count: u32, height: u32, width: u32, channels: u32, flatten: u32 }
@group(0) @binding(1) var<storage> inputs: array<f32>; // examples × height × width × channels

// `corner` is the place among the inputs of the square's top left value.
struct Square { corner: u32, top: u32, left: u32 }

fn square_of(output: u32) -> Square {
    let across = arguments.width / 2u;
    let area = arguments.height / 2u * across;
    let example = output / (area * arguments.channels);
    let within = output % (area * arguments.channels);
    let pixel = select(within / arguments.channels, within % area, arguments.flatten == 1u);
    let channel = select(within % arguments.channels, within / area, arguments.flatten == 1u);
    let top = 2u * (pixel / across);
    let left = 2u * (pixel % across);
    return Square(((example * arguments.height + top) * arguments.width + left) * arguments.channels + channel, top, left);
}

fn place_in(square: Square, row: u32, column: u32) -> u32 {
    return square.corner + (row * arguments.width + column) * arguments.channels;
}

fn largest_in(square: Square) -> u32 {
    var best = square.corner;
    for (var at = 1u; at < 4u; at++) {
        let place = place_in(square, at / 2u, at % 2u);
        best = select(best, place, inputs[best] < inputs[place]);
    }
    return best;
}
