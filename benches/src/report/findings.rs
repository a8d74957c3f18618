//! The summary: which filter, how much memory and how fast, all worked out from the data.

use super::document::{Body, Document};
use super::duel::{self, Duel};
use super::table::Table;
use super::{headline, plots};
use crate::contenders::Call;
use crate::data::{Data, HEAD_TO_HEAD, SKIPPED, Section, Sweep, Timing, distinct};
use crate::text;
use crate::workload::Task;

pub fn in_short(data: &Data, document: &mut Document) {
    let mut note = String::new();
    if data.fact("Boost.Bloom") == Some(SKIPPED) {
        note += "This run lacks Boost.Bloom, the fastest peer. Run scripts/fetch-boost to add it. ";
    }
    note += "This is bloomline's own benchmark. FPP is the false-positive probability.";
    for name in ["CPU", "Kernel in use", "Keys", "Run"] {
        note.extend(data.fact(name).map(|value| format!(" {name}: {value}.")));
    }
    let caption = "Our throughput over the fastest peer's, from the worst size to the best";
    document.section("In short", &note, |section| {
        section.plots([plots::choice(data)]);
        let table = headline::table(data);
        let legend = "A marked speed is a clear loss at some size: ours was the slower in three \
                      quarters of the rounds. Bits a key are those at the largest size.";
        let legend = (!table.is_empty()).then(|| legend.into());
        section.table(caption, table);
        let mut items = vec![legend];
        items.extend(["blocked", "word", "word-quick"].map(|id| losses(data, id, &HEAD_TO_HEAD)));
        items.push(losses(data, "concurrent-word", &[Section::Threads]));
        items.push(losses(data, "static", &[Section::Static]));
        section.list(items);
    });
}

/// Counts the comparisons with the fastest peer, and names the worst.
fn losses(data: &Data, id: &str, sections: &[Section]) -> Option<String> {
    let arms = sections.iter().flat_map(|&section| data.section(section));
    let arms = arms.filter(|arm| arm.contender == id);
    let duels = Vec::from_iter(arms.filter_map(|ours| Duel::with_fastest_peer(data, ours)));
    let worst = duels
        .iter()
        .min_by(|a, b| a.speedup.value.total_cmp(&b.speedup.value))?;
    Some(format!(
        "{} clearly loses {} of {} comparisons. Its worst is {}× the speed of {}: {}, {}.",
        text::name(id),
        duels.iter().filter(|duel| duel.is_lost()).count(),
        duels.len(),
        text::number(worst.speedup.value),
        text::name(&worst.theirs.contender),
        duel::label(worst.ours),
        text::keys(worst.ours.capacity),
    ))
}

pub fn memory(data: &Data, document: &mut Document) {
    let note = "No filter can take less than the bound of log2(1/FPP) bits a key. xorf has only the \
                sizes that are marked. The tables have the figures behind the first picture. \
                ScalableFilter has grown from a fifteenth of its keys, and RotatingFilter has four \
                buckets. The concurrent filters have the bits of BlockedFilter and WordFilter.";
    document.section("Memory", note, |section| {
        section.plots([plots::fpp_vs_memory(data)]);
        let exact = data.sweep(Sweep::Request).find(|rate| rate.k.is_none());
        let bits = exact.map(|rate| rate.bits_per_key());
        section.list([bits.map(|bits| format!("An exact HashSet takes {bits:.0} bits a key."))]);
        overview(data, Section::Choice, section);
    });
}

