//! What file names tell: which files belong together, and what to call them.

use std::path::{Path, PathBuf};

/// Endings that say what a file holds, and nothing of which run it is.
const ENDINGS: [&str; 16] = [
    "gz", "txt", "log", "p", "t", "trees", "tre", "tree", "trace", "treelist", "nex", "nwk", "csv",
    "tsv", "json", "jsonl",
];
/// Likewise, anywhere in a name.
const ROLES: [&str; 6] = [
    "exabayes",
    "parameters",
    "params",
    "topologies",
    "trees",
    "log",
];

pub fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or(path.as_os_str())
        .to_string_lossy()
        .into_owned()
}

/// The file's name without its usual endings.
pub fn stem(path: &Path) -> String {
    let name = file_name(path);
    let mut stem = name.as_str();
    while let Some((start, ending)) = stem.rsplit_once('.')
        && !start.is_empty()
        && ENDINGS.contains(&ending.to_lowercase().as_str())
    {
        stem = start;
    }
    stem.trim_start_matches("ExaBayes_parameters.")
        .trim_start_matches("ExaBayes_topologies.")
        .to_owned()
}

/// The words of the stem that may name a run or a tree set.
pub fn words(path: &Path) -> Vec<String> {
    let is_telling =
        |word: &&str| !word.is_empty() && !ROLES.contains(&word.to_lowercase().as_str());
    stem(path)
        .split(|c: char| !c.is_alphanumeric())
        .filter(is_telling)
        .map(String::from)
        .collect()
}

/// What is left of `words` once `part` is taken out in order, if it is all there.
pub fn without(words: &[String], part: &[String]) -> Option<Vec<String>> {
    let mut part = part.iter().peekable();
    let rest: Vec<_> = words
        .iter()
        .filter(|word| part.next_if_eq(word).is_none())
        .cloned()
        .collect();
    part.peek().is_none().then_some(rest)
}

fn pieces(text: &str) -> impl Iterator<Item = &[u8]> {
    text.as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
}

/// A key that puts `run2` before `run10`.
pub fn natural_order(path: &Path) -> Vec<(usize, Vec<u8>)> {
    let key = |piece: &[u8]| {
        (
            if piece[0].is_ascii_digit() {
                piece.len()
            } else {
                0
            },
            piece.to_vec(),
        )
    };
    pieces(&path.to_string_lossy()).map(key).collect()
}

/// The path without the run's number: the last that follows `run` or `chain`, or else the last.
pub fn family(path: &Path) -> Vec<u8> {
    let whole = path
        .with_file_name(stem(path))
        .to_string_lossy()
        .to_lowercase();
    let mut pieces: Vec<_> = pieces(&whole).collect();
    let numbers = (0..pieces.len())
        .rev()
        .filter(|&index| pieces[index][0].is_ascii_digit());
    let counts_runs = |&index: &usize| {
        let before = String::from_utf8_lossy(if index > 0 { pieces[index - 1] } else { &[] });
        let in_name = !pieces[index..]
            .concat()
            .iter()
            .any(|&byte| std::path::is_separator(byte.into()));
        in_name
            && ["run", "chain"]
                .iter()
                .any(|word| before.trim_end_matches(['_', '-', '.']).ends_with(word))
    };
    if let Some(number) = numbers.clone().find(counts_runs).or(numbers.clone().next()) {
        pieces.remove(number);
    }
    pieces.concat()
}

pub fn common_prefix<'a>(a: &'a str, b: &str) -> &'a str {
    let same = a.chars().zip(b.chars()).take_while(|(a, b)| a == b);
    &a[..same.map(|(c, _)| c.len_utf8()).sum()]
}

fn common_folder(paths: &[&Path]) -> PathBuf {
    let mut shared = paths[0].ancestors().skip(1);
    shared
        .find(|folder| paths.iter().all(|path| path.starts_with(folder)))
        .unwrap_or(Path::new(""))
        .to_owned()
}

/// Short names that tell some files apart: their stems, their folders, or both.
pub fn chain_labels(paths: &[&Path]) -> Vec<String> {
    let (shared, stems) = (
        common_folder(paths),
        paths.iter().map(|path| stem(path)).collect::<Vec<_>>(),
    );
    let label = |(path, stem): (&&Path, &String)| {
        let folder = path
            .strip_prefix(&shared)
            .unwrap_or(path)
            .parent()
            .unwrap_or(Path::new(""));
        match stems.iter().all(|other| other == stem) && folder != Path::new("") {
            true => folder.display().to_string(),
            false => folder.join(stem).display().to_string(),
        }
    };
    paths.iter().zip(&stems).map(label).collect()
}

/// What the files' names have in common or, if that says nothing, their folder.
pub fn analysis_label(paths: &[&Path]) -> String {
    let stems: Vec<_> = paths.iter().map(|path| stem(path)).collect();
    let mut common = stems
        .iter()
        .fold(&stems[0][..], |common, stem| common_prefix(common, stem));
    let is_mark = |c: char| !c.is_alphanumeric();
    for filler in ["run", "chain", "part"] {
        common = common
            .trim_end_matches(is_mark)
            .trim_end_matches(filler)
            .trim_end_matches(is_mark);
    }
    let shared = common_folder(paths);
    let is_telling = common.len() > 1 && common != "mcmc" && !common.starts_with("chain-");
    if is_telling && paths.iter().all(|path| path.parent() == Some(&shared)) {
        return common.to_owned();
    }
    let folder = Path::new(".")
        .join(&shared)
        .canonicalize()
        .unwrap_or(shared);
    let outer = |levels| {
        folder
            .ancestors()
            .nth(levels)
            .map(file_name)
            .unwrap_or_default()
    };
    match (outer(0), outer(1)) {
        (own, result) if own == "chains" => result,
        (stage, chains) if chains == "chains" => format!("{} {stage}", outer(2)),
        (own, _) => own,
    }
}
