//! Split frequencies, their Monte Carlo error, and how well the chains agree on them.

use super::ess::{Ensemble, LEAST_DRAWS};
use super::kept::KeptTrees;
use crate::math::vector::{mean, variance};
use crate::tree::SplitId;
use rayon::prelude::*;
use statrs::distribution::{ChiSquared, ContinuousCDF};
use std::ops::Range;

/// A split is listed once it reaches this frequency in some chain.
const LISTED: f64 = 0.01;
/// A split is uncertain unless every chain puts it this near 0, or every chain this near 1.
const UNCERTAIN: f64 = 0.05;
/// A split counts in the ASDSF once it reaches this frequency in some chain, as in MrBayes.
pub const QUALIFYING: f64 = 0.10;
/// The chance that chains from one distribution are found to differ in any split.
pub const DISPUTE_LEVEL: f64 = 0.001;
/// Smaller differences in frequency are too few events for the χ² test, and change no conclusion.
const LEAST_DISPUTE: f64 = 0.02;
/// Splits judged when all are rare.
const STAND_INS: usize = 20;

/// One split among the kept trees.
pub struct SplitRecord {
    pub id: SplitId,
    pub frequency: f64,
    /// For each chain that has trees.
    pub by_chain: Vec<f64>,
    /// For uncertain splits only.
    pub mixing: Option<Mixing>,
}

/// How the chains move in and out of one split.
#[derive(Clone, Copy)]
pub struct Mixing {
    pub ess: f64,
    /// The autocorrelation time within chains, at least 1.
    pub tau: f64,
    /// That the chains share one frequency, times the number of splits tested.
    pub p_value: f64,
}

impl SplitRecord {
    fn range(&self) -> (f64, f64) {
        let chains = self.by_chain.iter();
        chains.fold((1.0, 0.0), |(low, high), &p| (p.min(low), p.max(high)))
    }

    /// The largest difference between two chains.
    pub fn difference(&self) -> f64 {
        self.range().1 - self.range().0
    }

    pub fn sd(&self) -> Option<f64> {
        (self.by_chain.len() > 1).then(|| variance(&self.by_chain).sqrt())
    }

    pub fn qualifies(&self) -> bool {
        qualifies(&self.by_chain)
    }

    fn is_uncertain(&self) -> bool {
        self.range().1 >= UNCERTAIN && self.range().0 <= 1.0 - UNCERTAIN
    }

    pub fn is_disputed(&self) -> bool {
        self.difference() > LEAST_DISPUTE
            && self
                .mixing
                .is_some_and(|mixing| mixing.p_value < DISPUTE_LEVEL)
    }
}

/// The splits of one tree set.
pub struct SplitSupport {
    /// The kept trees that have each split of the table.
    pub counts: Vec<u32>,
    /// Most frequent first.
    pub listed: Vec<SplitRecord>,
}

impl SplitSupport {
    pub fn new(kept: &KeptTrees) -> Self {
        let mut counts = vec![0; kept.set.splits.count()];
        let mut ids = Vec::new();
        for chain in &kept.chains {
            for (split, count) in chain.counts().into_iter().enumerate() {
                counts[split] += count;
                if f64::from(count) >= LISTED * chain.len() as f64 {
                    ids.push(SplitId::new(split));
                }
            }
        }
        ids.sort_unstable();
        ids.dedup();
        let mut support = Self {
            counts,
            listed: records(kept, &ids),
        };
        let mut judged: Vec<_> = support
            .listed
            .iter()
            .map(SplitRecord::is_uncertain)
            .collect();
        if !judged.contains(&true)
            && kept
                .topologies
                .values()
                .all(|&count| 2 * count < kept.total())
        {
            judged = support.list_stand_ins(kept, ids);
        }
        add_mixing(kept, &mut support.listed, &judged);
        let order = |record: &SplitRecord| {
            (
                u32::MAX - support.counts[record.id.index()],
                kept.set.splits.key(record.id),
            )
        };
        support.listed.sort_by_key(order);
        support
    }

    /// In a posterior so diffuse that no split is uncertain, the least rare ones show the mixing.
    fn list_stand_ins(&mut self, kept: &KeptTrees, mut ids: Vec<SplitId>) -> Vec<bool> {
        let total = kept.total() as u32;
        let mut varying: Vec<_> = self
            .seen()
            .filter(|id| self.counts[id.index()] < total)
            .collect();
        if varying.len() > STAND_INS {
            let order = |id: &SplitId| {
                (
                    self.counts[id.index()].abs_diff(total / 2),
                    kept.set.splits.key(*id),
                )
            };
            varying.select_nth_unstable_by_key(STAND_INS, order);
        }
        varying.truncate(STAND_INS);
        ids.extend(&varying);
        ids.sort_unstable();
        ids.dedup();
        self.listed = records(kept, &ids);
        ids.iter().map(|id| varying.contains(id)).collect()
    }

