//! What the tests of several modules share.

pub mod synthetic;

use clap::{Args, Command, FromArgMatches};
use std::path::{Path, PathBuf};

/// Settings as a command line gives them.
pub fn options<T: Args + FromArgMatches>(line: &str) -> T {
    let command = T::augment_args(Command::new("test").no_binary_name(true));
    T::from_arg_matches(&command.get_matches_from(line.split_whitespace())).unwrap()
}

/// A file or folder of the outside data, for ignored tests.
pub fn data(name: &str) -> PathBuf {
    let folder = std::env::var_os("MIXWELL_DATA").expect("MIXWELL_DATA names the outside data");
    Path::new(&folder).join(name)
}
