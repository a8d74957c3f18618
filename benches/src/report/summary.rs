//! Which filter, how fast and in what memory. Its rows are fixed, whoever wins them.

use super::duel::{Duel, label};
use super::page::Page;
use super::plots;
use super::table::Table;
use crate::data::{Data, HEAD_TO_HEAD, SKIPPED, Section, Sweep, Timing, distinct};
use crate::text;

/// A need, the contender that meets it, and the section and the end of the label of its arms.
#[rustfmt::skip]
const ANSWERS: [(&str, &str, Section, &str); 7] = [
    ("Most uses", "blocked", Section::Lookup, "lookup, batch"),
    ("", "blocked", Section::Lookup, "lookup, single"),
    ("Inserts from threads", "concurrent-word", Section::Threads, "insert_if_new, 2 threads"),
    ("To remove keys", "cuckoo", Section::Removal, "lookup, batch"),
    ("", "cuckoo", Section::Removal, "lookup, single"),
    ("The least memory, for a fixed list", "static", Section::Static, "lookup, batch"),
    ("", "static", Section::Static, "lookup, single"),
];
/// The answers are for the size that is nearest to this.
const USUAL_KEYS: u64 = 10_000_000;

pub fn write(data: &Data, page: &mut Page) {
    let fact = |name| data.fact(name).unwrap_or("unknown");
    let note = format!(
        "For this machine: {}, with the {} kernel. A speed is our throughput over the fastest \
         peer's, and is bold where ours clearly lost. FPP is the false-positive probability.",
        fact("CPU"),
        fact("Kernel in use")
    );
    page.section("Which filter, how fast, in what memory", &note, |page| {
        page.table("", answers(data));
        page.plot(plots::choice(data, true));
    });

    let note = "Quick integers are our cheaper hash for integer keys, which is off by default. A \
                loss is clear when ours was the slower in three quarters of the rounds.";
    page.section("BlockedFilter at each size", note, |page| {
        by_size(data, page);
        page.list(["blocked", "quick"].map(|id| losses(data, id)));
    });

    let note = "No filter can take less than the bound of log2(1/FPP) bits a key. xorf has only \
                the sizes that are marked.";
    page.section("Memory", note, |page| {
        page.plot(plots::fpp_vs_memory(data));
        let exact = data.sweep(Sweep::Request).find(|rate| rate.k.is_none());
        let bits = exact.map(|rate| rate.bits_per_key());
        page.list([bits.map(|bits| format!("An exact HashSet takes {bits:.0} bits a key."))]);
    });

    let note = "ScalableFilter has grown from a fifteenth of its keys, and RotatingFilter has four \
                buckets. StaticFilter, pleat and xorf take no keys once they are built.";
    page.section("The other kinds", note, |page| {
        page.plot(plots::choice(data, false));
    });

    let note = "Each filter is given the same bits per key, and rayon spreads the lookups over \
                all cores. TeachingFilter has no batch call, and always sets three bits a key.";
    page.section("Across m/n, on all cores", note, |page| {
        page.plot(plots::throughput_vs_memory(data));
        page.plot(plots::textbook_fpp(data));
    });

    let note = "This is bloomline's own benchmark. docs/benchmarks.md gives its method and biases.";
    page.section("This run", note, |page| {
        let lacks_boost = (fact("Boost.Bloom") == SKIPPED).then(|| {
            "It lacks Boost.Bloom, the fastest peer. Run scripts/fetch-boost to add it.".into()
        });
        let facts = ["Keys", "Run"].map(|name| Some(format!("{name}: {}", fact(name))));
        page.list([lacks_boost].into_iter().chain(facts));
    });
}

fn answers(data: &Data) -> Table {
    let header = "You need|Use|Bits a key|Keys, FPP|Call|Time a key|Speed|Fastest peer|Its bits";
    let mut table = Table::new(header.split('|'));
    for (need, id, section, call) in ANSWERS {
        let duel = duels(data, &[section], id)
            .filter(|duel| label(duel.ours).ends_with(call))
            .min_by_key(|duel| duel.ours.capacity.abs_diff(USUAL_KEYS));
        let Some(duel) = duel else { continue };
        let Duel { ours, theirs, .. } = duel;
        let keys = text::count(ours.capacity);
        table.row([
            need.into(),
            text::name(id).into(),
            format!("{:.1}", ours.bits_per_key()).into(),
            format!("{keys}, {}", text::percent(ours.size)).into(),
            call.into(),
            text::duration(ours.median()).into(),
            duel.cell(""),
            plots::name_with_rate(data, theirs).into(),
            format!("{:.1}", theirs.bits_per_key()).into(),
        ]);
    }
    table
}

fn duels<'a>(data: &'a Data, sections: &[Section], id: &str) -> impl Iterator<Item = Duel<'a>> {
    let arms = sections.iter().flat_map(|&section| data.section(section));
    let arms = arms.filter(move |arm| arm.contender == id);
    arms.filter_map(|ours| Duel::with_fastest_peer(data, ours))
}

/// The kernel in use, and then AVX2 if that was forced, as many servers have no more.
fn by_size(data: &Data, page: &mut Page) {
    let in_use = [Section::Lookup, Section::Insert, Section::Strings];
    for (sections, kernel) in [(&in_use[..], ""), (&[Section::Kernels], "avx2")] {
        let is_shown = |arm: &Timing| {
            let is_long = arm.shape == crate::keys::Shape::Long.name();
            arm.setting == kernel && data.fact("Kernel in use") != Some(kernel) && !is_long
        };
        let all = ["blocked", "quick"].map(|id| duels(data, sections, id));
        let all = Vec::from_iter(all.into_iter().flatten().filter(|duel| is_shown(duel.ours)));
        let entry = |duel: &Duel| {
            let row = label(duel.ours).replace(", avx2 kernel", "");
            let hash = [", quick integers", ""][usize::from(duel.ours.contender == "blocked")];
            (row + hash, text::keys(duel.ours.capacity), duel.cell(""))
        };
        let peers = distinct(all.iter().map(|duel| text::name(&duel.theirs.contender)));
        let forced = [" with the avx2 kernel forced", ""][usize::from(kernel.is_empty())];
        let fastest = ["the faster of ", ""][usize::from(peers.len() == 1)];
        let caption = format!("Speed{forced}, over {fastest}{}", peers.join(" and "));
        page.table(&caption, Table::pivot("Call", all.iter().map(entry)));
    }
}

/// Counts the comparisons with the fastest peer, and names the worst.
fn losses(data: &Data, id: &str) -> Option<String> {
    let duels = Vec::from_iter(duels(data, &HEAD_TO_HEAD, id));
    let worst = (duels.iter()).min_by(|a, b| a.speedup.value.total_cmp(&b.speedup.value))?;
    Some(format!(
        "{} clearly loses {} of all {} comparisons. Its worst is {}× the speed of {}: {}, {}.",
        text::name(id),
        duels.iter().filter(|duel| duel.is_lost()).count(),
        duels.len(),
        text::number(worst.speedup.value),
        text::name(&worst.theirs.contender),
        label(worst.ours),
        text::keys(worst.ours.capacity),
    ))
}
