//! Whether printed lines have reached the reader of standard output.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::output::Output;
use crate::console::{self, ClosedPipe};
use crate::interrupt::Interrupt;

/// No more lines are under way than the reader takes in this time, so a save has little to wait for.
const LEAD: Duration = Duration::from_millis(250);
const FIRST_STRIDE: u64 = 16;
/// A reader that holds us up for this long does not get to put off a signal.
const STALLED: Duration = Duration::from_secs(1);
const WORTH_A_NOTICE: Duration = Duration::from_secs(2);
/// Long enough for a reader that has had enough, as `head` has, to exit.
const TIME_TO_LEAVE: Duration = Duration::from_millis(100);

/// Since when the reader has held us up, if it does.
type HeldUp = Mutex<Option<Instant>>;

pub struct Delivery {
    output: Output,
    held_up: Arc<HeldUp>,
    /// How many lines to print before waiting for the reader.
    stride: u64,
    /// How many were printed since the last wait, and since when.
    under_way: Option<(u64, Instant)>,
}

impl Delivery {
    pub fn watch(interrupt: Interrupt) -> Result<Self> {
        let (output, held_up) = (Output::find(), Arc::default());
        if output != Output::File {
            let held_up = Arc::downgrade(&held_up);
            thread::Builder::new().spawn(move || watch_for_stalls(&held_up, interrupt))?;
        }
        Ok(Self {
            output,
            held_up,
            stride: if output.queues() {
                FIRST_STRIDE
            } else {
                u64::MAX
            },
            under_way: None,
        })
    }

    pub fn stride(&self) -> u64 {
        self.stride
    }

    /// Runs `work`, which blocks if the reader stalls. A signal may then end the process.
    pub fn held_up_by_reader<T>(&self, work: impl FnOnce() -> T) -> T {
        *lock(&self.held_up) = Some(Instant::now());
        let result = work();
        *lock(&self.held_up) = None;
        result
    }

    /// Counts lines as printed. After a stride of them it waits, and fits the next to the reader's pace.
    pub fn keep_pace(&mut self, printed: u64) -> Result<()> {
        if printed == 0 || !self.output.queues() {
            return Ok(());
        }
        let (earlier, since) = self.under_way.unwrap_or((0, Instant::now()));
        let lines = earlier + printed;
        self.under_way = Some((lines, since));
        if lines >= self.stride || since.elapsed() > LEAD {
            self.wait_for_reader()?;
            let in_time = lines as f64 * LEAD.div_duration_f64(since.elapsed());
            self.stride = (in_time as u64).clamp(1, self.stride.saturating_mul(2));
        }
        Ok(())
    }

    /// Returns once every printed line has been read, or is on disk. Fails if the reader has left.
    pub fn confirm(&mut self) -> Result<()> {
        if self.output.queues() {
            self.wait_for_reader()?;
            thread::sleep(TIME_TO_LEAVE);
            self.wait_for_reader()?;
        }
        (self.output.sync()).context("cannot write to standard output")
    }

    fn wait_for_reader(&mut self) -> Result<()> {
        self.under_way = None;
        // No event tells a writer that its pipe is empty.
        let mut pause = Duration::from_micros(50);
        self.held_up_by_reader(|| {
            loop {
                // In this order, as a socket's queue also empties when its reader leaves.
                let is_read = self.output.unread_bytes() == 0;
                if self.output.is_closed() {
                    return Err(ClosedPipe.into());
                } else if is_read {
                    return Ok(());
                }
                thread::sleep(pause);
                pause = (2 * pause).min(Duration::from_millis(10));
            }
        })
    }
}

fn lock(held_up: &HeldUp) -> MutexGuard<'_, Option<Instant>> {
    held_up.lock().unwrap_or_else(PoisonError::into_inner)
}

fn watch_for_stalls(held_up: &Weak<HeldUp>, interrupt: Interrupt) {
    let mut notice = Some(|| console::tell("waiting for standard output to be read"));
    while let Some(held_up) = held_up.upgrade() {
        // While this is locked no save can start, so dying leaves no half-written file.
        let since = lock(&held_up);
        let waited = since.map_or(Duration::ZERO, |since| since.elapsed());
        if waited > STALLED {
            interrupt.deliver();
        }
        drop(since);
        if let Some(notice) = notice.take_if(|_| waited > WORTH_A_NOTICE) {
            // Standard error may be the same full pipe.
            let _ = thread::Builder::new().spawn(notice);
        }
        thread::sleep(Duration::from_millis(50));
    }
}
