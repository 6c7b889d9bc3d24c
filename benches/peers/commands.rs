//! Every command, on a small and a large input, and on each at ten times its size.

use crate::inputs::{self, CLOCKS};
use crate::measure::{Kernels, Table, Usage, rounded, scratch, times};
use std::path::PathBuf;

/// An input's extent in each of its dimensions.
type Size = [usize; 3];

/// A command line, with the folder to run it in.
type Job = (PathBuf, String);

struct Case {
    command: &'static str,
    /// What each dimension counts; an unused one has no name.
    dimensions: [&'static str; 3],
    /// Each input, with the dimensions that are made tenfold in turn.
    inputs: &'static [(Size, &'static [usize])],
    job: fn(Size) -> Job,
}

const ALIGNMENT: [&str; 3] = ["taxa", "sites", ""];
const GENES: [&str; 3] = ["taxa", "codons", "genes"];
const SAMPLES: [&str; 3] = ["taxa", "draws", ""];
const RUNS: &[(Size, &[usize])] = &[([20, 1000, 0], &[0, 1]), ([200, 10_000, 0], &[0, 1])];
const ONE_CHAIN: &str = "--chains 1 --heated 0 --draws 200 --seed 1";
const OUT: &str = "--force -o out";

const CASES: [Case; 12] = [
    Case {
        command: "simulate",
        dimensions: GENES,
        inputs: &[([20, 300, 10], &[2]), ([200, 5000, 1], &[0, 1])],
        job: |[taxa, codons, genes]| {
            let options = format!("{CLOCKS} --sites {codons} --replicates {genes} --seed 1 {OUT}");
            (
                study([taxa, 300, 1]),
                format!("simulate tree.tre {options}"),
            )
        },
    },
    Case {
        command: "trees",
        dimensions: ALIGNMENT,
        inputs: &[([10, 300, 0], &[0, 1]), ([50, 1000, 0], &[0, 1])],
        job: |size| trees(size, "HKY+G4 --rates 4", ""),
    },
    Case {
        command: "trees --clock strict",
        dimensions: ALIGNMENT,
        inputs: &[([20, 500, 0], &[0, 1])],
        job: |size| trees(size, "HKY+G4 --rates 4", "--clock strict"),
    },
    Case {
        command: "trees --model LG+G4",
        dimensions: ALIGNMENT,
        inputs: &[([10, 200, 0], &[0, 1])],
        job: |size| trees(size, "LG+G4", ""),
    },
    Case {
        command: "date",
        dimensions: GENES,
        inputs: &[([10, 300, 1], &[0, 1, 2]), ([50, 1000, 1], &[0, 1, 2])],
        job: date,
    },
    Case {
        command: "check",
        dimensions: SAMPLES,
        inputs: &[RUNS[0], RUNS[1], ([1000, 3150, 0], &[1])],
        job: |size| on_runs(size, "check", ""),
    },
    Case {
        command: "check --distance quartet",
        dimensions: SAMPLES,
        inputs: &[([20, 1000, 0], &[0, 1])],
        job: |size| on_runs(size, "check", "--distance quartet"),
    },
    Case {
        command: "compare --lengths",
        dimensions: SAMPLES,
        inputs: RUNS,
        job: |size| on_runs(size, "compare", "--lengths 0.1,0.3,1"),
    },
    Case {
        command: "resume",
        dimensions: GENES,
        inputs: &[([10, 300, 1], &[0]), ([50, 1000, 1], &[2])],
        job: |size| (finished(size), "resume out".to_owned()),
    },
    Case {
        command: "repeat",
        dimensions: GENES,
        inputs: &[([10, 300, 1], &[0]), ([50, 1000, 1], &[1])],
        job: |size| (finished(size), "repeat out --force -o again".to_owned()),
    },
    Case {
        command: "completions",
        dimensions: [""; 3],
        inputs: &[([0; 3], &[])],
        job: |_| (scratch("commands"), "completions bash".to_owned()),
    },
    Case {
        command: "manual",
        dimensions: [""; 3],
        inputs: &[([0; 3], &[])],
        job: |_| (scratch("commands"), "manual pages".to_owned()),
    },
];

fn study([taxa, codons, genes]: Size) -> PathBuf {
    inputs::simulated(
        taxa,
        100.0,
        &format!("{CLOCKS} --sites {codons} --replicates {genes}"),
    )
}

fn date(size: Size) -> Job {
    let genes: String = (1..=size[2])
        .map(|gene| format!("made/alignments/gene-{gene}.fasta "))
        .collect();
    let inputs = format!("{genes}--tree made/trees/true.tre --outgroup outgroup --root-age 100,10");
    (study(size), format!("date {inputs} {ONE_CHAIN} {OUT}"))
}

/// The folder in which the case of `date` has left its result.
fn finished(size: Size) -> PathBuf {
    let folder = study(size);
    assert!(folder.join("out/verdict.json").exists());
    folder
}

fn trees([taxa, sites, _]: Size, truth: &str, options: &str) -> Job {
    let folder = inputs::simulated(
        taxa,
        0.3,
        &format!("--model {truth} --shape 0.5 --sites {sites}"),
    );
    (
        folder,
        format!("trees made/alignments/gene-1.fasta {options} {ONE_CHAIN} {OUT}"),
    )
}

fn on_runs([taxa, draws, _]: Size, command: &str, options: &str) -> Job {
    let runs = inputs::runs(taxa, draws);
    let name = runs.file_name().unwrap().display();
    (
        scratch("commands"),
        format!("{command} ../{name} {options} {OUT}"),
    )
}

impl Case {
    fn time(&self, size: Size, kernels: Kernels) -> Usage {
        let (folder, arguments) = (self.job)(size);
        kernels.run(&folder, &arguments)
    }

    fn row(&self, size: Size, grown: &[usize]) -> [String; 6] {
        let named = size
            .iter()
            .zip(self.dimensions)
            .filter(|(extent, _)| **extent > 1);
        let input: Vec<_> = named
            .map(|(extent, name)| format!("{extent} {name}"))
            .collect();
        let [widest, avx2] = Kernels::BOTH.map(|kernels| self.time(size, kernels));
        let tenfold = |&dimension: &usize| {
            let mut larger = size;
            larger[dimension] *= 10;
            let usage = self.time(larger, Kernels::Widest);
            let (name, growth) = (self.dimensions[dimension], times(usage.cpu / widest.cpu));
            format!("{name}: {growth}, {:.0} MB", usage.peak_mb)
        };
        [
            format!("`{}`", self.command),
            input.join(" × "),
            rounded(widest.cpu),
            rounded(avx2.cpu),
            format!("{:.0}", widest.peak_mb),
            grown.iter().map(tenfold).collect::<Vec<_>>().join("; "),
        ]
    }
}

pub fn run() -> Table {
    let mut table = Table::new(&[
        "Command",
        "Input",
        "CPU s",
        "With AVX2",
        "Peak MB",
        "With ten times the",
    ]);
    for case in &CASES {
        for &(size, grown) in case.inputs {
            table.row(&case.row(size, grown));
        }
    }
    table
}
