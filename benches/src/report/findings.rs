//! The summary: which filter, how much memory and how fast, all worked out from the data.

use super::document::Document;
use super::plots;
use crate::contenders::{Call, Contender, Role};
use crate::data::{Data, HEAD_TO_HEAD, Rate, SKIPPED, Section, Sweep, Timing, distinct};
use crate::scorecard::{BATCH, SINGLE, Yardstick};
use crate::stats::Estimate;
use crate::table::Table;
use crate::text;
use crate::workload::Task;

/// The kinds that `docs/choosing.md` offers for plain membership.
const PLAIN_KINDS: [&str; 3] = ["blocked", "compact", "classic"];

pub fn write(data: &Data, document: &mut Document) {
    let mut note = String::new();
    if data.fact("Boost.Bloom") == Some(SKIPPED) {
        note += "This run lacks Boost.Bloom, the fastest peer. Run scripts/fetch-boost to add it. ";
    }
    note += "This is bloomline's own benchmark. FPP is the false-positive probability.";
    for name in ["CPU", "Kernel in use", "Keys", "Run"] {
        note.extend(data.fact(name).map(|value| format!(" {name}: {value}.")));
    }
    document.section("In short", &note, |section| {
        section.plots([plots::fpp_vs_memory(data), plots::speed_vs_peers(data)]);
        section.list([advice(data), memory(data), speed(data), losses(data)]);
    });

    let note = "BlockedFilter is the one to start with. CompactFilter reads two cache lines a key to \
                save memory at low FPPs, and ClassicFilter reads up to k lines to take the least. For \
                threads, removal, growth or a time window, see docs/choosing.md. In each row all \
                filters have the same measured FPP. One that was as fast as the winner in a quarter \
                of the rounds ties with it, as does one within 1% of the least memory.";
    document.section("Which filter to pick", note, |section| {
        let lookups = lookups(data);
        section.table(
            "Our filters: time for a batch lookup, and memory",
            our_kinds(&lookups),
        );
        section.table(
            "The winners at lookups, other libraries included",
            winners(&lookups),
        );
    });

    let note = "Each ratio is the median of interleaved rounds, give or take half the distance \
                between its quartiles. Bold cells are clear losses: slower in three quarters of the \
                rounds. Boost has its default hash, huge pages and its fastest layout, and its \
                batch is the faster of its bulk call and a plain loop. Quick integers are our \
                cheaper hash for integer keys, which is off by default.";
    document.section("BlockedFilter against Boost.Bloom", note, |section| {
        let boost = Yardstick::Boost;
        section.table(boost.caption(), boost.table(data, &HEAD_TO_HEAD, false));
    });

    let note = "Each filter is given the same bits per key. Rayon spreads the lookups over all \
                cores, and measures the FPPs of several filters at once. TeachingFilter has no \
                batch call, and always sets three bits a key.";
    document.section("Across m/n, on all cores", note, |section| {
        section.plots([plots::throughput_vs_memory(data), plots::textbook_fpp(data)]);
    });
}

fn requested<'a>(data: &'a Data, id: &str, fpp: f64) -> Option<&'a Rate> {
    data.sweep(Sweep::Request)
        .find(|rate| rate.contender == id && rate.size == fpp)
}

fn advice(data: &Data) -> Option<String> {
    let bytes = |id| Some(requested(data, id, 1e-4)?.bytes as f64);
    let saving = |id| Some(100.0 * (1.0 - bytes(id)? / bytes("blocked")?));
    Some(format!(
        "Which filter: start with BlockedFilter. At an FPP of 1e-3 or lower, CompactFilter gives up \
         some speed to save memory ({:.1}% at 1e-4), and ClassicFilter takes the least ({:.1}% less).",
        saving("compact")?,
        saving("classic")?,
    ))
}

fn memory(data: &Data) -> Option<String> {
    let bits = |id, fpp| Some(text::number(requested(data, id, fpp)?.bits_per_key()));
    let mut sentence = format!(
        "How much memory: BlockedFilter takes {} bits a key at an FPP of 1e-2, {} at 1e-3 and {} at 1e-4.",
        bits("blocked", 1e-2)?,
        bits("blocked", 1e-3)?,
        bits("blocked", 1e-4)?,
    );
    let peers = data
        .sweep(Sweep::Request)
        .filter(|rate| text::role(&rate.contender) == Some(Role::Peer));
    let honest: Vec<_> = peers.filter(|rate| !rate.exceeds(rate.size)).collect();
    let least = |fpp| {
        let rates = honest.iter().filter(|rate| rate.size == fpp);
        Some(text::number(
            rates.min_by_key(|rate| rate.bytes)?.bits_per_key(),
        ))
    };
    if let [Some(first), Some(second), Some(third)] = [1e-2, 1e-3, 1e-4].map(least) {
        sentence +=
            &format!(" The smallest of the other libraries take {first}, {second} and {third}.");
    }
    sentence.extend(bits("hashset", 1e-2).map(|bits| format!(" A HashSet takes {bits}.")));
    Some(sentence)
}

/// One of `BlockedFilter`'s arms against a peer's fastest way of doing the same.
struct Duel<'a> {
    ours: &'a Timing,
    peer: &'a str,
    speedup: Estimate,
}

fn duels<'a>(data: &'a Data, sections: &[Section]) -> Vec<Duel<'a>> {
    let mut duels = Vec::new();
    let arms = sections.iter().flat_map(|&section| data.section(section));
    for ours in arms.filter(|arm| arm.contender == "blocked") {
        let rivals = || {
            data.race(ours).filter(|arm| {
                text::role(&arm.contender) == Some(Role::Peer) && arm.can_replace(ours)
            })
        };
        for peer in distinct(rivals().map(|arm| arm.contender.as_str())) {
            let theirs = Timing::fastest(rivals().filter(|arm| arm.contender == peer));
            duels.extend(theirs.map(|theirs| Duel {
                ours,
                peer,
                speedup: theirs.time_over(ours),
            }));
        }
    }
    duels
}

