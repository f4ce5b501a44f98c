//! Device settings, as the frameworks' own calls.

use super::python::{Source, flag, text};
use super::{Target, precision};
use crate::device::{Settings, Target as Device};
use crate::error::Result;
use crate::lane::Dtype;
use crate::scene::Problem;

fn check(target: &Target, settings: &Settings) -> Result<()> {
    let refuse = |key, reason, value| Err(target.refusal(settings.path_of(key), reason, value));
    let has_products = matches!(target.scene.problem, Problem::Network(_));
    match settings.dtype {
        Dtype::F32 => {}
        Dtype::F64 if target.is_torch() => {}
        Dtype::F64 => return refuse("dtype", "f64", ""),
        _ if precision::is_offered(target) => {}
        short => return refuse("dtype", "rounding", short.name()),
    }
    if settings.loss_scaling != "off" && !precision::is_offered(target) {
        return refuse("loss_scaling", "loss_scaling", "");
    }
    if has_products && settings.narrow_format().is_some() {
        return refuse("matmul_format", "matmul_format", settings.matmul_format);
    }
    let hf32 =
        [("matmul_allow_hf32", settings.matmul_allow_hf32), ("conv_allow_hf32", settings.conv_allow_hf32)];
    match hf32.into_iter().find(|(_, on)| *on && has_products && target.is_torch()) {
        Some((key, _)) => refuse(key, "hf32", ""),
        None => Ok(()),
    }
}

fn for_torch(settings: &Settings, has_products: bool, source: &mut Source) {
    let tf32 = has_products && (settings.matmul_allow_tf32 || settings.conv_allow_tf32);
    if settings.target == Device::Webgpu || tf32 {
        source.add(
            "os.environ.setdefault(\"CUBLAS_WORKSPACE_CONFIG\", \":4096:8\")  # Lets CUDA be deterministic.",
        );
        source.add("torch.set_default_device(\"cuda\" if torch.cuda.is_available() else \"cpu\")");
    } else {
        source.add("torch.set_default_device(\"cpu\")");
    }
    source.add(&format!("torch.set_default_dtype(torch.float{})", 8 * settings.dtype.bytes()));
    source.add(&format!("torch.use_deterministic_algorithms({})", flag(settings.deterministic)));
    if !has_products {
        return;
    }
    if tf32 {
        source.add("# Optiscope emulates TF32 everywhere. PyTorch has it only on NVIDIA's Ampere and later.");
    }
    source.add(&format!("torch.backends.cuda.matmul.allow_tf32 = {}", flag(settings.matmul_allow_tf32)));
    source.add(&format!("torch.backends.cudnn.allow_tf32 = {}", flag(settings.conv_allow_tf32)));
    let algorithms = [settings.conv_fprop_algo, settings.conv_dgrad_algo, settings.conv_wgrad_algo];
    if algorithms != ["normal"; 3] {
        source.add("# PyTorch chooses a convolution's algorithm itself. They differ only in rounding.");
        source
            .add(&format!("torch.backends.cudnn.benchmark = {}", flag(algorithms.contains(&"performance"))));
    }
}

fn for_mindspore(settings: &Settings, source: &mut Source) {
    let switch = |on: bool, call: &str| on.then(|| format!("{call}(True)"));
    let tunes = settings.aoe_tune_mode != "off";
    let gpu = vec![
        switch(settings.matmul_allow_tf32, "gpu.op_precision.matmul_allow_tf32"),
        switch(settings.conv_allow_tf32, "gpu.op_precision.conv_allow_tf32"),
    ];
    let ascend = vec![
        switch(settings.matmul_allow_hf32, "ascend.op_precision.matmul_allow_hf32"),
        switch(settings.conv_allow_hf32, "ascend.op_precision.conv_allow_hf32"),
        switch(settings.op_compile, "ascend.op_tuning.op_compile"),
        tunes.then(|| format!("ascend.op_tuning.aoe_tune_mode({})", text(settings.aoe_tune_mode))),
        tunes.then(|| format!("ascend.op_tuning.aoe_job_type({})", text(settings.aoe_job_type))),
        settings.aclnn_cache.map(|cache| {
            let (global, length) = (flag(cache.enable_global_cache), cache.cache_queue_length);
            format!("ascend.op_tuning.aclnn_cache(enable_global_cache={global}, cache_queue_length={length})")
        }),
    ];
    if settings.target != Device::Webgpu && gpu.iter().chain(&ascend).all(Option::is_none) {
        source.add("ms.set_device(\"CPU\")");
    }
    source.add(&format!("ms.set_deterministic({})", flag(settings.deterministic)));
    for (hardware, calls) in [("GPU", gpu), ("Ascend", ascend)] {
        if calls.iter().any(Option::is_some) {
            source.add("# Optiscope has these everywhere. MindSpore has them only on this hardware.");
            source.begin(&format!("if ms.get_context(\"device_target\") == \"{hardware}\":"));
            calls.iter().flatten().for_each(|call| source.add(&format!("ms.device_context.{call}")));
            source.end();
        }
    }
}

pub fn calls(target: &Target, settings: &Settings) -> Result<Source> {
    check(target, settings)?;
    let mut source = Source::default();
    match target.is_torch() {
        true => for_torch(settings, matches!(target.scene.problem, Problem::Network(_)), &mut source),
        false => for_mindspore(settings, &mut source),
    }
    Ok(source)
}

/// The calls for all runs, or None if each must make its own.
pub fn shared(target: &Target) -> Result<Option<Source>> {
    let mut each =
        target.scene.runs.iter().map(|run| calls(target, &run.settings)).collect::<Result<Vec<_>>>()?;
    match each.iter().position(|calls| *calls != each[0]) {
        None => Ok(each.pop()),
        Some(_) if target.is_torch() => Ok(None),
        Some(index) => Err(target.refusal(&format!("runs[{index}].device"), "one_context", "")),
    }
}
