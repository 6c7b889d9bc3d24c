//! The moves, their mix, and the order in which one step makes them.

mod branch;
mod clades;
mod clock;
mod jump;
mod parameters;
mod regraft;
mod sweep;

use super::chain::Chain;
use crate::{Error, Result};
use rand::RngExt;
use std::ops::Index;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Move {
    Branch,
    Nni,
    Spr,
    Jump,
    Mau,
    Li,
    Age,
    Regraft,
    Parameters,
}

impl Move {
    pub const ALL: [Self; 9] = {
        use Move::*;
        [Branch, Nni, Spr, Jump, Mau, Li, Age, Regraft, Parameters]
    };

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn suits(self, rooted: bool) -> bool {
        self == Self::Parameters
            || rooted == matches!(self, Self::Mau | Self::Li | Self::Age | Self::Regraft)
    }

    fn always_runs(self) -> bool {
        matches!(self, Self::Branch | Self::Parameters)
    }
}

/// How often each move is tried, relative to its default.
#[derive(Debug)]
pub struct Mix([f64; Move::ALL.len()]);

impl Index<Move> for Mix {
    type Output = f64;

    fn index(&self, kind: Move) -> &f64 {
        &self.0[kind as usize]
    }
}

impl Mix {
    /// Reads `--moves`. A mix that could not reach every tree is refused.
    pub fn new(text: Option<&str>, rooted: bool) -> Result<Self> {
        let runs = |kind: Move| kind.suits(rooted) && (text.is_none() || kind.always_runs());
        let mut mix = Self(Move::ALL.map(|kind| f64::from(u8::from(runs(kind)))));
        let known = || Move::ALL.into_iter().filter(|kind| kind.suits(rooted));
        for item in text.into_iter().flat_map(|text| text.split(',')) {
            let (name, weight) = item.split_once(':').unwrap_or((item, "1"));
            let kind = known()
                .find(|kind| kind.name().eq_ignore_ascii_case(name.trim()))
                .ok_or_else(|| {
                    let trees = if rooted { "clock" } else { "unrooted" };
                    let names: Vec<_> = known().map(Move::name).collect();
                    Error::new(
                        format!("`{name}` is no move for {trees} trees"),
                        format!("choose from {}, or change --clock", names.join(", ")),
                    )
                })?;
            let weight = weight
                .trim()
                .parse()
                .ok()
                .filter(|weight| (0.01..=100.0).contains(weight));
            mix.0[kind as usize] = weight.ok_or_else(|| {
                Error::new(
                    format!("the move `{item}` has no usable weight"),
                    "give a number from 0.01 to 100",
                )
            })?;
        }
        let has = |kind| mix[kind] > 0.0;
        if [Move::Nni, Move::Spr, Move::Mau, Move::Li]
            .into_iter()
            .any(has)
            || has(Move::Regraft) && has(Move::Age)
        {
            return Ok(mix);
        }
        let remedy = if rooted {
            "add mau or li, or both regraft and age"
        } else {
            "add nni or spr"
        };
        Err(Error::new(
            "the chosen moves cannot reach every tree",
            remedy,
        ))
    }
}

impl Chain<'_> {
    /// One step: about one try of each kind at each node.
    pub fn step(&mut self) {
        let (posterior, taxa) = (self.posterior, self.state.tree.taxa());
        if posterior.is_rooted() {
            self.sweep();
            self.repeat(Move::Mau, 2.0, Self::mau);
        } else {
            self.state
                .tree
                .hang_from(self.generator.random_range(0..taxa));
            self.sweep();
        }
        // A melted tree would lead the parameters astray.
        if self.stage.melt >= 1.0 {
            self.move_parameters();
        }
    }

    fn repeat(&mut self, kind: Move, usual: f64, mut attempt: impl FnMut(&mut Self)) {
        for _ in 0..self.times(self.posterior.mix[kind] * usual) {
            attempt(self);
        }
    }
}
