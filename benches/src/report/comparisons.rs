//! Each of our filters beside its rivals.

use super::duel;
use super::page::Page;
use super::table::Table;
use crate::contenders::Call;
use crate::data::{Data, HEAD_TO_HEAD, Section, Timing, distinct};
use crate::text;
use crate::workload::Task;

/// For each size, every filter's memory, measured FPP and time for a lookup.
fn overview(data: &Data, section: Section, page: &mut Page) {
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
        page.table(&format!("{keys}, FPP {fpp}"), table);
    }
}

pub fn write(data: &Data, page: &mut Page) {
    let versus = |page: &mut Page, sections: &[Section], id: &str, rival: &str| {
        let Some(arm) = data
            .timings
            .iter()
            .find(|arm| sections.contains(&arm.section))
        else {
            return;
        };
        let (name, fpp) = (text::name(id), text::percent(arm.size));
        let caption = format!("{name} over {}, FPP {fpp}", text::name(rival));
        page.table(&caption, duel::table(data, sections, id, rival));
    };

    let note = "A cell has our throughput over the rival's, half the distance between the quartiles \
                of that ratio, and our time a key. Marked cells are clear losses. A chained lookup \
                waits for the one before.";
    page.section("Word or blocked", note, |page| {
        versus(page, &HEAD_TO_HEAD, "word", "blocked");
    });

    let note = "Boost has its default hash, huge pages, a native build and its fastest layout. Its \
                batch is the faster of its bulk call and a plain loop.";
    page.section("Against Boost.Bloom", note, |page| {
        let sections = [&HEAD_TO_HEAD[..], &[Section::Kernels]].concat();
        for id in ["blocked", "quick", "word", "word-quick"] {
            versus(page, &sections, id, "boost");
        }
    });

    let note = "Threads share one filter. Times are wall-clock time over all the threads' keys. \
                fastbloom's insert may tell several threads that a key was new.";
    page.section("From many threads", note, |page| {
        for id in ["concurrent-word", "concurrent"] {
            versus(page, &[Section::Threads], id, "fastbloom-atomic");
        }
    });

    let note = "cuckoofilter has only one FPP. Every filter is nearly full and has had half of its \
                keys replaced, except for plain inserts, which start from half full. On threads, \
                eight calls in ten are lookups.";
    page.section("Removing keys", note, |page| {
        let removal = &[Section::Removal];
        for rival in ["qfilter", "cuckoofilter", "counting"] {
            versus(page, removal, "cuckoo", rival);
        }
        versus(page, removal, "concurrent-cuckoo", "counting-locked");
        overview(data, Section::Removal, page);
    });

    let note = "xorf has no rate of 2^-7, so it runs at 2^-8, with a bit a key more. It has no batch \
                call, and builds on one thread. Both peers take the random integers as they are, \
                and ours hashes them.";
    page.section("Static filters", note, |page| {
        for rival in ["pleat", "xorf"] {
            versus(page, &[Section::Static], "static", rival);
        }
        overview(data, Section::Static, page);
    });

    let note = "The figures behind the pictures of lookup time.";
    page.section("Every kind", note, |page| {
        overview(data, Section::Choice, page)
    });
}
