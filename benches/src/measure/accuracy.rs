//! False-positive rates, measured on all cores.

use anyhow::Result;
use rayon::prelude::*;

use super::progress::Progress;
use super::rate::measure_rate;
use crate::contenders::{Contender, Role, Size, Spec};
use crate::data::{Data, Rate, Section, Sweep};
use crate::options::{Options, USUAL_FPP};
use crate::workload::{Members, Workload};

const REQUESTS: [f64; 6] = [1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6];

pub fn run(options: &Options, progress: &mut Progress, data: &mut Data) -> Result<()> {
    let ratios = options.effort.ratios.iter();
    let mut sizes = Vec::from_iter(ratios.map(|&bits| (Sweep::Memory, Size::BitsPerKey(bits))));
    if options.runs(Section::Accuracy) {
        sizes.extend(REQUESTS.map(|fpp| (Sweep::Request, Size::Fpp(fpp))));
    }
    let mut trials = Vec::new();
    for &contender in &options.contenders {
        let sizes = sizes
            .iter()
            .filter(|(_, size)| takes_part(contender, *size));
        trials.extend(sizes.map(|&(sweep, size)| (contender, sweep, size)));
    }
    progress.begin(&format!("the FPPs of {} filters", trials.len()));
    let trials = trials.into_par_iter().with_max_len(1);
    let rates = trials.map(|(contender, sweep, size)| measure(options, contender, sweep, size));
    data.rates
        .extend(rates.collect::<Result<Vec<_>>>()?.into_iter().flatten());
    Ok(())
}

fn takes_part(contender: &Contender, size: Size) -> bool {
    match contender.role {
        Role::Exact => size.value() == USUAL_FPP,
        _ => contender.same_layout_as.is_none() && !contender.only_removal,
    }
}

fn measure(
    options: &Options,
    contender: &'static Contender,
    sweep: Sweep,
    size: Size,
) -> Result<Option<Rate>> {
    let spec = Spec::new(options.effort.sweep_size, size);
    let Some(&layout) = (contender.layouts)(&spec).first() else {
        return Ok(None);
    };
    let members = Members::All(options.shape());
    let Some(mut workload) = Workload::new(contender, &Spec { layout, ..spec }, members)? else {
        return Ok(None);
    };
    workload.fill_to(spec.capacity);
    measure_rate(&mut workload, sweep, size, options.effort.budget).map(Some)
}
