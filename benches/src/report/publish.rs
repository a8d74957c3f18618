//! Puts a finished report in place, so that a failed run leaves the old one whole.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};

use super::page::{DETAIL, PLOTS, SUMMARY};
use crate::data::MACHINE_FILE;

/// Checks, before anything is measured, that `directory` can take a report and would lose nothing.
pub fn claim(directory: &Path) -> Result<()> {
    if !directory.join(MACHINE_FILE).exists() {
        let pages = [SUMMARY, DETAIL].map(|page| [page.markdown, page.html]);
        for name in pages.as_flattened().iter().chain(&[PLOTS]) {
            let path = directory.join(name);
            ensure!(
                !path.exists(),
                "{} is not from an earlier report, and would be replaced: choose another --out",
                path.display()
            );
        }
    }
    staging_area(directory).map(drop)
}

fn staging_area(directory: &Path) -> Result<tempfile::TempDir> {
    let staging = fs::create_dir_all(directory).and_then(|()| tempfile::tempdir_in(directory));
    staging.with_context(|| format!("cannot write to {}", directory.display()))
}

/// Writes every file aside first. What is left after that, renaming, takes no space.
pub fn replace(directory: &Path, files: &[(String, String)]) -> Result<()> {
    let staging = staging_area(directory)?;
    fs::create_dir(staging.path().join(PLOTS))?;
    for (name, contents) in files {
        fs::write(staging.path().join(name), contents)
            .with_context(|| format!("cannot write {name}"))?;
    }

    let old_page = fs::read_to_string(directory.join(SUMMARY.markdown)).unwrap_or_default();
    fs::create_dir_all(directory.join(PLOTS))?;
    for (name, _) in files {
        fs::rename(staging.path().join(name), directory.join(name))?;
    }

    // Plots that only the old report had would pass for this run's.
    for entry in fs::read_dir(directory.join(PLOTS))? {
        let entry = entry?;
        let name = format!("{PLOTS}/{}", entry.file_name().display());
        if old_page.contains(&format!("({name})")) && files.iter().all(|(new, _)| *new != name) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
