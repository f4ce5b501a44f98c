//! Convolutions as dispatches. A shader joins a way of finding the factors to a way of looping.

use super::algorithm::TILED_CHANNELS;
use super::{Algorithm, Call, Job, Role, Shape, Tiling};
use crate::device::gpu::wgsl::shader;
use crate::device::gpu::{Groups, Parts, Shader};
use crate::device::{Buffer, Gpu};

const COMMON: &str = shader!("common");

/// A filter's gradient has few results, each a sum over every pixel, so the sums are cut into parts of
/// at least this many terms. Every algorithm and tile size cuts at the same places, to give the same bits.
const SHORTEST_PART: usize = 64;

struct Dispatcher<'a> {
    gpu: &'a Gpu,
    job: Job,
    /// The product's rows, depth and columns.
    sides: [usize; 3],
}

impl Dispatcher<'_> {
    fn arguments(&self, count: usize, role: Role, planes: usize, part_depth: usize) -> [u32; 12] {
        let (Shape { height, width, inputs, outputs }, [rows, depth, columns]) =
            (self.job.shape(), self.sides);
        let (direction, role) = (self.job.direction as usize, role as usize);
        [count, rows, depth, columns, height, width, inputs, outputs, direction, role, planes, part_depth]
            .map(|argument| argument as u32)
    }

    /// For a shader that rearranges or transforms its input.
    fn each(&self, source: &'static str, count: usize, role: Role, buffers: [&Buffer; 3]) {
        let shader = Shader { name: source, source: &|| [COMMON, source].concat(), reads: 2, writes: 1 };
        self.gpu.dispatch_each(
            shader,
            &self.arguments(count, role, 0, 0),
            true,
            64,
            &buffers.map(Buffer::on_gpu),
        );
    }

    fn parts(&self, planes: usize) -> Parts {
        let [rows, depth, columns] = self.sides;
        let wanted = if self.job.is_of_filter() { depth / SHORTEST_PART } else { 1 };
        Parts::new(planes * rows * columns, depth, SHORTEST_PART, wanted)
    }

    fn direct(&self, source: &'static str, planes: usize, buffers: [&Buffer; 3]) {
        let (parts, [rows, _, columns]) = (self.parts(planes), self.sides);
        let count = parts.count * planes * rows * columns;
        let arguments = self.arguments(count, Role::Input, planes, parts.length);
        let shader = Shader { name: source, source: &|| [COMMON, source].concat(), reads: 2, writes: 1 };
        let (pipeline, groups) = self.gpu.plan_each(shader, &arguments, true, 8 * parts.length);
        self.gpu.dispatch_in_parts(&pipeline, &arguments, buffers.map(Buffer::on_gpu), groups, parts);
    }

    fn tiled(&self, source: &'static str, planes: usize, buffers: [&Buffer; 3]) {
        let (tile, parts, [rows, _, columns]) =
            (self.gpu.settings().workgroups.tile, self.parts(planes), self.sides);
        let count = parts.count * planes * rows.div_ceil(tile) * columns.div_ceil(tile);
        let arguments = self.arguments(count, Role::Input, planes, parts.length);
        let shader = Shader {
            name: source,
            source: &|| format!("const TILE = {tile}u;\n{COMMON}{source}"),
            reads: 2,
            writes: 1,
        };
        let pipeline = self.gpu.shaped_pipeline(shader, tile, &arguments);
        let groups = Groups { count, size: tile * tile, terms: 2 * parts.length };
        self.gpu.dispatch_in_parts(&pipeline, &arguments, buffers.map(Buffer::on_gpu), groups, parts);
    }
}

pub fn run(Call { job, algorithm, examples, operands: [a, b], workspace, result }: Call, gpu: &Gpu) {
    let shape = job.shape();
    let (places, depth) = match Tiling::of(shape, algorithm) {
        Some(tiling) => (examples * tiling.per_picture(), shape.inputs),
        None => (examples * shape.pixels(), shape.depth()),
    };
    let sides =
        if job.is_of_filter() { [depth, places, shape.outputs] } else { [places, depth, shape.outputs] };
    let on = Dispatcher { gpu, job, sides };
    match algorithm {
        Algorithm::Direct => on.direct(shader!("implicit", "spatial", "direct", "each"), 1, [a, b, result]),
        Algorithm::Im2col => {
            on.each(shader!("patches", "each"), places * depth, Role::Input, [a, a, &workspace[0]]);
            on.tiled(shader!("stored", "spatial", "tiled"), 1, [&workspace[0], b, result]);
        }
        Algorithm::ImplicitGemm => on.tiled(shader!("implicit", "spatial", "tiled"), 1, [a, b, result]),
        Algorithm::Winograd => {
            let filter = (&workspace[1], depth * shape.outputs);
            let output = (&workspace[2], places * shape.outputs);
            let [(factor, factor_role), (sums, sums_role)] = match job.is_of_filter() {
                true => [(output, Role::OutputGradient), (filter, Role::FilterGradient)],
                false => [(filter, Role::Filter), (output, Role::Output)],
            };
            let transform = shader!("winograd", "each");
            on.each(transform, places * depth, Role::Input, [a, a, &workspace[0]]);
            on.each(transform, factor.1, factor_role, [b, b, factor.0]);
            let product = [&workspace[0], factor.0, sums.0];
            if shape.inputs.min(shape.outputs) < TILED_CHANNELS {
                on.direct(shader!("planes", "direct", "each"), 16, product);
            } else {
                on.tiled(shader!("planes", "tiled"), 16, product);
            }
            on.each(transform, sums.1, sums_role, [sums.0, sums.0, result]);
        }
        Algorithm::Fft | Algorithm::TiledFft => unreachable!("refused before any run starts"),
    }
}
