//! `bloomline completions`

use std::io::Write;

use anyhow::Result;
use clap_complete::Shell;

use crate::console;

/// Print a script that completes this command in a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(bloomline completions bash)
  bloomline completions fish > ~/.config/fish/completions/bloomline.fish")]
pub struct Completions {
    /// The shell to write for
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut command: clap::Command) -> Result<()> {
        // The generator panics if a write fails, so it must not meet a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "bloomline", &mut script);
        console::write(|out| out.write_all(&script))
    }
}
