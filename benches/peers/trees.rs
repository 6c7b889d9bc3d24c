//! The tree sampler beside MrBayes, in efficiency: 1 ÷ (mean squared split error × CPU seconds).
//!
//! Each seed is one run of each program with its default heating, on one core apiece.
//! `MIXWELL_SEEDS` (8), `MIXWELL_SECONDS` (each set's own) and `MIXWELL_SETS` (all; names with commas
//! between) choose what is run. `MRBAYES_EXAMPLES` is the folder of MrBayes's example files.

use crate::inputs;
use crate::measure::{
    Kernels, Table, column, data, measure, mixwell, peer, rounded, scratch, times,
};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Splits count if their reference frequency is at least this.
const LEAST_FREQUENCY: f64 = 0.01;

/// With any of these set, the tables are printed but not published.
pub const CHOICES: [&str; 3] = ["MIXWELL_SEEDS", "MIXWELL_SECONDS", "MIXWELL_SETS"];

enum Source {
    /// `ds/NAME.fasta` in the outside data.
    Standard,
    /// A file among MrBayes's examples.
    Example(&'static str),
    /// So many taxa, and 300 sites.
    Simulated(usize),
}

struct Set {
    name: &'static str,
    source: Source,
    model: &'static str,
    /// The same model for MrBayes.
    commands: &'static str,
    seconds: f64,
}

const fn standard(name: &'static str, seconds: f64) -> Set {
    Set {
        name,
        source: Source::Standard,
        model: "JC69",
        commands: "lset nst=1; prset statefreqpr=fixed(equal);",
        seconds,
    }
}

/// The sampler was tuned on this many of the sets, from the first.
const TUNED: usize = 6;
const SETS: [Set; 10] = [
    standard("DS1", 6.0),
    standard("DS3", 5.0),
    standard("DS6", 6.0),
    Set {
        name: "cynmix",
        source: Source::Example("cynmix.nex"),
        model: "GTR+G4",
        commands: "lset nst=6 rates=gamma;",
        seconds: 11.0,
    },
    Set {
        name: "avian",
        source: Source::Example("avian_ovomucoids.nex"),
        model: "WAG+G4",
        commands: "prset aamodelpr=fixed(wag); lset rates=gamma;",
        seconds: 18.0,
    },
    Set {
        name: "replicase",
        source: Source::Example("replicase.nex"),
        model: "GY+FQ",
        commands: "lset nucmodel=codon nst=2; prset statefreqpr=fixed(equal);",
        seconds: 5.0,
    },
    standard("DS5", 6.0),
    standard("DS8", 7.0),
    Set {
        source: Source::Simulated(15),
        ..standard("Simulated", 2.0)
    },
    Set {
        source: Source::Simulated(150),
        ..standard("Simulated×10", 20.0)
    },
];

type Splits = BTreeMap<String, f64>;

/// What one run found, and its CPU seconds.
type Run = (Splits, f64);

fn chosen<T: std::str::FromStr>(variable: &str) -> Option<T> {
    let text = env::var(variable).ok()?;
    Some(
        text.parse()
            .unwrap_or_else(|_| panic!("{variable} cannot be `{text}`")),
    )
}

fn splits(file: &Path) -> Splits {
    column(file, "frequency").into_iter().collect()
}

impl Set {
    /// A working folder with the alignment in it as `data.nex`.
    fn prepare(&self) -> PathBuf {
        let folder = scratch(&format!("trees-{}", self.name));
        let fasta = |file: PathBuf| nexus(&fasta_rows(&fs::read_to_string(file).unwrap()));
        let text = match self.source {
            Source::Example(file) => {
                let examples = chosen("MRBAYES_EXAMPLES")
                    .unwrap_or(PathBuf::from("/usr/share/doc/mrbayes/examples"));
                let text = fs::read_to_string(examples.join(file)).unwrap();
                if text.contains("datatype=mixed") {
                    nexus(&dna_rows(&text))
                } else {
                    text
                }
            }
            Source::Standard => fasta(data(&format!("ds/{}.fasta", self.name))),
            Source::Simulated(taxa) => fasta(
                inputs::simulated(taxa, 0.1, "--model JC69 --sites 300")
                    .join("made/alignments/gene-1.fasta"),
            ),
        };
        fs::write(folder.join("data.nex"), text).unwrap();
        folder
    }

    fn ours(&self, folder: &Path, kernels: Kernels, seed: usize, draws: usize) -> Run {
        let arguments = format!(
            "trees data.nex --model {} --branch-prior exponential:10 --chains 1 \
             --threads 1 --draws {draws} --seed {seed} --no-figures --force -o ours",
            self.model
        );
        let cpu = kernels.run(folder, &arguments).cpu;
        (splits(&folder.join("ours/tables/splits.csv")), cpu)
    }

