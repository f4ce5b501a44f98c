//! Device settings, as checked values. They are fixed for the life of an engine or experiment.

use super::Demand;
use super::cache::KernelCache;
use super::gpu::Workgroups;
use super::settings_table::{CACHE, CACHE_OPTIONS, OPTIONS};
use crate::error::Result;
use crate::input::{Dialect, Field, Options};
use crate::lane::Dtype;
use serde::Serialize;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Auto,
    Cpu,
    Webgpu,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CacheSettings {
    pub enable_global_cache: bool,
    pub cache_queue_length: usize,
}

/// Each field is the key of that name in `settings_table.rs`. Text is one of the key's choices.
#[derive(Clone, Debug)]
pub struct Settings {
    pub target: Target,
    pub dtype: Dtype,
    pub deterministic: bool,
    pub matmul_allow_tf32: bool,
    pub conv_allow_tf32: bool,
    pub matmul_allow_hf32: bool,
    pub conv_allow_hf32: bool,
    pub matmul_format: &'static str,
    pub master_weights: bool,
    pub stochastic_rounding: bool,
    pub loss_scaling: &'static str,
    pub initial_loss_scale: f64,
    pub loss_scale_window: u32,
    pub fused: bool,
    pub conv_fprop_algo: &'static str,
    pub conv_dgrad_algo: &'static str,
    pub conv_wgrad_algo: &'static str,
    pub op_compile: bool,
    pub aoe_tune_mode: &'static str,
    pub aoe_job_type: &'static str,
    /// None if it was never given.
    pub aclnn_cache: Option<CacheSettings>,
    /// The work that `auto` is to choose a device for.
    pub demand: Demand,
    pub kernel_cache: Rc<KernelCache>,
    /// No key sets them, but tuning may.
    pub workgroups: Workgroups,
    options: Options,
    /// Each key that was given, with where. The innermost is last.
    paths: Vec<(&'static str, String)>,
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(Options::defaults(&OPTIONS, Dialect::Torch), None, Vec::new())
    }
}

impl Settings {
    fn new(options: Options, aclnn_cache: Option<CacheSettings>, paths: Vec<(&'static str, String)>) -> Self {
        Self {
            target: [Target::Auto, Target::Cpu, Target::Webgpu][options.number("device") as usize],
            dtype: Dtype::ALL[options.number("dtype") as usize],
            deterministic: options.is_on("deterministic"),
            matmul_allow_tf32: options.is_on("matmul_allow_tf32"),
            conv_allow_tf32: options.is_on("conv_allow_tf32"),
            matmul_allow_hf32: options.is_on("matmul_allow_hf32"),
            conv_allow_hf32: options.is_on("conv_allow_hf32"),
            matmul_format: options.choice("matmul_format"),
            master_weights: options.is_on("master_weights"),
            stochastic_rounding: options.is_on("stochastic_rounding"),
            loss_scaling: options.choice("loss_scaling"),
            initial_loss_scale: options.number("initial_loss_scale"),
            loss_scale_window: options.number("loss_scale_window") as u32,
            fused: options.is_on("fused"),
            conv_fprop_algo: options.choice("conv_fprop_algo"),
            conv_dgrad_algo: options.choice("conv_dgrad_algo"),
            conv_wgrad_algo: options.choice("conv_wgrad_algo"),
            op_compile: options.is_on("op_compile"),
            aoe_tune_mode: options.choice("aoe_tune_mode"),
            aoe_job_type: options.choice("aoe_job_type"),
            aclnn_cache,
            demand: Demand::default(),
            kernel_cache: Rc::default(),
            workgroups: Workgroups::default(),
            options,
            paths,
        }
    }

    /// These settings, with any that `field` gives taking their place.
    pub fn overridden(&self, field: &Field) -> Result<Self> {
        let options = self.options.clone().overridden(field, &[CACHE])?;
        let cache = field.get(CACHE).given().map(|cache| read_cache(&cache)).transpose()?;
        let mut paths = self.paths.clone();
        paths.extend(Self::keys().filter_map(|key| Some((key, field.get(key).given()?.path))));
        Ok(Self::new(options, cache.or(self.aclnn_cache), paths))
    }

    pub fn keys() -> impl Iterator<Item = &'static str> {
        OPTIONS.iter().map(|option| option.name).chain([CACHE])
    }

    /// Whether the two differ at most in the device that they ask for, which `place` settles.
    pub fn same_arithmetic(&self, other: &Self) -> bool {
        let mut options = other.options.clone();
        options.set("device", self.options.number("device"));
        self.options.same_as(&options) && self.aclnn_cache == other.aclnn_cache
    }

    /// Whether an update does the arithmetic that it does by default.
    pub fn is_plain(&self) -> bool {
        let shortened = self.matmul_allow_tf32 || self.matmul_allow_hf32;
        self.dtype == Dtype::F32
            && self.deterministic
            && self.fused
            && !shortened
            && self.loss_scaling == "off"
    }

    /// A shader compiler merges the operations of a fused kernel, and 16-bit values are rounded once in it.
    pub fn fusing_is_exact(&self, on_gpu: bool) -> bool {
        !on_gpu && !self.dtype.is_half()
    }

    /// Where a key was given, for errors.
    pub fn path_of(&self, key: &'static str) -> &str {
        self.paths.iter().rfind(|(given, _)| *given == key).map_or(key, |(_, path)| path)
    }
}

fn read_cache(field: &Field) -> Result<CacheSettings> {
    let options = Options::read(CACHE_OPTIONS, field, Dialect::Torch, &[])?;
    Ok(CacheSettings {
        enable_global_cache: options.is_on("enable_global_cache"),
        cache_queue_length: options.number("cache_queue_length") as usize,
    })
}
