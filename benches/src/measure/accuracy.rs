//! False-positive rates, measured on all cores.

use anyhow::Result;
use rayon::prelude::*;

use super::{progress, rate::measure_rate};
use crate::contenders::{Contender, Role, Size, Spec};
use crate::data::{Data, Rate, Section, Sweep};
use crate::keys::Shape;
use crate::options::{Options, USUAL_FPP};
use crate::workload::{Members, Workload};

const REQUESTS: [f64; 6] = [1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6];
const BITS_FOR_SHAPES: f64 = 10.0;
const SHAPES: [Shape; 3] = [Shape::Random, Shape::Sequential, Shape::Url];

/// One filter to build and probe.
type Trial = (&'static Contender, Size, Shape);

pub fn run(options: &Options, data: &mut Data) -> Result<()> {
    let sweeps = [
        (Section::Memory, Sweep::Memory),
        (Section::Accuracy, Sweep::Request),
        (Section::Accuracy, Sweep::Shape),
    ];
    for (_, sweep) in sweeps
        .into_iter()
        .filter(|&(section, _)| options.runs(section))
    {
        let contenders = options.contenders.iter();
        let trials: Vec<_> = contenders
            .flat_map(|each| trials(options, sweep, each))
            .collect();
        progress(&format!(
            "accuracy: {sweep:?} sweep, {} filters",
            trials.len()
        ));
        let rates = trials
            .par_iter()
            .with_max_len(1)
            .map(|&trial| measure(options, sweep, trial));
        data.rates
            .extend(rates.collect::<Result<Vec<_>>>()?.into_iter().flatten());
    }
    Ok(())
}

fn trials(options: &Options, sweep: Sweep, contender: &'static Contender) -> Vec<Trial> {
    let sized = |size| (contender, size, options.shape());
    match sweep {
        Sweep::Request if contender.role == Role::Exact => vec![sized(Size::Fpp(USUAL_FPP))],
        _ if !contender.is_filter() || contender.same_bits_as.is_some() => vec![],
        Sweep::Shape => {
            let shapes = SHAPES.into_iter().chain(options.file.map(Shape::File));
            shapes
                .map(|shape| (contender, Size::BitsPerKey(BITS_FOR_SHAPES), shape))
                .collect()
        }
        // Its layout is `blocked`'s, so only the keys can make a difference.
        _ if contender.id == "quick" => vec![],
        Sweep::Request => REQUESTS.map(Size::Fpp).map(sized).into(),
        _ => options
            .effort
            .ratios
            .iter()
            .map(|&bits| sized(Size::BitsPerKey(bits)))
            .collect(),
    }
}

fn measure(
    options: &Options,
    sweep: Sweep,
    (contender, size, shape): Trial,
) -> Result<Option<Rate>> {
    let spec = Spec::new(options.effort.sweep_size, size);
    let Some(&layout) = (contender.layouts)(&spec).first() else {
        return Ok(None);
    };
    let Some(mut workload) =
        Workload::new(contender, &Spec { layout, ..spec }, Members::All(shape))?
    else {
        return Ok(None);
    };
    workload.fill_to(spec.capacity);
    measure_rate(&mut workload, sweep, size, options.effort.budget).map(Some)
}
