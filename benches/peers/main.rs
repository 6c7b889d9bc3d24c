//! Times mixwell beside its peers and writes the tables of `docs/benchmarks.md`.
//!
//! `cargo bench` runs every section; `cargo bench -- dating check` runs those named.

mod check;
mod commands;
mod dating;
mod inputs;
mod library;
mod measure;
mod trees;

use measure::Table;
use std::path::Path;
use std::{env, fs};

type Section = (&'static str, fn() -> Table);

const SECTIONS: &[Section] = &[
    // These two come first, since a child's peak memory counts from that of this process.
    ("commands", commands::run),
    ("example", dating::example),
    ("library", library::calls),
    ("kernels", library::shares_of_peak),
    ("check", check::run),
    ("dating", dating::run),
    ("trees", trees::efficiency),
    ("tree-threads", trees::threads),
];

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let [library::CHILD, call @ ..] =
        &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..]
    {
        return library::child(call);
    }
    // `cargo test --all-targets` runs this program too, without the flag.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    let named =
        |name: &str| arguments.len() == 1 || arguments.iter().any(|argument| argument == name);
    for (name, section) in SECTIONS.iter().filter(|(name, _)| named(name)) {
        let table = section();
        if !trees::CHOICES
            .iter()
            .any(|name| env::var_os(name).is_some())
        {
            publish(name, &table);
        }
    }
}

/// Replaces what stands between `<!-- name -->` and `<!-- /name -->`.
fn publish(name: &str, table: &Table) {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/benchmarks.md");
    let text = fs::read_to_string(&page).unwrap_or_default();
    let (open, close) = (format!("<!-- {name} -->\n"), format!("<!-- /{name} -->"));
    if let Some(((before, _), (_, after))) = text.split_once(&open).zip(text.split_once(&close)) {
        fs::write(page, format!("{before}{open}{}{close}{after}", table.0)).unwrap();
    }
}
