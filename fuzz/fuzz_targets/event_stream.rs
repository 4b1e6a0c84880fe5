#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| toolberth::bridge::fuzzing::event_stream(data));
