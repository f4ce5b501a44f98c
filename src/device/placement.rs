//! The device that some settings lead to.

use super::{Cpu, Device, Gpu, Settings, Target};
use crate::error::{Code, Result};
use crate::lane::Dtype;
use serde::Serialize;
use std::rc::Rc;

/// Multiplications in a forward pass or a product, below which dispatching costs about what it saves.
const WORTH_A_GPU: f64 = 5e7;
/// About what wasm's product does on one core.
const CPU_MULTIPLICATIONS_PER_MS: f64 = 1e7;

/// Why a device is the one in use.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum DeviceChoice {
    Asked,
    SmallProblem,
    LargeProblem,
    /// Some other setting works on the CPU alone.
    CpuSetting,
    NoAdapter,
    SoftwareAdapter,
    /// The CPU would do the work between two readbacks in about the time that one takes.
    SlowReadback,
    DeviceLost,
}

/// A device, with the settings that everything made from it obeys.
#[derive(Clone)]
pub struct Placement {
    settings: Rc<Settings>,
    gpu: Option<Gpu>,
    pub choice: DeviceChoice,
}

/// What `auto` needs to know of an adapter.
#[derive(Clone, Copy, Default)]
struct Offer {
    software: bool,
    readback_ms: f64,
}

impl Settings {
    fn choose(&self, offer: Option<Offer>) -> DeviceChoice {
        let named = |algorithm| !matches!(algorithm, "normal" | "performance");
        let algorithms = [self.conv_fprop_algo, self.conv_dgrad_algo, self.conv_wgrad_algo];
        let cpu_ms = self.work * self.passes_per_readback / CPU_MULTIPLICATIONS_PER_MS;
        match offer {
            _ if self.target != Target::Auto => DeviceChoice::Asked,
            _ if self.work < WORTH_A_GPU => DeviceChoice::SmallProblem,
            _ if self.dtype == Dtype::F64 || algorithms.into_iter().any(named) => DeviceChoice::CpuSetting,
            None => DeviceChoice::NoAdapter,
            Some(offer) if offer.software => DeviceChoice::SoftwareAdapter,
            Some(offer) if cpu_ms < offer.readback_ms => DeviceChoice::SlowReadback,
            Some(_) => DeviceChoice::LargeProblem,
        }
    }

    /// Whether a GPU should be opened before `place` is called.
    pub fn wants_gpu(&self) -> bool {
        self.target == Target::Webgpu || self.choose(Some(Offer::default())) == DeviceChoice::LargeProblem
    }

    /// `gpu` is the device that was opened for these settings, if one could be.
    pub fn place(&self, gpu: Option<&Gpu>) -> Result<Placement> {
        let offer = gpu.map(|gpu| Offer { software: gpu.is_software(), readback_ms: gpu.readback_ms() });
        let (choice, path) = (self.choose(offer), self.path_of("device"));
        let gpu = match self.target {
            Target::Webgpu if self.dtype == Dtype::F64 => {
                return Err(Code::CpuOnlyDtype.at(path).text("value", self.dtype.name()));
            }
            Target::Webgpu => Some(gpu.ok_or_else(|| Gpu::missing(path))?),
            _ => gpu.filter(|_| choice == DeviceChoice::LargeProblem),
        };
        Ok(Placement { choice, ..Placement::new(self.clone(), gpu) })
    }
}

impl Placement {
    /// On `gpu`, or without one on the CPU, whatever target the settings name.
    pub fn new(settings: Settings, gpu: Option<&Gpu>) -> Self {
        let settings = Rc::new(settings);
        Self {
            gpu: gpu.map(|gpu| gpu.with_settings(settings.clone())),
            settings,
            choice: DeviceChoice::Asked,
        }
    }

    /// With default settings but for the dtype.
    pub fn plain(dtype: Dtype, gpu: Option<&Gpu>) -> Self {
        let mut settings = Settings::default();
        settings.dtype = dtype;
        Self::new(settings, gpu)
    }

    /// The CPU with the same settings, if this device has been lost.
    pub fn stand_in(&self) -> Option<Self> {
        self.check().err().map(|_| Self { choice: DeviceChoice::DeviceLost, ..self.on_cpu() })
    }

    pub fn on_cpu(&self) -> Self {
        Self::new(self.settings().clone(), None)
    }

    /// The same device, under changed settings.
    pub fn changed(&self, change: impl FnOnce(&mut Settings)) -> Self {
        let mut settings = self.settings().clone();
        change(&mut settings);
        Self { choice: self.choice, ..Self::new(settings, self.gpu()) }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn device(&self) -> Box<dyn Device> {
        super::products::obeying(self, self.bare_device())
    }

    /// Its products keep every bit of their factors, and its sums are in a fixed order.
    pub fn bare_device(&self) -> Box<dyn Device> {
        match &self.gpu {
            None => Box::new(Cpu::new(self.dtype())),
            Some(gpu) => Box::new(gpu.clone()),
        }
    }

    pub fn gpu(&self) -> Option<&Gpu> {
        self.gpu.as_ref()
    }

    pub fn target(&self) -> Target {
        self.gpu().map_or(Target::Cpu, |_| Target::Webgpu)
    }

    pub fn dtype(&self) -> Dtype {
        self.settings().dtype
    }

    /// Fails once the device is lost.
    pub fn check(&self) -> Result<()> {
        self.gpu().map_or(Ok(()), |gpu| gpu.check())
    }
}

#[cfg(test)]
mod tests {
    use super::DeviceChoice::*;
    use super::*;
    use crate::input::Field;
    use serde_json::json;

    #[test]
    fn auto_takes_only_a_hardware_adapter_and_only_for_a_large_problem() {
        let cases = [
            (json!({}), 1e9, Some(false), LargeProblem),
            (json!({}), 1e6, Some(false), SmallProblem),
            (json!({}), 1e12, Some(true), SoftwareAdapter),
            (json!({}), 1e9, None, NoAdapter),
            (json!({ "dtype": "f64" }), 1e9, Some(false), CpuSetting),
            (json!({ "conv_fprop_algo": "fft" }), 1e9, Some(false), CpuSetting),
            (json!({ "device": "cpu" }), 1e9, Some(false), Asked),
        ];
        for (given, work, software, expected) in cases {
            let mut settings = Settings::default().overridden(&Field::new(&given.into(), "")).unwrap();
            settings.work = work;
            assert_eq!(
                settings.choose(software.map(|software| Offer { software, readback_ms: 1.0 })),
                expected
            );
        }
    }

    #[test]
    fn auto_leaves_a_gpu_whose_readback_outlasts_the_work() {
        let offer = Some(Offer { software: false, readback_ms: 100.0 });
        for (work, passes, expected) in
            [(1e8, 1.0, SlowReadback), (1e8, 24.0, LargeProblem), (1e10, 1.0, LargeProblem)]
        {
            let mut settings = Settings::default();
            (settings.work, settings.passes_per_readback) = (work, passes);
            assert_eq!(settings.choose(offer), expected);
        }
    }
}
