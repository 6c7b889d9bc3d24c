//! The rules of the verdict.

mod chains;
mod parameters;
mod topology;

use super::kept::KeptTrees;
use super::splits::SplitSupport;
use super::{BurnIn, Check, Kind, Parameter, Settings, Status, Verdict, burn_in};
use crate::draws::Draws;
use crate::words;

const MOST_CULPRITS: usize = 20;

/// Applies every rule.
pub fn verdict(
    draws: &Draws,
    burn_in: &[BurnIn],
    parameters: &[Parameter],
    trees: &[(KeptTrees, SplitSupport)],
    settings: &Settings,
) -> Verdict {
    let varies = parameters
        .iter()
        .any(|parameter| parameter.kind != Kind::Constant)
        || trees.iter().any(|(kept, _)| kept.topologies.len() > 1);
    let mut checks = vec![chains::independence(draws, burn_in, varies)];
    checks.extend(chains::divergences(draws, burn_in));
    checks.extend(parameters::checks(draws, burn_in, parameters, settings));
    for (kept, support) in trees {
        checks.extend(topology::checks(
            kept,
            support,
            settings,
            draws.stops_itself,
        ));
    }
    let sizes = checks.iter().filter(|check| check.name.starts_with("ess_"));
    let least_ess = sizes.filter_map(|check| check.value).reduce(f64::min);
    let kept = |(chain, cut): (usize, &BurnIn)| {
        let clock = burn_in::clock(draws, chain);
        clock.len() - clock.partition_point(|&generation| generation < cut.generation)
    };
    Verdict::new(
        burn_in.iter().enumerate().map(kept).collect(),
        least_ess,
        checks,
    )
}

pub use chains::divergent_shares;

impl Check {
    fn new(name: &str, subject: &str, status: Status, finding: impl Into<String>) -> Self {
        Self {
            name: name.to_owned(),
            subject: subject.to_owned(),
            status,
            value: None,
            threshold: None,
            finding: finding.into(),
            culprits: Vec::new(),
            advice: None,
            length_factor: None,
        }
    }

    fn measuring(mut self, value: f64, threshold: f64) -> Self {
        self.value = Some(value).filter(|value| value.is_finite());
        self.threshold = Some(threshold);
        self
    }

    fn blaming(mut self, culprits: impl IntoIterator<Item = String>) -> Self {
        self.culprits = culprits.into_iter().take(MOST_CULPRITS).collect();
        self
    }

    fn advising(mut self, advice: impl Into<String>) -> Self {
        self.advice = Some(advice.into());
        self
    }

    /// Advises running `factor` times as long, then `more`.
    fn lengthening(mut self, factor: f64, more: &str) -> Self {
        // An estimate this rough deserves a margin, and two digits.
        let padded = 1.2 * factor;
        let unit = 10f64.powf(padded.log10().floor() - 1.0);
        let times = (padded / unit).ceil() * unit;
        let digits = usize::from(times < 10.0);
        self.length_factor = Some(factor);
        self.advising(
            format!("Run the chains about {times:.digits$} times as long. {more}").trim_end(),
        )
    }

    /// The check of an ESS where there are too few draws to estimate one.
    fn too_few(name: &str, subject: &str, draws: usize, threshold: f64) -> Self {
        let finding = format!(
            "The shortest chain keeps {}, too few for an ESS.",
            words::count(draws, "sample")
        );
        Self::new(name, subject, Status::Undetermined, finding)
            .measuring(f64::NAN, threshold)
            .lengthening(
                (threshold / draws.max(1) as f64).max(2.0),
                "That is the least that could suffice.",
            )
    }
}
