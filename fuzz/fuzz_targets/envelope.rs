#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| toolberth::bridge::fuzzing::envelope(data));
