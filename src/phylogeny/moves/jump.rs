//! Redrawing a region of the tree from the atlas, which can cross between islands in one move.
//!
//! A clade forks anew, and so does each of its new halves. A shallow jump stops at clades that the
//! tree already has. A deep one redraws their forks too, and stops where a fork comes out as it was.
//! Subtrees below the stops are kept, and the reverse move stops at the same places.

use super::Move;
use super::clades::Clades;
use crate::phylogeny::atlas::{Atlas, Fork, Length, Place};
use crate::phylogeny::binary::Binary;
use crate::phylogeny::chain::Chain;
use crate::phylogeny::gamma::Gamma;
use crate::tree::{Key, Keys};
use rand::RngExt;

/// The share of jumps that are deep.
const DEEP: f64 = 0.7;

/// The nodes from `top` down to, but without, the `kept` ones.
struct Region {
    top: usize,
    kept: Vec<usize>,
    deep: bool,
}

/// What the atlas says of a region in one of its forms.
#[derive(Default)]
struct Survey {
    log_chance: f64,
    /// The branches inside, with the distributions of their lengths.
    inside: Vec<(usize, Gamma)>,
    /// The branches at the rim, in order of their numbers, with their mean lengths.
    rim: Vec<(usize, f64)>,
}

impl Chain<'_> {
    /// Redraws a region from the inner node `top` down.
    pub(super) fn jump(&mut self, top: usize, clades: &Clades) -> bool {
        let atlas = std::mem::take(&mut self.tuning.atlas);
        let plan = self.plan_jump(top, &atlas, clades);
        self.tuning.atlas = atlas;
        plan.is_some_and(|(tree, log_hastings)| {
            self.propose(Move::Jump, tree, Some(top), log_hastings)
        })
    }

    /// A region with new forks for it, breadth first.
    fn draw_region<'a>(
        &mut self,
        top: usize,
        atlas: &'a Atlas,
        clades: &Clades,
    ) -> Option<(Region, Vec<&'a Fork>)> {
        let (tree, keys) = (&self.state.tree, &self.posterior.keys);
        let is_current =
            |fork: &Fork, node| fork.halves.contains(&clades.keys[tree.children(node)[0]]);

        let first = atlas.pick(
            Place::of(top, tree, &clades.keys, keys),
            self.generator.random(),
        )?;
        if is_current(first, top) {
            return None;
        }
        let mut region = Region {
            top,
            kept: Vec::new(),
            deep: self.generator.random_bool(DEEP),
        };
        let (mut forks, mut done) = (vec![first], 0);
        while let Some(&&Fork {
            halves: [left, right],
            ..
        }) = forks.get(done)
        {
            for (half, sibling) in [(left, right), (right, left)] {
                let node = clades.nodes.get(&half).copied();
                if let Some(node) = node.filter(|&node| tree.is_tip(node) || !region.deep) {
                    region.kept.push(node);
                    continue;
                }
                let fork = atlas.pick(Place::new(half, sibling, keys), self.generator.random())?;
                match node.filter(|&node| is_current(fork, node)) {
                    Some(node) => region.kept.push(node),
                    None => forks.push(fork),
                }
            }
            done += 1;
        }
        Some((region, forks))
    }

    fn plan_jump(&mut self, top: usize, atlas: &Atlas, clades: &Clades) -> Option<(Binary, f64)> {
        let (region, forks) = self.draw_region(top, atlas, clades)?;
        let old = &self.state.tree;
        let before = region.survey(atlas, old, &clades.keys, &self.posterior.keys)?;

        // The new nodes take the old ones' numbers, in the order in which they were drawn.
        let inside = before.inside.iter().map(|&(node, _)| node);
        let numbers: Vec<_> = [region.top].into_iter().chain(inside).collect();
        let (mut tree, mut keys) = (old.clone(), clades.keys.clone());
        let mut next = 0;
        for (fork, &node) in forks.iter().zip(&numbers) {
            keys[node] = fork.halves[0] ^ fork.halves[1];
            let number = |half| {
                let kept = region.kept.iter().find(|&&node| clades.keys[node] == half);
                next += usize::from(kept.is_none());
                *kept.unwrap_or(&numbers[next])
            };
            tree.join(node, fork.halves.map(number));
            tree.shuffle(node, self.generator);
        }
        let after = region.survey(atlas, &tree, &keys, &self.posterior.keys)?;

        let mut log_hastings = before.log_chance - after.log_chance;
        for (&(gone, backward), &(node, forward)) in before.inside.iter().zip(&after.inside) {
            tree.sizes[node] = forward.draw(self.generator);
            log_hastings +=
                backward.log_density(old.sizes[gone]) - forward.log_density(tree.sizes[node]);
        }
        for (&(node, old_mean), &(_, new_mean)) in before.rim.iter().zip(&after.rim) {
            tree.sizes[node] *= new_mean / old_mean;
            log_hastings += (new_mean / old_mean).ln();
        }
        Some((tree, log_hastings))
    }
}

impl Region {
    /// None if the atlas could not have proposed this form.
    fn survey(&self, atlas: &Atlas, tree: &Binary, clades: &[Key], keys: &Keys) -> Option<Survey> {
        let find = |node| {
            atlas.find(
                Place::of(node, tree, clades, keys),
                clades[tree.children(node)[0]],
            )
        };
        let mut survey = Survey::default();
        let mut pending: Vec<(usize, Option<Length>)> = vec![(self.top, None)];
        while let Some((node, from_above)) = pending.pop() {
            let (fork, chance) = find(node)?;
            survey.log_chance += chance.ln();
            let from_below = fork.lengths[2];
            match from_above {
                None => survey.rim.push((node, from_below.mean.into())),
                Some(from_above) => {
                    let mean = (f64::from(from_above.mean) * f64::from(from_below.mean)).sqrt();
                    let shape = 1.0 / f64::from(from_below.spread);
                    survey.inside.push((
                        node,
                        Gamma {
                            shape,
                            rate: shape / mean,
                        },
                    ));
                }
            }
            for child in tree.children(node) {
                let length = fork.lengths[usize::from(clades[child] == fork.halves[1])];
                if !self.kept.contains(&child) {
                    pending.push((child, Some(length)));
                    continue;
                }
                survey.rim.push((child, length.mean.into()));
                if self.deep && !tree.is_tip(child) {
                    survey.log_chance += find(child)?.1.ln();
                }
            }
        }
        survey.rim.sort_unstable_by_key(|&(node, _)| node);
        Some(survey)
    }
}
