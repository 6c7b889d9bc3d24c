//! From the logged draws to a [`Summary`].

use super::hypotheses::{RateRanks, concordance};
use super::posterior::{Part, Posterior};
use super::results::*;
use crate::diagnostics::{Diagnosis, Estimate};
use crate::draws::Draws;
use crate::math::random::{Generator, stream};
use crate::math::{pairs, vector::mean};
use crate::model::calibration::Density;
use crate::tree::Tree;

/// How many values stand for a known distribution or curve.
const GRID: usize = 2000;

fn combine(a: &[f64], b: &[f64], function: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    a.iter().zip(b).map(|(&a, &b)| function(a, b)).collect()
}

/// The pooled draws of a column, or `None` if there are none.
type Column<'a> = &'a dyn Fn(&str) -> Option<Vec<f64>>;

impl Summary {
    /// `prior` holds the draws of [`Posterior::prior`]. `None` if the posterior has no draws yet.
    pub fn new(
        posterior: &Posterior,
        draws: &Draws,
        diagnosis: &Diagnosis,
        prior: &Draws,
        seed: u64,
    ) -> Option<Self> {
        let column = |name: &str| {
            Some(diagnosis.kept(draws, name)?.concat()).filter(|kept| !kept.is_empty())
        };
        let study = posterior.study;
        let mut tree = study.tree.clone();
        let nodes = (0..tree.nodes().len()).map(|node| {
            let name = (!tree.is_tip(node)).then(|| posterior.age_column(node));
            let ages = name.as_ref().map_or_else(
                || Some(vec![study.constraints.nodes[node].min]),
                |name| column(name),
            )?;
            Some(NodeSummary {
                name: tree[node].name.clone(),
                taxa: tree.spanning_tips(node).map(str::to_owned),
                column: name,
                age: Estimate::of(&ages),
            })
        });
        let nodes = nodes.collect::<Option<Vec<_>>>()?;
        for (node, &parent) in study.ages.parents.iter().enumerate().skip(1) {
            tree.set_length(node, Some(nodes[parent].age.mean - nodes[node].age.mean));
        }

        let (mut genes, mut ranks) = (Vec::new(), Vec::new());
        for (index, part) in posterior.parts.iter().enumerate() {
            let generator = &mut stream(seed, "null distributions", index);
            let by_node = (0..nodes.len()).map(|node| {
                let [synonymous, nonsynonymous] = posterior.rate_columns(node, part);
                Some([column(&synonymous)?, column(&nonsynonymous)?])
            });
            let rates = by_node.collect::<Option<Vec<_>>>()?;
            genes.push(gene(posterior, part, &rates, &column, generator)?);
            if posterior.parts.len() > 1 {
                ranks.push([0, 1].map(|kind| {
                    let means: Vec<f64> = rates
                        .iter()
                        .map(|node| {
                            mean(&node[kind].iter().map(|rate| rate.ln()).collect::<Vec<_>>())
                        })
                        .collect();
                    RateRanks::new(&study.ages.parents, &means, generator)
                }));
            }
        }
        let calibrated = study.calibrated().map(|node| {
            let name = posterior.age_column(node);
            Some(calibrated(
                posterior,
                node,
                prior.column(&name).unwrap_or_default().concat(),
                column(&name)?,
            ))
        });
        Some(Self {
            rank_tests: rank_tests(&genes, &ranks),
            calibrated: calibrated.collect::<Option<_>>()?,
            tree,
            nodes,
            genes,
        })
    }
}

