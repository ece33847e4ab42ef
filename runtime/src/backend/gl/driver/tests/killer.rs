//! The part of the spy that stands in for a watchdog. It kills work, sets no error flag, and lets later work run.

/// The commands that give the GPU work.
const WORK: [&str; 9] = [
    "glDispatchCompute",
    "glDispatchComputeIndirect",
    "glDrawArrays",
    "glCopyBufferSubData",
    "glBufferSubData",
    "glTexSubImage2D",
    "glClearBufferuiv",
    "glClearBufferfv",
    "glReadPixels",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kill {
    /// A dispatch or a draw does nothing. With points go the draws after them to the same framebuffer.
    Whole,
    /// A dispatch loses its last groups, and a draw its first column.
    Part,
    /// A command does nothing, and nor does any other up to the next flush.
    Submission,
    /// The same, and the driver says so if it is asked.
    Reset,
}

impl Kill {
    pub(super) fn can_strike(self, function: &str) -> bool {
        match self {
            Self::Whole => WORK[..3].contains(&function),
            Self::Part => ["glDispatchCompute", "glDrawArrays"].contains(&function),
            Self::Submission | Self::Reset => true,
        }
    }
}

#[derive(Default)]
pub(super) struct Killer {
    /// The commands so far that were work, each with its first argument: a dispatch's groups, or what a draw draws.
    pub(super) work: Vec<(&'static str, u32)>,
    /// With the position among those of the one that it strikes.
    kill: Option<(usize, Kill)>,
    /// The function up to which all work is dropped.
    drops_until: Option<&'static str>,
    was_reset: bool,
}

impl Killer {
    pub(super) fn new(kill: Option<(usize, Kill)>) -> Self {
        Self {
            kill,
            ..Self::default()
        }
    }

    /// What a call answers in the driver's place, if it is not to get there.
    pub(super) fn answer(&mut self, name: &'static str, arguments: &mut [usize]) -> Option<usize> {
        let due = self.kill.filter(|(at, _)| *at == self.work.len());
        let due = due.map(|(_, kill)| kill);
        self.drops_until
            .take_if(|end| [*end, "glFlush"].contains(&name));
        if name.starts_with("glGetGraphicsResetStatus") && std::mem::take(&mut self.was_reset) {
            return Some(glow::GUILTY_CONTEXT_RESET as usize);
        }
        // Each draw sets its viewport.
        if name == "glViewport" && due == Some(Kill::Part) {
            arguments[0] += 1;
            arguments[2] = (arguments[2] as u32).saturating_sub(1) as usize;
        }
        if !WORK.contains(&name) {
            return None;
        }
        self.work.push((name, arguments[0] as u32));
        let draws_points = name == "glDrawArrays" && arguments[0] as u32 == glow::POINTS;
        match due {
            Some(Kill::Submission | Kill::Reset) => self.drops_until = Some("glFlush"),
            Some(_) if draws_points => self.drops_until = Some("glBindFramebuffer"),
            Some(Kill::Part) if name == "glDispatchCompute" => arguments[0] -= 1,
            _ => {}
        }
        self.was_reset |= due == Some(Kill::Reset);
        (self.drops_until.is_some() || due == Some(Kill::Whole)).then_some(0)
    }
}
