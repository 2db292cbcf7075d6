#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(cg::fuzz::turn(bytes)));
