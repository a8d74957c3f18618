//! The command line, and the report that made-up data gives.

use std::{fs, path::Path};

use bloomline_bench::data::{Data, Fact, Section, Timing};
use bloomline_bench::options::{Effort, Request};
use bloomline_bench::{report, scorecard};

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

fn published() -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    report::publish(&data(), directory.path()).unwrap();
    directory
}

#[test]
fn ratios_pair_rounds_and_losses_stand_out() {
    let page = read(published().path(), "README.md");
    assert!(
        page.contains("(it has no batch call) | 3.00× (2.50–3.50) |"),
        "{page}"
    );
    assert!(page.contains("sbbf-rs-safe single | **0.75× "), "{page}");
    assert!(
        page.contains("the slower in 1 of 1 like-for-like"),
        "{page}"
    );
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
        assert!(matches!(
            Request::parse(arguments.split(' '), Effort::standard()),
            Ok(Request::Say(_))
        ));
    }
}

#[test]
fn bad_arguments_are_named() {
    for (arguments, cause) in [
        ("--quik", "unknown option --quik"),
        ("--n 0", "bad --n"),
        ("--ratios 8,nan", "bad --ratios"),
        ("--contenders cuckoo", "\"cuckoo\" is not one of blocked"),
        ("--only speed", "bad --only"),
        ("--out --bench", "--out needs a value"),
    ] {
        let error = format!(
            "{:#}",
            Request::parse(arguments.split(' '), Effort::standard())
                .err()
                .unwrap()
        );
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_batch_is_set_against_the_faster_of_boosts_calls() {
    let mut data = data();
    data.timings.push(timing("boost", "batch", [9.0; 3]));
    data.timings
        .push(timing("boost", "single", [3.0, 6.0, 12.0]));
    let scores = scorecard::tables(&data)[0].1.plain_text();
    assert!(scores.contains("lookup, batch    3.00× ±0.00"), "{scores}");
    assert!(scores.contains("lookup, single   0.75×"), "{scores}");
    let page = report::for_terminal(&data, true);
    let row = page
        .lines()
        .find(|row| row.contains("vs Boost.Bloom batch"));
    assert!(row.unwrap().contains("3.00×"), "{page}");
}
