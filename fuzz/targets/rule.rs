#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| optiscope::fuzzing::rule(text));
