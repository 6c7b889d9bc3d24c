//! A set of sites with its own substitution model, and that model's parameters.
//!
//! Every parameter but the gamma shape belongs to a simplex with a flat Dirichlet prior, and is
//! sampled as the log of its ratio to the simplex's last part. κ and ω are such ratios themselves.
//! The shape is Exponential(1), sampled as its log.

use crate::Result;
use crate::likelihood::pruning::Sites;
use crate::math::random::Generator;
use crate::math::vector::normalised;
use crate::model::substitution::{DataType, Exchange, Frequencies, Model, Process, Values};
use crate::seq::{Alignment, Charset, GeneticCode, Patterns};
use rand::RngExt;

/// The prior is cut off at these bounds, beyond which it has less than 10⁻⁶ of its mass.
const LARGEST_COORDINATE: f64 = 20.0;
const LARGEST_SHAPE: f64 = 500.0;
/// The frequency of a state that was never seen: the eigendecomposition needs it positive.
const LEAST_FREQUENCY: f64 = 1e-9;

/// Parameters that share a prior.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Group {
    /// Rates relative to a further one, which is 1.
    Ratios(usize),
    /// Six exchangeabilities that sum to 1.
    Exchangeabilities,
    Frequencies(usize),
    Invariant,
    Shape,
}

impl Group {
    fn dimension(self) -> usize {
        match self {
            Self::Ratios(count) => count,
            Self::Exchangeabilities => 5,
            Self::Frequencies(states) => states - 1,
            Self::Invariant | Self::Shape => 1,
        }
    }

    /// The logged values.
    fn values(self, coordinates: &[f64]) -> Vec<f64> {
        match self {
            Self::Ratios(_) | Self::Shape => coordinates.iter().map(|x| x.exp()).collect(),
            Self::Exchangeabilities | Self::Frequencies(_) => simplex(coordinates),
            Self::Invariant => vec![simplex(coordinates)[0]],
        }
    }
}

fn simplex(log_ratios: &[f64]) -> Vec<f64> {
    normalised(log_ratios.iter().map(|x| x.exp()).chain([1.0]).collect())
}

#[derive(Debug)]
pub struct Partition {
    pub name: String,
    pub model: Model,
    pub patterns: Patterns,
    pub sites: Sites,
    code: GeneticCode,
    groups: Vec<Group>,
    /// The fixed frequencies, or the centre of the starting values.
    frequencies: Vec<f64>,
}

impl Partition {
    pub fn new(
        alignment: &Alignment,
        columns: &Charset,
        model: Model,
        code: GeneticCode,
    ) -> Result<Self> {
        let patterns = model.data_type().patterns(alignment, columns, code)?;
        let frequencies = match (model.frequencies, model.data_type()) {
            (Frequencies::Counted(kind), DataType::Codon) => kind.estimate(code, &patterns),
            (Frequencies::Counted(_), _) => counted(&patterns, 0.0),
            (Frequencies::Sampled, _) => counted(&patterns, 1.0),
            _ => model.own_frequencies(code),
        };
        let mut groups = match model.exchange() {
            Exchange::Kappa => vec![Group::Ratios(1)],
            Exchange::TwoKappas => vec![Group::Ratios(2)],
            Exchange::General => vec![Group::Exchangeabilities],
            Exchange::GoldmanYang => vec![Group::Ratios(1); 2],
            _ => Vec::new(),
        };
        groups.extend(
            (model.frequencies == Frequencies::Sampled)
                .then_some(Group::Frequencies(patterns.states)),
        );
        groups.extend(model.invariant.then_some(Group::Invariant));
        groups.extend((model.categories > 1).then_some(Group::Shape));
        Ok(Self {
            name: columns.name.clone(),
            model,
            sites: Sites::new(&patterns),
            patterns,
            code,
            groups,
            frequencies: frequencies
                .into_iter()
                .map(|f| f.max(LEAST_FREQUENCY))
                .collect(),
        })
    }

    /// Dispersed starting coordinates.
    pub fn start(&self, generator: &mut Generator) -> Vec<f64> {
        let mut coordinates = Vec::new();
        for &group in &self.groups {
            coordinates.extend((0..group.dimension()).map(|at| match group {
                Group::Frequencies(states) => {
                    (self.frequencies[at] / self.frequencies[states - 1]).ln()
                        + generator.random_range(-0.4..0.4)
                }
                _ => generator.random_range(-1.0..1.0),
            }));
        }
        coordinates
    }

    fn grouped<'a>(&'a self, mut rest: &'a [f64]) -> impl Iterator<Item = (Group, &'a [f64])> {
        self.groups.iter().map(move |&group| {
            let own;
            (own, rest) = rest.split_at(group.dimension());
            (group, own)
        })
    }

    /// The log prior density of the coordinates, up to a constant.
    pub fn log_prior(&self, coordinates: &[f64]) -> f64 {
        if !coordinates.iter().all(|x| x.abs() <= LARGEST_COORDINATE) {
            return f64::NEG_INFINITY;
        }
        let density = |(group, own): (Group, &[f64])| match group {
            Group::Shape if own[0].exp() > LARGEST_SHAPE => f64::NEG_INFINITY,
            Group::Shape => own[0] - own[0].exp(),
            _ => simplex(own).iter().map(|part| part.ln()).sum(),
        };
        self.grouped(coordinates).map(density).sum()
    }

    pub fn process(&self, coordinates: &[f64]) -> Process {
        let mut values = Values {
            rates: Vec::new(),
            frequencies: self.frequencies.clone(),
            shape: 1.0,
            invariant: 0.0,
        };
        for (group, own) in self.grouped(coordinates) {
            let own = group.values(own);
            match group {
                Group::Ratios(_) | Group::Exchangeabilities => values.rates.extend(own),
                Group::Frequencies(_) => values.frequencies = own,
                Group::Invariant => values.invariant = own[0],
                Group::Shape => values.shape = own[0],
            }
        }
        self.model.process(&values, self.code)
    }

    /// The names of [`Partition::values`].
    pub fn columns(&self) -> Vec<String> {
        let mut names: Vec<_> = self
            .model
            .rate_names()
            .iter()
            .map(|&name| name.to_owned())
            .collect();
        if self.model.frequencies == Frequencies::Sampled {
            let states = self.model.data_type().alphabet(self.code);
            names.extend(states.iter().map(|state| format!("freq_{state}")));
        }
        names.extend(self.model.invariant.then(|| "p_invariant".to_owned()));
        names.extend((self.model.categories > 1).then(|| "alpha".to_owned()));
        names
    }

    pub fn values(&self, coordinates: &[f64]) -> Vec<f64> {
        self.grouped(coordinates)
            .flat_map(|(group, own)| group.values(own))
            .collect()
    }
}

/// The share of each state among the unambiguous observations, each count raised by `extra`.
fn counted(patterns: &Patterns, extra: f64) -> Vec<f64> {
    let mut counts = vec![extra + f64::MIN_POSITIVE; patterns.states];
    for row in &patterns.rows {
        for (set, &weight) in row
            .iter()
            .zip(&patterns.weights)
            .filter(|(set, _)| set.is_power_of_two())
        {
            counts[set.trailing_zeros() as usize] += f64::from(weight);
        }
    }
    normalised(counts)
}
