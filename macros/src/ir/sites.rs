//! Numbers the places where a kernel can panic, for its shaders and its host program alike.

use std::collections::HashMap;
use std::rc::Rc;

use crate::diagnostic::Span;

#[derive(Default)]
pub struct Sites {
    pub list: Vec<(Rc<str>, Span)>,
    numbers: HashMap<(Rc<str>, String, u32, u32), usize>,
}

impl Sites {
    pub fn number(&mut self, message: &Rc<str>, span: Span) -> usize {
        *self.numbers.entry((message.clone(), span.file(), span.line(), span.column())).or_insert_with(|| {
            self.list.push((message.clone(), span));
            self.list.len() - 1
        })
    }
}
