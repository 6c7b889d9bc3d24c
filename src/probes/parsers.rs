//! Every parser behind one signature, for the fuzzer in `fuzz/`.

use crate::diagnostics::{Settings, judge};
use crate::io::{alignment, calibrations, partitions, samples, tree_file};
use crate::seq::{GeneticCode, Patterns};
use std::path::Path;

/// Reads `bytes` with the named parser, uses the result as a run would, and says if it was valid.
pub fn parse(parser: &str, bytes: &[u8]) -> bool {
    let (text, file) = (String::from_utf8_lossy(bytes), Path::new("input"));
    match parser {
        "alignment" => alignment::parse(&text, file).is_ok_and(|alignment| {
            let all = alignment.whole();
            Patterns::codons(&alignment, &all, GeneticCode::default()).is_ok()
                | Patterns::amino_acids(&alignment, &all).is_ok()
        }),
        "tree" => tree_file::parse(&text).is_ok_and(|tree| {
            let outgroup: Vec<_> = tree.taxa().names().iter().take(2).cloned().collect();
            tree.rooted_on_outgroup(&outgroup).is_ok()
                & calibrations::from_labels(&tree, |_| true).is_ok()
        }),
        "table" => calibrations::parse(&text, file).is_ok() | partitions::parse(&text, 100).is_ok(),
        "samples" => {
            let file = tempfile::NamedTempFile::new().expect("a temporary file");
            std::fs::write(&file, bytes).expect("a temporary file");
            let analyses = samples::read(&[file.path().to_owned()]).unwrap_or_default();
            analyses
                .iter()
                .map(|draws| judge(draws, &Settings::default()).chains)
                .sum::<usize>()
                > 0
        }
        _ => panic!("the parsers are alignment, tree, table and samples"),
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    #[test]
    fn the_fuzzer_starts_from_valid_files_that_may_be_cut_anywhere() {
        for parser in ["alignment", "tree", "table", "samples"] {
            for entry in Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("fuzz/starts")
                .join(parser)
                .read_dir()
                .unwrap()
            {
                let path = entry.unwrap().path();
                let bytes = fs::read(&path).unwrap();
                let valid: Vec<bool> = (0..=bytes.len())
                    .map(|end| super::parse(parser, &bytes[..end]))
                    .collect();
                assert!(!valid[0] && valid[bytes.len()], "{}", path.display());
            }
        }
    }
}
