//! `dedup`

use std::thread;

use crate::sandbox::{Sandbox, urls};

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
    sandbox.run("dedup --state t -n 1M").warns("--capacity");
    sandbox.run("dedup --state t -p 1e-6").warns("--fpp");
}

#[test]
fn a_scalable_state_knows_the_rate_that_it_was_made_for() {
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        sandbox.run("dedup --state s -p 1e-4 --kind Scalable").ok();
    }
    sandbox
        .run("dedup --state s -p 2e-5")
        .warns("stays a scalable filter");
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
fn going_over_capacity_warns() {
    Sandbox::new()
        .pipe(urls(0..3000), "dedup -n 1000")
        .warns("false-positive rate is now");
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
        .fails("--kind classic with a --capacity reaches it");
    sandbox
        .run("build -p 1e-12 -o f")
        .fails("--kind classic reaches it");
}

#[cfg(unix)]
#[test]
fn a_reader_that_leaves_early_leaves_the_state_as_it_was() {
    use std::io::Read;

    use crate::sandbox::Outcome;

    let sandbox = Sandbox::new();
    sandbox.write("keys", urls(0..1000));
    let mut dedup = sandbox.command("dedup --state s keys").spawn().unwrap();
    dedup
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 22])
        .unwrap();
    Outcome::of(dedup).ok();
    assert_eq!(sandbox.run("dedup --state s keys").ok(), urls(0..1000));
}

#[test]
fn a_parent_may_wait_before_it_reads() {
    let sandbox = Sandbox::new();
    sandbox.write("keys", "a\n");
    let mut dedup = sandbox.command("dedup --state s keys").spawn().unwrap();
    assert!(dedup.wait().unwrap().success());
    assert_eq!(sandbox.run("dedup --state s keys").ok(), "");
}
