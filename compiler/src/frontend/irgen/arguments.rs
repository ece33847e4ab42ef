//! A kernel's arguments: values from the host, and buffers.

use super::places::Loc;
use super::{Builder, UNIT, Val};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{Type, TypeKind};
use crate::frontend::typeck::Def;
use crate::ir::{Op, Place, Root};
use crate::types::{Scalar, Ty};

impl Builder<'_> {
    pub fn kernel_arguments(&mut self, def: &Def) -> Result<Vec<Val>> {
        let signature = self.world.signature(def, def.item().name.span)?;
        let function = def.function().expect("it has a signature");
        if !signature.result.is_data() && !signature.result.is_unit() {
            let help = "return values, and leave long results in a `&mut [T]`";
            return Err(Diagnostic::new(
                function.result.span,
                "a kernel cannot return this type",
                help,
            ));
        }
        let mut words = 0;
        let mut params = Vec::new();
        for (index, ((pattern, written), ty)) in
            function.params.iter().zip(&signature.params).enumerate()
        {
            check_spelling(written, ty)?;
            params.push((
                index,
                pattern
                    .name()
                    .map_or_else(|| format!("argument{index}"), String::from),
                written,
                words,
            ));
            words += ty.without_refs().words();
        }
        // The runtime lists the buffers that arguments hold after the slices.
        let holds_buffers = |ty: &Ty| !matches!(ty, Ty::Slice(_)) && ty.holds_buffers();
        params.sort_by_key(|(index, ..)| holds_buffers(signature.params[*index].without_refs()));
        let mut arguments = vec![UNIT; params.len()];
        for (index, name, written, mut words) in params {
            arguments[index] = match (&signature.params[index], &written.kind) {
                (Ty::Ref(target), kind) if !matches!(**target, Ty::Slice(_)) => {
                    let val = self.argument(&name, target, &mut words, written.span)?;
                    let is_mutable = matches!(kind, TypeKind::Ref { mutable: true, .. });
                    Val::Ref(
                        if is_mutable {
                            Loc::Fixed(val)
                        } else {
                            Loc::Temp(val)
                        }
                        .into(),
                    )
                }
                (ty, _) => self.argument(&name, ty, &mut words, written.span)?,
            };
        }
        Ok(arguments)
    }

    /// `words` counts those of the values so far.
    fn argument(&mut self, name: &str, ty: &Ty, words: &mut u32, span: Span) -> Result<Val> {
        match (ty, ty.without_refs()) {
            _ if ty.is_data() => {
                *words += ty.words();
                Ok(Val::Data(self.values().op(
                    Op::Argument(*words - ty.words()),
                    ty.clone(),
                    &[],
                )))
            }
            (Ty::Ref(_) | Ty::Slice(_), Ty::Slice(element)) => {
                check_element(element, span)?;
                let buffer = self.program.new_buffer(name, Ty::clone(element), false);
                self.program.buffers[buffer].is_field = matches!(ty, Ty::Slice(_));
                let len = self.values().op(Op::Len(buffer), Ty::USIZE, &[]);
                self.values().set_name(len, &format!("{name}_len"));
                let whole = Loc::Place(Place {
                    root: Root::Buffer(buffer),
                    path: Vec::new(),
                });
                Ok(Val::Ref(
                    Loc::Slice {
                        of: whole.into(),
                        start: self.values().usize(0),
                        len,
                    }
                    .into(),
                ))
            }
            _ if ty.is_unit() => Ok(UNIT),
            _ if ty.holds_buffers() && borrows(ty) => {
                let message = format!(
                    "a kernel cannot take `{name}`, which holds both fields and references"
                );
                Err(Diagnostic::new(
                    span,
                    message,
                    "let the struct own its fields, and pass slices beside it",
                ))
            }
            _ if ty.holds_buffers()
                || (matches!(ty, Ty::Struct(_)) && ty.variants().is_empty()) =>
            {
                let part = |(part, index): (Ty, u32)| {
                    let name = match (ty, &part) {
                        (_, Ty::Slice(_)) => name.into(),
                        (Ty::Array(..), _) => format!("{name}[{index}]"),
                        _ => format!("{name}.{}", ty.part_name(index)),
                    };
                    self.argument(&name, &part, words, span)
                };
                ty.parts()
                    .zip(0..)
                    .map(part)
                    .collect::<Result<_>>()
                    .map(Val::Tuple)
            }
            (_, Ty::Closure(_)) => {
                let help = "call a #[device] function instead; a helper can take closures";
                Err(Diagnostic::new(
                    span,
                    "a kernel cannot take a closure from its caller",
                    help,
                ))
            }
            _ => {
                let help = match ty.without_refs().holds_buffers() {
                    true => "let the struct own its fields, and take it by `&` or `&mut`",
                    false => "a kernel takes values, `&[T]`, `&mut [T]` and structs of these",
                };
                Err(Diagnostic::new(
                    span,
                    format!("a kernel cannot take `{name}` as `{ty}`"),
                    help,
                ))
            }
        }
    }
}

