//! The workflows behind the commands: what each reads, samples, saves and reports.

mod chain_files;
pub mod check;
mod checkpoint;
pub mod compare;
mod control;
pub mod date;
mod folder;
mod inputs;
mod recipe;
mod session;
mod settings;
pub mod simulate;
mod stage;
pub mod trees;
mod worker;

pub use control::{Event, Observer};
pub use recipe::{Analysis, Recipe};
pub use session::{Destination, Finished, repeat, resume, start};
pub use settings::{Length, Sampling};

/// The version of `run.toml` and of the folder's layout.
const FORMAT: u32 = 1;
