#![no_main]

mod json;

libfuzzer_sys::fuzz_target!(|json: &[u8]| optiscope::fuzzing::scene(json));
