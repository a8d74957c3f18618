//! criterion benchmarks of our own filters on the report's workloads, for catching regressions.

use std::time::Duration;

use bloomline_bench::contenders::{self, Call, Contender, Role, Size, Spec};
use bloomline_bench::keys::Shape;
use bloomline_bench::options::USUAL_FPP;
use bloomline_bench::workload::{Members, Task, Workload};
use criterion::Criterion;

const CAPACITIES: [u64; 2] = [100_000, 10_000_000];

fn main() {
    if !bloomline_bench::is_cargo_bench() {
        return;
    }
    let mut criterion = Criterion::default()
        .sample_size(20)
        .nresamples(10_000)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(200))
        .configure_from_args();
    for contender in contenders::ALL
        .iter()
        .filter(|contender| contender.role == Role::Ours)
    {
        for capacity in CAPACITIES {
            bench(&mut criterion, contender, capacity);
        }
    }
    criterion.final_summary();
}

/// An iteration is one key.
fn bench(criterion: &mut Criterion, contender: &'static Contender, capacity: u64) {
    let spec = Spec::new(capacity, Size::Fpp(USUAL_FPP));
    let workload = Workload::new(contender, &spec, Members::Assorted);
    let mut workload = workload
        .ok()
        .flatten()
        .expect("our filters reach the usual FPP");

    let mut cases = vec![(Shape::Random, "u64")];
    cases.extend((contender.id == "blocked").then_some((Shape::Long, "text")));
    let tasks = [
        (Task::Insert, "insert", capacity / 2),
        (Task::Mixed, "lookup", capacity),
    ];
    for (task, task_name, keys) in tasks {
        for &(shape, shape_name) in &cases {
            for &call in workload.calls() {
                let name = [contender.id, task_name, call.name(), shape_name].join("/");
                criterion.bench_function(&format!("{name}/{capacity}"), |bencher| {
                    workload.fill_to(keys);
                    bencher.iter_custom(|keys| time(&mut workload, task, shape, call, keys));
                });
            }
        }
    }
}

/// Work comes in whole chunks, so this scales their time to exactly `keys` keys.
fn time(workload: &mut Workload, task: Task, shape: Shape, call: Call, keys: u64) -> Duration {
    let (mut elapsed, mut done) = (Duration::ZERO, 0);
    while done < keys {
        let step = workload
            .step(task, shape, call)
            .expect("no false negatives");
        (elapsed, done) = (elapsed + step.0, done + step.1);
    }
    elapsed.mul_f64(keys as f64 / done as f64)
}
