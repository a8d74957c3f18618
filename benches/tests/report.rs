//! The command line, and the report that made-up data gives.

use std::{fs, path::Path};

use bloomline_bench::data::{Data, Fact, Rate, Section, Sweep, Timing};
use bloomline_bench::options::{Purpose, Request};
use bloomline_bench::{contenders::Call, measure, report};

fn timing(contender: &str, call: Call, ns: [f64; 3]) -> Timing {
    Timing {
        section: Section::Lookup,
        task: "lookup, half present".into(),
        shape: "u64 keys".into(),
        capacity: 100_000,
        size: 0.01,
        contender: contender.into(),
        call,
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
            timing("blocked", Call::Batch, [1.0, 2.0, 4.0]),
            timing("blocked", Call::Single, [8.0, 8.0, 8.0]),
            timing("sbbf", Call::Single, [4.0, 6.0, 8.0]),
            Timing {
                section: Section::Choice,
                ..timing("sbbf", Call::Single, [6.0; 3])
            },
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
    let summary = read(published().path(), "README.md");
    for text in [
        "| Most uses | BlockedFilter | 10.0 | 1e5, 1% | lookup, batch | 2.00 ns | 3.00× | sbbf-rs-safe | 10.0 |",
        "| u64 lookup, single | **0.75×** |",
        "clearly loses 1 of all 2 comparisons. Its worst is 0.75× the speed of sbbf-rs-safe",
    ] {
        assert!(summary.contains(text), "{summary}");
    }
}

#[test]
fn a_run_without_boost_says_so_and_has_no_section_for_it() {
    let mut data = data();
    let (name, value) = ("Boost.Bloom".into(), "skipped".into());
    data.machine.push(Fact { name, value });
    data.timings.push(timing("word", Call::Batch, [1.0; 3]));
    let directory = tempfile::tempdir().unwrap();
    report::publish(&data, directory.path()).unwrap();
    assert!(read(directory.path(), "README.md").contains("It lacks Boost.Bloom"));
    assert!(!read(directory.path(), "detail.md").contains("Against Boost"));
    assert!(!read(published().path(), "README.md").contains("Boost"));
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
fn a_files_keys_are_plotted() {
    let directory = tempfile::tempdir().unwrap();
    let list = directory.path().join("users.csv");
    let rows = (0..12_000).map(|row| format!("{row};user{}\r\n", row / 2));
    fs::write(&list, format!("row;Name\r\n{}", String::from_iter(rows))).unwrap();
    let flags = "--column name -n 3000 --ratios 4..5 --contenders blocked --plot";
    let Ok(Request::Measure(options)) = parse(&format!("{flags} {}", list.display())) else {
        panic!("the plot was not asked for");
    };
    let data = measure::run(&options).unwrap();
    assert_eq!((data.rates.len(), data.timings.len()), (2, 0));
    report::publish(&data, directory.path()).unwrap();
    assert!(read(directory.path(), "machine.csv").contains("6000 distinct keys, 6000 repeats"));
    assert!(read(directory.path(), "plots/fpp-vs-memory.svg").contains("BlockedFilter"));
}

#[test]
fn a_file_name_stays_text() {
    let directory = published();
    assert!(read(directory.path(), "index.html").contains("&lt;script&gt;|*.txt"));
    assert!(read(directory.path(), "README.md").contains(r"\<script\>\|\*.txt"));
}

#[test]
fn the_reference_is_what_its_data_draws() {
    let reference = Path::new(env!("CARGO_MANIFEST_DIR")).join("../reports/reference");
    let directory = tempfile::tempdir().unwrap();
    report::publish(&Data::read(&reference).unwrap(), directory.path()).unwrap();
    let summary = read(directory.path(), "README.md");
    assert!(summary.split_whitespace().count() <= 2500);
    assert!(
        summary.lines().eq(read(&reference, "README.md").lines()),
        "run: cargo bench --bench report -- --redraw --out reports/reference"
    );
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
        ("--contenders sieve", "choose from blocked"),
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
    data.timings.push(timing("boost", Call::Batch, [9.0; 3]));
    data.timings
        .push(timing("boost", Call::Single, [3.0, 6.0, 12.0]));
    let scores = report::comparisons(&data);
    assert!(scores.contains("lookup, batch   3.00× ±0.00"), "{scores}");
    assert!(scores.contains("lookup, single  0.75× ±0.28"), "{scores}");
}

#[test]
fn threads_meet_as_many_threads() {
    let arm = |contender, threads: &str, ns| Timing {
        section: Section::Threads,
        task: "insert".into(),
        setting: threads.into(),
        ..timing(contender, Call::IfNew, [ns; 3])
    };
    let timings = vec![
        arm("concurrent", "2", 10.0),
        arm("fastbloom-atomic", "1", 20.0),
        arm("fastbloom-atomic", "2", 30.0),
    ];
    let scores = report::comparisons(&Data { timings, ..data() });
    assert!(
        scores.contains("u64 insert_if_new, 2 threads  3.00×"),
        "{scores}"
    );
}

#[test]
fn the_picture_names_a_filter_that_is_not_at_its_rate() {
    let mut data = data();
    data.timings[1].section = Section::Choice;
    data.rates.extend(
        [("blocked", 1000), ("sbbf", 500)].map(|(contender, hits)| Rate {
            sweep: Sweep::Timed,
            contender: contender.into(),
            layout: String::new(),
            shape: "u64 keys".into(),
            capacity: 100_000,
            size: 0.01,
            bytes: 125_000,
            k: None,
            hits,
            probes: 100_000,
        }),
    );
    let directory = tempfile::tempdir().unwrap();
    report::publish(&data, directory.path()).unwrap();
    let picture = read(directory.path(), "plots/choice.svg");
    for name in ["BlockedFilter, 10.0", "sbbf-rs-safe at 0.5%, 10.0"] {
        assert!(picture.lines().any(|line| line == name), "{name}");
    }
}

#[test]
fn flags_are_taken_in_any_usual_form() {
    for arguments in [
        "--quick --full --rounds 3 --rounds 4 -n 1e4,100_000 --out=here --bench",
        "--only accuracy,Lookup --contenders Boost,fastbloom-atomic",
    ] {
        assert!(
            matches!(parse(arguments), Ok(Request::Measure(_))),
            "{arguments}"
        );
    }
}
