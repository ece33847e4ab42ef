//! Numbers the places where a kernel can panic or print, for its shaders and its host program alike.

use std::rc::Rc;

use super::{Message, MessageKind, Stream, Values};
use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::types::Ty;

/// What the host needs to turn a message's words into text.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Site {
    pub kind: MessageKind,
    pub format: Rc<str>,
    pub types: Vec<Ty>,
    /// `None` for a panic.
    pub stream: Option<Stream>,
}

#[derive(Default)]
pub struct Sites {
    pub list: Vec<(Site, Span)>,
    numbers: HashMap<(Site, String, u32, u32), usize>,
}

impl Sites {
    pub fn number(
        &mut self,
        values: &Values,
        message: &Message,
        stream: Option<Stream>,
        span: Span,
    ) -> usize {
        let types = message
            .arguments
            .iter()
            .map(|argument| values[*argument].ty.clone())
            .collect();
        let site = Site {
            kind: message.kind,
            format: message.format.clone(),
            types,
            stream,
        };
        *self
            .numbers
            .entry((site.clone(), span.file(), span.line(), span.column()))
            .or_insert_with(|| {
                self.list.push((site, span));
                self.list.len() - 1
            })
    }
}
