//! Robinson–Foulds distances from one tree to many.

use super::SplitId;
use crate::math::simd::level;
use fearless_simd::dispatch;
use std::ops::Range;

/// Trees as sets of splits, indexed by split.
///
/// A tree is described by its marks: the splits that it has and most trees lack, and those that it
/// lacks and most have. The distance is |A| + |B| − 2|A ∩ B| of these small sets.
pub struct SplitSets {
    /// By tree, without the splits that it alone has.
    marks: Vec<Vec<u32>>,
    /// By tree: the number of its marks, those included.
    sizes: Vec<f32>,
    /// By mark.
    holders: Vec<Holders>,
}

enum Holders {
    /// 1 for each tree with the mark, so that a vector addition serves many trees at once.
    Common(Vec<u8>),
    /// The trees with the mark, in order.
    Rare(Vec<u32>),
}

impl SplitSets {
    /// From each tree's distinct informative splits.
    pub fn new(trees: Vec<Vec<SplitId>>) -> Self {
        let count = trees.len();
        let splits = trees
            .iter()
            .flatten()
            .map(|split| split.index() + 1)
            .max()
            .unwrap_or(0);
        let mut holder_counts = vec![0u32; splits];
        trees
            .iter()
            .flatten()
            .for_each(|split| holder_counts[split.index()] += 1);
        // For each split, its place in `holding` counted from 1, or 0.
        let mut places = vec![0u32; splits];
        let mut holding: Vec<Vec<u32>> = Vec::new();
        let mut sizes = vec![0.0; count];
        for (tree, splits) in (0..).zip(trees) {
            for split in splits {
                let (place, holders) = (&mut places[split.index()], holder_counts[split.index()]);
                if holders == 1 {
                    sizes[tree as usize] += 1.0;
                    continue;
                }
                if *place == 0 {
                    holding.push(Vec::with_capacity(holders as usize));
                    *place = holding.len() as u32;
                }
                holding[*place as usize - 1].push(tree);
            }
        }
        let mut marks = vec![Vec::new(); count];
        let mut holders = Vec::new();
        for mut trees in holding {
            let flags = |trees: &[u32]| {
                let mut flags = vec![0; count];
                trees.iter().for_each(|&tree| flags[tree as usize] = 1);
                flags
            };
            if 2 * trees.len() > count {
                let held = (0..).zip(flags(&trees));
                trees = held
                    .filter(|&(_, flag)| flag == 0)
                    .map(|(tree, _)| tree)
                    .collect();
            }
            for &tree in &trees {
                marks[tree as usize].push(holders.len() as u32);
                sizes[tree as usize] += 1.0;
            }
            holders.push(match 64 * trees.len() > count {
                true => Holders::Common(flags(&trees)),
                false => Holders::Rare(trees),
            });
        }
        Self {
            marks,
            sizes,
            holders,
        }
    }

    /// The distances from one tree to each of a range of trees.
    pub fn distances(&self, from: usize, to: Range<usize>) -> Vec<f32> {
        dispatch!(level(), _ => self.count_differences(from, to))
    }

    #[inline(always)]
    fn count_differences(&self, from: usize, to: Range<usize>) -> Vec<f32> {
        let mut shared = vec![0u16; to.len()];
        for &mark in &self.marks[from] {
            match &self.holders[mark as usize] {
                Holders::Common(flags) => {
                    for (shared, &flag) in shared.iter_mut().zip(&flags[to.clone()]) {
                        *shared = shared.wrapping_add(flag.into());
                    }
                }
                Holders::Rare(trees) => {
                    let first = trees.partition_point(|&tree| (tree as usize) < to.start);
                    for &tree in trees[first..]
                        .iter()
                        .take_while(|&&tree| (tree as usize) < to.end)
                    {
                        shared[tree as usize - to.start] += 1;
                    }
                }
            }
        }
        let (own, others) = (self.sizes[from], self.sizes[to.clone()].iter().zip(shared));
        let mut distances: Vec<_> = others
            .map(|(size, shared)| own + size - 2.0 * f32::from(shared))
            .collect();
        if to.contains(&from) {
            distances[from - to.start] = 0.0;
        }
        distances
    }
}
