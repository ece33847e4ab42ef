//! What kernels print. A task logs each line's site and values in the state buffer, and the host formats them.

use std::fmt;

use super::{Halt, Launch};
use crate::backend::engine::Engine;

impl Launch<'_> {
    /// Prints from the host, unless a task that came first has panicked, and so ended the kernel.
    pub fn print(&mut self, site: usize, words: &[u32]) -> Result<(), Halt> {
        self.catch_up()?;
        self.engine.print(&self.kernel.table.sites[site], words);
        Ok(())
    }

    /// Empties the log, whose first word counts those after it. It halts if a task has panicked, so the task that
    /// prints need not look at the panic record, and one iteration's panic does not silence those before it.
    pub fn start_log(&mut self, log: u32) -> Result<(), Halt> {
        self.catch_up()?;
        self.engine
            .clear_state_word(log)
            .map_err(|error| self.halt(error))
    }

    /// Waits, and prints the lines that start within `room` words, even if the task has panicked.
    pub fn print_log(&mut self, log: u32, room: usize) -> Result<(), Halt> {
        let mut used = [0];
        self.engine
            .peek_state(log, &mut used)
            .map_err(|error| self.halt(error))?;
        let mut words = vec![0; used[0].min(self.kernel.table.state_words - log - 1) as usize];
        self.engine
            .peek_state(log + 1, &mut words)
            .map_err(|error| self.halt(error))?;

        let mut at = 0;
        let sites = self.kernel.table.sites;
        while let Some(&site) = words.get(at).filter(|_| at < room)
            && let Some(line) = sites
                .get(site as usize)
                .and_then(|site| words.get(at + 1..at + 1 + site.words))
        {
            self.engine.print(&sites[site as usize], line);
            at += 1 + line.len();
        }
        Ok(())
    }
}

/// Something whose `Debug` is this function.
pub fn shown(write: impl Fn(&mut fmt::Formatter<'_>) -> fmt::Result) -> impl fmt::Debug {
    struct Shown<F>(F);

    impl<F: Fn(&mut fmt::Formatter<'_>) -> fmt::Result> fmt::Debug for Shown<F> {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            self.0(f)
        }
    }

    Shown(write)
}
