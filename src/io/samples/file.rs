//! One file: what kind it is, and the chains that it holds.

use super::lines::Lines;
use super::origin::{Origin, Program};
use super::table::{self, Table};
use super::tree_reader::Trees;
use super::{generations, json_lines, names, tree_lists};
use crate::io::nexus::is_nexus;
use crate::words::some_of;
use crate::{Error, Result};
use std::path::{Path, PathBuf};

/// Endings of the summaries and checkpoints that samplers leave beside their samples.
const SUMMARIES: [&str; 19] = [
    ".pstat",
    ".tstat",
    ".vstat",
    ".lstat",
    ".mstat",
    ".parts",
    ".mcmc",
    ".ss",
    ".con.tre",
    ".con",
    ".trprobs",
    ".ckp",
    ".ckp~",
    ".ops",
    ".chain",
    ".param",
    ".monitor",
    ".ufboot",
    ".boottrees",
];

pub enum Content {
    /// One part for each chain in the file.
    Samples(Vec<Part>),
    /// A sampler's summary, checkpoint or heated chain.
    Summary,
    /// Why it holds no samples.
    Other(String),
}

/// What one file holds of one chain.
pub struct Part {
    pub path: PathBuf,
    /// The chain's name within a file that has several.
    pub replicate: Option<String>,
    pub origin: Origin,
    pub table: Option<Table>,
    pub trees: Vec<Trees>,
    /// The file gives generations; otherwise samples are counted from 1.
    pub is_numbered: bool,
    pub notes: Vec<String>,
}

impl Part {
    /// Whether only a sampler could have written it.
    pub fn is_from_sampler(&self) -> bool {
        let trees = self.trees.first().map(|trees| trees.chain.len());
        self.origin.program != Program::Unknown || trees.map_or(self.is_numbered, |trees| trees > 1)
    }
}

/// A file as it is read, before its chains are told apart.
#[derive(Default)]
pub struct Reading {
    pub origin: Origin,
    pub table: Option<Table>,
    pub trees: Vec<Trees>,
    pub is_numbered: bool,
    /// The names in a chain column, and each sample's index among them.
    pub replicates: Vec<String>,
    pub owners: Vec<usize>,
    pub losses: Losses,
}

/// The samples that could not be read.
#[derive(Default)]
pub struct Losses {
    /// Line and cause.
    pub broken: Vec<(usize, String)>,
    /// The line of a last sample that is cut short.
    pub cut: Option<usize>,
}

pub fn read(path: &Path) -> Result<Content> {
    let name = names::file_name(path);
    let is_summary = SUMMARIES
        .iter()
        .any(|ending| name.trim_end_matches(".gz").ends_with(ending));
    if is_summary || name.contains(".hot-") || name.starts_with("ExaBayes_diagnostics") {
        return Ok(Content::Summary);
    }
    let mut lines = Lines::open(path)?;
    let head = String::from_utf8_lossy(lines.head());
    let mut samples = head
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let starts_tree =
        |line: &str| line.starts_with('(') || (line.starts_with("[&") && line.contains('('));
    let reading = match samples.next() {
        _ if head.trim().is_empty() => return Ok(Content::Other("it is empty".into())),
        _ if head.chars().take(1024).any(|c| c == '\0') => {
            return Ok(Content::Other("it is not text".into()));
        }
        _ if is_nexus(&head) => tree_lists::read_nexus(&mut lines),
        Some(line) if starts_tree(line) => tree_lists::read_newick(&mut lines),
        Some(line) if line.starts_with('{') => json_lines::read(&mut lines),
        _ => table::read(&mut lines),
    };
    match reading.map_err(|error| error.in_file(path))? {
        Ok(reading) => reading.into_parts(path),
        Err(content) => Ok(content),
    }
}

/// A file's samples, or what it is instead.
pub type Found = std::result::Result<Reading, Content>;

impl Reading {
    fn into_parts(mut self, path: &Path) -> Result<Content> {
        let generations = match (&self.table, self.trees.first()) {
            (Some(table), _) => table.generations.clone(),
            (None, trees) => trees.map_or(Vec::new(), |trees| trees.chain.generations.clone()),
        };
        let name = names::file_name(path);
        self.losses.broken.sort();
        if let Some((line, cause)) = self.losses.broken.first()
            && self.losses.broken.len() > generations.len()
        {
            if self.origin.program == Program::Unknown {
                return Ok(Content::Other(format!(
                    "most lines are no samples; on line {line}, {cause}"
                )));
            }
            let problem = format!("most samples cannot be read; in the first of them, {cause}");
            return Err(Error::new(problem, "mend the file, or move it away")
                .in_file(path)
                .at_line(*line));
        }
        let mut notes = self.losses.notes(&name);
        let chains = self.replicates.len().max(1);
        let mut parts = Vec::new();
        for chain in 0..chains {
            let is_own = |&(sample, _): &(usize, u64)| chains == 1 || self.owners[sample] == chain;
            let order = generations::order(generations.iter().copied().enumerate().filter(is_own));
            if order.superseded > 0 {
                notes.push(format!("{name} goes back to an earlier generation, as a resumed run does; the later samples replace {} earlier.", order.superseded));
            }
            if order.restarts > 0 {
                notes.push(format!("{name} starts its count of generations again; its {} parts are read as one chain.", order.restarts + 1));
            }
            let is_unchanged =
                chains == 1 && order.kept.iter().map(|sample| &sample.1).eq(&generations);
            let (table, trees) = match is_unchanged {
                true => (self.table.take(), std::mem::take(&mut self.trees)),
                false => (
                    self.table.as_ref().map(|table| table.select(&order.kept)),
                    self.trees
                        .iter()
                        .map(|trees| trees.select(&order.kept))
                        .collect(),
                ),
            };
            parts.push(Part {
                path: path.to_owned(),
                replicate: self.replicates.get(chain).filter(|_| chains > 1).cloned(),
                origin: self.origin.clone(),
                table,
                trees,
                is_numbered: self.is_numbered,
                notes: std::mem::take(&mut notes),
            });
        }
        Ok(Content::Samples(parts))
    }
}

impl Losses {
    fn notes(&self, file: &str) -> Vec<String> {
        let cut = self.cut.map(|line| format!("{file} ends in the middle of a sample, on line {line}, as a running or killed job does; that sample is dropped."));
        let broken = self.broken.first().map(|(_, cause)| {
            let lines: Vec<_> = self.broken.iter().map(|(line, _)| line.to_string()).collect();
            match lines.len() {
                1 => format!("{file}: 1 broken sample is skipped, on line {}: {cause}.", lines[0]),
                count => format!("{file}: {count} broken samples are skipped, on lines {}; in the first, {cause}.", some_of(&lines)),
            }
        });
        broken.into_iter().chain(cut).collect()
    }
}
