//! The harness must not flatter anyone: keys are distinct, calls agree, and a lost key is fatal.

use std::collections::HashSet;

use bloomline_bench::contenders::{self, Call, Contender, Facts, Role, Size, Spec, Subject};
use bloomline_bench::keys::{AnyKey, FIRST_STRANGER, KeyBuffer, KeyFile, Keys, Shape};
use bloomline_bench::workload::{Members, ProbeBudget, Task, Workload};

const CAPACITY: u64 = 5000;
const CALLS: [Call; 5] = [
    Call::Single,
    Call::BATCH,
    Call::Batches(7),
    Call::Loops(7),
    Call::Prefetched,
];

fn spec() -> Spec {
    Spec::new(CAPACITY, Size::Fpp(0.01))
}

fn members_and_strangers(count: u64) -> impl Iterator<Item = u64> {
    (0..count).chain(FIRST_STRANGER..FIRST_STRANGER + count)
}

fn key_bytes(shape: Shape, count: u64) -> Vec<Vec<u8>> {
    let mut buffer = KeyBuffer::default();
    shape.generate(members_and_strangers(count), &mut buffer);
    match buffer.keys() {
        Keys::Integers(keys) => keys
            .iter()
            .map(|key| key.with_bytes(<[u8]>::to_vec))
            .collect(),
        Keys::Texts(keys) => keys
            .iter()
            .map(|key| key.with_bytes(<[u8]>::to_vec))
            .collect(),
    }
}

fn key_file(contents: &str) -> anyhow::Result<&'static KeyFile> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, contents)?;
    Ok(Box::leak(Box::new(KeyFile::read(file.path())?)))
}

#[test]
fn generated_keys_are_distinct() {
    use Shape::*;
    for shape in [Random, Sequential, Short, Url, Email, Chinese] {
        let keys: HashSet<_> = key_bytes(shape, CAPACITY).into_iter().collect();
        assert_eq!(keys.len() as u64, 2 * CAPACITY, "{}", shape.name());
    }
}

#[test]
fn repeats_and_line_endings_do_not_change_a_files_keys() {
    let clean: String = (0..3000).map(|index| format!("key {index}\n")).collect();
    let messy = format!("\u{feff}{}\n\n{clean}key 7", clean.replace('\n', "\r\n"));
    let keys = |contents| key_bytes(Shape::File(key_file(contents).unwrap()), 1500);
    assert_eq!(keys(&clean), keys(&messy));
    assert_eq!(keys(&messy).into_iter().collect::<HashSet<_>>().len(), 3000);
}

#[test]
fn a_file_of_few_distinct_keys_is_refused() {
    let error = key_file(&"a\nb\n".repeat(5000)).err().unwrap().to_string();
    assert!(
        error.contains("too small to measure: it has 2 distinct keys"),
        "{error}"
    );
}

#[test]
fn every_call_gives_the_same_answers() {
    contenders::boost::load().unwrap();
    for contender in contenders::ALL
        .iter()
        .filter(|contender| contender.role != Role::Floor)
    {
        for shape in [Shape::Random, Shape::Url] {
            let answers = CALLS.map(|call| {
                let mut filter = (contender.build)(&spec()).unwrap()?;
                let (mut buffer, mut answers) =
                    (KeyBuffer::default(), [false; 2 * CAPACITY as usize]);
                shape.generate(0..CAPACITY, &mut buffer);
                filter.insert(buffer.keys(), call);
                shape.generate(members_and_strangers(CAPACITY), &mut buffer);
                filter.contains(buffer.keys(), call, &mut answers);
                Some(answers)
            });
            assert!(
                answers.iter().all(|each| *each == answers[0]),
                "{}",
                contender.id
            );
            if let Some(answers) = answers[0] {
                assert!(
                    !answers[..CAPACITY as usize].contains(&false),
                    "{}",
                    contender.id
                );
            }
        }
    }
}

#[test]
fn timed_inserts_never_saturate_the_filter() {
    let blocked = Contender::find("blocked").unwrap();
    let mut workload = Workload::new(blocked, &spec(), Members::Assorted)
        .unwrap()
        .unwrap();
    workload.fill_to(CAPACITY / 2);
    for shape in [Shape::Random, Shape::Short, Shape::Url].repeat(3) {
        workload.step(Task::Insert, shape, Call::BATCH).unwrap();
        workload.step(Task::Mixed, shape, Call::Single).unwrap();
    }
    let (hits, probes) = workload.probe(ProbeBudget {
        hits: u64::MAX,
        probes: 100_000,
    });
    assert!(hits < probes / 50, "{hits} of {probes}");
}

struct Forgetful;

impl Subject for Forgetful {
    fn insert(&mut self, _: Keys, _: Call) {}
    fn contains(&self, _: Keys, _: Call, answers: &mut [bool]) {
        answers[1..].fill(true);
    }
    fn clear(&mut self) {}
    fn facts(&self) -> Facts {
        Facts::default()
    }
    fn model(&self, _: u64) -> Option<f64> {
        None
    }
}

#[test]
fn one_false_negative_is_an_error() {
    let forgetful = Box::leak(Box::new(Contender {
        build: |_| Ok(Some(Box::new(Forgetful))),
        ..contenders::ALL[0]
    }));
    let mut workload = Workload::new(forgetful, &spec(), Members::Assorted)
        .unwrap()
        .unwrap();
    for task in [Task::Insert, Task::Present] {
        let error = workload
            .step(task, Shape::Random, Call::Single)
            .unwrap_err();
        assert!(error.to_string().contains("1 false negative"), "{error}");
    }
    assert!(
        workload
            .step_on_threads(Task::Present, Call::Single, 100, 2)
            .is_err()
    );
}
