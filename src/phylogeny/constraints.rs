//! The clades that every sampled tree must have.

use super::binary::Binary;
use crate::tree::{Key, Keys, Taxa};
use crate::{Error, Result};
use rustc_hash::FxHashSet;

/// Sorted taxa. In an unrooted tree it is the side of a split without taxon 0.
pub type Clade = Vec<usize>;

/// Brings a set of taxa into the form of a [`Clade`].
pub fn clade(mut members: Vec<usize>, taxa: usize, rooted: bool) -> Clade {
    members.sort_unstable();
    members.dedup();
    if rooted || members.first() != Some(&0) {
        return members;
    }
    (0..taxa)
        .filter(|taxon| members.binary_search(taxon).is_err())
        .collect()
}

/// Whether one tree can hold both clades.
pub fn are_compatible(a: &Clade, b: &Clade) -> bool {
    let shared = a
        .iter()
        .filter(|taxon| b.binary_search(taxon).is_ok())
        .count();
    shared == 0 || shared == a.len().min(b.len())
}

/// The user's constraints, less those that every tree meets.
#[derive(Debug)]
pub struct Constraints {
    /// Each with the text that asked for it.
    pub clades: Vec<(String, Clade)>,
    /// Of both sides, if trees are unrooted.
    keys: FxHashSet<Key>,
}

impl Constraints {
    pub fn new(texts: &[String], taxa: &Taxa, keys: &Keys, rooted: bool) -> Result<Self> {
        let mut own = Self {
            clades: Vec::new(),
            keys: FxHashSet::default(),
        };
        for text in texts {
            let members = text
                .split(',')
                .map(|name| taxa.require(name, "a constraint"));
            let clade = clade(members.collect::<Result<_>>()?, taxa.len(), rooted);
            if let Some((other, _)) = own
                .clades
                .iter()
                .find(|(_, other)| !are_compatible(&clade, other))
            {
                return Err(Error::new(
                    format!(
                        "no tree meets both the constraint `{other}` and the constraint `{text}`"
                    ),
                    "make the two clades nested or separate",
                ));
            }
            let key = keys.of(&clade);
            if (2..taxa.len() - usize::from(!rooted)).contains(&clade.len()) && own.keys.insert(key)
            {
                own.keys.extend((!rooted).then_some(key ^ keys.all));
                own.clades.push((text.clone(), clade));
            }
        }
        Ok(own)
    }

    pub fn requires(&self, clade: Key) -> bool {
        self.keys.contains(&clade)
    }

    pub fn allow(&self, tree: &Binary, keys: &Keys) -> bool {
        self.clades.is_empty()
            || tree
                .clades(keys)
                .into_iter()
                .filter(|&key| self.requires(key))
                .count()
                == self.clades.len()
    }
}
