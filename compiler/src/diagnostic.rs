//! Places in the user's source, and the errors that point at them.

/// A stretch of source. Stable Rust cannot join spans, so it is kept as its first and last token.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub first: proc_macro2::Span,
    pub last: proc_macro2::Span,
}

impl Span {
    pub fn to(self, end: impl Into<Span>) -> Span {
        Span {
            first: self.first,
            last: end.into().last,
        }
    }

    pub fn file(self) -> String {
        self.first.file()
    }

    pub fn line(self) -> u32 {
        self.first.start().line as u32
    }

    pub fn last_line(self) -> u32 {
        self.last.end().line as u32
    }

    /// Counted from 1, as in a panic's message.
    pub fn column(self) -> u32 {
        self.first.start().column as u32 + 1
    }
}

impl std::fmt::Display for Span {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file(), self.line(), self.column())
    }
}

impl From<proc_macro2::Span> for Span {
    fn from(token: proc_macro2::Span) -> Span {
        Span {
            first: token,
            last: token,
        }
    }
}

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// What is wrong, where, and what to write instead.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub span: Span,
    pub message: String,
    /// The code is not valid Rust, or its fault was reported where it is defined. A second message would be
    /// noise, so this one shows only if the build gets as far as generating code all the same.
    pub reported_elsewhere: bool,
}

impl Diagnostic {
    pub fn new(
        span: impl Into<Span>,
        message: impl Into<String>,
        help: impl AsRef<str>,
    ) -> Diagnostic {
        let message = format!("{}\n= help: {}", message.into(), help.as_ref());
        Diagnostic {
            span: span.into(),
            message,
            reported_elsewhere: false,
        }
    }

    pub fn reported_elsewhere(span: impl Into<Span>, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            span: span.into(),
            message: message.into(),
            reported_elsewhere: true,
        }
    }

    pub fn note(mut self, note: impl AsRef<str>) -> Diagnostic {
        self.message = format!("{}\n= note: {}", self.message, note.as_ref());
        self
    }
}
