//! Whether printed lines have reached the reader of standard output.

use std::io::{self, Write};
use std::sync::Once;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::output::Output;
use crate::console::{self, Buffered, ClosedPipe};
use crate::interrupt;

/// No more lines are under way than the reader takes in this time, so a save has little to wait for.
const LEAD: Duration = Duration::from_millis(250);
const FIRST_STRIDE: u64 = 16;
/// A reader that holds us up for this long does not get to put off a signal.
const STALLED: Duration = Duration::from_secs(1);
const WORTH_A_NOTICE: Duration = Duration::from_secs(2);
/// Long enough for a reader that has had enough, as `head` has, to exit.
const TIME_TO_LEAVE: Duration = Duration::from_millis(100);
/// An output that has room takes so many bytes without blocking: `PIPE_BUF`, or the least it may be.
const PIECE: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };

pub struct Delivery {
    output: Output,
    /// How many lines to print before waiting for the reader.
    pub stride: u64,
    /// How many were printed since the last wait, and since when.
    under_way: Option<(u64, Instant)>,
}

impl Delivery {
    pub fn to(output: Output) -> Self {
        Self {
            output,
            stride: if output.queues() {
                FIRST_STRIDE
            } else {
                u64::MAX
            },
            under_way: None,
        }
    }

    /// Waits, if it must, before a record of `length` bytes goes into `out`. So a signal that a
    /// stalled reader cannot put off ends the process between two records.
    #[inline(always)]
    pub fn make_room(&self, out: &mut Buffered, length: usize) -> io::Result<()> {
        let held = out.buffer().len();
        if self.output.can_stall() && (held == 0 || held + length >= PIECE) {
            out.flush()?;
            self.wait_until(|pause| self.output.has_room_within(pause));
        }
        Ok(())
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
        self.wait_until(|pause| {
            let is_over = self.output.unread_bytes() == 0 || self.output.is_closed();
            // No event tells a writer that its pipe is empty.
            if !is_over {
                thread::sleep(pause);
            }
            is_over
        });
        // This comes last, as a socket's queue also empties when its reader leaves.
        ensure!(!self.output.is_closed(), ClosedPipe);
        Ok(())
    }

    /// `is_ready` may take the time that it is given. If the reader stalls, a signal ends the process.
    fn wait_until(&self, is_ready: impl Fn(Duration) -> bool) {
        let (since, mut pause) = (Instant::now(), Duration::from_micros(50));
        while !is_ready(pause) {
            pause = (2 * pause).min(Duration::from_millis(10));
            if since.elapsed() > STALLED {
                interrupt::deliver();
            }
            if since.elapsed() > WORTH_A_NOTICE {
                static NOTICE: Once = Once::new();
                let tell = || console::tell("waiting for standard output to be read");
                // Standard error may be the same full pipe.
                NOTICE.call_once(|| drop(thread::Builder::new().spawn(tell)));
            }
        }
    }
}
