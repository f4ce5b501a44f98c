//! Compiling shaders: generic or specialised to a shape, and by way of the kernel cache.

use super::batch::PIECE_BINDING;
use super::{Gpu, GpuBuffer, Groups, WORKGROUP};
use crate::device::Counter;
use crate::device::cache::Key;

/// What `op_compile` replaces with constants.
const UNIFORM_ARGUMENTS: &str = "@group(0) @binding(0) var<uniform> arguments: Arguments;";

/// A shader with arguments at binding 0, then the buffers that it reads, then those it writes.
#[derive(Clone)]
pub struct Pipeline {
    pub(super) compiled: wgpu::ComputePipeline,
    pub(super) layout: wgpu::BindGroupLayout,
    pub(super) reads: usize,
}

#[derive(Clone, Copy)]
pub struct Shader<'a> {
    /// What it is cached under.
    pub name: &'a str,
    /// Called only if nothing is.
    pub source: &'a dyn Fn() -> String,
    pub reads: usize,
    pub writes: usize,
}

/// The sizes that tuning may change. They decide who computes a value, and never how.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Workgroups {
    /// Invocations, where each works alone.
    pub size: usize,
    /// The side of a convolution's tile of results.
    pub tile: usize,
}

impl Default for Workgroups {
    fn default() -> Self {
        Self { size: WORKGROUP, tile: 16 }
    }
}

/// Makes constants of the arguments, whose fields are `u32` or `vec2<u32>`.
fn specialised(source: &str, arguments: &[u32]) -> String {
    let fields = source.split_once("struct Arguments {").and_then(|(_, rest)| rest.split_once('}'));
    let mut words = arguments.iter();
    let mut next = || format!("{}u", words.next().unwrap_or(&0));
    let values: Vec<_> = (fields.map_or("", |(fields, _)| fields).split(':').skip(1))
        .map(
            |field| if field.starts_with(" vec2") { format!("vec2({}, {})", next(), next()) } else { next() },
        )
        .collect();
    source.replace(UNIFORM_ARGUMENTS, &format!("const arguments = Arguments({});", values.join(", ")))
}

impl Gpu {
    pub fn pipeline(&self, source: &str, reads: usize, writes: usize) -> Pipeline {
        self.shaped_pipeline(Shader { name: source, source: &|| source.to_owned(), reads, writes }, 0, &[])
    }

    /// For a shader whose arguments stay the same from step to step, so that `op_compile` may build
    /// them in. `variant` tells apart sources that share a name.
    pub fn shaped_pipeline(&self, shader: Shader, variant: usize, arguments: &[u32]) -> Pipeline {
        let built_in = if self.settings().op_compile { arguments } else { &[] };
        let key = Key { name: shader.name, numbers: &[&[variant as u32], built_in].concat() };
        let pipeline = self.settings().prepared(&self.shared_pipelines, key, || {
            let source = (shader.source)();
            let source = if built_in.is_empty() { source } else { specialised(&source, built_in) };
            self.compile(source, shader.reads, shader.writes)
        });
        Pipeline::clone(&pipeline)
    }

    /// Runs as many invocations as the first argument says, of a shader in which each works alone, in
    /// workgroups of the tuned size. `shaped` says that the arguments stay the same from step to step.
    /// `terms` is as in [`Groups`].
    pub fn dispatch_each(
        &self,
        shader: Shader,
        arguments: &[u32],
        shaped: bool,
        terms: usize,
        buffers: &[&GpuBuffer],
    ) {
        let (pipeline, groups) = self.plan_each(shader, arguments, shaped, terms);
        self.dispatch_groups(&pipeline, arguments, buffers, groups);
    }

    /// What [`Self::dispatch_each`] would dispatch.
    pub fn plan_each(
        &self,
        shader: Shader,
        arguments: &[u32],
        shaped: bool,
        terms: usize,
    ) -> (Pipeline, Groups) {
        let size = self.settings().workgroups.size;
        let sized = |size: usize| format!("@workgroup_size({size})");
        let source = || (shader.source)().replace(&sized(WORKGROUP), &sized(size));
        let pipeline = self.shaped_pipeline(
            Shader { source: &source, ..shader },
            size,
            if shaped { arguments } else { &[] },
        );
        (pipeline, Groups { count: (arguments[0] as usize).div_ceil(size), size, terms })
    }

    fn compile(&self, source: String, reads: usize, writes: usize) -> Pipeline {
        Counter::Pipelines.add(1);
        let entry = |binding: u32| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: match binding {
                    0 | PIECE_BINDING => wgpu::BufferBindingType::Uniform,
                    _ => wgpu::BufferBindingType::Storage { read_only: binding as usize <= reads },
                },
                has_dynamic_offset: matches!(binding, 0 | PIECE_BINDING),
                min_binding_size: None,
            },
            count: None,
        };
        let entries: Vec<_> = (0..=(reads + writes) as u32).chain([PIECE_BINDING]).map(entry).collect();
        let layout = self
            .device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let layouts =
            wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&layout)], ..Default::default() };
        let source = [&source, "\n", include_str!("shared.wgsl")].concat();
        let shader =
            wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(source.into()) };
        let compiled = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&self.device.create_pipeline_layout(&layouts)),
            module: &self.device.create_shader_module(shader),
            entry_point: Some("main"),
            compilation_options: Default::default(),
            cache: None,
        });
        Pipeline { compiled, layout, reads }
    }
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use super::*;
    use crate::device::Settings;

    #[test]
    fn a_specialised_shader_reads_no_arguments() {
        let source = format!("struct Arguments {{ a: vec2<u32>, b: u32, c: u32 }}\n{UNIFORM_ARGUMENTS}");
        let specialised = specialised(&source, &[1, 2, 3]);
        assert!(
            specialised.ends_with("}\nconst arguments = Arguments(vec2(1u, 2u), 3u, 0u);"),
            "{specialised}"
        );
    }

    #[test]
    fn the_tuned_workgroup_size_reaches_the_shader() {
        let name = "@group(0) @binding(1) var<storage, read_write> places: array<u32>;
            @compute @workgroup_size(256)
            fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) place: u32) {
                places[id.x] = place;
            }";
        let mut settings = Settings::default();
        settings.workgroups.size = 64;
        let gpu = pollster::block_on(Gpu::open()).expect("a GPU adapter").with_settings(settings.into());
        let (places, shader) =
            (gpu.buffer(256), Shader { name, source: &|| name.to_owned(), reads: 0, writes: 1 });
        gpu.dispatch_each(shader, &[256], false, 0, &[&places]);
        let read = places.read(256);
        pollster::block_on(gpu.settled());
        assert_eq!(read.take::<u32>().unwrap(), (0..256).map(|at| at % 64).collect::<Vec<_>>());
    }
}
