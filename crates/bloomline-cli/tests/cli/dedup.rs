//! `dedup`

use std::thread;

use bloomline::DynFilter;

use crate::sandbox::{KINDS_THAT_TAKE_KEYS, Sandbox, urls};

#[test]
fn first_sightings_come_out_in_order() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.pipe("b\na\nb\nb\nc\na", "dedup").ok(), "b\na\nc\n");
    assert_eq!(sandbox.pipe("A \na\n", "dedup -i --trim").ok(), "A \n");

    assert_eq!(
        sandbox
            .pipe("a\na\n", "dedup -n 9 -p 1e-15 --kind classic")
            .ok(),
        "a\n"
    );

    // Several batches, so that lines straddle reads.
    let input = urls(0..40_000) + &urls(20_000..60_000);
    sandbox.write("keys", &input);
    assert_eq!(sandbox.run("dedup keys").ok(), urls(0..60_000));
    assert_eq!(sandbox.pipe(&input, "dedup").ok(), urls(0..60_000));
}

#[test]
fn the_state_carries_over() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.pipe("a\nb\n", "dedup --state s -i").ok(), "a\nb\n");
    assert_eq!(sandbox.pipe("B\nc\n", "dedup --state s").ok(), "c\n");
    assert_eq!(sandbox.json("info s")["key_type"], "text");

    for expected in ["a\n", ""] {
        assert_eq!(
            sandbox.pipe("a\n", "dedup --state t -n 1k -p 1%").ok(),
            expected
        );
    }
    sandbox
        .run("dedup --state t -n 1M -p 1%")
        .warns("--capacity");
}

#[test]
fn an_empty_file_becomes_a_new_state() {
    let sandbox = Sandbox::new();
    sandbox.write("s", "");
    for expected in ["a\n", ""] {
        assert_eq!(sandbox.pipe("a\n", "dedup --state s -n 99").ok(), expected);
    }
}

#[test]
fn a_state_with_a_higher_rate_needs_the_fpp_that_accepts_it() {
    let sandbox = Sandbox::new();
    for kind in ["blocked", "classic", "scalable"] {
        sandbox
            .pipe("a\n", &format!("build -n 1k --kind {kind} -o s"))
            .ok();
        let before = sandbox.read("s");
        sandbox
            .pipe("b\n", "dedup --state s -p 0.5%")
            .fails("to accept that");
        let refusal = sandbox.pipe("b\n", "dedup --state s");
        let message = refusal.stderr();
        assert_eq!(refusal.fails("more than 0.01%"), "");
        assert_eq!(sandbox.read("s"), before);

        let offer = message
            .split_once("--fpp ")
            .unwrap()
            .1
            .split(' ')
            .next()
            .unwrap();
        let accepted = sandbox.pipe("a\nb\n", &format!("dedup --state s --fpp {offer}"));
        assert_eq!(accepted.ok(), "b\n", "{kind}");
    }
}

#[test]
fn simultaneous_first_runs_print_each_line_once() {
    let sandbox = Sandbox::new();
    let printed: String = thread::scope(|scope| {
        let run = || sandbox.pipe(urls(0..1000), "dedup --state s -n 1M").ok();
        [(); 4]
            .map(|()| scope.spawn(run))
            .map(|run| run.join().unwrap())
            .concat()
    });
    assert_eq!(printed, urls(0..1000));
}

#[test]
fn it_never_stops_within_capacity() {
    let sandbox = Sandbox::new();
    for kind in KINDS_THAT_TAKE_KEYS {
        for capacity in [1, 10, 3000] {
            let dedup = format!("dedup -n {capacity} -p 0.1% --kind {kind}");
            let printed = sandbox.pipe(urls(0..capacity).repeat(3), &dedup).ok();
            assert!(
                printed.lines().count() as u32 >= capacity - capacity / 200,
                "{dedup}"
            );
        }
    }
}

#[test]
fn past_capacity_it_stops_before_the_rate_triples_and_records_only_what_it_printed() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", urls(0..30_000));
    sandbox.run("dedup keys -n 10k").fails("larger --capacity");
    for kind in KINDS_THAT_TAKE_KEYS
        .into_iter()
        .filter(|&kind| kind != "scalable")
    {
        let dedup = format!("dedup keys -n 10k -p 0.1% --kind {kind} --state {kind}");
        let printed = sandbox.run(&dedup).fails("query -v");
        assert!(printed.lines().count() > 10_000, "{kind}");
        let state = DynFilter::load(sandbox.path(kind)).unwrap();
        let rate = state.plan().fpp_at(printed.lines().count() as u64);
        assert!(rate <= 0.003, "{kind}: {rate}");
        assert!(printed.lines().all(|line| state.contains(line)));
        let held = urls(0..30_000)
            .lines()
            .filter(|line| state.contains(line))
            .count();
        // The false positives among the others are 60 at most, give or take 8.
        assert!(held - printed.lines().count() < 110, "{kind}");
    }
}

#[test]
fn a_state_that_is_overfull_already_is_refused() {
    let sandbox = Sandbox::new();
    sandbox
        .pipe(urls(0..50_000), "build -n 100 -p 1e-4 -o s")
        .warns("over its capacity");
    sandbox
        .pipe("new\n", "dedup --state s")
        .fails("start a new state");
    let before = sandbox.read("s");
    assert_eq!(
        sandbox
            .pipe("new\n", "dedup --state s")
            .fails("capacity of 100 "),
        ""
    );
    assert_eq!(sandbox.read("s"), before);
}

#[test]
fn a_rate_that_cannot_last_is_told_at_the_start_in_flags() {
    let sandbox = Sandbox::new();
    sandbox
        .run("dedup -p 3e-9")
        .warns("after about 3,000,000 distinct lines");
    sandbox.run("dedup -p 1e-7").ok();
    sandbox.run("dedup -n 1 --kind scalable").ok();
    sandbox
        .run("dedup -p 1e-12")
        .fails("'classic' reaches it, with a fixed capacity");
    sandbox
        .run("build -p 1e-12 -o f")
        .fails("'classic' reaches it");
}