    /// Runs MrBayes for about 2,000 samples, and returns its CPU seconds.
    fn sample_peer(&self, folder: &Path, seed: usize, generations: usize) -> Option<f64> {
        // MrBayes ignores whatever follows `execute` on its line.
        let script = format!(
            "#NEXUS\nbegin mrbayes; set autoclose=yes nowarn=yes seed={seed} swapseed={seed} beagleresource=0;\n\
             execute data.nex;\n{} prset brlenspr=unconstrained:exponential(10);\n\
             mcmc nruns=1 ngen={generations} samplefreq={} printfreq={generations} \
             checkpoint=no filename=peer; end;\n",
            self.commands,
            generations.div_ceil(2000)
        );
        fs::write(folder.join("script.nex"), script).unwrap();
        let usage = measure(peer("mb")?.current_dir(folder).arg("script.nex"));
        assert!(usage.success, "MrBayes failed in {}", folder.display());
        Some(usage.cpu)
    }

    fn theirs(&self, folder: &Path, seed: usize, generations: usize) -> Option<Run> {
        let cpu = self.sample_peer(folder, seed, generations)?;
        mixwell(
            folder,
            "theirs",
            "check peer.t --burnin 0.25 --no-figures --threads 1",
        );
        Some((splits(&folder.join("theirs/tables/splits.csv")), cpu))
    }
}

/// The length of run that takes `seconds`, from short trials that return their CPU time.
fn length_for(seconds: f64, trial: impl Fn(usize) -> Option<f64>) -> Option<usize> {
    let (first, mut length) = (40, 40);
    let first_cpu = trial(first)?;
    loop {
        length *= 4;
        let extra = trial(length)? - first_cpu;
        if extra > 0.5 + 0.1 * first_cpu {
            let more = (length - first) as f64 * (seconds - first_cpu) / extra;
            return Some(first + more as usize);
        }
    }
}

type Rows = BTreeMap<String, String>;

fn fasta_rows(text: &str) -> Rows {
    let record = |record: &str| {
        let (name, rest) = record.split_once('\n').unwrap();
        (name.trim().to_owned(), rest.split_whitespace().collect())
    };
    text.split('>').skip(1).map(record).collect()
}

/// The DNA of cynmix, whose interleaved matrix starts with a block of morphology.
fn dna_rows(text: &str) -> Rows {
    let mut rows = Rows::new();
    let lines = text
        .lines()
        .skip_while(|line| !line.trim().eq_ignore_ascii_case("matrix"));
    for line in lines
        .take_while(|line| !line.contains(';'))
        .filter(|line| !line.contains('['))
    {
        if let Some((name, row)) = line.trim().split_once(char::is_whitespace)
            && !row.contains(|letter: char| letter.is_ascii_digit())
        {
            rows.entry(name.to_owned())
                .or_default()
                .extend(row.split_whitespace());
        }
    }
    assert!(rows.values().all(|row| row.len() == 3080));
    rows
}

fn nexus(rows: &Rows) -> String {
    let matrix: String = rows
        .iter()
        .map(|(name, row)| format!("{name} {row}\n"))
        .collect();
    format!(
        "#NEXUS\nbegin data; dimensions ntax={} nchar={}; format datatype=dna gap=- missing=?;\nmatrix\n{matrix};\nend;\n",
        rows.len(),
        rows.values().next().unwrap().len()
    )
}

fn mean<'a>(runs: impl Iterator<Item = &'a Run> + Clone) -> Splits {
    let (mut mean, count) = (Splits::new(), runs.clone().count() as f64);
    for (split, frequency) in runs.flat_map(|(splits, _)| splits) {
        *mean.entry(split.clone()).or_default() += frequency / count;
    }
    mean
}

/// The mean squared difference over the splits that are frequent enough in `counted`.
fn squared_error(a: &Splits, b: &Splits, counted: &Splits) -> f64 {
    let counted = counted
        .iter()
        .filter(|(_, frequency)| **frequency >= LEAST_FREQUENCY);
    let difference = |split| a.get(split).unwrap_or(&0.0) - b.get(split).unwrap_or(&0.0);
    counted
        .clone()
        .map(|(split, _)| difference(split).powi(2))
        .sum::<f64>()
        / counted.count() as f64
}

