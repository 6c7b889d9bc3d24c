//! Seeded synthetic inputs of any size. Nothing was tuned on them.

use crate::measure::{cached, mixwell};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Exp1, StandardNormal};
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

/// A rooted binary tree on `t0`, `t1`, ...; inner nodes follow the tips, and the last is the root.
#[derive(Clone)]
pub struct Tree {
    /// The children of each inner node.
    pub forks: Vec<[usize; 2]>,
    /// By node; the root's is 1.
    pub heights: Vec<f64>,
}

impl Tree {
    /// From a process of pure birth.
    pub fn yule(taxa: usize, seed: u64) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        let (mut loose, mut heights): (Vec<_>, _) = ((0..taxa).collect(), vec![0.0; taxa]);
        let join = |node: usize| {
            heights.push(heights[node - 1] + generator.sample::<f64, _>(Exp1) / loose.len() as f64);
            let pair = [0, 1].map(|_| loose.swap_remove(generator.random_range(0..loose.len())));
            loose.push(node);
            pair
        };
        let forks = (taxa..2 * taxa - 1).map(join).collect();
        let root = heights[2 * taxa - 2];
        heights.iter_mut().for_each(|height| *height /= root);
        Self { forks, heights }
    }

    fn fork(&self, node: usize) -> Option<usize> {
        node.checked_sub(self.forks.len() + 1)
    }

    fn interchange(&mut self, generator: &mut ChaCha8Rng) {
        let (fork, side) = (
            generator.random_range(0..self.forks.len()),
            generator.random_range(0..2),
        );
        if let Some(child) = self.fork(self.forks[fork][side]) {
            let (uncle, place) = (self.forks[fork][1 - side], generator.random_range(0..2));
            self.forks[fork][1 - side] = std::mem::replace(&mut self.forks[child][place], uncle);
        }
    }

    /// `label` appends what follows each node, given the node and its parent.
    fn write(
        &self,
        text: &mut String,
        parent: usize,
        children: &[usize],
        label: &mut impl FnMut(&mut String, [usize; 2]),
    ) {
        for (index, &child) in children.iter().enumerate() {
            text.push(if index == 0 { '(' } else { ',' });
            match self.fork(child) {
                Some(fork) => self.write(text, child, &self.forks[fork], label),
                None => write!(text, "t{child}").unwrap(),
            }
            label(text, [child, parent]);
        }
        text.push(')');
    }

    /// Without the last `;`.
    pub fn rooted(&self, mut label: impl FnMut(&mut String, [usize; 2])) -> String {
        let mut text = String::new();
        self.write(
            &mut text,
            self.heights.len() - 1,
            &self.forks[self.forks.len() - 1],
            &mut label,
        );
        text
    }

    /// With the root at `height`.
    pub fn timed(&self, height: f64) -> String {
        let length =
            |[node, parent]: [usize; 2]| height * (self.heights[parent] - self.heights[node]);
        self.rooted(|text, branch| write!(text, ":{}", length(branch)).unwrap()) + ";"
    }

    /// A line with random lengths, as MrBayes writes them.
    pub fn unrooted(&self, generator: &mut ChaCha8Rng) -> String {
        let [a, b] = self.forks[self.forks.len() - 1];
        let [c, d] = self.forks[self.fork(a.max(b)).unwrap()];
        let mut text = String::new();
        self.write(&mut text, 0, &[a.min(b), c, d], &mut |text, _| {
            write!(
                text,
                ":1.{}e-02",
                generator.random_range(100_000..1_000_000)
            )
            .unwrap()
        });
        text + ";\n"
    }
}

/// The options of `simulate` for codons along a tree of 100 Myr.
pub const CLOCKS: &str =
    "--root-rates 0.004,0.0005 --rate-variation 0.004,0.008 --outgroup-lengths 0.6,0.08";

/// A folder with `tree.tre`, of the given height, and what `simulate` makes of it in `made/`.
pub fn simulated(taxa: usize, height: f64, options: &str) -> PathBuf {
    let name: String = format!("simulated-{taxa}-{height}{options}").replace([' ', ','], "");
    cached(&name, |folder| {
        fs::write(folder.join("tree.tre"), Tree::yule(taxa, 1).timed(height)).unwrap();
        mixwell(
            folder,
            "made",
            &format!("simulate tree.tre {options} --seed 1"),
        );
    })
}

/// Logs in which column k is autoregressive, with a lag-one correlation of k ÷ `columns`.
pub fn logs(runs: u64, rows: usize, columns: usize) -> PathBuf {
    cached(&format!("logs-{runs}-{rows}-{columns}"), |folder| {
        for run in 1..=runs {
            write_log(&folder.join(format!("run{run}.log")), run, rows, columns);
        }
    })
}

fn write_log(path: &Path, seed: u64, rows: usize, columns: usize) {
    let mut generator = ChaCha8Rng::seed_from_u64(seed);
    let mut file = BufWriter::new(File::create(path).unwrap());
    let mut values: Vec<f64> = (0..columns)
        .map(|_| generator.sample(StandardNormal))
        .collect();
    write!(file, "state").unwrap();
    (0..columns).for_each(|column| write!(file, "\tx{column}").unwrap());
    for row in 0..rows {
        write!(file, "\n{row}").unwrap();
        for (column, value) in values.iter_mut().enumerate() {
            let rho = column as f64 / columns as f64;
            *value = rho * *value
                + (1.0 - rho * rho).sqrt() * generator.sample::<f64, _>(StandardNormal);
            write!(file, "\t{value:.6e}").unwrap();
        }
    }
    writeln!(file).unwrap();
}

/// Two runs, each a log of 20 columns and its trees: one tree, with an interchange for every
/// fifth taxon drawn afresh each time.
pub fn runs(taxa: usize, draws: usize) -> PathBuf {
    cached(&format!("runs-{taxa}-{draws}"), |folder| {
        let (base, mut generator) = (Tree::yule(taxa, 1), ChaCha8Rng::seed_from_u64(1));
        for run in 1..=2 {
            write_log(&folder.join(format!("run{run}.log")), run, draws, 20);
            let mut file =
                BufWriter::new(File::create(folder.join(format!("run{run}.trees"))).unwrap());
            for _ in 0..draws {
                let mut tree = base.clone();
                (0..taxa / 5).for_each(|_| tree.interchange(&mut generator));
                file.write_all(tree.unrooted(&mut generator).as_bytes())
                    .unwrap();
            }
        }
    })
}
