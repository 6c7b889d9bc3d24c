//! How fast a chain forgets, as distances show it.

use super::matrix::Matrix;
use super::{Pick, Samples, Subsample};
use crate::diagnostics::ess::{Ensemble, LEAST_DRAWS, correlation_time};
use crate::diagnostics::ranks::quantile;
use crate::math::vector::mean;
use std::ops::Range;

fn at_lag(matrix: &Matrix, chain: &Range<usize>, lag: usize) -> Vec<f64> {
    (chain.start..chain.end - lag)
        .map(|row| matrix.row(row)[row + lag].into())
        .collect()
}

/// By chain: the mean distance at lags that grow by a fifth, up to half the chain.
///
/// Lags below the subsample's step come from up to `plenty` further samples, spread along the chains.
pub fn lag_distances(
    samples: &impl Samples,
    subsample: &Subsample,
    matrix: &Matrix,
    plenty: usize,
) -> Vec<Vec<(usize, f64)>> {
    const MOST_PAIRS: usize = 400;
    let curve = |(chain, range): (usize, &Range<usize>)| {
        let (stride, length) = (subsample.strides[chain], samples.generations()[chain].len());
        let doubling = std::iter::successors(Some(1), |lag| Some(2 * lag));
        let short: Vec<_> = doubling.take_while(|&lag| 3 * lag <= 2 * stride).collect();
        let pairs = (plenty / subsample.chains.len() / (short.len() + 1)).clamp(1, MOST_PAIRS);
        let starts: Vec<_> = (0..length.saturating_sub(stride))
            .step_by(length / pairs + 1)
            .collect();
        let mut curve = Vec::new();
        if !short.is_empty() && !starts.is_empty() {
            let group = |&start: &usize| {
                [0].iter().chain(&short).map(move |lag| Pick {
                    chain,
                    sample: start + lag,
                })
            };
            let metric = samples.gather(&starts.iter().flat_map(group).collect::<Vec<_>>());
            let size = short.len() + 1;
            let rows: Vec<_> = (0..starts.len())
                .map(|group| metric(group * size, group * size + 1..(group + 1) * size))
                .collect();
            let average = |index: usize| {
                rows.iter().map(|row| f64::from(row[index])).sum::<f64>() / rows.len() as f64
            };
            curve.extend(
                short
                    .iter()
                    .enumerate()
                    .map(|(index, &lag)| (lag, average(index))),
            );
        }
        let long = std::iter::successors(Some(1), |lag| Some(lag + 1 + lag / 5))
            .take_while(|&lag| 2 * lag <= range.len());
        curve.extend(long.map(|lag| (lag * stride, mean(&at_lag(matrix, range, lag)))));
        curve
            .into_iter()
            .map(|(lag, distance)| (lag * samples.spacing(chain), distance))
            .collect()
    };
    subsample.chains.iter().enumerate().map(curve).collect()
}

/// The Fréchet correlation ESS of one chain (Magee et al. 2024): the correlation at a lag is
/// (v₁ + v₂ − E d²) ÷ 2√(v₁v₂), where v₁ and v₂ are the Fréchet variances of the early and the late
/// ends of the pairs. A chain that never moves has 1.
pub fn frechet_ess(matrix: &Matrix, chain: Range<usize>) -> Option<f64> {
    let length = chain.len();
    if length < LEAST_DRAWS {
        return None;
    }
    let squares = |row: usize, columns: Range<usize>| {
        matrix.row(row)[columns]
            .iter()
            .map(|&cell| f64::from(cell).powi(2))
            .sum::<f64>()
    };
    // The Fréchet variance of the first, or last, 1, 2, 3, ... samples.
    let variances = |sums: Vec<f64>| -> Vec<f64> {
        let mut total = 0.0;
        let variance = |(earlier, sum): (usize, f64)| {
            total += sum;
            total / (earlier * (earlier + 1)).max(1) as f64
        };
        sums.into_iter().enumerate().map(variance).collect()
    };
    let early = variances(
        chain
            .clone()
            .map(|row| squares(row, chain.start..row))
            .collect(),
    );
    let late = variances(
        chain
            .clone()
            .rev()
            .map(|row| squares(row, row..chain.end))
            .collect(),
    );
    if early[length - 1] == 0.0 {
        return Some(1.0);
    }
    let tau = correlation_time(length, |lag| {
        let (early, late) = (early[length - 1 - lag], late[length - 1 - lag]);
        let apart: Vec<_> = at_lag(matrix, &chain, lag)
            .iter()
            .map(|distance| distance * distance)
            .collect();
        match early * late {
            0.0 => 1.0,
            product => (early + late - mean(&apart)) / (2.0 * product.sqrt()),
        }
    });
    Some((length as f64 / tau.max(1.0)).max(1.0))
}

/// The ESS of the distance to a reference sample, over many references, summed over chains.
#[derive(Clone, Copy)]
pub struct PseudoEss {
    pub median: f64,
    pub least: f64,
}

pub fn pseudo_ess(matrix: &Matrix, chains: &[Range<usize>]) -> Option<PseudoEss> {
    const REFERENCES: usize = 100;
    let of_chain = |chain: &Range<usize>| {
        let ess = |reference: usize| {
            let series: Vec<f64> = matrix.row(reference)[chain.clone()]
                .iter()
                .map(|&cell| cell.into())
                .collect();
            Ensemble::new([&series[..]]).ess().unwrap_or(1.0)
        };
        let mut sizes: Vec<_> = chain
            .clone()
            .step_by(chain.len().div_ceil(REFERENCES))
            .map(ess)
            .collect();
        sizes.sort_by(f64::total_cmp);
        PseudoEss {
            median: quantile(sizes.len(), |index| sizes[index], 0.5),
            least: sizes[0],
        }
    };
    let sizes = chains
        .iter()
        .filter(|chain| chain.len() >= LEAST_DRAWS)
        .map(of_chain);
    sizes.reduce(|a, b| PseudoEss {
        median: a.median + b.median,
        least: a.least + b.least,
    })
}
