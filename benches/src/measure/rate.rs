//! The false-positive rate of one filter as it stands.

use anyhow::Result;

use crate::contenders::{Call, Role, Size};
use crate::data::{Rate, Sweep};
use crate::workload::{ProbeBudget, Task, Workload};

pub fn measure_rate(
    workload: &mut Workload,
    sweep: Sweep,
    size: Size,
    mut budget: ProbeBudget,
) -> Result<Rate> {
    workload.step(Task::Present, workload.shape(), Call::Batch)?;
    if workload.contender.role == Role::Exact {
        budget.probes = budget.probes.min(100_000);
    }
    let (hits, probes) = workload.probe(budget);
    let facts = workload.facts();
    Ok(Rate {
        sweep,
        contender: workload.contender.id.into(),
        layout: facts.layout,
        shape: workload.shape().name().into(),
        capacity: workload.capacity(),
        size: size.value(),
        bytes: facts.bytes,
        k: facts.k,
        hits,
        probes,
    })
}
