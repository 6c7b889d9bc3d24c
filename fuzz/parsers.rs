//! Feeds libFuzzer's inputs to the parser that `PARSER` names.

#![no_main]

use std::sync::LazyLock;

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").expect("PARSER is set"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    mixwell::probes::parsers::parse(&PARSER, bytes);
});
