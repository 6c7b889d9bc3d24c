//! What a fossil says of a node's age: hard bounds and MCMCTree's densities.

mod density;
mod notation;

pub use density::Density;

use serde::{Deserialize, Serialize};

/// A statement about the age of two taxa's common ancestor.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// May be empty.
    pub name: String,
    pub taxa: [String; 2],
    /// Hard bounds.
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub density: Option<Density>,
    /// Where it was stated, for messages: `fossils.csv, line 3`.
    pub source: String,
}
