//! A smooth curve through a sample, for drawing only.

use super::BAND;
use crate::diagnostics::Estimate;
use crate::plot::{Axis, Layer};

const POINTS: usize = 81;

pub fn axis() -> Axis {
    Axis::new("Density").unmarked().starting_at(0.0)
}

/// A curve filled in grey, as the background of a comparison.
pub fn area(label: &str, curve: Vec<(f64, f64)>) -> Layer {
    Layer::band(
        label,
        BAND,
        curve.into_iter().map(|(x, height)| (x, 0.0, height)),
    )
}

/// The range to draw around a central 95% interval: a long tail would squeeze the rest into a spike.
pub fn with_shoulders(low: f64, high: f64) -> (f64, f64) {
    (low - 0.35 * (high - low), high + 0.35 * (high - low))
}

/// The range to draw of a sample.
pub fn central_range(values: &[f64]) -> (f64, f64) {
    let mut finite = values.to_vec();
    finite.retain(|value| value.is_finite());
    let Estimate { q025, q975, .. } = Estimate::of(&finite);
    with_shoulders(q025, q975)
}

/// A Gaussian kernel estimate at evenly spaced points from `low` to `high`, or as far as the
/// sample reaches. At the sample's ends the kernel is renormalised, so a hard bound stays sharp.
pub fn curve(values: &[f64], (low, high): (f64, f64)) -> Vec<(f64, f64)> {
    let finite = || values.iter().copied().filter(|value| value.is_finite());
    let count = finite().count() as f64;
    let low = finite().fold(f64::INFINITY, f64::min).max(low);
    let high = finite().fold(f64::NEG_INFINITY, f64::max).min(high);
    let step = (high - low) / (POINTS - 1) as f64;
    if !(step.is_normal() && step > 0.0) {
        return Vec::new();
    }
    // Linear binning; `weights` sums to the share of the sample that is in range.
    let mut weights = [0.0; POINTS];
    for position in finite()
        .filter(|value| (low..=high).contains(value))
        .map(|value| (value - low) / step)
    {
        let bin = (position as usize).min(POINTS - 2);
        weights[bin] += (bin as f64 + 1.0 - position) / count;
        weights[bin + 1] += (position - bin as f64) / count;
    }
    let moment = |power| {
        (0..)
            .zip(weights)
            .map(|(bin, weight)| weight * f64::from(bin).powi(power))
            .sum::<f64>()
    };
    let variance = moment(2) / moment(0) - (moment(1) / moment(0)).powi(2);
    // Silverman's rule, in steps.
    let bandwidth = (0.9 * variance.sqrt() * count.powf(-0.2)).max(0.7);
    let kernel: Vec<_> = (0..POINTS)
        .map(|apart| (-0.5 * (apart as f64 / bandwidth).powi(2)).exp())
        .collect();
    let bin_width = |bin: usize| {
        if bin == 0 || bin == POINTS - 1 {
            step / 2.0
        } else {
            step
        }
    };
    let height = |at: usize| {
        let near = |bin: usize| kernel[at.abs_diff(bin)];
        (0..POINTS).map(|bin| near(bin) * weights[bin]).sum::<f64>()
            / (0..POINTS)
                .map(|bin| near(bin) * bin_width(bin))
                .sum::<f64>()
    };
    (0..POINTS)
        .map(|at| (low + at as f64 * step, height(at)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_an_exponential_up_to_its_bound() {
        let quantiles: Vec<_> = (0..20_000)
            .map(|k| -(1.0 - (f64::from(k) + 0.5) / 20_000.0).ln())
            .collect();
        let curve = curve(&quantiles, (-1.0, 3.0));
        assert!((0.0..1e-4).contains(&curve[0].0));
        // The bias at the bound is about 0.8 bandwidths, and the bandwidth is 0.09.
        assert!(
            curve
                .iter()
                .all(|&(x, height)| (height / (-x).exp() - 1.0).abs() < 0.08)
        );
    }

    #[test]
    fn a_constant_has_no_curve() {
        assert!(curve(&[2.0; 9], (0.0, 5.0)).is_empty() && curve(&[], (0.0, 1.0)).is_empty());
    }
}
