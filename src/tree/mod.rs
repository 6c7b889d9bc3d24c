//! Trees and taxon names as plain data.

mod arena;
mod cladogram;
mod keys;
mod measure;
mod quartet;
mod reshape;
mod split_sets;
mod splits;
mod taxa;

#[cfg(test)]
pub use arena::Node;
pub use arena::Tree;
pub use cladogram::{Cladogram, Layout};
pub use keys::{Key, Keys};
pub use quartet::Quartets;
pub use split_sets::SplitSets;
pub use splits::{Branch, SplitId, SplitTable};
pub use taxa::{Taxa, canonical_name};
