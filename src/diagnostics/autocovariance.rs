//! Autocovariances, computed only as far as they are asked for.

use crate::math::simd::level;
use crate::math::vector::mean;
use fearless_simd::{dispatch, f64x8, prelude::*};
use realfft::RealFftPlanner;
use std::cell::RefCell;

/// Lags summed in one pass over the series.
const BLOCK: usize = 8;
/// Past this lag one Fourier transform, which gives every lag, is cheaper than going on.
const DIRECT_LAGS: usize = 192;
/// Zeros after the series, so that no pass needs a remainder loop.
const PADDING: usize = DIRECT_LAGS + 2 * BLOCK;

thread_local! {
    static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new());
}

/// γ(k) = Σ (xᵢ − x̄)(xᵢ₊ₖ − x̄) ÷ n for one series.
pub struct Autocovariance {
    pub mean: f64,
    length: usize,
    centred: Vec<f64>,
    known: Vec<f64>,
}

impl Autocovariance {
    pub fn new(series: &[f64]) -> Self {
        Self::of(series, |value| value)
    }

    /// Of a function of the series.
    pub fn of(series: &[f64], f: impl Fn(f64) -> f64) -> Self {
        let mut centred = Vec::with_capacity(series.len() + PADDING);
        centred.extend(series.iter().map(|&value| f(value)));
        let mean = mean(&centred);
        centred.iter_mut().for_each(|value| *value -= mean);
        centred.resize(series.len() + PADDING, 0.0);
        Self {
            mean,
            length: series.len(),
            centred,
            known: Vec::new(),
        }
    }

    pub fn length(&self) -> usize {
        self.length
    }

    /// `lag` is less than the length.
    pub fn at(&mut self, lag: usize) -> f64 {
        while lag >= self.known.len() {
            if lag < DIRECT_LAGS {
                let (series, first) = (&self.centred[..], self.known.len());
                let sums = dispatch!(level(), simd => lagged_products(simd, series, first));
                self.known.extend(sums.map(|sum| sum / self.length as f64));
            } else {
                self.transform();
            }
        }
        self.known[lag]
    }

    /// The inverse transform of the power spectrum, padded so that no lag wraps around.
    fn transform(&mut self) {
        let size = (2 * self.length).next_power_of_two();
        let (forward, inverse) = PLANNER.with_borrow_mut(|planner| {
            (
                planner.plan_fft_forward(size),
                planner.plan_fft_inverse(size),
            )
        });
        let mut series = self.centred[..self.length].to_vec();
        series.resize(size, 0.0);
        let mut spectrum = forward.make_output_vec();
        forward
            .process(&mut series, &mut spectrum)
            .expect("the sizes are the plan's");
        for term in &mut spectrum {
            *term = term.norm_sqr().into();
        }
        inverse
            .process(&mut spectrum, &mut series)
            .expect("the spectrum is real");
        let scale = (size * self.length) as f64;
        let rest = series[self.known.len()..self.length].iter();
        self.known.extend(rest.map(|sum| sum / scale));
    }
}

/// No fused operations and a fixed order of sums, so that every processor gives the same bits.
#[inline(always)]
fn lagged_products<S: Simd>(simd: S, padded: &[f64], first_lag: usize) -> [f64; BLOCK] {
    let mut sums = [f64x8::splat(simd, 0.0); BLOCK];
    for start in (0..padded.len() - PADDING).step_by(8) {
        let early = f64x8::from_slice(simd, &padded[start..][..8]);
        let later = &padded[start + first_lag..][..BLOCK + 8];
        for (lag, sum) in sums.iter_mut().enumerate() {
            *sum += early * f64x8::from_slice(simd, &later[lag..][..8]);
        }
    }
    let mut totals = [0.0; BLOCK];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.as_slice().iter().sum();
    }
    totals
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::synthetic::autoregressive;

    #[test]
    fn both_methods_equal_the_plain_sum() {
        for length in [1, 2, 9, 191, 192, 193, 701] {
            let series = autoregressive(length as u64, length, 0.8);
            let centre = series.iter().sum::<f64>() / length as f64;
            let mut fast = Autocovariance::new(&series);
            for lag in 0..length {
                let pairs = series.iter().zip(&series[lag..]);
                let sum: f64 = pairs.map(|(a, b)| (a - centre) * (b - centre)).sum();
                assert!((fast.at(lag) - sum / length as f64).abs() < 1e-12);
            }
        }
    }
}