/// The launcher is written before types are known, so it has to see from their spelling what to take for each.
fn check_spelling(written: &Type, ty: &Ty) -> Result<()> {
    let (inner, mutable) = match &written.kind {
        TypeKind::Ref { mutable, target } => (&**target, *mutable),
        _ => (written, false),
    };
    let (message, help): (String, String) = match (ty.without_refs(), &inner.kind) {
        (Ty::Slice(_), TypeKind::Slice(_)) => return Ok(()),
        (Ty::Vec(element), _) => (
            "a kernel cannot take a `Vec` from its caller".into(),
            format!("take `&[{element}]` or `&mut [{element}]`; callers pass a buffer"),
        ),
        (Ty::Slice(_), _) => (
            "a kernel cannot take a slice under another name".into(),
            "write `&[T]` or `&mut [T]`".into(),
        ),
        (target, _) if target.holds_buffers() => return Ok(()),
        (target @ Ty::Struct(_), _) if mutable && !target.is_data() => (
            format!("a kernel cannot take `{target}` by `&mut`"),
            "take it by value; its `&mut` slices can be written all the same".into(),
        ),
        (target, _) if mutable => (
            format!("a kernel cannot take `{target}` by `&mut`"),
            "take it by value, and return what it should hand back".into(),
        ),
        (Ty::Struct(own), TypeKind::Path(path))
            if borrows(ty.without_refs()) && !path.has_lifetime =>
        {
            let name = &own.definition.name;
            let arguments: String = own
                .arguments
                .iter()
                .map(|argument| format!(", {argument}"))
                .collect();
            (
                format!("`{name}` holds slices, which its spelling here does not show"),
                format!(
                    "write `{name}<'_{arguments}>`; callers pass a `vitric::OnDevice::<{}> {{ .. }}` with buffers in it",
                    ty.without_refs()
                ),
            )
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::new(written.span, message, help))
}

fn borrows(ty: &Ty) -> bool {
    match ty {
        Ty::Struct(_) => !ty.is_data() && ty.parts().any(|part| borrows(&part)),
        _ => matches!(ty, Ty::Ref(_)),
    }
}

fn check_element(element: &Ty, span: Span) -> Result<()> {
    fn lacks_layout(ty: &Ty) -> bool {
        match ty {
            Ty::Array(element, _) => lacks_layout(element),
            _ => {
                matches!(ty, Ty::Tuple(_))
                    || !ty.variants().is_empty()
                    || ty.parts().any(|part| lacks_layout(&part))
            }
        }
    }
    // Only `repr(packed)` lets a scalar straddle two words. Two elements show the stride too.
    let is_aligned = |element: &Ty| {
        let mut sizes = element
            .scalars()
            .repeat(2)
            .into_iter()
            .map(|scalar| scalar.width() / 8);
        sizes
            .try_fold(0, |at, size| (at % size.min(4) == 0).then_some(at + size))
            .is_some()
    };
    let help = match element
        .scalars()
        .into_iter()
        .find_map(Scalar::unfit_for_buffers)
    {
        Some(help) => help,
        None if element.words() == 0 || lacks_layout(element) => {
            "use a #[device(pod)] struct or an array"
        }
        None if !is_aligned(element) => {
            "put its widest fields first, and fill its size up to a multiple of theirs"
        }
        None => return Ok(()),
    };
    Err(Diagnostic::new(
        span,
        format!("a buffer cannot hold `{element}`"),
        help,
    ))
}
