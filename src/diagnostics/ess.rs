//! Effective sample sizes and R-hat of plain series (Vehtari et al. 2021).

use super::autocovariance::Autocovariance;
use crate::math::vector::{mean, variance};

/// A chain with fewer draws has no ESS or R-hat.
pub const LEAST_DRAWS: usize = 12;

/// The integrated autocorrelation time of a series of `length` draws, by Geyer's initial monotone
/// sequence: τ = −1 + 2 Σ (ρ₂ₖ + ρ₂ₖ₊₁), each pair capped by the one before, while they are
/// positive. The even term of the first pair left out is added, as Stan does.
pub fn correlation_time(length: usize, mut rho: impl FnMut(usize) -> f64) -> f64 {
    let (mut even, mut pair) = (1.0, 1.0 + rho(1));
    let (mut lag, mut cap, mut sum) = (0, f64::INFINITY, 0.0);
    while lag + 5 < length && pair > 0.0 {
        cap = cap.min(pair);
        sum += cap;
        lag += 2;
        even = rho(lag);
        pair = even + rho(lag + 1);
    }
    let last = if pair >= 0.0 { even } else { even.max(0.0) };
    2.0 * sum - 1.0 + last
}

/// Equally long series that are judged together.
pub struct Ensemble(pub Vec<Autocovariance>);

impl Ensemble {
    pub fn new<'a>(series: impl IntoIterator<Item = &'a [f64]>) -> Self {
        Self(series.into_iter().map(Autocovariance::new).collect())
    }

    /// The first and last half of each chain; the middle draw of an odd number is left out.
    pub fn of_halves(chains: &[impl AsRef<[f64]>]) -> Self {
        Self::new(chains.iter().map(AsRef::as_ref).flat_map(|chain| {
            let half = chain.len() / 2;
            [&chain[..half], &chain[chain.len() - half..]]
        }))
    }

    fn length(&self) -> usize {
        self.0.first().map_or(0, Autocovariance::length)
    }

    fn autocovariance(&mut self, lag: usize) -> f64 {
        let sum: f64 = self.0.iter_mut().map(|series| series.at(lag)).sum();
        sum / self.0.len() as f64
    }

    /// Disagreement between the series lowers it. `None` for constant or very short series.
    pub fn ess(&mut self) -> Option<f64> {
        let length = self.length();
        if length < LEAST_DRAWS / 2 {
            return None;
        }
        let means: Vec<_> = self.0.iter().map(|series| series.mean).collect();
        let between = if means.len() > 1 {
            variance(&means)
        } else {
            0.0
        };
        let total = self.autocovariance(0) + between;
        let within = self.autocovariance(0) * length as f64 / (length - 1) as f64;
        (total > 0.0 && total.is_finite()).then(|| {
            let tau = correlation_time(length, |lag| {
                1.0 - (within - self.autocovariance(lag)) / total
            });
            let draws = (length * means.len()) as f64;
            draws / tau.max(1.0 / draws.log10())
        })
    }

    /// For first and last halves in turn: how far each lies from the others, and then how far the
    /// last halves lie from the first. Each is (difference, its standard error within series).
    pub fn contrasts(&mut self) -> Vec<(f64, f64)> {
        let noise = self.long_run_variance() / self.length() as f64;
        let (means, count): (Vec<_>, _) = (
            self.0.iter().map(|half| half.mean).collect(),
            self.0.len() as f64,
        );
        let (centre, apart) = (mean(&means), count / (count - 1.0));
        let rises: Vec<_> = means
            .chunks(2)
            .map(|halves| halves[1] - halves[0])
            .collect();
        let each = means
            .iter()
            .map(|mean| ((mean - centre) * apart, (noise * apart).sqrt()));
        each.chain([(mean(&rises), (4.0 * noise / count).sqrt())])
            .collect()
    }

    /// The variance of one series' mean times its length, from the variation within series alone.
    pub fn long_run_variance(&mut self) -> f64 {
        let length = self.length();
        if length < 2 || self.autocovariance(0) == 0.0 {
            return 0.0;
        }
        let variance = self.autocovariance(0);
        variance * correlation_time(length, |lag| self.autocovariance(lag) / variance).max(0.0)
    }
}

/// Of series of `length` laid end to end: infinite if each is constant but they differ.
pub fn rhat(series: &[f64], length: usize) -> Option<f64> {
    let (means, variances): (Vec<_>, Vec<_>) = series
        .chunks(length)
        .map(|series| (mean(series), variance(series)))
        .unzip();
    let square = variance(&means) / mean(&variances) + (length - 1) as f64 / length as f64;
    (!square.is_nan()).then(|| square.sqrt())
}

/// Tracer's rule: autocovariances over n − k, added in pairs (1, 2), (3, 4), ... while positive.
pub fn tracer_ess(series: &mut Autocovariance) -> Option<f64> {
    const LAG_CAP: usize = 2000;
    let n = series.length();
    if n < 2 || series.at(0) == 0.0 {
        return None;
    }
    let mut gamma = |lag: usize| series.at(lag) * n as f64 / (n - lag) as f64;
    let variance = gamma(0);
    let pairs = (2..LAG_CAP.min(n - 1))
        .step_by(2)
        .map(|lag| gamma(lag - 1) + gamma(lag));
    let sum: f64 = pairs.take_while(|&pair| pair > 0.0).sum();
    Some(n as f64 * variance / (variance + 2.0 * sum))
}