    /// The informative splits in at least one kept tree.
    pub fn seen(&self) -> impl Iterator<Item = SplitId> + '_ {
        (0..self.counts.len())
            .filter(|&split| self.counts[split] > 0)
            .map(SplitId::new)
    }

    /// The standard deviation of each split that counts in the ASDSF.
    pub fn deviations(&self) -> Vec<f64> {
        deviations(self.listed.iter().map(|record| &record.by_chain))
    }

    pub fn asdsf(&self) -> Option<f64> {
        asdsf(self.listed.iter().map(|record| &record.by_chain))
    }

    pub fn judged(&self) -> impl Iterator<Item = (&SplitRecord, Mixing)> {
        self.listed
            .iter()
            .filter_map(|record| Some((record, record.mixing?)))
    }
}

/// The ASDSF of splits given as their frequencies by chain.
pub fn asdsf(splits: impl Iterator<Item: AsRef<[f64]>>) -> Option<f64> {
    Some(mean(&deviations(splits))).filter(|mean| !mean.is_nan())
}

fn deviations(splits: impl Iterator<Item: AsRef<[f64]>>) -> Vec<f64> {
    let deviation = |by_chain: &[f64]| {
        (by_chain.len() > 1 && qualifies(by_chain)).then(|| variance(by_chain).sqrt())
    };
    splits
        .filter_map(|split| deviation(split.as_ref()))
        .collect()
}

fn qualifies(by_chain: &[f64]) -> bool {
    by_chain.iter().any(|&frequency| frequency >= QUALIFYING)
}

/// The frequencies of some distinct splits.
pub fn records(kept: &KeptTrees, ids: &[SplitId]) -> Vec<SplitRecord> {
    let counts: Vec<_> = kept
        .chains
        .iter()
        .map(|chain| chain.binned_counts(ids, 1))
        .collect();
    let record = |(index, &id): (usize, &SplitId)| {
        let counts = counts.iter().map(|counts| f64::from(counts[index]));
        SplitRecord {
            id,
            frequency: counts.clone().sum::<f64>() / kept.total() as f64,
            by_chain: counts
                .zip(&kept.chains)
                .map(|(count, chain)| count / chain.len() as f64)
                .collect(),
            mixing: None,
        }
    };
    ids.iter().enumerate().map(record).collect()
}

/// A long chain's presence and absence is first averaged in bins, which keeps the variance of its
/// mean and bounds the cost.
fn add_mixing(kept: &KeptTrees, records: &mut [SplitRecord], judged: &[bool]) {
    const SPLITS_AT_ONCE: usize = 4096;
    let shortest = kept.shortest();
    if shortest < LEAST_DRAWS {
        return;
    }
    let most = (4096 / kept.chains.len()).max(256);
    let bins = shortest / shortest.div_ceil(most);
    let mut records: Vec<_> = records
        .iter_mut()
        .zip(judged)
        .filter(|pair| *pair.1)
        .map(|pair| pair.0)
        .collect();
    let tests = records.len() as f64;
    for records in records.chunks_mut(SPLITS_AT_ONCE) {
        let ids: Vec<_> = records.iter().map(|record| record.id).collect();
        let counts: Vec<_> = kept
            .chains
            .par_iter()
            .map(|chain| chain.binned_counts(&ids, bins))
            .collect();
        records
            .par_iter_mut()
            .enumerate()
            .for_each(|(index, record)| {
                let mixing = mixing(kept, record, &counts, index * bins..(index + 1) * bins);
                record.mixing = Some(Mixing {
                    p_value: (mixing.p_value * tests).min(1.0),
                    ..mixing
                });
            });
    }
}

fn mixing(
    kept: &KeptTrees,
    record: &SplitRecord,
    counts: &[Vec<u32>],
    row: Range<usize>,
) -> Mixing {
    let (bins, total) = (row.len(), kept.total() as f64);
    let chains = kept.chains.iter().zip(counts);
    let shares: Vec<Vec<f64>> = chains
        .map(|(chain, counts)| {
            let share =
                |(bin, &count): (usize, &u32)| f64::from(count) / chain.bin(bin, bins).len() as f64;
            counts[row.clone()].iter().enumerate().map(share).collect()
        })
        .collect();
    let spread = record.frequency * (1.0 - record.frequency);

    // ESS = p(1 − p) ÷ the variance of the mean, which is that of a bin over the bins' own ESS.
    let binned_ess = Ensemble::of_halves(&shares).ess();
    let ess = binned_ess.map_or(total, |ess| ess * spread / variance(&shares.concat()));

    let scaled: Vec<Vec<f64>> = kept
        .chains
        .iter()
        .zip(&shares)
        .map(|(chain, shares)| {
            let scale = (chain.len() as f64 / bins as f64).sqrt();
            shares.iter().map(|share| share * scale).collect()
        })
        .collect();
    let long_run = Ensemble::new(scaled.iter().map(Vec::as_slice))
        .long_run_variance()
        .max(spread);
    let terms = kept.chains.iter().zip(&record.by_chain);
    let squares: f64 = terms
        .map(|(chain, p)| chain.len() as f64 * (p - record.frequency).powi(2))
        .sum();
    let null = ChiSquared::new(kept.chains.len() as f64 - 1.0);
    Mixing {
        ess,
        tau: long_run / spread,
        p_value: null.map_or(1.0, |null| null.sf(squares / long_run)),
    }
}
