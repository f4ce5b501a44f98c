//! `cargo bench`: the suite on a native GPU, through wgpu, as a Markdown table.

use super::suite::{LARGE_SUITE, SUITE, Timing, time};
use crate::device::{Gpu, Settings, Target};
use std::process::ExitCode;

pub fn benchmark() -> ExitCode {
    let Some(gpu) = pollster::block_on(Gpu::open()) else {
        match Gpu::refusal().as_str() {
            "" => eprintln!("wgpu found no adapter. Install a Vulkan, Metal or DirectX 12 driver."),
            reason => eprintln!("wgpu was refused a device: {reason}"),
        }
        return ExitCode::FAILURE;
    };
    let wgpu::AdapterInfo { name, backend, driver, driver_info, .. } = &gpu.adapter;
    println!("{name}, through {backend}, with driver {driver} {driver_info}.");
    println!("A readback takes {:.3} ms.", gpu.readback_ms());
    if gpu.is_software() {
        println!("This is a SOFTWARE adapter: its figures say nothing about GPUs.");
    }
    println!("\n| Work | ms: median (quartiles) | GB/s | GFLOP/s |\n| --- | --- | --- | --- |");
    let mut settings = Settings::default();
    settings.target = Target::Webgpu;
    for (name, make) in SUITE.iter().chain(if gpu.is_software() { &[] } else { LARGE_SUITE }) {
        let workload = settings.place(Some(&gpu)).and_then(|placement| make(&placement));
        match workload.and_then(|workload| pollster::block_on(time(workload))) {
            Ok(Timing { milliseconds: [low, median, high], gigabytes_per_second, gigaflops }) => {
                let [bytes, flops] = [gigabytes_per_second, gigaflops]
                    .map(|it| it.map_or(String::new(), |it| format!("{it:.2}")));
                println!("| {name} | {median:.4} ({low:.4} to {high:.4}) | {bytes} | {flops} |");
            }
            Err(error) => {
                eprintln!("{name} failed: {:?}", error.0);
                return ExitCode::FAILURE;
            }
        }
    }
    ExitCode::SUCCESS
}
