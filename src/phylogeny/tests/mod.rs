//! The tree sampler against naive twins, other programs and known distributions.

mod inputs;
mod likelihood;
mod sampling;

use super::{Posterior, Settings};
use crate::io::alignment;
use crate::math::random::{Generator, stream};
use crate::seq::{Alignment, GeneticCode};
use crate::testing::options as settings;
use rand::RngExt;
use std::path::Path;

/// Sequences named t0, t1 and so on.
fn aligned<S: AsRef<str>>(rows: &[S]) -> Alignment {
    let record = |(index, row): (usize, &S)| format!(">t{index}\n{}\n", row.as_ref());
    let text: String = rows.iter().enumerate().map(record).collect();
    alignment::parse(&text, Path::new("test.fasta")).unwrap()
}

/// Each row copies an earlier one and redraws a share `change` of its sites from `words`.
fn related(taxa: usize, sites: usize, words: &[&str], change: f64) -> Alignment {
    let mut generator = generator(0);
    let mut rows: Vec<Vec<&str>> = Vec::new();
    for taxon in 0..taxa {
        let source = generator.random_range(0..taxon.max(1));
        let row = (0..sites).map(|site| match rows.get(source) {
            Some(row) if site % 5 == 0 || !generator.random_bool(change) => row[site],
            _ => words[generator.random_range(0..words.len())],
        });
        rows.push(row.collect());
    }
    aligned(&rows.iter().map(|row| row.concat()).collect::<Vec<_>>())
}

const BASES: [&str; 4] = ["A", "C", "G", "T"];

fn generator(index: usize) -> Generator {
    stream(1, "tree tests", index)
}

fn posterior(options: &str, alignment: &Alignment) -> Posterior {
    Posterior::new(
        &settings(options),
        alignment,
        &[],
        GeneticCode::default(),
        None,
    )
    .unwrap()
}
