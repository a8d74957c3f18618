//! criterion benchmarks of our fastest filters on the report's workloads, for catching regressions.

use std::time::Duration;

use bloomline_bench::contenders::{self, Call, Contender, Size, Spec};
use bloomline_bench::keys::Shape;
use bloomline_bench::options::USUAL_FPP;
use bloomline_bench::workload::{Members, Task, Workload};
use criterion::Criterion;

const KINDS: [&str; 2] = ["blocked", "word"];
const CAPACITY: u64 = 100_000;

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
        .filter(|each| KINDS.contains(&each.id))
    {
        bench(&mut criterion, contender);
    }
    criterion.final_summary();
}

/// An iteration is one key.
fn bench(criterion: &mut Criterion, contender: &'static Contender) {
    let spec = Spec::new(CAPACITY, Size::Fpp(USUAL_FPP));
    let workload = Workload::new(contender, &spec, Members::All(Shape::Random));
    let mut workload = workload
        .ok()
        .flatten()
        .expect("our filters reach the usual FPP");
    for (task, task_name, keys) in [
        (Task::Insert, "insert", CAPACITY / 2),
        (Task::Mixed, "lookup", CAPACITY),
    ] {
        for &call in workload.calls() {
            let name = [contender.id, task_name, call.name()].join("/");
            criterion.bench_function(&name, |bencher| {
                workload.fill_to(keys);
                bencher.iter_custom(|keys| time(&mut workload, task, call, keys));
            });
        }
    }
}

/// Work comes in whole chunks, so this scales their time to exactly `keys` keys.
fn time(workload: &mut Workload, task: Task, call: Call, keys: u64) -> Duration {
    let (mut elapsed, mut done) = (Duration::ZERO, 0);
    while done < keys {
        let step = workload
            .step(task, Shape::Random, call)
            .expect("no false negatives");
        (elapsed, done) = (elapsed + step.0, done + step.1);
    }
    elapsed.mul_f64(keys as f64 / done as f64)
}
