//! Substitution models and prior densities.

pub mod amino_acid;
pub mod calibration;
pub mod codon;
pub mod site_rates;
pub mod substitution;
