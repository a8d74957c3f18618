//! What is said about a filter's parameters and health, wherever it lives.

use bloomline::kind::Kind;
use bloomline::{DynFilter, Filter, Health, Plan};

use super::keys::name_of;
use crate::report::Report;
use crate::{console, quantity};

pub fn describe_plan<K: Kind>(plan: Plan<Filter<K>>, capacity: u64, report: &mut Report) {
    report.count("capacity", capacity);
    report.number("layout", plan.layout());
    report.number("k", plan.k());
    report.seed(plan.hasher().seed());
    report.text("key_type", name_of(plan.hasher().key_settings().key_type));
    for (name, is_on) in plan.hasher().key_settings().flags() {
        report.flag(name, is_on);
    }
    report.rate("planned_fpp", plan.fpp_at(capacity));
}

pub fn describe_window(filter: &DynFilter, report: &mut Report) {
    let Some(buckets) = filter.buckets() else {
        return;
    };
    report.number("buckets", buckets);
    if let Some((window, clock)) = filter.window().zip(filter.clock()) {
        let seconds = window.as_secs_f64();
        let readable = format_args!("{seconds} ({})", quantity::duration(window));
        report.fact("window_seconds", seconds, readable);
        report.text("clock", clock);
    }
}

pub fn describe_health(health: Health, report: &mut Report) {
    report.rate("fpp", health.fpp);
    report.count("estimated_keys", health.estimated_keys);
    report.rate("fill_ratio", health.fill_ratio);
    report.flag("over_capacity", health.over_capacity);
    report.flag("saturated", health.saturated);
}

pub fn warn_if_over(health: Health, capacity: u64) {
    if health.over_capacity {
        warn_of_overfill(capacity, health.fpp);
    }
}

pub fn warn_of_overfill(capacity: u64, fpp: f64) {
    console::warn(format_args!(
        "the filter is over its capacity of {} keys, and its false-positive rate is now {}; \
         it needs a larger --capacity",
        quantity::count(capacity),
        quantity::rate(fpp)
    ));
}
