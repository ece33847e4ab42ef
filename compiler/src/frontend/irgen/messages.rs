//! What `panic!` and `println!` say. The device hands over the values, and the host formats them.

use super::{Builder, Flow, UNIT};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{Expr, Format};
use crate::ir::Stream;
use crate::ir::{Kind, Message, Value};
use crate::limits;
use crate::types::{Scalar, Ty};

impl Builder<'_> {
    pub fn panic(&mut self, format: &Format, span: Span) -> Flow {
        let message = self.message(format, limits::PANIC_ARGUMENT_WORDS, span)?;
        let never = self.values().bool(false);
        self.go(Kind::Check(never, message), span)
    }

    pub fn print(&mut self, stream: Stream, format: &Format, span: Span) -> Flow {
        self.counts.for_tasks += 1;
        let message = self.message(format, limits::PRINT_ARGUMENT_WORDS, span)?;
        self.emit(Kind::Print(stream, message), span);
        Ok(UNIT)
    }

    fn message(&mut self, format: &Format, room: u32, span: Span) -> Flow<Message> {
        let mut arguments = Vec::new();
        for (index, argument) in format.arguments.iter().enumerate() {
            arguments.push(self.shown(argument)?);
            let ty = self.ty(arguments[index]);
            let opening = format!("{{{index}:");
            let mut styles = format
                .text
                .split(&opening)
                .skip(1)
                .filter_map(|rest| rest.split('}').next());
            styles.try_for_each(|style| check_style(&ty, style, argument.span))?;
        }
        let words = |builder: &Self, values: &[Value]| {
            values
                .iter()
                .map(|value| builder.ty(*value).words())
                .sum::<u32>()
        };
        let Some(spare) = room.checked_sub(words(self, &arguments)) else {
            let message = format!("this message shows more than {room} scalars");
            return Err(Diagnostic::new(
                span,
                message,
                "show only the elements or fields that matter",
            )
            .into());
        };
        let compared = format
            .compared
            .iter()
            .map(|side| self.shown(side))
            .collect::<Flow<Vec<_>>>()?;
        let mut text = format.text.clone();
        if !compared.is_empty()
            && words(self, &compared) <= spare
            && derives_debug(&self.ty(compared[0]))
        {
            text += &format!(
                "\n  left: {{{}:?}}\n right: {{{}:?}}",
                arguments.len(),
                arguments.len() + 1
            );
            arguments.extend(compared);
        }
        Ok(Message::with(&text, &arguments))
    }

    fn shown(&mut self, argument: &Expr) -> Flow<Value> {
        if let Ty::Slice(_) | Ty::Vec(_) = self.type_of(argument).without_refs() {
            return Err(Diagnostic::new(
                argument.span,
                "a kernel cannot show a slice",
                "show its elements in a loop",
            )
            .into());
        }
        let val = self.expr(argument)?;
        Ok(self
            .dereferenced(val, argument.span)
            .and_then(|val| self.all_bits(val, argument.span))?)
    }
}

/// `style` is what follows the colon in `{:..}`.
fn check_style(ty: &Ty, style: &str, span: Span) -> Result<()> {
    let letter = style
        .chars()
        .last()
        .filter(|last| last.is_alphabetic() || *last == '?');
    let fits = match (letter, ty.as_scalar()) {
        (Some('p'), _) => {
            return Err(Diagnostic::new(
                span,
                "a kernel cannot show an address",
                "show an index",
            ));
        }
        (Some('?'), _) => derives_debug(ty),
        (Some('x' | 'X' | 'b' | 'o'), Some(scalar)) => scalar.is_integer(),
        (Some('e' | 'E'), Some(scalar)) => scalar != Scalar::Bool,
        (letter, _) => letter.is_none() && ty.lane().is_some(),
    };
    if fits {
        return Ok(());
    }
    let help = "show its fields; or put #[derive(Debug)] below #[device], and write `{:?}`";
    let error = Diagnostic::new(
        span,
        format!("a kernel cannot see how `{ty}` is shown"),
        help,
    );
    // Only an `impl` of the user's could make this valid Rust.
    Err(Diagnostic {
        reported_elsewhere: letter != Some('?') && !matches!(ty, Ty::Struct(_)),
        ..error
    })
}

fn derives_debug(ty: &Ty) -> bool {
    match ty {
        Ty::Struct(own) if !own.definition.derives.debug => false,
        Ty::Array(element, _) => derives_debug(element),
        _ => ty.parts().all(|part| derives_debug(&part)),
    }
}
