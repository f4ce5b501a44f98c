// A convolution as `planes` planes of rows × columns results, each a sum over `depth`. The sums are
// cut into parts of `part_depth` terms, and `x` takes one part of them all after another.
// `a` holds pictures or what was made of them, and `b` the weights or the output's gradient.

struct Arguments {
    count: u32, rows: u32, depth: u32, columns: u32,
    height: u32, width: u32, inputs: u32, outputs: u32,
    direction: u32, role: u32, planes: u32, part_depth: u32,
}
@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage> a: array<f32>;
@group(0) @binding(2) var<storage> b: array<f32>;
@group(0) @binding(3) var<storage, read_write> x: array<f32>;

const INPUT_GRADIENT = 1u;
const FILTER_GRADIENT = 2u;

fn part_end(part: u32) -> u32 { return min(arguments.depth, (part + 1u) * arguments.part_depth); }
fn part_at(part: u32) -> u32 { return part * arguments.planes * arguments.rows * arguments.columns; }

// Where a pixel's channel lies in pictures of so many channels, or -1 off the picture.
fn pixel_at(example: u32, place: vec2<i32>, channel: u32, channels: u32) -> i32 {
    let inside = all(vec2<u32>(place) < vec2(arguments.height, arguments.width));
    let pixel = (example * arguments.height + u32(place.x)) * arguments.width + u32(place.y);
    return select(-1, i32(pixel * channels + channel), inside);
}

// An entry of the patch matrix, worked out from the pictures. A depth is a tap, then a channel.
fn surrounding(pixel: u32, depth: u32) -> f32 {
    let line = pixel / arguments.width;
    let tap = depth / arguments.inputs;
    let place = vec2<i32>(vec2(line % arguments.height + tap / 3u, pixel % arguments.width + tap % 3u)) - 1;
    let at = pixel_at(line / arguments.height, place, depth % arguments.inputs, arguments.inputs);
    if at < 0 { return 0.0; }
    return a[at];
}

// The input's gradient sees the filter turned half round, with its channels exchanged.
fn weight_at(depth: u32, output: u32) -> u32 {
    let tap = depth / arguments.inputs;
    let input = depth % arguments.inputs;
    if arguments.direction == INPUT_GRADIENT { return (input * arguments.outputs + output) * 9u + 8u - tap; }
    return (output * arguments.inputs + input) * 9u + tap;
}
