//! Turns each Rust block of the manual into a doctest, named after its page and line.
//!
//! The pages are read as plain Markdown, where rustdoc's hidden lines would show, so what a block
//! leaves out is added here.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const ROOT: &str = "../..";

fn main() -> io::Result<()> {
    let mut modules = String::new();
    for page in pages()? {
        println!("cargo::rerun-if-changed={}", page.display());
        let path = page.to_string_lossy();
        let name = path[ROOT.len() + 1..].replace(|c: char| !c.is_alphanumeric(), "_");
        let text = fs::read_to_string(&page)?;
        let mut lines = text.lines().map(str::trim_start).zip(1..);
        while let Some((fence, number)) = lines.find(|(line, _)| line.starts_with("```rust")) {
            let code = lines.by_ref().map(|(line, _)| line);
            let code = Vec::from_iter(code.take_while(|line| !line.starts_with("```")));
            let doctest = doctest(fence, &code.join("\n"));
            modules += &format!("#[doc = {doctest:?}] mod {name}_line_{number} {{}}\n");
        }
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(out.join("blocks.rs"), modules)
}

fn pages() -> io::Result<Vec<PathBuf>> {
    let root = Path::new(ROOT);
    println!("cargo::rerun-if-changed={ROOT}/docs");
    let mut pages = vec![root.join("README.md")];
    for entry in fs::read_dir(root.join("docs"))? {
        pages.push(entry?.path());
    }
    for entry in fs::read_dir(root.join("crates"))? {
        pages.push(entry?.path().join("README.md"));
    }
    pages.retain(|page| page.is_file() && page.extension().is_some_and(|end| end == "md"));
    Ok(pages)
}

/// A block may use `?` and the names in `bloomline`, and runs in an empty directory.
fn doctest(fence: &str, code: &str) -> String {
    // It would write to whatever server the reader has at that address.
    let names_a_server = code.contains("redis://") || code.contains("rediss://");
    let no_run = if names_a_server { ",no_run" } else { "" };
    let call_main = if code.contains("fn main(") {
        "assert_eq!(std::process::Termination::report(main()), std::process::ExitCode::SUCCESS);"
    } else {
        ""
    };
    format!(
        "{fence}{no_run}
use bloomline::*;
fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {{
let scratch_directory = tempfile::tempdir()?;
std::env::set_current_dir(&scratch_directory)?;
{code}
{call_main}
Ok(())
}}
```"
    )
}
