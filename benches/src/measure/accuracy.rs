//! False-positive rates, measured on all cores.

use anyhow::{Result, ensure};
use bloomline_guava::{GuavaFilter, Plan, Strategy, StringFunnel};
use rayon::prelude::*;

use super::rate::measure_rate;
use super::{USUAL_FPP, progress};
use crate::contenders::{Contender, Role, Size, Spec};
use crate::data::{Data, Rate, Section, Sweep};
use crate::keys::Shape;
use crate::options::Options;
use crate::workload::{Members, ProbeBudget, Workload};

const REQUESTS: [f64; 6] = [1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6];
/// Keys inserted, as a multiple of capacity.
const LOADS: [f64; 8] = [0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 3.0, 4.0];
const BITS_FOR_K: f64 = 12.0;
const BITS_FOR_SHAPES: f64 = 10.0;
const TAKE_A_K: [&str; 4] = ["blocked", "compact", "classic", "fastbloom"];
const SHAPES: [Shape; 5] = [
    Shape::Random,
    Shape::Sequential,
    Shape::Url,
    Shape::Email,
    Shape::Chinese,
];

/// One filter to build, and to measure at each of some loads.
struct Trial {
    sweep: Sweep,
    contender: &'static Contender,
    spec: Spec,
    shape: Shape,
}

pub fn run(options: &Options, data: &mut Data) -> Result<()> {
    if !options.runs(Section::Accuracy) {
        return Ok(());
    }
    let rates = &mut data.rates;
    for sweep in [
        Sweep::Memory,
        Sweep::Request,
        Sweep::K,
        Sweep::Overfill,
        Sweep::Shape,
    ] {
        let contenders = options.contenders.iter();
        let trials: Vec<_> = contenders
            .flat_map(|each| trials(options, sweep, each))
            .collect();
        progress(&format!(
            "accuracy: {sweep:?} sweep, {} filters",
            trials.len()
        ));
        let measured = trials
            .par_iter()
            .with_max_len(1)
            .map(|trial| trial.run(options.effort.budget));
        rates.extend(measured.collect::<Result<Vec<_>>>()?.concat());
    }
    rates.push(guava_experiment(Strategy::Mitz64)?);
    rates.push(guava_experiment(Strategy::Mitz32)?);
    Ok(())
}

fn trials(options: &Options, sweep: Sweep, contender: &'static Contender) -> Vec<Trial> {
    let capacity = options.effort.sweep_size;
    let trial = |spec| Trial {
        sweep,
        contender,
        spec,
        shape: options.shape(),
    };
    let sized = |size| trial(Spec::new(capacity, size));
    let with_bits = |bits| Spec::new(capacity, Size::BitsPerKey(bits));
    match sweep {
        Sweep::Request if contender.role == Role::Exact => vec![sized(Size::Fpp(USUAL_FPP))],
        _ if !contender.is_filter() || contender.same_bits_as.is_some() => vec![],
        // Its layout is `blocked`'s, so only the keys can make a difference.
        _ if contender.id == "quick" && sweep != Sweep::Shape => vec![],
        Sweep::Memory => options
            .effort
            .ratios
            .iter()
            .map(|&bits| trial(with_bits(bits)))
            .collect(),
        Sweep::Request => REQUESTS.map(|fpp| sized(Size::Fpp(fpp))).into(),
        Sweep::K if TAKE_A_K.contains(&contender.id) => (1..=16)
            .map(|k| {
                trial(Spec {
                    k: Some(k),
                    ..with_bits(BITS_FOR_K)
                })
            })
            .collect(),
        // Small enough that a user's file has the keys to overfill it.
        Sweep::Overfill => vec![trial(Spec::new(capacity / 4, Size::Fpp(USUAL_FPP)))],
        Sweep::Shape => {
            let shapes = SHAPES.into_iter().chain(options.file.map(Shape::File));
            shapes
                .map(|shape| Trial {
                    shape,
                    ..trial(with_bits(BITS_FOR_SHAPES))
                })
                .collect()
        }
        _ => vec![],
    }
}

impl Trial {
    fn run(&self, budget: ProbeBudget) -> Result<Vec<Rate>> {
        let Some(&layout) = (self.contender.layouts)(&self.spec).first() else {
            return Ok(vec![]);
        };
        let spec = Spec {
            layout,
            ..self.spec
        };
        let Some(mut workload) = Workload::new(self.contender, &spec, Members::All(self.shape))?
        else {
            return Ok(vec![]);
        };
        let loads = if self.sweep == Sweep::Overfill {
            &LOADS[..]
        } else {
            &[1.0]
        };
        let at_load = |load: &f64| {
            workload.fill_to((load * spec.capacity as f64) as u64);
            measure_rate(&mut workload, self.sweep, spec.size, budget)
        };
        loads.iter().map(at_load).collect()
    }
}

fn guava_experiment(strategy: Strategy) -> Result<Rate> {
    const KEYS: u64 = 10_000;
    let filter: GuavaFilter<_> = Plan::new(KEYS, USUAL_FPP)?
        .with_strategy(strategy)
        .build(StringFunnel)?;
    let key = |index: u64| format!("{index}common log body");
    (0..KEYS).for_each(|index| filter.insert(&key(index)));
    let found = |&index: &u64| filter.contains(&key(index));
    ensure!(
        (0..KEYS).all(|index| found(&index)),
        "GuavaFilter gave a false negative"
    );
    Ok(Rate {
        sweep: Sweep::Guava,
        contender: "GuavaFilter".into(),
        layout: strategy.to_string(),
        shape: "a number, then \"common log body\"".into(),
        capacity: KEYS,
        inserted: KEYS,
        size: USUAL_FPP,
        bytes: filter.size_in_bytes() as u64,
        k: Some(filter.k()),
        model: None,
        hits: (KEYS..2 * KEYS).filter(found).count() as u64,
        probes: KEYS,
    })
}
