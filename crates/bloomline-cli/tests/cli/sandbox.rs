//! A scratch folder to run the command in.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

pub const KINDS_THAT_TAKE_KEYS: [&str; 6] = [
    "blocked", "word", "compact", "classic", "counting", "scalable",
];

/// A line for each number in `range`.
pub fn urls(range: Range<u32>) -> String {
    range
        .map(|n| format!("https://example.org/{n}\n"))
        .collect()
}

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn file_names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries
            .map(|e| e.unwrap().file_name().display().to_string())
            .collect();
        names.sort();
        names
    }

    /// The command with `arguments`, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bloomline"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path());
        command.env_remove("BLOOMLINE_REDIS_URL");
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Runs a shell's `script`, in which `bloomline` is the command.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Outcome {
        let script = format!("bloomline() {{ \"$0\" \"$@\"; }}; {script}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_bloomline")]);
        Outcome(shell.current_dir(self.0.path()).output().unwrap())
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.pipe("", arguments)
    }

    pub fn pipe(&self, input: impl AsRef<[u8]>, arguments: &str) -> Outcome {
        let mut child = self.command(arguments).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        thread::scope(|scope| {
            // The command may stop reading, when it refuses the input.
            scope.spawn(move || stdin.write_all(input).ok());
            Outcome::of(child)
        })
    }

    /// Starts the command on a pipe that stays open.
    pub fn converse(&self, arguments: &str) -> Conversation {
        let mut child = self.command(arguments).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (send, replies) = mpsc::channel();
        thread::spawn(move || stdout.lines().try_for_each(|line| send.send(line.unwrap())));
        Conversation { child, replies }
    }

    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json")).ok()).unwrap()
    }
}

#[must_use]
pub struct Outcome(pub Output);

impl Outcome {
    pub fn of(child: Child) -> Self {
        Self(child.wait_with_output().unwrap())
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.0.stderr).into_owned()
    }

    /// Checks the status, and that standard error has `message`, or nothing if that is empty.
    #[track_caller]
    pub fn ends(self, status: i32, message: &str) -> String {
        let stderr = self.stderr();
        assert_eq!(self.0.status.code(), Some(status), "{stderr}");
        let as_expected = stderr.contains(message) && stderr.is_empty() == message.is_empty();
        assert!(
            as_expected,
            "expected {message:?} on standard error, got {stderr:?}"
        );
        String::from_utf8_lossy(&self.0.stdout).into_owned()
    }

    #[track_caller]
    pub fn ok(self) -> String {
        self.ends(0, "")
    }

    #[track_caller]
    pub fn warns(self, message: &str) -> String {
        self.ends(0, message)
    }

    #[track_caller]
    pub fn fails(self, message: &str) -> String {
        self.ends(2, message)
    }
}

pub struct Conversation {
    pub child: Child,
    replies: Receiver<String>,
}

impl Conversation {
    /// Sends `text` and waits for one line. The timeout only turns a hang into a failure.
    pub fn ask(&mut self, text: &str) -> String {
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
        self.replies
            .recv_timeout(Duration::from_secs(60))
            .expect("no reply on an open pipe")
    }

    /// Sends `text` and closes the pipe. The outcome has the lines that were not yet waited for.
    pub fn end_with(mut self, text: &str) -> Outcome {
        // The command may stop reading, when it fails.
        write!(self.child.stdin.take().unwrap(), "{text}").ok();
        let mut stderr = Vec::new();
        let mut pipe = self.child.stderr.take().unwrap();
        pipe.read_to_end(&mut stderr).unwrap();
        let stdout: String = self.replies.iter().map(|line| line + "\n").collect();
        Outcome(Output {
            status: self.child.wait().unwrap(),
            stdout: stdout.into(),
            stderr,
        })
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
