//! Site patterns laid out for the kernels: sixteen to a block, one in each SIMD lane.

use super::partial::{FEW_STATES, LANES, Lanes, Partial};
use crate::seq::{Patterns, StateSet};
use std::array;

/// The blocks, over all tips, past which their messages outgrow a core's cache.
const CACHED_BLOCKS: usize = 4096;

/// The data of one partition.
#[derive(Debug)]
pub struct Sites {
    /// The states that the kernels see: 4, 20 or 64. Those past the model's own carry no weight.
    pub(super) width: usize,
    pub(super) tips: Vec<Partial>,
    /// Sites per pattern; 0 in the lanes that fill the last block.
    pub(super) weights: Vec<Lanes<f32>>,
    /// The states that fit every taxon, by pattern.
    pub(super) shared: Vec<[StateSet; LANES]>,
}

impl Sites {
    pub fn new(patterns: &Patterns) -> Self {
        let states = patterns.states;
        let width = if states <= 20 { states } else { 64 };
        // Variable patterns go last, so that the blocks that need rescaling are together.
        let mut order: Vec<_> = (0..patterns.weights.len()).collect();
        order.sort_by_cached_key(|&pattern| {
            let misfits = |state| {
                patterns
                    .rows
                    .iter()
                    .filter(|row| row[pattern] >> state & 1 == 0)
                    .count()
            };
            (0..states).map(misfits).min()
        });
        let gap = patterns.every_state();
        let set = |row: &[StateSet], block: &[usize], lane: usize| {
            block.get(lane).map_or(gap, |&at| row[at])
        };
        let tip = |row: &Vec<StateSet>| {
            let fits = |block, state| {
                Lanes(array::from_fn(|lane| {
                    (set(row, block, lane) >> state & 1) as f32
                }))
            };
            let blocks = order.chunks(LANES);
            Partial::tip(
                blocks
                    .flat_map(|block| (0..width).map(move |state| fits(block, state)))
                    .collect(),
            )
        };
        let weights = |block: &[usize]| {
            Lanes(array::from_fn(|lane| {
                block
                    .get(lane)
                    .map_or(0.0, |&at| patterns.weights[at] as f32)
            }))
        };
        let shared = |block: &[usize]| {
            array::from_fn(|lane| {
                block
                    .get(lane)
                    .map_or(gap, |&at| patterns.shared_states(at))
            })
        };
        Self {
            width,
            tips: patterns.rows.iter().map(tip).collect(),
            weights: order.chunks(LANES).map(weights).collect(),
            shared: order.chunks(LANES).map(shared).collect(),
        }
    }

    /// Whether a tip's message is quicker to compute at every use than to fetch from memory.
    pub(super) fn defers_tips(&self) -> bool {
        self.width == FEW_STATES && self.tips.len() * self.weights.len() > CACHED_BLOCKS
    }

    /// Roughly the vector operations in one message of one rate category.
    pub fn work(&self) -> usize {
        (self.weights.len() + self.width / 6) * self.width * (self.width + 4)
    }
}
