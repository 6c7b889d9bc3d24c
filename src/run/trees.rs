//! `trees`: sample the posterior of trees.

use super::control::Control;
use super::folder::Folder;
use super::session::{self, Finished, Session};
use super::settings::Sampling;
use super::stage::{Sampled, Stage, TreeLog};
use crate::Result;
use crate::io::{alignment, partitions, tree_file};
use crate::phylogeny::{self, Posterior};
use crate::report::Report;
use crate::seq::{Alignment, Charset, GeneticCode};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

pub(super) const STAGE: &str = "topology";
/// Heated companions of each chain, unless the user chooses.
const HEATED: usize = 1;

#[derive(Debug, Clone, clap::Args, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[group(skip)]
pub struct Settings {
    /// Aligned sequences in FASTA, NEXUS or PHYLIP form
    pub alignment: PathBuf,
    /// Partitions, as a RAxML-style file or NEXUS charsets [default: the alignment's own charsets]
    #[arg(long, value_name = "FILE")]
    pub partitions: Option<PathBuf>,
    /// Leave the alignment's own charsets aside
    #[arg(long, conflicts_with = "partitions")]
    #[serde(default)]
    pub unpartitioned: bool,
    /// Split each partition into its three codon positions
    #[arg(long)]
    #[serde(default)]
    pub codon_positions: bool,
    /// Genetic code of a codon model, by name or NCBI number
    #[arg(long, default_value_t)]
    #[serde(default)]
    pub code: GeneticCode,
    /// Start every chain from this tree. Random starts make the verdict more telling
    #[arg(long, value_name = "FILE")]
    pub start_tree: Option<PathBuf>,
    #[command(flatten)]
    pub model: phylogeny::Settings,
    #[command(flatten)]
    pub sampling: Sampling,
}

impl Settings {
    fn charsets(&self, alignment: &Alignment) -> Result<Vec<Charset>> {
        let charsets = match &self.partitions {
            Some(file) => partitions::read(file, alignment.width())?,
            None if self.unpartitioned || alignment.charsets.is_empty() => vec![alignment.whole()],
            None => alignment.charsets.clone(),
        };
        Charset::require_disjoint(&charsets).map_err(|error| error.in_file(&alignment.file))?;
        Ok(if self.codon_positions {
            charsets.iter().flat_map(Charset::codon_positions).collect()
        } else {
            charsets
        })
    }
}

pub(super) fn run(settings: &Settings, session: &mut Session) -> Result<Finished> {
    let alignment = alignment::read(&settings.alignment)?;
    if !settings.model.prior_only {
        alignment.refuse_empty_sequences()?;
    }
    let start = settings
        .start_tree
        .as_deref()
        .map(tree_file::read)
        .transpose()?;
    let charsets = settings.charsets(&alignment)?;
    let posterior = Posterior::new(
        &settings.model,
        &alignment,
        &charsets,
        settings.code,
        start.as_ref(),
    )?;
    let folder = session.open()?;
    let control = session.control;
    let Some(sampled) = sample(
        &posterior,
        &settings.sampling,
        "chains",
        &folder,
        session,
        control,
    )?
    else {
        return Ok(session::leave_for_joining(&folder));
    };
    let diagnosis = session.diagnose(&sampled);
    let report = Report {
        title: format!("Trees of {}", alignment.whole().name),
        model: model_sentence(&posterior),
        stopped: Some(sampled.stop.sentence().to_owned()),
        stages: vec![sampled.for_report("trees", &diagnosis)],
        ..Report::default()
    };
    session.finish(&folder, report)
}

pub(super) fn model_sentence(posterior: &Posterior) -> String {
    format!(
        "Trees were sampled under the substitution model {}.",
        posterior.model()
    )
}

pub(super) fn sample(
    posterior: &Posterior,
    sampling: &Sampling,
    subfolder: &'static str,
    folder: &Folder,
    session: &mut Session,
    control: Control,
) -> Result<Option<Sampled>> {
    let heated = sampling.heated.unwrap_or(HEATED);
    session.resolve(folder, posterior.describe())?;
    let trees = TreeLog {
        taxa: posterior.taxa(),
        rooted: posterior.is_rooted(),
        of: &|state| posterior.tree(state),
    };
    let stage = Stage {
        name: STAGE,
        subfolder,
        target: posterior,
        heated,
        trees: Some(trees),
        sampling,
    };
    session.resolve(folder, vec![stage.describe()])?;
    stage.run(folder, control, &session.recipe.diagnostics)
}