/// `rates` holds the draws by node and kind.
fn gene(
    posterior: &Posterior,
    part: &Part,
    rates: &[ByKind<Vec<f64>>],
    column: Column,
    generator: &mut Generator,
) -> Option<GeneSummary> {
    let (clock, locus) = (&part.clock, part.clock.locus);
    let model = locus.model(part.fit.kappa());
    let branch = |(node, &parent): (usize, &usize)| {
        let across = |function: fn(f64, f64) -> f64| {
            [0, 1].map(|kind| combine(&rates[node][kind], &rates[parent][kind], function))
        };
        let (means, [rise_s, rise_n]) = (across(|a, b| 0.5 * (a + b)), across(|a, b| a - b));
        // Rates that the log rounds to the same digits say nothing either way.
        let agreement = |s: f64, n: f64| {
            if s * n == 0.0 {
                0.5
            } else {
                f64::from(s * n > 0.0)
            }
        };
        BranchSummary {
            omega: Estimate::of(&combine(&means[0], &means[1], |s, n| model.omega(s, n))),
            rates: means.map(|draws| Estimate::of(&draws)),
            concordance: (node != Tree::ROOT && clock.held != Some(node))
                .then(|| mean(&combine(&rise_s, &rise_n, agreement))),
        }
    };
    let branches: Vec<_> = clock.parents.iter().enumerate().map(branch).collect();
    let by_branch: Vec<f64> = branches
        .iter()
        .filter_map(|branch| branch.concordance)
        .collect();
    let [nu_s, nu_n] = ["nu_s", "nu_n"].map(|stem| column(&posterior.gene_column(stem, part)));
    let ratios = combine(&nu_n?, &nu_s?, |n, s| n / s);
    // The ratio of two unit exponential variables has the quantiles p ÷ (1 − p).
    let prior_quantile = |at: usize| {
        clock.mean_nu.0[1] / clock.mean_nu.0[0] * (at as f64 + 0.5) / ((GRID - at) as f64 - 0.5)
    };
    Some(GeneSummary {
        name: locus.gene.name.clone(),
        log_likelihood: part.fit.log_likelihood(),
        kappa: part.fit.kappa(),
        fitted: [0, 1].map(|kind| {
            let mut tree = locus.tree.clone();
            part.fit
                .used()
                .lengths
                .iter()
                .zip(1..)
                .for_each(|(lengths, node)| tree.set_length(node, Some(lengths[kind])));
            tree
        }),
        saturated: part.fit.saturated.iter().map(|branch| branch + 1).collect(),
        branches,
        concordance: concordance(&by_branch, generator),
        nu_ratio: NuRatio {
            posterior: Estimate::of(&ratios),
            p_nu_n_exceeds_nu_s: ratios.iter().filter(|&&ratio| ratio > 1.0).count() as f64
                / ratios.len() as f64,
            posterior_draws: ratios,
            prior_draws: (0..GRID).map(prior_quantile).collect(),
        },
    })
}

fn rank_tests(genes: &[GeneSummary], ranks: &[ByKind<RateRanks>]) -> Vec<RankTest> {
    let mut tests = Vec::new();
    for [a, b] in pairs(ranks.len()) {
        for (index, kind) in ["synonymous", "nonsynonymous"].into_iter().enumerate() {
            let (correlation, [p_one_tailed, p_two_tailed]) =
                ranks[a][index].test(&ranks[b][index]);
            let genes = [a, b].map(|gene| genes[gene].name.clone());
            tests.push(RankTest {
                genes,
                kind,
                correlation,
                p_one_tailed,
                p_two_tailed,
            });
        }
    }
    tests
}

fn calibrated(
    posterior: &Posterior,
    node: usize,
    prior_draws: Vec<f64>,
    posterior_draws: Vec<f64>,
) -> CalibratedNode {
    let study = posterior.study;
    let stated = &study.constraints.nodes[node];
    let (min, max) = (
        Some(stated.min).filter(|&min| min > 0.0),
        Some(stated.max).filter(|max| max.is_finite()),
    );
    let gamma = study
        .settings
        .root_age
        .filter(|_| node == Tree::ROOT)
        .map(|prior| {
            let [shape, rate] = Density::gamma_parameters(prior.0);
            Density::Gamma { shape, rate }
        });
    let flat = max.zip(min).map(|(max, min)| Density::Both {
        min,
        max,
        left: 0.0,
        right: 0.0,
    });
    let ages = prior_draws
        .iter()
        .chain(&posterior_draws)
        .copied()
        .chain(min)
        .chain(max);
    let (first, last) = ages.fold((f64::INFINITY, 0.0_f64), |(first, last), age| {
        (first.min(age), last.max(age))
    });
    let curve = |density: Density| {
        let ages = (0..=400).map(|at| first + (last - first) * (f64::from(at) / 380.0 - 0.025));
        ages.filter(|&age| age > 0.0)
            .map(|age| (age, density.log_density(age).0.exp()))
            .collect()
    };
    CalibratedNode {
        node,
        description: study.statement(node),
        min,
        max,
        stated: stated
            .density
            .or(gamma)
            .or(flat)
            .map(curve)
            .unwrap_or_default(),
        prior_draws,
        posterior_draws,
    }
}
