//! Ways in for the fuzzer and the benchmarks. Nothing here is a promise to users.

pub mod kernels;
#[cfg(any(test, fuzzing))]
pub mod parsers;
