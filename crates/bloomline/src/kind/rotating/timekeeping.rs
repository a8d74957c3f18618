//! How a ring keeps up with its clock.

use core::sync::atomic::Ordering::{Acquire, Release};
use std::time::SystemTime;

use super::clock::{Clock, HAS_SYSTEM_CLOCK, Time, has_come};
use super::ring::{Rotating, Rotation};
use crate::Error;

/// No time that a ring waits for.
const NEVER: u64 = u64::MAX;

impl Rotating {
    /// `None` if it has no window.
    pub(crate) fn clock(&self) -> Option<Clock> {
        (self.window.length).map(|_| self.lock().time.clock.unwrap_or(Clock::System))
    }

    pub(crate) fn set_clock(&self, clock: Clock) -> Result<(), Error> {
        self.window.require_period()?;
        let mut rotation = self.lock();
        rotation.time.clock = Some(clock);
        self.publish(rotation.time);
        Ok(())
    }

    /// Whether it follows events, and a key that it took now would be dated by no event of this run.
    #[inline(always)]
    pub(crate) fn awaits_time(&self) -> bool {
        self.told_until.load(Acquire) == 0
            && self.due.load(Acquire) == NEVER
            && self.clock() == Some(Clock::Events)
    }

    /// Unless another thread is at it, as a query must not wait.
    #[inline(always)]
    pub(super) fn keep_time_to_read(&self) {
        // A clock starts with the first key, so that a filter which is only asked stays as it is.
        let due = self.due.load(Acquire);
        if (1..NEVER).contains(&due)
            && has_come(due)
            && let Some(rotation) = self.try_lock()
        {
            self.catch_up(rotation);
        }
    }

    /// A key that went into a bucket of an earlier period would be dropped too soon.
    #[inline(always)]
    pub(super) fn keep_time_to_write(&self) {
        let due = self.due.load(Acquire);
        if due != NEVER && has_come(due) {
            self.catch_up(self.lock());
        }
    }

    #[cold]
    fn catch_up(&self, mut rotation: Rotation<'_>) {
        if rotation.time.clock != Some(Clock::Events)
            && let Ok(tick) = self.window.tick(SystemTime::now())
        {
            self.advance(tick, &mut rotation);
        }
    }

    pub(crate) fn rotate_to(&self, now: SystemTime) -> Result<(), Error> {
        let tick = self.window.tick(now)?;
        if tick > self.told_until.load(Acquire) {
            let mut rotation = self.lock();
            let time = &mut rotation.time;
            if time.clock.is_none() {
                // The system's time only stood in for this one.
                time.tick = 0;
            }
            (time.clock, time.was_told) = (Some(Clock::Events), true);
            self.advance(tick, &mut rotation);
        }
        Ok(())
    }

    fn advance(&self, tick: u64, rotation: &mut Rotation<'_>) {
        if let last @ 1.. = rotation.time.tick {
            self.rotate(tick.saturating_sub(last), rotation);
        }
        rotation.time.tick = rotation.time.tick.max(tick);
        self.publish(rotation.time);
    }

    pub(super) fn reset(&self) {
        let mut rotation = self.lock();
        self.rotate(u64::MAX, &rotation);
        rotation.time = Time::new(rotation.time.clock);
        self.publish(rotation.time);
    }

    /// Lets calls see without the lock that no rotation is due.
    pub(super) fn publish(&self, time: Time) {
        let is_told = time.clock == Some(Clock::Events);
        let due = match self.window.period() {
            Some(period) if !is_told && HAS_SYSTEM_CLOCK => {
                (period.as_nanos() as u64).saturating_mul(time.tick)
            }
            _ => NEVER,
        };
        self.due.store(due, Release);
        let told_until = if is_told && time.was_told {
            time.tick
        } else {
            0
        };
        self.told_until.store(told_until, Release);
    }
}
