use std::io::{IsTerminal, stderr};
use std::time::Instant;

/// Names each step on standard error. A terminal shows only the latest.
pub struct Progress {
    start: Instant,
    step: usize,
    steps: usize,
}

impl Progress {
    pub fn new(steps: usize) -> Self {
        let start = Instant::now();
        Self {
            start,
            step: 0,
            steps,
        }
    }

    pub fn begin(&mut self, name: &str) {
        self.step += 1;
        let (step, steps, seconds) = (self.step, self.steps, self.start.elapsed().as_secs());
        if step > 1 && stderr().is_terminal() {
            eprint!("\x1b[F\x1b[K");
        }
        eprintln!(
            "[{step:2}/{steps}] {}:{:02} {name}",
            seconds / 60,
            seconds % 60
        );
    }
}
