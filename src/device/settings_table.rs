//! Every device setting: its values, its default, its line of help and the calls that it mirrors.

use crate::input::{OptionSpec, Range};
use crate::lane::Dtype;
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SettingSpec {
    option: OptionSpec,
    /// Python, in which `$` stands for the value. Empty where the framework has no such call.
    mindspore: &'static str,
    torch: &'static str,
}

/// The light build shows no settings, so it carries none of their words.
const fn words(text: &'static str) -> &'static str {
    if cfg!(feature = "full") { text } else { "" }
}

const fn flag(name: &'static str, help: &'static str) -> OptionSpec {
    OptionSpec::flag(name, words(help))
}

const fn choice(name: &'static str, choices: &'static [&'static str], help: &'static str) -> OptionSpec {
    OptionSpec::choice(name, choices, words(help))
}

const fn mirrors(option: OptionSpec, mindspore: &'static str, torch: &'static str) -> SettingSpec {
    SettingSpec { option, mindspore, torch }
}

const ON: &[f64] = &[1.0];
const FLOATS: &[&str] = Dtype::NAMES.split_at(4).0;
#[rustfmt::skip]
const FPROP: &[&str] = &[
    "normal", "performance", "implicit_gemm", "precomp_gemm", "gemm", "direct", "fft", "fft_tiling", "winograd",
    "winograd_nonfused",
];
const DGRAD: &[&str] =
    &["normal", "performance", "algo_0", "algo_1", "fft", "fft_tiling", "winograd", "winograd_nonfused"];
const WGRAD: &[&str] =
    &["normal", "performance", "algo_0", "algo_1", "algo_3", "fft", "fft_tiling", "winograd_nonfused"];

pub const SETTINGS: &[SettingSpec] = &[
    mirrors(
        choice("device", &["auto", "cpu", "webgpu"], "Whether to compute on the CPU or the GPU."),
        "mindspore.set_device($)",
        "torch.set_default_device($)",
    ),
    mirrors(
        choice("dtype", FLOATS, "The format of weights, activations, gradients and optimizer state."),
        "parameter.set_dtype(mindspore.$)",
        "model.to(torch.$)",
    ),
    mirrors(
        flag("matmul_allow_tf32", "TF32: rounds a matrix product's inputs from 23 fraction bits to 10."),
        "device_context.gpu.op_precision.matmul_allow_tf32($)",
        "torch.backends.cuda.matmul.allow_tf32 = $",
    ),
    mirrors(
        flag("deterministic", "Adds up every sum in a fixed order, so that a run repeats exactly.")
            .default(ON),
        "mindspore.set_deterministic($)",
        "torch.use_deterministic_algorithms($)",
    ),
    mirrors(
        flag("conv_allow_tf32", "TF32: rounds a convolution's inputs from 23 fraction bits to 10."),
        "device_context.gpu.op_precision.conv_allow_tf32($)",
        "torch.backends.cudnn.allow_tf32 = $",
    ),
    mirrors(
        flag("matmul_allow_hf32", "Ascend's HF32: rounds a matrix product's inputs to 11 fraction bits."),
        "device_context.ascend.op_precision.matmul_allow_hf32($)",
        "",
    ),
    mirrors(
        flag("conv_allow_hf32", "Ascend's HF32: rounds a convolution's inputs to 11 fraction bits."),
        "device_context.ascend.op_precision.conv_allow_hf32($)",
        "",
    ),
    mirrors(
        choice(
            "matmul_format",
            &["default", "fp8", "mxfp4"],
            "Multiplies in 8 or 4 bits in linear layers. Emulated: real rounding, and no speed-up.",
        ),
        "",
        "torchao.float8, torchao.prototype.mx_formats",
    ),
    mirrors(
        flag("master_weights", "Updates an f32 copy of 16-bit weights, so that small steps add up."),
        "amp.auto_mixed_precision(net, \"O2\")",
        "torch.autocast(\"cuda\")",
    ),
    mirrors(
        flag(
            "stochastic_rounding",
            "Rounds to 16 bits up or down by chance, so that small steps count on average.",
        ),
        "",
        "",
    ),
    mirrors(
        choice(
            "loss_scaling",
            &["off", "static", "dynamic"],
            "Multiplies the loss, so that small gradients survive in 16 bits.",
        ),
        "amp.StaticLossScaler, amp.DynamicLossScaler",
        "torch.amp.GradScaler()",
    ),
    mirrors(
        OptionSpec::number("initial_loss_scale", &[""], words("The factor that loss scaling starts with."))
            .default(&[65536.0])
            .within(Range::closed(1.0, 1e19))
            .log(1.0, 16777216.0),
        "amp.DynamicLossScaler(scale_value=$, …)",
        "torch.amp.GradScaler(init_scale=$)",
    ),
    mirrors(
        OptionSpec::integer(
            "loss_scale_window",
            &[""],
            words("Steps without overflow before the scale doubles."),
        )
        .default(&[2000.0])
        .within(Range::closed(1.0, 1e9))
        .log(1.0, 2000.0),
        "amp.DynamicLossScaler(…, scale_window=$)",
        "torch.amp.GradScaler(growth_interval=$)",
    ),
    mirrors(
        flag("fused", "Runs the update as one kernel, not one for each operator.").default(ON),
        "ops.AdamWeightDecay()",
        "torch.optim.AdamW(…, fused=$)",
    ),
    mirrors(
        choice("conv_fprop_algo", FPROP, "The algorithm for a convolution's forward pass."),
        "device_context.gpu.op_tuning.conv_fprop_algo($)",
        "",
    ),
    mirrors(
        choice("conv_dgrad_algo", DGRAD, "The algorithm for a convolution's input gradient."),
        "device_context.gpu.op_tuning.conv_dgrad_algo($)",
        "",
    ),
    mirrors(
        choice("conv_wgrad_algo", WGRAD, "The algorithm for a convolution's filter gradient."),
        "device_context.gpu.op_tuning.conv_wgrad_algo($)",
        "",
    ),
    mirrors(
        flag("op_compile", "Compiles a shader for each tensor shape. Slower to start, maybe faster after."),
        "device_context.ascend.op_tuning.op_compile($)",
        "torch.compile(model, dynamic=False)",
    ),
    mirrors(
        choice(
            "aoe_tune_mode",
            &["off", "online", "offline"],
            "Times candidate kernels and keeps the fastest: at first use, or on request.",
        ),
        "device_context.ascend.op_tuning.aoe_tune_mode($)",
        "",
    ),
    mirrors(
        choice("aoe_job_type", &["2", "1"], "What is tuned: 1 is fusion, and 2 is workgroup sizes."),
        "device_context.ascend.op_tuning.aoe_job_type($)",
        "",
    ),
];

pub(super) static OPTIONS: [OptionSpec; SETTINGS.len()] = {
    let (mut options, mut at) = ([SETTINGS[0].option; SETTINGS.len()], 0);
    while at < options.len() {
        options[at] = SETTINGS[at].option;
        at += 1;
    }
    options
};

/// The one setting that is an object, with these keys.
pub(super) const CACHE: &str = "aclnn_cache";
pub const CACHE_SETTINGS: &[SettingSpec] = &[
    mirrors(
        flag("enable_global_cache", "Shares prepared kernels between experiments."),
        "device_context.ascend.op_tuning.aclnn_cache(enable_global_cache=$)",
        "",
    ),
    mirrors(
        OptionSpec::integer(
            "cache_queue_length",
            &[""],
            words("How many prepared kernels are kept. 0 keeps none."),
        )
        .default(&[10000.0])
        .within(Range::closed(0.0, 1e9))
        .linear(0.0, 64.0),
        "device_context.ascend.op_tuning.aclnn_cache(cache_queue_length=$)",
        "",
    ),
];
pub(super) static CACHE_OPTIONS: &[OptionSpec] = &[CACHE_SETTINGS[0].option, CACHE_SETTINGS[1].option];
