//! Describes the machine and the build. Hardware facts come from Linux, and are unknown elsewhere.

use std::{env, fs};

use bloomline::Kernel;

use crate::data::{CACHE_BYTES, Fact, SKIPPED};

/// Taken as the last-level cache's size where the system doesn't say.
const ASSUMED_CACHE: u64 = 32 << 20;

fn read(path: &str) -> Option<String> {
    Some(fs::read_to_string(path).ok()?.trim().to_owned())
}

/// The level and the size in KiB of each data cache.
fn caches() -> Vec<(String, u64)> {
    let cache = |index| {
        let field = |name| {
            read(&format!(
                "/sys/devices/system/cpu/cpu0/cache/index{index}/{name}"
            ))
        };
        let kib = field("size")?.strip_suffix('K')?.parse().ok()?;
        (field("type")? != "Instruction").then_some((field("level")?, kib))
    };
    (0..8).filter_map(cache).collect()
}

pub fn last_level_cache() -> u64 {
    caches()
        .iter()
        .map(|(_, kib)| kib << 10)
        .max()
        .unwrap_or(ASSUMED_CACHE)
}

pub fn cores() -> u64 {
    std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64)
}

fn cpu() -> Option<String> {
    let info = read("/proc/cpuinfo")?;
    let field = |name| {
        let mut fields = info.lines().filter_map(|line| line.split_once(':'));
        Some(fields.find(|(key, _)| key.trim() == name)?.1.trim())
    };
    let (name, family, model) = (field("model name")?, field("cpu family")?, field("model")?);
    Some(format!("{name} (family {family}, model {model})"))
}

fn huge_pages() -> Option<String> {
    let modes = read("/sys/kernel/mm/transparent_hugepage/enabled")?;
    Some(modes.split(['[', ']']).nth(1)?.to_owned())
}

pub fn describe(run: String, keys: &str, kernel: Kernel, boost: Option<String>) -> Vec<Fact> {
    let known = |fact: Option<String>| fact.unwrap_or_else(|| "unknown".into());
    let caches = caches()
        .into_iter()
        .map(|(level, kib)| format!("L{level} {kib} KiB"));
    let flags = match env!("BENCH_RUSTFLAGS") {
        "" => "no RUSTFLAGS".into(),
        flags => format!("RUSTFLAGS {flags}"),
    };
    let facts = [
        ("Run", run),
        ("Keys", keys.into()),
        ("CPU", known(cpu())),
        ("Cores", cores().to_string()),
        (
            "Caches",
            known(caches.reduce(|list, cache| format!("{list}, {cache}"))),
        ),
        (CACHE_BYTES, last_level_cache().to_string()),
        ("Transparent huge pages", known(huge_pages())),
        (
            "GLIBC_TUNABLES",
            env::var("GLIBC_TUNABLES").unwrap_or_else(|_| "not set".into()),
        ),
        ("Kernel in use", kernel.name().into()),
        (
            "Compiler",
            format!("{} for {}", env!("BENCH_RUSTC"), env!("BENCH_TARGET")),
        ),
        (
            "Flags",
            format!("opt-level {}, {flags}", env!("BENCH_OPT_LEVEL")),
        ),
        ("bloomline", env!("CARGO_PKG_VERSION").into()),
        ("Rust peers", env!("BENCH_PEERS").into()),
        ("Boost.Bloom", boost.unwrap_or_else(|| SKIPPED.into())),
    ];
    facts
        .map(|(name, value)| Fact {
            name: name.into(),
            value,
        })
        .into()
}
