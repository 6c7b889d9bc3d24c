//! A chain's `.log` and `.trees` files, which grow as it runs.

use crate::error::AtPath;
use crate::io::{newick, nexus};
use crate::tree::{Taxa, Tree};
use crate::{Error, Result};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

/// A file that is only appended to, and can be cut back to its length at a checkpoint.
pub struct GrowingFile {
    path: PathBuf,
    file: File,
    /// Whole samples that are not written yet.
    pub pending: String,
}

impl GrowingFile {
    /// Keeps the first `length` bytes.
    pub fn open(path: &Path, length: u64) -> Result<Self> {
        fs::create_dir_all(path.parent().unwrap_or(path)).at(path)?;
        let file = File::options()
            .append(true)
            .create(true)
            .open(path)
            .at(path)?;
        if file.metadata().at(path)?.len() < length {
            let remedy = "restore it, or delete that chain's checkpoint to run the chain again";
            return Err(
                Error::new("the file is shorter than at its checkpoint", remedy).in_file(path),
            );
        }
        file.set_len(length).at(path)?;
        Ok(Self {
            path: path.to_owned(),
            file,
            pending: String::new(),
        })
    }

    pub fn flush(&mut self) -> Result<()> {
        let text = std::mem::take(&mut self.pending);
        self.file.write_all(text.as_bytes()).at(&self.path)
    }

    /// Returns the length that is now safely on disk.
    pub fn sync(&mut self) -> Result<u64> {
        self.flush()?;
        self.file.sync_data().at(&self.path)?;
        Ok(self.file.metadata().at(&self.path)?.len())
    }
}

pub fn log_header(origin: &str, columns: &[String]) -> String {
    format!("# {origin}\nstate\t{}\n", columns.join("\t"))
}

pub fn log_row(state: usize, values: &[f64]) -> String {
    let cell = |value: &f64| match value.fract() == 0.0 && value.abs() < 1e9 {
        true => format!("\t{value}"),
        false => format!("\t{value:.8e}"),
    };
    format!("{state}{}\n", values.iter().map(cell).collect::<String>())
}

pub fn trees_header(origin: &str, taxa: &Taxa) -> String {
    let numbered = (1..).zip(taxa.names());
    let numbered: Vec<_> = numbered
        .map(|(number, name)| format!("\t\t{number} {}", nexus::quote(name)))
        .collect();
    format!(
        "#NEXUS\n[{origin}]\n\n{}\tTranslate\n{}\n\t\t;\n",
        nexus::open_trees(taxa),
        numbered.join(",\n")
    )
}

pub fn tree_row(state: usize, tree: &Tree, taxa: &Taxa, rooted: bool) -> String {
    let numbered = newick::write_with(tree, |node, text| {
        if let Some(taxon) = tree
            .is_tip(node)
            .then(|| taxa.index(&tree[node].name))
            .flatten()
        {
            text.push_str(&(taxon + 1).to_string());
        }
    });
    nexus::tree_command(&format!("STATE_{state}"), rooted, &numbered)
}
