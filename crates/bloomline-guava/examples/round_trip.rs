//! The Rust half of `scripts/guava-round-trip`. `scripts/GuavaRoundTrip.java` mirrors it.

use std::borrow::Borrow;
use std::env;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use bloomline_guava::{
    ByteArrayFunnel, Digest, Funnel, GuavaFilter, IntegerFunnel, LongFunnel, Plan, Sink, Strategy,
    StringFunnel, UnencodedCharsFunnel,
};

type Outcome = Result<(), Box<dyn std::error::Error>>;

const KEYS: i64 = 20_000;
const FPP: f64 = 0.01;
const WARM_UPS: usize = 2;

fn main() -> Outcome {
    let args: Vec<_> = env::args().skip(1).collect();
    match Vec::from_iter(args.iter().map(String::as_str))[..] {
        ["write", folder] => each_funnel(Step::Write, folder.as_ref()),
        ["continue", folder] => each_funnel(Step::Continue, folder.as_ref()),
        ["time", keys] => time(keys.parse()?),
        _ => Err("usage: round_trip write FOLDER | continue FOLDER | time KEYS".into()),
    }
}

#[derive(Clone, Copy)]
enum Step {
    /// Build filters and save them.
    Write,
    /// Load the other side's filters, and print their answers before and after adding keys.
    Continue,
}

/// A user's own funnel, with every kind of field.
#[derive(Clone, Copy, PartialEq)]
struct RecordFunnel;

impl Funnel for RecordFunnel {
    type Key = i64;

    fn digest(&self, &i: &i64) -> Digest {
        Sink::new()
            .put_byte(i as i8)
            .put_short(-i as i16)
            .put_int(long_key(i) as i32)
            .put_long(long_key(i))
            .put_float(i as f32 / 3.0)
            .put_double(i as f64 / -7.0)
            .put_boolean(i % 2 == 0)
            .put_char((i * 3) as u16)
            .put_string(&text_key(i))
            .put_unencoded_chars(&text_key(i))
            .put_bytes(&bytes_key(i))
            .finish()
    }
}

fn long_key(i: i64) -> i64 {
    i.wrapping_mul(0x9e37_79b9_7f4a_7c15_u64.cast_signed())
}

fn text_key(i: i64) -> String {
    format!("{i}{}", "aé布😀".repeat(i as usize % 17))
}

fn bytes_key(i: i64) -> Vec<u8> {
    (0..4 + i % 37).map(|j| (long_key(i) >> j) as u8).collect()
}

fn each_funnel(step: Step, folder: &Path) -> Outcome {
    run(step, folder, "string", StringFunnel, text_key)?;
    run(step, folder, "chars", UnencodedCharsFunnel, text_key)?;
    run(step, folder, "long", LongFunnel, long_key)?;
    run(step, folder, "int", IntegerFunnel, |i| long_key(i) as i32)?;
    run(step, folder, "bytes", ByteArrayFunnel, bytes_key)?;
    run(step, folder, "record", RecordFunnel, |i| i)
}

fn run<F, K>(step: Step, folder: &Path, name: &str, funnel: F, key: fn(i64) -> K) -> Outcome
where
    F: Funnel + Copy + PartialEq,
    K: Borrow<F::Key>,
{
    let keys: Vec<_> = (0..2 * KEYS).map(key).collect();
    let part: Vec<_> = keys.chunks(KEYS as usize / 2).collect();

    for strategy in [Strategy::Mitz32, Strategy::Mitz64] {
        let plan = Plan::new(KEYS as u64, FPP)?.with_strategy(strategy);
        let filled_with = |keys| plan.build(funnel).inspect(|new| new.insert_many(keys));
        let name = format!("{name}-{strategy}");
        let path = folder.join(&name);
        match step {
            Step::Write => filled_with(part[0])?.save(path)?,
            Step::Continue => {
                let filter = GuavaFilter::load(funnel, &path)?;
                print_answers(&name, &filter, &keys);
                filter.insert_many(part[1]);
                filter.union(&filled_with(part[2])?)?;
                print_answers(&name, &filter, &keys);
                filter.save(path)?;
            }
        }
    }
    Ok(())
}

fn print_answers<F: Funnel, K: Borrow<F::Key>>(name: &str, filter: &GuavaFilter<F>, keys: &[K]) {
    let mut found = vec![false; keys.len()];
    filter.contains_many(keys, &mut found);
    let found = String::from_iter(found.iter().map(|&found| if found { '1' } else { '0' }));
    let health = filter.health();
    let count = health.estimated_keys.expect("the filter is not saturated");
    println!("{name} {count} {} {found}", (health.fpp * 1e12).round());
}

/// Prints the hits, then nanoseconds a key for insert, batch insert, lookup and batch lookup.
fn time(count: i64) -> Outcome {
    let keys: Vec<_> = (0..count).map(long_key).collect();
    let present = |i: i64| long_key(i ^ long_key(i) >> 32) < 0;
    let queries: Vec<_> = (0..count)
        .map(|i| long_key(if present(i) { i } else { count + i }))
        .collect();
    let mut found = vec![false; queries.len()];

    let per_key = |work: &mut dyn FnMut()| {
        let start = Instant::now();
        work();
        start.elapsed().as_nanos() as f64 / count as f64
    };
    for round in 0..=WARM_UPS {
        let single = GuavaFilter::new(LongFunnel, count as u64, FPP)?;
        let batch = single.clone();
        let mut hits = 0;
        let times = [
            per_key(&mut || keys.iter().for_each(|key| single.insert(key))),
            per_key(&mut || batch.insert_many(&keys)),
            per_key(&mut || hits = queries.iter().filter(|key| single.contains(key)).count()),
            per_key(&mut || batch.contains_many(&queries, black_box(&mut found))),
        ];
        assert_eq!(found.iter().filter(|found| **found).count(), hits);
        if round == WARM_UPS {
            println!("{hits} {}", times.map(|time| time.to_string()).join(" "));
        }
    }
    Ok(())
}
