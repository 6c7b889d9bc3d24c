//! Distances within and between chains (Li, Pearl & Doss 2000), and a test of their equality.

use super::matrix::Matrix;
use crate::diagnostics::{Between, Densities};
use crate::math::{pairs, random};
use rand::seq::SliceRandom;
use std::ops::Range;

const MOST_BINS: f64 = 40.0;
const PERMUTATIONS: usize = 999;
/// Effective samples that a block should hold, to be nearly independent of its neighbours.
const BLOCK_ESS: f64 = 20.0;

/// `ess` is each chain's Fréchet ESS.
pub fn compare(
    matrix: &Matrix,
    chains: &[Range<usize>],
    ess: &[Option<f64>],
    seed: u32,
) -> Densities {
    let bins = Bins::new(&matrix.cells);
    let density = |a: &Range<usize>, b: &Range<usize>| bins.density(matrix, a.clone(), b.clone());
    let spreads: Vec<_> = chains
        .iter()
        .map(|chain| matrix.mean(chain.clone(), chain.clone()))
        .collect();

    let between = |[a, b]: [usize; 2]| Between {
        chains: [a, b],
        density: density(&chains[a], &chains[b]),
        energy: 2.0 * matrix.mean(chains[a].clone(), chains[b].clone()) - spreads[a] - spreads[b],
    };
    Densities {
        bins: (0..bins.count)
            .map(|bin| bins.start + (bin as f64 + 0.5) * bins.width)
            .collect(),
        within: chains
            .iter()
            .map(|chain| {
                if chain.len() > 1 {
                    density(chain, chain)
                } else {
                    Vec::new()
                }
            })
            .collect(),
        between: pairs(chains.len())
            .filter(|pair| pair.iter().all(|&chain| chains[chain].len() > 1))
            .map(between)
            .collect(),
        p_value: test(matrix, chains, ess, seed),
    }
}

struct Bins {
    start: f64,
    width: f64,
    count: usize,
}

impl Bins {
    /// Whole-numbered distances get equally many possible values in each bin.
    fn new(distances: &[f32]) -> Self {
        let largest = f64::from(distances.iter().copied().fold(0.0, f32::max));
        let divides = |step: &f32| {
            distances
                .iter()
                .all(|&distance| (distance / step) as u32 as f32 * step == distance)
        };
        let (start, width) = match [2.0, 1.0].into_iter().find(divides).map(f64::from) {
            Some(step) => (
                -step / 2.0,
                step * ((largest + step) / step / MOST_BINS).ceil(),
            ),
            None => (0.0, largest / (MOST_BINS - 0.5)),
        };
        Self {
            start,
            width,
            count: ((largest - start) / width) as usize + 1,
        }
    }

    fn density(&self, matrix: &Matrix, rows: Range<usize>, columns: Range<usize>) -> Vec<f64> {
        let mut counts = vec![0u32; self.count];
        let scale = self.width.recip();
        for row in rows.clone() {
            let end = if rows == columns { row } else { columns.end };
            for &distance in &matrix.row(row)[columns.start..end] {
                counts[(((f64::from(distance) - self.start) * scale) as usize)
                    .min(self.count - 1)] += 1;
            }
        }
        let area = f64::from(counts.iter().sum::<u32>()) * self.width;
        counts
            .into_iter()
            .map(|count| f64::from(count) / area)
            .collect()
    }
}

/// Are pairs from one chain closer than pairs from two? Chains are cut into blocks much longer than
/// their memory, and whole blocks are dealt out to the chains at random. Distances pass through the
/// bounded d ÷ (d + mean), so that the test sees differences of spread as well as of place.
///
/// `None` unless two chains have an ESS that fills a block.
fn test(matrix: &Matrix, chains: &[Range<usize>], ess: &[Option<f64>], seed: u32) -> Option<f64> {
    let usable = chains
        .iter()
        .zip(ess)
        .filter_map(|(chain, &ess)| Some((chain, ess?)));
    let (chains, ess): (Vec<_>, Vec<_>) = usable.unzip();
    let typical = ess.iter().sum::<f64>() / ess.len() as f64;
    if chains.len() < 2 || typical < BLOCK_ESS {
        return None;
    }
    let shortest = chains.iter().map(|chain| chain.len()).min()?;
    let each = ((typical / BLOCK_ESS) as usize)
        .clamp(5, 16)
        .min(shortest / 2);
    let cut = |chain: &&Range<usize>| {
        let (start, length) = (chain.start, chain.len());
        (0..each)
            .map(move |block| start + block * length / each..start + (block + 1) * length / each)
    };
    let blocks: Vec<_> = chains.iter().flat_map(cut).collect();
    let scale = matrix.mean(0..matrix.size, 0..matrix.size) as f32;
    let apart = |a: usize, b: usize| {
        matrix.mean_of(blocks[a].clone(), blocks[b].clone(), |distance| {
            distance / (distance + scale)
        })
    };
    let table: Vec<Vec<f64>> = (0..blocks.len())
        .map(|a| (0..a).map(|b| apart(a, b)).collect())
        .collect();
    let within = |order: &[usize]| -> f64 {
        let places = order
            .chunks(each)
            .flat_map(|chain| pairs(each).map(|[a, b]| (chain[a], chain[b])));
        places.map(|(a, b)| table[a.max(b)][a.min(b)]).sum()
    };
    let mut order: Vec<_> = (0..blocks.len()).collect();
    let observed = within(&order) * (1.0 + 1e-12);
    let mut generator = random::stream(seed.into(), "distance test", 0);
    let as_close = (0..PERMUTATIONS).filter(|_| {
        order.shuffle(&mut generator);
        within(&order) <= observed
    });
    Some((as_close.count() + 1) as f64 / (PERMUTATIONS + 1) as f64)
}