/// For each size, every filter's memory, measured FPP and time for a lookup.
fn overview(data: &Data, section: Section, body: &mut Body) {
    let is_lookup = |arm: &&Timing| arm.task == Task::Mixed.name();
    let arms = Vec::from_iter(data.section(section).filter(is_lookup));
    let header = "Filter|Bits a key|Measured FPP|Over the bound|Batch lookup|One key a call";
    for race in arms.chunk_by(|a, b| a.raced(b)) {
        let mut table = Table::new(header.split('|'));
        for filter in distinct(race.iter().map(|arm| (&arm.contender, &arm.layout))) {
            let arms = || {
                race.iter()
                    .filter(move |arm| (&arm.contender, &arm.layout) == filter)
            };
            let Some(rate) = arms().find_map(|arm| data.footprint(arm)) else {
                continue;
            };
            let time = |call| {
                let arm = arms().find(|arm| arm.call == call);
                arm.map_or("–".into(), |arm| text::duration(arm.median()))
            };
            let excess = rate.bits_per_key() / -rate.fpp().value.log2() - 1.0;
            let excess = (rate.hits > 0).then(|| format!("{:.1}%", 100.0 * excess));
            let name = format!("{} {}", text::name(filter.0), filter.1);
            table.row([
                name.trim_end().into(),
                text::number(rate.bits_per_key()),
                text::fpp(rate),
                excess.unwrap_or("–".into()),
                time(Call::Batch),
                time(Call::Single),
            ]);
        }
        let (keys, fpp) = (text::keys(race[0].capacity), text::percent(race[0].size));
        body.table(&format!("{keys}, FPP {fpp}"), table);
    }
}

pub fn comparisons(data: &Data, document: &mut Document) {
    let versus = |body: &mut Body, sections: &[Section], id: &str, rival: &str| {
        let caption = format!("{} over {}", text::name(id), text::name(rival));
        body.table(&caption, duel::table(data, sections, id, rival));
    };
    let fpp = |sections: &[Section]| {
        let first = sections
            .iter()
            .find_map(|&section| data.section(section).next());
        first.map_or(String::new(), |arm| text::percent(arm.size))
    };

    let note = format!(
        "At an FPP of {}. A cell has our throughput over the rival's, half the distance between the \
         quartiles of that ratio, and our time a key. Marked cells are clear losses. Boost has its \
         default hash, huge pages, a native build and its fastest layout, and its batch is the \
         faster of its bulk call and a plain loop. Quick integers are our cheaper hash for integer \
         keys, which is off by default. A chained lookup waits for the one before.",
        fpp(&HEAD_TO_HEAD)
    );
    document.section("Against Boost.Bloom", &note, |section| {
        for id in ["blocked", "quick", "word", "word-quick"] {
            versus(section, &HEAD_TO_HEAD, id, "boost");
        }
        versus(section, &HEAD_TO_HEAD, "word", "blocked");
        section.table(
            "BlockedFilter over Boost.Bloom, with each kernel forced",
            duel::table(data, &[Section::Kernels], "blocked", "boost"),
        );
    });

    let note = format!(
        "Threads share one filter, at an FPP of {}. Times are wall-clock time over all the threads' \
         keys. fastbloom's AtomicBloomFilter has foldhash. Its insert says whether a key was new, \
         and may say so to several threads.",
        fpp(&[Section::Threads])
    );
    document.section("From many threads", &note, |section| {
        for id in ["concurrent-word", "concurrent"] {
            versus(section, &[Section::Threads], id, "fastbloom-atomic");
        }
    });

    let note = format!(
        "At an FPP of at most {}, but for cuckoofilter, which has only one. Every filter is nearly \
         full and has had half of its keys replaced, except for plain inserts, which start from half \
         full. On threads, eight calls in ten are lookups.",
        fpp(&[Section::Removal])
    );
    document.section("Removing keys", &note, |section| {
        for rival in ["qfilter", "cuckoofilter", "counting"] {
            versus(section, &[Section::Removal], "cuckoo", rival);
        }
        versus(
            section,
            &[Section::Removal],
            "concurrent-cuckoo",
            "counting-locked",
        );
        overview(data, Section::Removal, section);
    });

    let note = "At an FPP of 2^-7. xorf has no such rate, so it runs at 2^-8, with a bit a key more. \
                It has no batch call, and builds on one thread. Both peers take the random integers \
                as they are, and ours hashes them.";
    document.section("Static filters", note, |section| {
        for rival in ["pleat", "xorf"] {
            versus(section, &[Section::Static], "static", rival);
        }
        overview(data, Section::Static, section);
    });
}

pub fn textbook(data: &Data, document: &mut Document) {
    let note = "Each filter is given the same bits per key. Rayon spreads the lookups over all \
                cores, and measures the FPPs of several filters at once. TeachingFilter has no \
                batch call, and always sets three bits a key.";
    document.section("Across m/n, on all cores", note, |section| {
        section.plots([plots::throughput_vs_memory(data), plots::textbook_fpp(data)]);
    });
}
