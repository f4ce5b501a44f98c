//! The device, and the handles to it.

use super::batch::{BATCH_BYTES, Batch, MOST_OPERATIONS};
use super::binding::Binding;
use super::fusion::Pending;
use super::sums::PARTIAL_SUMS;
use super::transfer::Signal;
use crate::device::cache::Shelf;
use crate::device::{Counter, Settings};
use crate::error::{Code, Error, Result};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

/// Invocations in a workgroup, unless a shader or tuning says otherwise.
pub const WORKGROUP: usize = 256;

pub struct Context {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub adapter: wgpu::AdapterInfo,
    pub(super) arguments: wgpu::Buffer,
    pub(super) batch: RefCell<Batch>,
    /// The latest dispatch, if the next may join it.
    pub(super) pending: Cell<Option<Pending>>,
    /// In one submit. Only tests change it.
    pub most_operations: Cell<u64>,
    pub(super) shared_pipelines: Shelf,
    /// Dropped buffers, the latest last.
    pub(super) spares: RefCell<Vec<wgpu::Buffer>>,
    pub(super) partial_sums: Binding,
    pub(super) awaited: RefCell<Vec<Signal>>,
    /// The wait for a readback when the GPU has nothing else to do. Firefox's is about 100 ms.
    pub(super) readback_ms: Cell<f64>,
    failure: Arc<OnceLock<String>>,
}

thread_local!(static REFUSAL: RefCell<String> = const { RefCell::new(String::new()) });

/// Has no values in the light build, so the compiler drops every path that needs a GPU.
#[derive(Clone)]
enum Supported {
    #[cfg(feature = "full")]
    Yes,
}

/// As a `Gpu`'s first field, this also rules out the code that would free the others.
#[cfg(not(feature = "full"))]
impl Drop for Supported {
    fn drop(&mut self) {
        match *self {}
    }
}

/// A cheap handle: all clones share one device. Its settings say how shaders are compiled and cached.
#[derive(Clone)]
pub struct Gpu(Supported, Rc<Context>, Rc<Settings>);

impl std::ops::Deref for Gpu {
    type Target = Context;
    fn deref(&self) -> &Context {
        &self.1
    }
}

pub(super) fn create_buffer(device: &wgpu::Device, bytes: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
    Counter::Buffers.add(1);
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: bytes as u64,
        usage,
        mapped_at_creation: false,
    })
}

impl Gpu {
    /// Takes any adapter, a software one too. In a browser, `navigator.gpu` must exist, and it is asked
    /// for its adapter before this returns, which `devices.ts` relies on.
    #[cfg(feature = "full")]
    pub fn open() -> impl Future<Output = Option<Self>> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let adapter = instance.request_adapter(&Default::default());
        async {
            Self::set_refusal(String::new());
            let adapter = adapter.await.ok()?;
            let opened = adapter.request_device(&Default::default()).await;
            let (device, queue) = opened.map_err(|error| Self::set_refusal(error.to_string())).ok()?;
            let gpu = Self::new(&adapter, device, queue);
            gpu.time_readback().await;
            Some(gpu)
        }
    }

    /// Why the last attempt to open a device was refused. Empty if it was not, or if there is just no adapter.
    pub fn refusal() -> String {
        REFUSAL.with_borrow(String::clone)
    }

    pub fn set_refusal(reason: String) {
        REFUSAL.set(reason);
    }

    /// The error for wanting a GPU when none is open.
    pub fn missing(path: &str) -> Error {
        Code::NoWebgpu.at(path).text("reason", &Self::refusal())
    }

    #[cfg(feature = "full")]
    fn new(adapter: &wgpu::Adapter, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let failure = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (failure.clone(), failure.clone());
        device.set_device_lost_callback(move |_, message| _ = on_loss.set(message));
        device.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(error.to_string())));
        let uniform =
            wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::COPY_SRC;
        let adapter = adapter.get_info();
        Self(
            Supported::Yes,
            Rc::new(Context {
                arguments: create_buffer(&device, BATCH_BYTES, uniform),
                partial_sums: Binding::whole(create_buffer(
                    &device,
                    4 * PARTIAL_SUMS,
                    wgpu::BufferUsages::STORAGE,
                )),
                most_operations: MOST_OPERATIONS[usize::from(adapter.device_type == wgpu::DeviceType::Cpu)]
                    .into(),
                adapter,
                device,
                queue,
                batch: RefCell::default(),
                pending: Cell::default(),
                shared_pipelines: Shelf::default(),
                spares: RefCell::default(),
                awaited: RefCell::default(),
                readback_ms: Cell::default(),
                failure,
            }),
            Rc::default(),
        )
    }

    pub fn with_settings(&self, settings: Rc<Settings>) -> Self {
        Self(self.0.clone(), self.1.clone(), settings)
    }

    pub fn settings(&self) -> &Settings {
        &self.2
    }

    pub(super) fn shared_settings(&self) -> Rc<Settings> {
        self.2.clone()
    }
}

impl Context {
    pub fn is_software(&self) -> bool {
        self.adapter.device_type == wgpu::DeviceType::Cpu
    }

    pub fn readback_ms(&self) -> f64 {
        self.readback_ms.get()
    }

    pub(super) fn fail(&self, reason: &str) {
        _ = self.failure.set(reason.to_owned());
    }

    /// Fails for good once the device is lost or has refused a command.
    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |reason| Err(Code::DeviceLost.at("device").text("reason", reason)))
    }
}