/// "1.20–1.50", or one number if they are the same.
fn span(values: impl Iterator<Item = f64>) -> Option<String> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    Some(distinct([*values.first()?, *values.last()?].map(text::number)).join("–"))
}

fn speed(data: &Data) -> Option<String> {
    let mut duels = duels(data, &[Section::Lookup]);
    duels.retain(|duel| duel.ours.call == BATCH);
    let against = |peer: &str| {
        let speedups = duels
            .iter()
            .filter(|duel| duel.peer == peer)
            .map(|duel| duel.speedup.value);
        Some(format!(
            "{}× the speed of {}",
            span(speedups)?,
            text::name(peer)
        ))
    };
    let peers: Vec<_> = ["boost", "sbbf", "fastbloom"]
        .into_iter()
        .filter_map(against)
        .collect();
    let times = span(duels.iter().map(|duel| duel.ours.median()))?;
    let keys = &duels.first()?.ours.shape;
    let ratios = if peers.is_empty() {
        String::new()
    } else {
        format!(" That is {}.", text::list(&peers))
    };
    Some(format!(
        "How fast: a batch lookup of {keys} in BlockedFilter takes {times} ns a key at the sizes measured.{ratios}"
    ))
}

fn losses(data: &Data) -> Option<String> {
    let all = duels(data, &[&HEAD_TO_HEAD[..], &[Section::Tradeoff]].concat());
    let lost: Vec<_> = all.iter().filter(|duel| duel.speedup.high < 1.0).collect();
    let describe = |call: &str| {
        let lost = || lost.iter().filter(|duel| duel.ours.call == call);
        let worst = lost().min_by(|a, b| a.speedup.value.total_cmp(&b.speedup.value))?;
        let which = match call == Call::Chained.name() {
            true => ", where each waits for the last,",
            false => "",
        };
        Some(format!(
            " In {call} calls{which} it loses {}, at worst with {}× the speed of {} ({}, {}).",
            lost().count(),
            text::number(worst.speedup.value),
            text::name(worst.peer),
            worst.ours.title(),
            setting(worst.ours),
        ))
    };
    let calls = distinct(all.iter().map(|duel| duel.ours.call.as_str()));
    let worst: String = calls.into_iter().filter_map(describe).collect();
    let (lost, all) = (lost.len(), all.len());
    (all > 0).then(|| format!("Where we lose: BlockedFilter is clearly slower in {lost} of {all} comparisons with other libraries.{worst}"))
}

/// The lookups that a choice of filter rests on, by size and then by falling FPP.
fn lookups(data: &Data) -> Vec<&Timing> {
    let arms = data
        .section(Section::Lookup)
        .chain(data.section(Section::Tradeoff));
    // A filter that could not be sized to the FPP doesn't get to win at it.
    let qualifies = |arm: &&Timing| {
        let is_peer = Contender::find(&arm.contender)
            .is_some_and(|known| known.role == Role::Peer && !known.shared);
        (is_peer || PLAIN_KINDS.contains(&arm.contender.as_str()))
            && arm.task != Task::Insert.name()
            && data
                .footprint(arm)
                .is_some_and(|rate| !rate.exceeds(arm.size))
    };
    let mut arms: Vec<_> = arms.filter(qualifies).collect();
    arms.sort_by(|a, b| a.capacity.cmp(&b.capacity).then(b.size.total_cmp(&a.size)));
    arms
}

fn setting(arm: &Timing) -> String {
    format!("{}, FPP {:e}", text::keys(arm.capacity), arm.size)
}

fn our_kinds(lookups: &[&Timing]) -> Table {
    let ours = lookups
        .iter()
        .filter(|arm| arm.call == BATCH && PLAIN_KINDS.contains(&arm.contender.as_str()));
    let entries = ours.map(|arm| {
        let cell = format!(
            "{}, {}",
            text::duration(arm.median()),
            text::bytes(arm.bytes)
        );
        (setting(arm), text::name(&arm.contender).into(), cell.into())
    });
    Table::pivot("Size", entries)
}

fn winners(lookups: &[&Timing]) -> Table {
    let mut table = Table::new([
        "Size",
        "Fastest in batches",
        "Fastest one key a call",
        "Least memory",
    ]);
    for race in lookups.chunk_by(|a, b| a.raced(b)) {
        let arms = || race.iter().copied();
        let least = arms().map(|arm| arm.bytes).min().unwrap_or(0);
        table.row([
            setting(race[0]),
            fastest(arms().collect()),
            fastest(arms().filter(|arm| arm.call == SINGLE).collect()),
            verdict(
                arms().filter(|arm| arm.bytes <= least + least / 100),
                &text::bytes(least),
            ),
        ]);
    }
    table
}

/// The fastest, and every other that was as fast in a quarter of the rounds.
fn fastest(arms: Vec<&Timing>) -> String {
    let Some(best) = Timing::fastest(arms.iter().copied()) else {
        return "–".into();
    };
    let level = arms
        .into_iter()
        .filter(|arm| arm.time_over(best).low <= 1.0);
    verdict(level, &text::duration(best.median()))
}

fn verdict<'a>(winners: impl Iterator<Item = &'a Timing>, figure: &str) -> String {
    let names = distinct(winners.map(|arm| text::name(&arm.contender).to_owned()));
    let tie = if names.len() > 1 {
        "a tie between "
    } else {
        ""
    };
    format!("{figure}: {tie}{}", text::list(&names))
}
