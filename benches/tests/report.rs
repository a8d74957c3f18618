//! The command line, and the report that made-up data gives.

use std::{fs, path::Path};

use bloomline_bench::data::{Data, Fact, Rate, Section, Sweep, Timing};
use bloomline_bench::options::{Purpose, Request};
use bloomline_bench::{report, scorecard::Yardstick};

fn timing(contender: &str, call: &str, ns: [f64; 3]) -> Timing {
    Timing {
        section: Section::Lookup,
        task: "lookup".into(),
        shape: "u64 keys".into(),
        capacity: 100_000,
        size: 0.01,
        contender: contender.into(),
        call: call.into(),
        setting: String::new(),
        layout: String::new(),
        bytes: 125_000,
        ns: ns.into(),
    }
}

fn data() -> Data {
    Data {
        machine: vec![Fact {
            name: "Keys".into(),
            value: "<script>|*.txt".into(),
        }],
        rates: vec![],
        timings: vec![
            timing("blocked", "batch", [1.0, 2.0, 4.0]),
            timing("blocked", "single", [8.0, 8.0, 8.0]),
            timing("sbbf", "single", [4.0, 6.0, 8.0]),
        ],
    }
}

fn read(directory: &Path, name: &str) -> String {
    fs::read_to_string(directory.join(name)).unwrap()
}

fn parse(arguments: &str) -> anyhow::Result<Request> {
    Request::parse(
        ["report"].into_iter().chain(arguments.split(' ')),
        Purpose::Report,
    )
}

fn published() -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    report::publish(&data(), directory.path()).unwrap();
    directory
}

#[test]
fn ratios_pair_rounds_and_losses_stand_out() {
    let directory = published();
    let detail = read(directory.path(), "index.html");
    for row in [
        "sbbf-rs-safe single</td><td class=\"loss\">6.00 ns, 0.75×<",
        "That is 3.00× the speed of sbbf-rs-safe.",
    ] {
        assert!(detail.contains(row), "{detail}");
    }
    let summary = read(directory.path(), "README.md");
    assert!(
        summary.contains("clearly slower in 1 of 2 comparisons"),
        "{summary}"
    );
}

#[test]
fn a_run_without_boost_says_so_first() {
    let mut data = data();
    let (name, value) = ("Boost.Bloom".into(), "skipped".into());
    data.machine.push(Fact { name, value });
    let directory = tempfile::tempdir().unwrap();
    report::publish(&data, directory.path()).unwrap();
    let notice = "## In short\n\nThis run lacks Boost.Bloom";
    assert!(read(directory.path(), "README.md").contains(notice));
    assert!(!read(published().path(), "README.md").contains(notice));
}

#[test]
fn ratios_take_ranges() {
    let request = parse("--ratios 12,4..6,7.5..=9");
    let Ok(Request::Measure(options)) = request else {
        panic!("the ranges were refused");
    };
    assert_eq!(options.effort.ratios, [4.0, 5.0, 6.0, 7.5, 8.5, 12.0]);
}

#[test]
fn a_file_name_stays_text() {
    let directory = published();
    assert!(read(directory.path(), "index.html").contains("&lt;script&gt;|*.txt"));
    assert!(read(directory.path(), "README.md").contains(r"\<script\>\|\*.txt"));
}

#[test]
fn redrawing_gives_the_same_page() {
    let directory = published();
    let first = read(directory.path(), "index.html");
    report::publish(&Data::read(directory.path()).unwrap(), directory.path()).unwrap();
    assert_eq!(read(directory.path(), "index.html"), first);
}

#[test]
fn only_the_old_reports_own_plots_are_removed() {
    let directory = published();
    let plots = directory.path().join("plots");
    fs::write(plots.join("mine.svg"), "").unwrap();
    assert!(fs::read_dir(&plots).unwrap().count() > 1);
    report::publish(&Data::default(), directory.path()).unwrap();
    let left = fs::read_dir(&plots)
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    assert_eq!(left.collect::<Vec<_>>(), ["mine.svg"]);
}

#[test]
fn another_projects_readme_is_not_replaced() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("README.md"), "mine").unwrap();
    assert!(report::claim(directory.path()).is_err());
    assert!(report::claim(published().path()).is_ok());
}

#[test]
fn criterions_arguments_skip_the_report() {
    for arguments in ["--save-baseline main --bench", "blocked/lookup --bench"] {
        assert!(matches!(parse(arguments), Ok(Request::Say(_))));
    }
}

#[test]
fn bad_arguments_are_named() {
    for (arguments, cause) in [
        ("--quik", "unexpected argument '--quik'"),
        ("--n 0", "is not a number from 1000"),
        ("--ratios 20..4", "\"4\" is not a number from 20"),
        ("--ratios 8,nan", "invalid value 'nan' for '--ratios"),
        ("--contenders cuckoo", "choose from blocked"),
        ("--only speed", "choose from memory"),
        ("--kernel mmx", "this CPU has"),
        ("--out --bench", "a value is required for '--out"),
    ] {
        let error = format!("{:#}", parse(arguments).err().unwrap());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_batch_is_set_against_the_faster_of_boosts_calls() {
    let mut data = data();
    data.timings.push(timing("boost", "batch", [9.0; 3]));
    data.timings
        .push(timing("boost", "single", [3.0, 6.0, 12.0]));
    let scores = Yardstick::Boost
        .table(&data, &[Section::Lookup], true)
        .plain_text();
    assert!(
        scores.contains("lookup, batch    3.00× [1.1] ±0.00"),
        "{scores}"
    );
    assert!(scores.contains("lookup, single   0.75× [0.7]"), "{scores}");
    assert!(report::for_terminal(&data, false).contains("3.00× the speed of Boost.Bloom"));
}

#[test]
fn a_missed_target_is_marked() {
    let mut data = data();
    data.timings.push(timing("boost", "single", [4.0; 3]));
    let scores = Yardstick::Boost
        .table(&data, &[Section::Lookup], true)
        .plain_text();
    assert!(scores.contains("0.50× [0.7 MISS]"), "{scores}");
}

#[test]
fn a_winner_inside_the_noise_is_a_tie() {
    let mut data = data();
    data.timings[2].ns = vec![7.0, 7.9, 10.0];
    data.rates.extend(["blocked", "sbbf"].map(|contender| Rate {
        sweep: Sweep::Timed,
        contender: contender.into(),
        layout: String::new(),
        shape: "u64 keys".into(),
        capacity: 100_000,
        size: 0.01,
        bytes: 125_000,
        k: None,
        hits: 1000,
        probes: 100_000,
    }));
    let page = report::for_terminal(&data, false);
    let row = "2.00 ns: BlockedFilter   7.90 ns: a tie between BlockedFilter and sbbf-rs-safe";
    assert!(page.contains(row), "{page}");
}

#[test]
fn the_first_releases_flags_are_taken() {
    for arguments in [
        "--quick --full --rounds 3 --rounds 4 -n 1e4,100_000 --out=here --bench",
        "--only accuracy,Lookup,insert,presence,strings,kernels,batches,threads,tradeoff",
        "--only density,create,parallel,load,union --ratios 8,12,16",
        "--contenders blocked,compact,classic,counting,concurrent,scalable,rotating,teaching",
        "--contenders Boost,boost-huge,sbbf,fastbloom,fastbloom-atomic,bloomfilter,hashset,floor",
    ] {
        assert!(
            matches!(parse(arguments).unwrap(), Request::Measure(_)),
            "{arguments}"
        );
    }
}
