//! Daily and weekly active users, in fixed memory.
//!
//! `cargo run --release -p bloomline --example daily_active_users`

use std::ops::Range;
use std::time::{Duration, SystemTime};

use bloomline::RotatingFilter;

const DAY: Duration = Duration::from_secs(86_400);
const USERS_A_DAY: u64 = 100_000;
const NEWCOMERS_A_DAY: u64 = 20_000;

/// Each day some users arrive, and as many leave for good.
fn visitors(day: u32) -> Range<u64> {
    let first = u64::from(day) * NEWCOMERS_A_DAY;
    first..first + USERS_A_DAY
}

fn main() -> Result<(), bloomline::Error> {
    // Seven whole days and today, in buckets that turn over at midnight UTC.
    let active = RotatingFilter::builder(USERS_A_DAY)
        .buckets(8)
        .window(7 * DAY)
        .build()?;

    println!("day   daily  weekly");
    let start = SystemTime::now();
    for day in 0..10 {
        active.rotate_to(start + day * DAY)?;
        // Some users come back within the day, and still count once.
        for user in visitors(day).chain(visitors(day).step_by(3)) {
            active.insert(&user);
        }

        // Buckets go by age, and today's is 0.
        let (daily, weekly) = (active.estimated_keys(0..1), active.estimated_keys(0..7));
        println!("{day:3} {daily:7} {weekly:7}");
        let true_weekly = visitors(day).end - visitors(day.saturating_sub(6)).start;
        assert!(daily.abs_diff(USERS_A_DAY) < USERS_A_DAY / 100);
        assert!(weekly.abs_diff(true_weekly) < true_weekly / 100);
    }

    // It also tells who was active: everyone from a week ago, and few who left before.
    assert!(visitors(2).all(|user| active.contains(&user)));
    let departed = 0..visitors(2).start;
    let remembered = departed.clone().filter(|id| active.contains(id)).count();
    assert!((remembered as u64) < departed.end * 12 / 1000);
    println!("The filter takes {} kB.", active.size_in_bytes() / 1000);
    Ok(())
}
