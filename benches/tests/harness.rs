//! The harness must not flatter anyone: keys are distinct, calls agree, and a lost key is fatal.

use std::collections::HashSet;

use bloomline_bench::contenders::{self, Call, Contender, Facts, Size, Spec, Subject};
use bloomline_bench::keys::{AnyKey, FIRST_STRANGER, Heap, KeyBuffer, KeyFile, Keys, Shape};
use bloomline_bench::workload::{Members, ProbeBudget, Task, Workload};

const CAPACITY: u64 = 5000;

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
    let keys = KeyFile::read(file.path(), Default::default())?;
    Ok(Box::leak(Box::new(keys)))
}

#[test]
fn generated_keys_are_distinct() {
    use Shape::*;
    for shape in [Random, Short, Long] {
        let keys: HashSet<_> = key_bytes(shape, CAPACITY).into_iter().collect();
        assert_eq!(keys.len() as u64, 2 * CAPACITY, "{}", shape.name());
    }
}

#[test]
fn repeats_do_not_change_a_files_keys() {
    let clean: String = (0..3000).map(|index| format!("key {index}\n")).collect();
    let messy = format!("key 7\n{clean}{clean}");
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
    for contender in contenders::ALL {
        for shape in [Shape::Random, Shape::Long] {
            let mut calls = vec![[Call::Single; 2], [Call::Batch; 2]];
            if matches!(shape, Shape::Random) {
                calls.push([Call::Single, Call::Chained]);
            }
            if contender.is_static || contender.id == "rotating" {
                calls.iter_mut().for_each(|calls| calls[0] = Call::Batch);
            }
            let answers = calls.into_iter().map(|[insert, lookup]| {
                let mut filter = (contender.build)(&spec()).unwrap()?;
                let (mut buffer, mut answers) =
                    (KeyBuffer::default(), [false; 2 * CAPACITY as usize]);
                shape.generate(0..CAPACITY, &mut buffer);
                filter.insert(buffer.keys(), insert);
                shape.generate(members_and_strangers(CAPACITY), &mut buffer);
                filter.contains(buffer.keys(), lookup, &mut answers);
                Some(answers)
            });
            let answers: Vec<_> = answers.collect();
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
fn shared_filters_say_which_keys_are_new() {
    let mut buffer = KeyBuffer::default();
    Shape::Random.generate((0..100).chain(0..100), &mut buffer);
    for contender in contenders::ALL
        .iter()
        .filter(|each| each.shared && !each.is_static)
    {
        let filter = (contender.build)(&spec()).unwrap().unwrap();
        let mut is_new = [false; 200];
        filter.insert_shared(buffer.keys(), Call::IfNew, &mut is_new);
        assert_eq!(
            is_new,
            [[true; 100], [false; 100]].as_flattened(),
            "{}",
            contender.id
        );
    }
}

#[test]
fn a_static_filter_keeps_its_rate_on_any_number_of_threads() {
    for contender in contenders::ALL.iter().filter(|each| each.is_static) {
        let workload = Workload::new(contender, &spec(), Members::All(Shape::Random));
        let mut workload = workload.unwrap().unwrap();
        for threads in [1, 2] {
            assert_eq!(workload.step_build(threads).unwrap().1, CAPACITY);
            let (hits, probes) = workload.probe(ProbeBudget {
                hits: u64::MAX,
                probes: 50_000,
            });
            // Five standard errors above 1%.
            assert!(hits < 612, "{}: {hits} of {probes}", contender.id);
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
    for shape in [Shape::Random, Shape::Short, Shape::Long].repeat(3) {
        workload.step(Task::Insert, shape, Call::Batch).unwrap();
        workload.step(Task::Mixed, shape, Call::Single).unwrap();
    }
    let (hits, probes) = workload.probe(ProbeBudget {
        hits: u64::MAX,
        probes: 100_000,
    });
    assert!(hits < probes / 50, "{hits} of {probes}");
}

#[test]
fn turnovers_remove_only_what_was_inserted() {
    for id in [
        "cuckoo",
        "counting",
        "qfilter",
        "cuckoofilter",
        "concurrent-cuckoo",
        "counting-locked",
    ] {
        let workload = Workload::new(
            Contender::find(id).unwrap(),
            &spec(),
            Members::All(Shape::Random),
        );
        let mut workload = workload.unwrap().unwrap();
        workload.fill_to(CAPACITY);
        workload.age().unwrap();
        if id.contains('-') {
            let served = workload.step_on_threads(Task::Service, Call::Single, 2000, 2);
            assert_eq!(served.unwrap().1, 2000);
        }
        workload
            .step(Task::Present, Shape::Random, Call::Single)
            .unwrap();
    }
}

#[test]
fn text_takes_every_length_of_its_range() {
    for (shape, range) in [(Shape::Short, 8..=24), (Shape::Long, 30..=120)] {
        let lengths: HashSet<_> = key_bytes(shape, CAPACITY).iter().map(Vec::len).collect();
        assert_eq!(lengths, range.collect());
    }
}

#[test]
fn a_heap_gives_every_key_with_its_id_before_any_comes_again() {
    let expected = key_bytes(Shape::Long, 1000);
    let heap = Heap::new(Shape::Long, (0..1000).collect());
    let mut seen = HashSet::new();
    for _ in 0..4 {
        let (ids, Keys::Texts(keys)) = heap.take(300) else {
            panic!("a heap holds text");
        };
        assert!(!ids.is_sorted());
        for (&id, key) in ids.iter().zip(keys) {
            assert_eq!(key.with_bytes(<[u8]>::to_vec), expected[id as usize]);
            assert!(seen.insert(id));
        }
    }
    assert_eq!(seen.len(), 1000);
}

#[test]
fn queries_do_not_repeat_and_half_are_present() {
    let queries = || -> Vec<_> {
        Members::Assorted
            .queries(Task::Mixed, Shape::Short, CAPACITY, 10_000)
            .collect()
    };
    let ids = queries();
    assert_ne!(ids, queries());
    // Ten standard errors, as other tests move the stream on.
    let present = ids.iter().filter(|&&id| id < FIRST_STRANGER).count();
    assert!((4500..5500).contains(&present), "{present}");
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
