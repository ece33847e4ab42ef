//! The device's clock, read by timestamp queries that are queued between other commands.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use glow::HasContext;

use super::state::Target;
use super::{Gl, Object};
use crate::Error;
use crate::backend::gl::context::Api;

/// From `EXT_disjoint_timer_query`. glow has no name for it.
const GPU_DISJOINT: u32 = 0x8FBB;

/// Readings come back in the order in which they were asked for.
pub(crate) struct Clock {
    gl: Rc<Gl>,
    queued: VecDeque<glow::Query>,
    spare: Vec<glow::Query>,
    /// How many of the oldest intervals were under way when the clock jumped.
    spoilt: usize,
}

impl Clock {
    pub(crate) fn new(gl: &Rc<Gl>) -> Self {
        Self {
            gl: gl.clone(),
            queued: VecDeque::new(),
            spare: Vec::new(),
            spoilt: 0,
        }
    }

    /// Tries the clock, or says why there is none. It takes a context guard of its own.
    pub(crate) fn start(&mut self) -> Result<(), &'static str> {
        let gl = self.gl.clone();
        if !gl.capabilities.timer_queries {
            return Err("this OpenGL ES device lacks GL_EXT_disjoint_timer_query");
        }
        let read = || self.ask().and(self.has_jumped()).and_then(|_| self.take());
        // A driver may have the queries and a counter of no bits.
        match gl
            .guard()
            .and_then(|_guard| gl.attempt(0, "reading the clock", read))
        {
            Ok(1..) => Ok(()),
            _ => Err("this driver's timer queries give no timestamps"),
        }
    }

    /// Queues a reading, for the moment when all earlier commands are done.
    pub(crate) fn ask(&mut self) -> Result<(), Error> {
        let gl = self.gl.current()?;
        // SAFETY: the context is current and has timer queries.
        unsafe {
            let query = self
                .spare
                .pop()
                .map_or_else(|| gl.create_query(), Ok)
                .map_err(|_| self.gl.failure("reading the clock"))?;
            gl.query_counter(query, glow::TIMESTAMP);
            self.queued.push_back(query);
        }
        Ok(())
    }

    /// Takes the oldest pairs of readings: all if it `waits`, and else those that have been made. An interval is `None`
    /// if the clock may have jumped within it.
    pub(crate) fn take_intervals(&mut self, waits: bool) -> Result<Vec<Option<Range<u64>>>, Error> {
        if waits {
            // Killed work leaves readings too.
            self.gl.finish()?;
        }
        let mut intervals = Vec::new();
        while self.queued.len() >= 2 && (waits || self.has_pair()?) {
            let interval = self.take()?..self.take()?;
            intervals.push((self.spoilt == 0).then_some(interval));
            self.spoilt = self.spoilt.saturating_sub(1);
        }
        if self.has_jumped()? {
            intervals.fill(None);
            self.spoilt = self.queued.len() / 2;
        }
        Ok(intervals)
    }

    /// Whether the next two readings can be taken without waiting.
    fn has_pair(&self) -> Result<bool, Error> {
        let gl = self.answering()?;
        let Some(&last) = self.queued.get(1) else {
            return Ok(false);
        };
        // SAFETY: the context is current, and the query has been issued.
        Ok(unsafe { gl.get_query_parameter_u32(last, glow::QUERY_RESULT_AVAILABLE) } != 0)
    }

    /// Waits for the next reading, in nanoseconds.
    fn take(&mut self) -> Result<u64, Error> {
        let query = self
            .queued
            .pop_front()
            .expect("a reading is asked for first");
        self.spare.push(query);
        let gl = self.answering()?;
        // SAFETY: the context is current, and the query has been issued.
        Ok(unsafe { gl.get_query_parameter_u64(query, glow::QUERY_RESULT) })
    }

    /// The functions, set to give a query's answer to the host.
    fn answering(&self) -> Result<&glow::Context, Error> {
        let gl = self.gl.current()?;
        if self.gl.capabilities.query_buffers {
            self.gl.bind_buffer(gl, Target::Query, None);
        }
        Ok(gl)
    }

    /// Whether something since the last call, such as a change of frequency, has spoilt readings. Only ES tells.
    fn has_jumped(&self) -> Result<bool, Error> {
        let gl = self.gl.current()?;
        // SAFETY: the context is current, and on ES it has the extension.
        Ok(self.gl.capabilities.api == Api::Embedded
            && unsafe { gl.get_parameter_i32(GPU_DISJOINT) } != 0)
    }
}

impl Drop for Clock {
    fn drop(&mut self) {
        self.queued
            .iter()
            .chain(&self.spare)
            .for_each(|query| self.gl.delete(Object::Query(*query)));
    }
}
