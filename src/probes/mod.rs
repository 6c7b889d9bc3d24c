//! Ways in for the fuzzer and the benchmarks. Nothing here is a promise to users.

#[cfg(any(test, fuzzing))]
pub mod parsers;
