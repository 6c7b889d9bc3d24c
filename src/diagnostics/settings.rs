//! The options of the diagnostics.

use crate::text_form::positive;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// How draws are trimmed, compared and judged.
#[derive(clap::Args, Serialize, Deserialize, Clone, Debug)]
#[serde(default)]
#[group(skip)]
#[command(next_help_heading = "Diagnostics")]
#[non_exhaustive]
pub struct Settings {
    /// Samples to discard from the start of each chain: 0.25, 25%, a count, or auto
    #[arg(long, value_name = "X", default_value_t = Self::default().burnin)]
    pub burnin: BurnInRule,
    /// Distance between trees in the figures of tree space
    #[arg(long, value_enum, default_value_t = Self::default().distance)]
    pub distance: Distance,
    /// Largest R-hat that passes
    #[arg(long, value_name = "X", value_parser = positive, default_value_t = Self::default().max_rhat)]
    pub max_rhat: f64,
    /// Least bulk and tail ESS of a parameter that passes, all chains together
    #[arg(long, value_name = "N", value_parser = positive, default_value_t = Self::default().min_ess)]
    pub min_ess: f64,
    /// Largest average standard deviation of split frequencies that passes
    #[arg(long, value_name = "X", value_parser = positive, default_value_t = Self::default().max_asdsf)]
    pub max_asdsf: f64,
    /// Least ESS of an uncertain split that passes, all chains together
    #[arg(long, value_name = "N", value_parser = positive, default_value_t = Self::default().min_split_ess)]
    pub min_split_ess: f64,
    /// The same for mixwell's own chains, which stop at their first pass and so are held to more
    #[arg(long, value_name = "N", value_parser = positive, default_value_t = Self::default().stop_split_ess)]
    pub stop_split_ess: f64,
    /// Seed of the subsampling behind the figures; it never changes a verdict
    #[arg(long, value_name = "N", default_value_t = Self::default().subsample_seed)]
    pub subsample_seed: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            burnin: BurnInRule::Automatic,
            distance: Distance::Rf,
            max_rhat: 1.01,
            min_ess: 400.0,
            max_asdsf: 0.01,
            min_split_ess: 50.0,
            stop_split_ess: 400.0,
            subsample_seed: 1,
        }
    }
}

/// A distance between two trees.
#[derive(clap::ValueEnum, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Distance {
    /// Robinson–Foulds: splits in just one of the trees
    Rf,
    /// Sets of four taxa that the trees resolve differently
    Quartet,
    /// Summed differences in the length of each split's branch
    WeightedRf,
    /// Euclidean distance between the numbers of branches that part each pair of taxa
    Path,
}

/// How much of each chain is discarded.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub enum BurnInRule {
    /// Up to where the chains stop drifting.
    Automatic,
    /// A share of each chain, from 0 up to 1.
    Fraction(f64),
    /// A number of rows.
    Samples(usize),
}

impl FromStr for BurnInRule {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text == "auto" {
            return Ok(Self::Automatic);
        }
        if let Ok(samples) = text.parse() {
            return Ok(Self::Samples(samples));
        }
        let fraction = match text.strip_suffix('%') {
            Some(percent) => percent.trim().parse().map(|percent: f64| percent / 100.0),
            None => text.parse(),
        };
        match fraction {
            Ok(fraction) if (0.0..1.0).contains(&fraction) => Ok(Self::Fraction(fraction)),
            _ => Err("give a share below 1 (0.25 or 25%), a whole number of samples, or auto"),
        }
    }
}

impl fmt::Display for BurnInRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Automatic => f.write_str("auto"),
            Self::Fraction(fraction) => fraction.fmt(f),
            Self::Samples(samples) => samples.fmt(f),
        }
    }
}

crate::serde_as_text!(BurnInRule);
