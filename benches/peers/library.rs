//! The library's calls and the likelihood kernels, on one thread.
//!
//! The instruction set is chosen once a process, so each call is timed in a child of this program.

use crate::inputs;
use crate::measure::{Kernels, Table, rounded, times};
use mixwell::probes::kernels::{self, Job};
use mixwell::{Distance, Generator, Phase, Plan, Settings, Target};
use rand::RngExt;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

/// The first argument of such a child.
pub const CHILD: &str = "--call";

/// The numbers that the child prints, with either kernels.
pub fn call(kernels: Kernels, arguments: &[&str]) -> Vec<f64> {
    let mut command = kernels.command(std::env::current_exe().unwrap());
    let output = command
        .env("RAYON_NUM_THREADS", "1")
        .arg(CHILD)
        .args(arguments)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let numbers = String::from_utf8(output.stdout).unwrap();
    numbers
        .split_whitespace()
        .map(|number| number.parse().unwrap())
        .collect()
}

/// The mean seconds of a run, over at least a third of a second.
fn seconds<T>(mut run: impl FnMut() -> T) -> f64 {
    let (began, mut runs) = (Instant::now(), 0.0);
    while began.elapsed() < Duration::from_millis(333) {
        black_box(run());
        runs += 1.0;
    }
    began.elapsed().as_secs_f64() / runs
}

/// Prints the seconds of a call, or the multiply-adds a second of a kernel.
pub fn child(arguments: &[&str]) {
    let read = |path: &str| mixwell::read_samples(&[path.into()]).unwrap().remove(0);
    let rate = |mut job: Job| {
        // A likelihood has two sets of buffers, whose first use costs page faults.
        (job.run)();
        (job.run)();
        job.multiply_adds as f64 / seconds(&mut job.run)
    };
    let files = |folder| {
        ["made/alignments/gene-1.fasta", "tree.tre"].map(|file| Path::new(folder).join(file))
    };
    let settings = Settings::default();
    let figure = match *arguments {
        ["read_samples", path] => seconds(|| read(path)),
        ["judge", path] => {
            let draws = read(path);
            seconds(|| mixwell::judge(&draws, &settings))
        }
        ["diagnose", path] => {
            let draws = read(path);
            seconds(|| mixwell::diagnose(&draws, &settings))
        }
        ["tree_distances", path] => {
            let draws = read(path);
            seconds(|| mixwell::tree_distances(&draws, Distance::Rf))
        }
        ["sample", draws] => {
            let plan = Plan {
                chains: 4,
                heated: 3,
                draws: draws.parse().unwrap(),
                seed: 1,
            };
            seconds(|| mixwell::sample(&Normal, &plan))
        }
        // Reading counts here, as it does for the peers. The last tree's distances check the answer.
        ["all_pairs", path, distance] => {
            let distance = if distance == "rf" {
                Distance::Rf
            } else {
                Distance::Quartet
            };
            let mut distances = Vec::new();
            print!(
                "{} ",
                seconds(|| distances = mixwell::tree_distances(&read(path), distance))
            );
            let others = (2 * distances.len()).isqrt();
            distances[distances.len() - others..]
                .iter()
                .map(|&cell| f64::from(cell))
                .sum()
        }
        ["peak"] => rate(kernels::peak()),
        ["sampling", folder, model] => {
            let [alignment, tree] = files(folder);
            rate(kernels::sampling(&alignment, &tree, model).unwrap())
        }
        ["dating", folder, _] => {
            let [alignment, tree] = files(folder);
            rate(kernels::dating(&alignment, &tree).unwrap())
        }
        _ => panic!("no call is {arguments:?}"),
    };
    println!("{figure}");
}

/// So cheap a target that its time is the engine's own.
struct Normal;

impl Target for Normal {
    type State = f64;
    type Tuning = ();

    fn start(&self, generator: &mut Generator) -> (f64, ()) {
        (generator.random_range(-5.0..5.0), ())
    }

    fn step(&self, x: &mut f64, _: &mut (), beta: f64, _: Phase, generator: &mut Generator) {
        *x = generator.sample::<f64, _>(rand_distr::StandardNormal) / beta.sqrt();
    }

    fn heated_log_density(&self, x: &f64) -> f64 {
        -0.5 * x * x
    }

    fn columns(&self) -> Vec<String> {
        vec!["x".to_owned()]
    }

    fn values(&self, x: &f64) -> Vec<f64> {
        vec![*x]
    }

    fn warm_up_steps(&self) -> usize {
        100
    }
}

pub fn calls() -> Table {
    let mut table = Table::new(&[
        "Call",
        "Input",
        "ms",
        "With AVX2",
        "With ten times the draws",
    ]);
    let mut row = |name: &str, input: String, argument: &dyn Fn(usize) -> String| {
        let [widest, avx2] = Kernels::BOTH.map(|kernels| call(kernels, &[name, &argument(1)])[0]);
        let tenfold = call(Kernels::Widest, &[name, &argument(10)])[0];
        table.row(&[
            format!("`{name}`"),
            input,
            rounded(1e3 * widest),
            rounded(1e3 * avx2),
            times(tenfold / widest),
        ]);
    };
    for (name, [small, large]) in [
        ("read_samples", [1000, 10_000]),
        ("judge", [1000, 10_000]),
        ("diagnose", [1000, 10_000]),
        ("tree_distances", [100, 1000]),
    ] {
        for (taxa, draws) in [(20, small), (200, large)] {
            let folder = |factor| inputs::runs(taxa, factor * draws).display().to_string();
            row(name, format!("{taxa} taxa × {draws} draws"), &folder);
        }
    }
    for draws in [1000, 100_000] {
        row(
            "sample",
            format!("4 chains × 4 temperatures × {draws} draws"),
            &|factor| (factor * draws).to_string(),
        );
    }
    table
}

pub fn shares_of_peak() -> Table {
    let mut table = Table::new(&[
        "Kernel",
        "Input",
        "GFLOP/s",
        "Share of peak",
        "With AVX2",
        "Share of its peak",
    ]);
    let rates = |arguments: &[&str]| Kernels::BOTH.map(|kernels| call(kernels, arguments)[0]);
    let peaks = rates(&["peak"]);
    let mut row = |kernel: &str, input: &str, rates: [f64; 2]| {
        let cells = [0, 1].map(|at| {
            [
                rounded(2e-9 * rates[at]),
                format!("{:.0}%", 100.0 * rates[at] / peaks[at]),
            ]
        });
        table.row(&[&[kernel.to_owned(), input.to_owned()], cells.as_flattened()].concat());
    };
    row("Peak", "Registers", peaks);
    for (kernel, job, model) in [
        ("Nucleotides, `trees`", "sampling", "GTR+G4"),
        ("Amino acids, `trees`", "sampling", "LG+G4"),
        ("Codons, `trees`", "sampling", "GY+FQ"),
        ("Codons, `date`", "dating", "GY+FQ"),
    ] {
        for (taxa, sites) in [(20, 300), (100, 3000)] {
            let folder = inputs::simulated(taxa, 0.5, &format!("--model {model} --sites {sites}"));
            row(
                kernel,
                &format!("{taxa} taxa × {sites} sites"),
                rates(&[job, folder.to_str().unwrap(), model]),
            );
        }
    }
    table
}
