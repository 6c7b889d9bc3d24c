//! A report in a temporary folder, checked as it is read back.

use crate::plot::tests::assert_legible;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A written report whose list of files is exact and whose figures are all legible.
pub struct Written {
    pub folder: TempDir,
    pub names: BTreeSet<String>,
}

impl Written {
    pub fn by(write: impl Fn(&Path) -> crate::Result<Vec<PathBuf>>) -> Self {
        let folder = TempDir::new().unwrap();
        let mut listed = write(folder.path()).unwrap();
        let entries = |path: &Path| {
            std::fs::read_dir(path)
                .unwrap()
                .map(|entry| entry.unwrap().path())
                .collect()
        };
        let within = |path: PathBuf| -> Vec<_> {
            if path.is_dir() {
                entries(&path)
            } else {
                vec![path]
            }
        };
        let mut found: Vec<_> = entries(folder.path())
            .into_iter()
            .flat_map(within)
            .collect();
        listed.sort();
        found.sort();
        assert_eq!(listed, found);
        let name = |path: &PathBuf| {
            path.strip_prefix(folder.path())
                .unwrap()
                .to_str()
                .unwrap()
                .replace('\\', "/")
        };
        let written = Self {
            names: found.iter().map(name).collect(),
            folder,
        };
        for figure in written
            .names
            .iter()
            .filter_map(|name| name.strip_prefix("figures/")?.strip_suffix(".svg"))
        {
            assert_legible(&written.text(&format!("figures/{figure}.svg")), figure);
            assert!(written.names.contains(&format!("figures/{figure}.png")));
            assert!(
                written
                    .text(&format!("tables/{figure}.csv"))
                    .lines()
                    .count()
                    > 1,
                "{figure}"
            );
        }
        written
    }

    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name))
            .unwrap_or_else(|_| panic!("no {name}"))
    }

    pub fn header(&self, name: &str) -> String {
        self.text(name).lines().next().unwrap().to_owned()
    }

    pub fn assert_figures(&self, names: &str) {
        for name in names.split(' ') {
            assert!(
                self.names.contains(&format!("figures/{name}.svg")),
                "no {name} among {:?}",
                self.names
            );
        }
    }
}
