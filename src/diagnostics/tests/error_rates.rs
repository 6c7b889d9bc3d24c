//! How often the verdict, the SRQ band and the distance test are wrong, on draws of known law.
//!
//! `cargo test --lib error_rates -- --ignored --nocapture` prints the tables of the manual.

use super::diagnose_after;
use crate::diagnostics::{Settings, Space, judge};
use crate::draws::Draws;
use crate::testing::synthetic::{TreeWalk, normal_draws, tree_draws};
use rayon::prelude::*;

const REPLICATES: u64 = 200;
const WALK: TreeWalk = TreeWalk {
    sites: 6,
    refresh: 1.0,
    island: 0.2,
};

/// The share of seeds whose verdict is not `converged`.
fn refused(title: &str, draws: impl Fn(u64) -> Draws + Sync) -> f64 {
    let is_refused = |&seed: &u64| !judge(&draws(seed), &Settings::default()).is_converged();
    let count = (0..REPLICATES).into_par_iter().filter(is_refused).count();
    println!("| {title} | {count} of {REPLICATES} |");
    count as f64 / REPLICATES as f64
}

#[test]
#[ignore = "slow"]
fn sound_runs_seldom_fail() {
    let with_parameters = |seed, chains, length, columns, rho: f64| {
        let tree_sets = TreeWalk {
            refresh: 1.0 - rho,
            ..WALK
        }
        .draws(seed, chains, length)
        .tree_sets;
        Draws {
            tree_sets,
            ..normal_draws(seed, [chains, columns, length], rho)
        }
    };
    assert!(
        refused(
            "4 × 2,000 independent draws of trees and 200 parameters",
            |seed| with_parameters(seed, 4, 2000, 200, 0.0)
        ) <= 0.05
    );
    assert!(
        refused("2 × 4,000 of the same", |seed| with_parameters(
            seed, 2, 4000, 200, 0.0
        )) <= 0.05
    );
    assert!(
        refused(
            "4 × 10,000 draws of trees and 10 parameters, τ = 5.7",
            |seed| with_parameters(seed, 4, 10_000, 10, 0.7)
        ) <= 0.05
    );
}

#[test]
#[ignore = "slow"]
fn faults_are_caught() {
    for chains in [2, 4, 16] {
        let island = |seed| {
            let walk = |chain| {
                TreeWalk {
                    island: if chain == 0 { 0.0 } else { 0.2 },
                    ..WALK
                }
                .sample(seed, chain, 4000)
            };
            tree_draws(&(0..chains).map(walk).collect::<Vec<_>>())
        };
        // Adds `offset(chain, share of the run)` to one parameter of ten.
        let moved = |seed, offset: fn(usize, f64) -> f64| {
            let mut draws = normal_draws(seed, [chains, 10, 2000], 0.0);
            for (index, chain) in draws.chains.iter_mut().enumerate() {
                (0..)
                    .zip(&mut chain.values[0])
                    .for_each(|(row, value)| *value += offset(index, f64::from(row) / 2000.0));
            }
            draws
        };
        assert!(
            refused(&format!("{chains} chains with no fault"), |seed| moved(
                seed,
                |_, _| 0.0
            )) <= 0.05
        );
        let rates = [
            refused(
                &format!("One of {chains} chains misses an island of 20%"),
                island,
            ),
            refused(
                &format!("One of {chains} chains is shifted by 0.5 SD"),
                |seed| moved(seed, |chain, _| 0.5 * f64::from(chain == 0)),
            ),
            refused(&format!("One of {chains} chains drifts by 1 SD"), |seed| {
                moved(seed, |chain, time| (time - 0.5) * f64::from(chain == 0))
            }),
            refused(&format!("All {chains} chains drift by 0.6 SD"), |seed| {
                moved(seed, |_, time| 0.6 * time)
            }),
            refused(&format!("All {chains} chains drift by 5 SD"), |seed| {
                moved(seed, |_, time| 5.0 * time)
            }),
        ];
        assert!(rates.iter().all(|&rate| rate >= 0.95));
    }
}

#[test]
#[ignore = "slow"]
fn the_srq_band_and_the_distance_test_hold_their_level() {
    let study = |title: &str, space: &(dyn Fn(u64) -> Space + Sync)| {
        let spaces: Vec<_> = (0..REPLICATES).into_par_iter().map(space).collect();
        let curves = spaces.iter().flat_map(|space| &space.srq.curves);
        let outside = (
            curves
                .clone()
                .filter(|curve| curve.deviation > curve.band)
                .count(),
            curves.count(),
        );
        let rejected = (
            spaces
                .iter()
                .filter(|space| space.densities.p_value.unwrap() <= 0.05)
                .count(),
            spaces.len(),
        );
        println!(
            "| {title} | {} of {} | {} of {} |",
            outside.0, outside.1, rejected.0, rejected.1
        );
        // Within three binomial standard errors of 5%.
        [outside, rejected].iter().all(|&(count, of)| {
            (count as f64 - 0.05 * of as f64).abs() <= 3.0 * (0.0475 * of as f64).sqrt()
        })
    };
    let trees = |seed, sites, refresh, chains, length| {
        let draws = TreeWalk {
            sites,
            refresh,
            island: 0.2,
        }
        .draws(seed, chains, length);
        diagnose_after(&draws, "0")
            .tree_sets
            .remove(0)
            .space
            .unwrap()
    };
    let parameters = |seed| {
        diagnose_after(&normal_draws(seed, [4, 5, 4000], 0.9), "0")
            .parameter_space
            .unwrap()
    };
    let held = [
        study(
            "Trees, most frequent topology, 4 × 4,000, τ = 9",
            &|seed| trees(seed, 3, 0.2, 4, 4000),
        ),
        study("Trees, 5% ball, 2 × 4,000, τ = 19", &|seed| {
            trees(seed, 10, 0.1, 2, 4000)
        }),
        study("Five parameters, 4 × 4,000, τ = 19", &parameters),
    ];
    assert_eq!(held, [true; 3]);
}
