//! Tests of reading, on small files in each program's layout.

mod formats;
mod grouping;
mod round_trips;

use crate::draws::Draws;
use crate::testing::synthetic::{autoregressive, read_files};

/// The one analysis in some files.
#[track_caller]
fn read_one<P: AsRef<str>, C: AsRef<[u8]>>(files: &[(P, C)]) -> Draws {
    let mut analyses = read_files(files).unwrap();
    assert_eq!(analyses.len(), 1);
    analyses.remove(0)
}

#[track_caller]
fn assert_noted(draws: &Draws, words: &str) {
    assert!(
        draws.notes.iter().any(|note| note.contains(words)),
        "no `{words}` in {:?}",
        draws.notes
    );
}

/// Rows of a generation and two random numbers; the same seed and generation give the same row.
fn rows(seed: u64, generations: impl IntoIterator<Item = u64>) -> String {
    let row = |generation| {
        let values = autoregressive(seed << 40 | generation, 2, 0.0);
        format!("{generation}\t{:.6e}\t{:.6e}\n", values[0], values[1])
    };
    generations.into_iter().map(row).collect()
}

/// A MrBayes parameter file of 30 rows.
fn log(seed: u64) -> String {
    format!("[ID: 1]\nGen\tLnL\tTL\n{}", rows(seed, 0..30))
}

/// A MrBayes tree file of 30 trees, with `last` as its fourth taxon.
fn trees(seed: u64, last: &str) -> String {
    let lengths = autoregressive(seed, 30, 0.0);
    let tree = |(generation, length): (usize, &f64)| {
        format!(
            "tree gen.{generation} = [&U] (1:1,2:1,(3:1,4:1):{});\n",
            length.abs()
        )
    };
    let trees: String = lengths.iter().enumerate().map(tree).collect();
    format!("#NEXUS\nbegin trees;\ntranslate 1 a, 2 b, 3 c, 4 {last};\n{trees}end;\n")
}