/// The CPU seconds of a run, the RMS error and the efficiency. Without a table of long runs, the
/// error is the standard deviation between seeds.
fn score(runs: &[Run], table: Option<&Splits>, pooled: &Splits) -> [f64; 3] {
    let (own, count) = (mean(runs.iter()), runs.len() as f64);
    let errors = runs
        .iter()
        .map(|(splits, _)| squared_error(splits, table.unwrap_or(&own), table.unwrap_or(pooled)));
    let error = errors.sum::<f64>() / if table.is_some() { count } else { count - 1.0 };
    let cpu = runs.iter().map(|(_, cpu)| cpu).sum::<f64>() / count;
    [cpu, error.sqrt(), 1.0 / (error * cpu)]
}

pub fn efficiency() -> Table {
    let mut table = Table::new(&[
        "Data",
        "Model",
        "CPU s",
        "RMS error",
        "Efficiency",
        "MrBayes: CPU s",
        "RMS error",
        "Efficiency",
        "Ratio",
        "With AVX2",
    ]);
    let wanted = |set: &Set| {
        chosen("MIXWELL_SETS")
            .is_none_or(|names: String| names.split(',').any(|name| name == set.name))
    };
    let seeds = 1..=chosen("MIXWELL_SEEDS").unwrap_or(8);
    let mut log_ratios = Vec::new();
    for (index, set) in SETS.iter().enumerate().filter(|(_, set)| wanted(set)) {
        let (folder, seconds) = (
            set.prepare(),
            chosen("MIXWELL_SECONDS").unwrap_or(set.seconds),
        );
        let ours = || {
            let run = |kernels, seed, draws| set.ours(&folder, kernels, seed, draws);
            let draws =
                length_for(seconds, |draws| Some(run(Kernels::Widest, 1, draws).1)).unwrap();
            let runs: Vec<_> = seeds
                .clone()
                .map(|seed| run(Kernels::Widest, seed, draws))
                .collect();
            let (splits, cpu) = run(Kernels::Avx2, 1, draws);
            // The draws are the same, so one seed shows what AVX2 costs.
            assert_eq!(splits, runs[0].0);
            (cpu / runs[0].1, runs)
        };
        let theirs = || -> Option<Vec<Run>> {
            let generations = length_for(seconds, |generations| {
                set.sample_peer(&folder, 1, generations)
            })?;
            seeds
                .clone()
                .map(|seed| set.theirs(&folder, seed, generations))
                .collect()
        };
        let ((slowing, ours), theirs) = rayon::join(ours, theirs);
        let long_runs =
            Some(data(&format!("ds/{}.splits.csv", set.name))).filter(|file| file.exists());
        let long_runs = long_runs.map(|file| splits(&file));
        let pooled = mean(ours.iter().chain(theirs.iter().flatten()));
        let ours = score(&ours, long_runs.as_ref(), &pooled);
        let theirs = theirs.map(|runs| score(&runs, long_runs.as_ref(), &pooled));

        let untuned = if index < TUNED { "" } else { " (untuned)" };
        let mut row = vec![format!("{}{untuned}", set.name), set.model.to_owned()];
        row.extend(ours.map(rounded));
        if let Some(theirs) = theirs {
            row.extend(theirs.map(rounded));
            row.extend([1.0, slowing].map(|slowing| times(ours[2] / theirs[2] / slowing)));
            log_ratios.extend((index < TUNED).then(|| (ours[2] / theirs[2]).ln()));
        }
        row.resize(10, String::new());
        table.row(&row);
    }
    if !log_ratios.is_empty() {
        let mut row = vec![String::new(); 10];
        row[0] = "Geometric mean, tuned sets".to_owned();
        row[8] = times((log_ratios.iter().sum::<f64>() / log_ratios.len() as f64).exp());
        table.row(&row);
    }
    table
}

/// Wall time at one and at two threads: with many chains, and with one chain and its companion.
pub fn threads() -> Table {
    let mut table = Table::new(&["Data", "Chains", "1 thread, s", "2 threads, s", "Speed-up"]);
    for (set, chains, draws) in [(&SETS[0], 4, 1500), (&SETS[3], 3, 300), (&SETS[3], 1, 1000)] {
        let folder = set.prepare();
        let [one, two] = [1, 2].map(|threads| {
            let arguments = format!(
                "trees data.nex --model {} --chains {chains} --draws {draws} --threads {threads} --seed 1 --no-figures",
                set.model
            );
            mixwell(&folder, "threads", &arguments).wall
        });
        table.row(&[
            set.name.to_owned(),
            chains.to_string(),
            rounded(one),
            rounded(two),
            times(one / two),
        ]);
    }
    table
}
