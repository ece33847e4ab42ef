//! The device's clock, read by timestamp queries that are queued between other commands.

use std::collections::VecDeque;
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
}

impl Clock {
    /// Tries the clock, or says why there is none.
    pub(crate) fn new(gl: &Rc<Gl>) -> Result<Self, &'static str> {
        if !gl.capabilities.timer_queries {
            return Err("this OpenGL ES device lacks GL_EXT_disjoint_timer_query");
        }
        let mut clock = Self {
            gl: gl.clone(),
            queued: VecDeque::new(),
            spare: Vec::new(),
        };
        // A driver may have the queries and a counter of no bits.
        match gl.attempt(0, "reading the clock", || {
            clock
                .ask()
                .and(clock.has_jumped())
                .and_then(|_| clock.take())
        }) {
            Ok(1..) => Ok(clock),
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

    /// Whether the next `count` readings, at least one, can be taken without waiting.
    pub(crate) fn has(&self, count: usize) -> Result<bool, Error> {
        let gl = self.answering()?;
        let Some(&last) = self.queued.get(count - 1) else {
            return Ok(false);
        };
        // SAFETY: the context is current, and the query has been issued.
        Ok(unsafe { gl.get_query_parameter_u32(last, glow::QUERY_RESULT_AVAILABLE) } != 0)
    }

    /// Waits for the next reading, in nanoseconds.
    pub(crate) fn take(&mut self) -> Result<u64, Error> {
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
    pub(crate) fn has_jumped(&self) -> Result<bool, Error> {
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
