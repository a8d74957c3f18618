//! Records how the harness is compiled, for the report's description of the machine.

use std::{env, fs, process::Command};

const PEERS: &str = "bloomfilter cuckoofilter fastbloom foldhash pleat qfilter sbbf-rs-safe xorf";
const LOCK_FILE: &str = "../Cargo.lock";

fn main() {
    let variable = |name| env::var(name).unwrap_or_default();
    let rustc = Command::new(variable("RUSTC")).arg("--version").output();
    let rustc = rustc.expect("cargo names a compiler that runs").stdout;
    let flags = variable("CARGO_ENCODED_RUSTFLAGS").replace('\x1f', " ");

    println!("cargo::rerun-if-changed={LOCK_FILE}");
    export("RUSTC", String::from_utf8_lossy(&rustc).trim());
    export("TARGET", &variable("TARGET"));
    export("OPT_LEVEL", &variable("OPT_LEVEL"));
    export("RUSTFLAGS", &flags);
    export("PEERS", &peer_versions());
}

fn export(name: &str, value: &str) {
    println!("cargo::rustc-env=BENCH_{name}={value}");
}

fn peer_versions() -> String {
    let lock = fs::read_to_string(LOCK_FILE).unwrap_or_default();
    let describe = |peer| {
        let heading = format!("name = \"{peer}\"");
        // Another crate may bring in an older version, which the file lists first.
        let version_line = lock
            .rsplit_once(&heading)
            .and_then(|(_, rest)| rest.lines().nth(1));
        let version = version_line.and_then(|line| line.split('"').nth(1));
        format!("{peer} {}", version.unwrap_or("of unknown version"))
    };
    Vec::from_iter(PEERS.split(' ').map(describe)).join(", ")
}
