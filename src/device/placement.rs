//! The device that some settings lead to.

use super::{Cpu, Demand, Device, Gpu, Settings, Target, Timings};
use crate::error::{Code, Result};
use crate::lane::Dtype;
use serde::Serialize;
use std::rc::Rc;

/// Multiplications in a step or a product. With fewer, the CPU takes a few milliseconds at most, and no GPU is opened.
const WORTH_TIMING: f64 = 3e7;
/// How many times as fast a GPU must promise to be. The CPU gives the same bits everywhere, and has several cores.
const LEAST_GAIN: f64 = 2.0;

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
    /// By this machine's timings, the GPU would gain too little.
    CpuFaster,
    /// The GPU would gain enough, were it not for its readbacks.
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

/// What `auto` knows of the GPU.
#[derive(Clone, Copy)]
enum Offer {
    Nothing,
    Software,
    Timed(Timings),
}

impl Offer {
    /// None for a hardware adapter that has yet to be timed.
    fn of(gpu: Option<&Gpu>) -> Option<Self> {
        match gpu {
            None => Some(Self::Nothing),
            Some(gpu) if gpu.is_software() => Some(Self::Software),
            Some(_) => Timings::adopted().map(Self::Timed),
        }
    }
}

impl Settings {
    fn choose(&self, offer: Offer) -> DeviceChoice {
        let named = |algorithm| !matches!(algorithm, "normal" | "performance");
        let algorithms = [self.conv_fprop_algo, self.conv_dgrad_algo, self.conv_wgrad_algo];
        let gpu_wins =
            |timings: Timings, demand| LEAST_GAIN * timings.on_gpu(&demand) < timings.on_cpu(&demand);
        match offer {
            _ if self.target != Target::Auto => DeviceChoice::Asked,
            _ if !cfg!(feature = "full") || self.demand.multiplications < WORTH_TIMING => {
                DeviceChoice::SmallProblem
            }
            _ if self.dtype == Dtype::F64 || algorithms.into_iter().any(named) => DeviceChoice::CpuSetting,
            Offer::Nothing => DeviceChoice::NoAdapter,
            Offer::Software => DeviceChoice::SoftwareAdapter,
            Offer::Timed(timings) if gpu_wins(timings, self.demand) => DeviceChoice::LargeProblem,
            Offer::Timed(timings) if gpu_wins(timings, Demand { readbacks: 0.0, ..self.demand }) => {
                DeviceChoice::SlowReadback
            }
            Offer::Timed(_) => DeviceChoice::CpuFaster,
        }
    }

    /// Whether `auto`'s choice depends on what GPU there is.
    fn considers_gpu(&self) -> bool {
        self.choose(Offer::Nothing) == DeviceChoice::NoAdapter
    }

    /// Whether a GPU should be opened before `place` is called.
    pub fn wants_gpu(&self) -> bool {
        self.target == Target::Webgpu || self.considers_gpu()
    }

    /// Whether timings of that GPU should then be adopted too. Without them, `auto` does as if there were no GPU.
    pub fn wants_timings(&self, gpu: Option<&Gpu>) -> bool {
        self.considers_gpu() && Offer::of(gpu).is_none()
    }

    /// `gpu` is the device that was opened for these settings, if one could be.
    pub fn place(&self, gpu: Option<&Gpu>) -> Result<Placement> {
        let (choice, path) = (self.choose(Offer::of(gpu).unwrap_or(Offer::Nothing)), self.path_of("device"));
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

    /// A GPU that multiplies 50 times as fast as the CPU.
    const TIMINGS: Timings = Timings {
        cpu_multiplication: 1e-7,
        gpu_multiplication: 2e-9,
        dispatch: 0.02,
        byte_moved: 1e-6,
        readback: 1.0,
    };
    /// A step that takes that CPU 20 ms.
    const STEP: Demand =
        Demand { multiplications: 2e8, dispatches: 100.0, bytes_moved: 0.0, readbacks: 0.125 };

    fn choice(given: serde_json::Value, demand: Demand, offer: Offer) -> DeviceChoice {
        let mut settings = Settings::default().overridden(&Field::new(&given.into(), "")).unwrap();
        settings.demand = demand;
        settings.choose(offer)
    }

    #[test]
    fn auto_considers_only_a_hardware_adapter_and_only_for_a_large_problem() {
        let fast = Offer::Timed(TIMINGS);
        let cases = [
            (json!({}), STEP, fast, LargeProblem),
            (json!({}), Demand { multiplications: 1e7, ..Demand::default() }, fast, SmallProblem),
            (json!({}), STEP, Offer::Software, SoftwareAdapter),
            (json!({}), STEP, Offer::Nothing, NoAdapter),
            (json!({ "dtype": "f64" }), STEP, fast, CpuSetting),
            (json!({ "conv_fprop_algo": "fft" }), STEP, fast, CpuSetting),
            (json!({ "device": "cpu" }), STEP, fast, Asked),
        ];
        for (given, demand, offer, expected) in cases {
            assert_eq!(choice(given, demand, offer), expected);
        }
    }

    #[test]
    fn auto_counts_all_that_a_gpu_spends_and_wants_it_twice_as_fast() {
        let cases = [
            (STEP, Timings { gpu_multiplication: 3e-8, ..TIMINGS }, LargeProblem),
            (STEP, Timings { gpu_multiplication: 5e-8, ..TIMINGS }, CpuFaster),
            (STEP, Timings { dispatch: 0.1, ..TIMINGS }, CpuFaster),
            (Demand { bytes_moved: 1e7, ..STEP }, TIMINGS, CpuFaster),
            (STEP, Timings { readback: 40.0, ..TIMINGS }, LargeProblem),
            (Demand { readbacks: 1.0, ..STEP }, Timings { readback: 40.0, ..TIMINGS }, SlowReadback),
        ];
        for (demand, timings, expected) in cases {
            assert_eq!(choice(json!({}), demand, Offer::Timed(timings)), expected, "{demand:?} {timings:?}");
        }
    }
}
