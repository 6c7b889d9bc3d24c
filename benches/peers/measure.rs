//! Timing whole processes, and the table that the timings go into.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};
use wait4::Wait4;

/// What a process used. Times are in seconds.
#[derive(Debug, Clone, Copy)]
pub struct Usage {
    pub cpu: f64,
    pub wall: f64,
    pub peak_mb: f64,
    pub success: bool,
}

/// Runs a command to its end, silently.
pub fn measure(command: &mut Command) -> Usage {
    let began = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let ended = child
        .and_then(|mut child| child.wait4())
        .unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    Usage {
        cpu: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        wall: began.elapsed().as_secs_f64(),
        peak_mb: ended.rusage.maxrss as f64 / 1e6,
        success: ended.status.success(),
    }
}

/// Runs mixwell in `folder` with arguments that spaces separate; its results go to `folder/output`.
pub fn mixwell(folder: &Path, output: &str, arguments: &str) -> Usage {
    Kernels::Widest.run(folder, &format!("{arguments} --force --output {output}"))
}

/// The instruction set that mixwell may use.
#[derive(Clone, Copy)]
pub enum Kernels {
    Widest,
    Avx2,
}

impl Kernels {
    pub const BOTH: [Self; 2] = [Self::Widest, Self::Avx2];

    pub fn command(self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        match self {
            Self::Widest => command.env_remove("MIXWELL_SIMD"),
            Self::Avx2 => command.env("MIXWELL_SIMD", "avx2"),
        };
        command
    }

    /// Runs mixwell in `folder` with just these arguments.
    pub fn run(self, folder: &Path, arguments: &str) -> Usage {
        let mut command = self.command(env!("CARGO_BIN_EXE_mixwell"));
        let usage = measure(
            command
                .current_dir(folder)
                .args(arguments.split_whitespace()),
        );
        assert!(usage.success, "{command:?} failed");
        usage
    }
}

/// "28.1×", or nothing without the peer.
pub fn times(ratio: impl Into<Option<f64>>) -> String {
    ratio
        .into()
        .map_or(String::new(), |ratio| format!("{}×", rounded(ratio)))
}

/// The headings of a table that [`Table::beside`] fills.
pub const BESIDE: [&str; 7] = [
    "Job",
    "mixwell",
    "With AVX2",
    "Peer",
    "Its figure",
    "Ratio",
    "With AVX2",
];

/// A program on the `PATH`; says so if it is absent.
pub fn peer(name: &str) -> Option<Command> {
    let found = env::split_paths(&env::var_os("PATH")?).any(|folder| folder.join(name).is_file());
    if !found {
        eprintln!("`{name}` is not installed, so its column stays empty");
    }
    found.then(|| Command::new(name))
}

/// A file or folder of the outside data.
pub fn data(name: &str) -> PathBuf {
    let folder =
        env::var_os("MIXWELL_DATA").expect("MIXWELL_DATA names the folder of outside data");
    std::path::absolute(Path::new(&folder).join(name)).unwrap()
}

/// A working folder that lasts from one run of the benchmark to the next.
pub fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// A folder that `make` fills, unless an earlier run of the benchmark has.
pub fn cached(name: &str, make: impl FnOnce(&Path)) -> PathBuf {
    let folder = scratch(name);
    if !folder.join(".whole").exists() {
        make(&folder);
        fs::write(folder.join(".whole"), "").unwrap();
    }
    folder
}

/// One column of a CSV file, beside the first.
pub fn column(file: &Path, heading: &str) -> Vec<(String, f64)> {
    let mut reader = csv::Reader::from_path(file).unwrap();
    let at = reader
        .headers()
        .unwrap()
        .iter()
        .position(|known| known == heading)
        .unwrap();
    let rows = reader.records().map(Result::unwrap);
    rows.filter_map(|row| Some((row[0].to_owned(), row[at].parse().ok()?)))
        .collect()
}

/// Three significant digits.
pub fn rounded(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}

/// A Markdown table that is printed as it grows.
pub struct Table(pub String);

impl Table {
    pub fn new(headings: &[&str]) -> Self {
        let mut table = Self(String::new());
        table.row(headings);
        table.row(&vec!["---"; headings.len()]);
        table
    }

    /// Our figure with either kernels, beside a peer's. A figure with a unit is a time; one without is a rate.
    pub fn beside(
        &mut self,
        job: &str,
        unit: &str,
        ours: [f64; 2],
        peer: &str,
        theirs: Option<f64>,
    ) {
        let figure = |value: f64| format!("{} {unit}", rounded(value)).trim_end().to_owned();
        let gain = |ours: f64| {
            theirs.map(|theirs| {
                if unit.is_empty() {
                    ours / theirs
                } else {
                    theirs / ours
                }
            })
        };
        let ([widest, avx2], gains) = (ours.map(figure), ours.map(|ours| times(gain(ours))));
        let theirs = theirs.map(figure).unwrap_or_default();
        self.row(&[job, &widest, &avx2, peer, &theirs, &gains[0], &gains[1]]);
    }

    pub fn row(&mut self, cells: &[impl AsRef<str>]) {
        let cells: Vec<_> = cells.iter().map(AsRef::as_ref).collect();
        let line = format!("| {} |", cells.join(" | "));
        println!("{line}");
        writeln!(self.0, "{line}").unwrap();
    }
}
