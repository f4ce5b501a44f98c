//! Runs wasm-bindgen at the version in `Cargo.lock`, far sooner than installing its CLI would.

mod panics;

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (input, out_dir, strips_panics) = match arguments.as_slice() {
        [input, out_dir] => (input, out_dir, false),
        [input, out_dir, flag] if flag == "--strip-panics" => (input, out_dir, true),
        _ => bail!("usage: optiscope-bindgen INPUT.wasm OUT_DIR [--strip-panics]"),
    };
    let mut output = Bindgen::new()
        .input_path(input)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .remove_name_section(std::env::var_os("OPTISCOPE_SYMBOLS").is_none())
        .remove_producers_section(true)
        .generate_output()?;
    if strips_panics {
        panics::strip(output.wasm_mut());
    }
    output.emit(out_dir)
}
