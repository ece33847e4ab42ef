//! Place expressions, and what is done with them: reading, assigning and borrowing.

use std::rc::Rc;

use super::wide::{Wide, holds_usize};
use super::{Builder, Flow, UNIT, Val, not_data};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::ast::{Expr, ExprKind, Name};
use crate::frontend::typeck::Callee;
use crate::ir::{Kind, Message, Op, Place, Step, Value};

use crate::types::Ty;

/// Where something is.
#[derive(Clone)]
pub enum Loc {
    /// Nowhere in memory: an immutable local or a temporary.
    Temp(Val),
    Place(Place),
    /// In an argument that is behind `&mut` for the sake of its buffers. The caller would not see a change to the rest.
    Fixed(Val),
    /// The fields of a mutable tuple or struct that holds more than data.
    Parts(Vec<Loc>),

    /// Elements of a buffer or an array.
    Slice {
        of: Rc<Loc>,
        start: Value,
        len: Value,
    },
}

impl Builder<'_> {
    pub fn loc(&mut self, expr: &Expr) -> Flow<Loc> {
        Ok(match &expr.kind {
            ExprKind::Local(local) => self
                .frame()
                .locals
                .get(local)
                .cloned()
                .ok_or_else(|| not_data(expr.span))?,
            ExprKind::Deref(reference) => {
                super::patterns::dereference(Loc::Temp(self.expr(reference)?))
            }
            ExprKind::Field(base, name) => {
                let ty = self.type_of(base);
                let base = self.loc(base)?;
                self.field(base, ty.without_refs(), name)
            }
            ExprKind::Index(base, index) => {
                if let Some(Callee::Def(def)) = self.frame().types.callees.get(&expr.id).cloned() {
                    return self.indexed(&def, base, index, expr.span);
                }
                let base = self.loc(base)?;
                match &index.kind {
                    ExprKind::Range {
                        start,
                        end,
                        inclusive,
                    } => self.subslice(
                        base,
                        start.as_deref(),
                        end.as_deref(),
                        *inclusive,
                        expr.span,
                    )?,
                    _ => self
                        .expr(index)
                        .and_then(|index| Ok(self.checked_element(base, index, expr.span)?))?,
                }
            }
            _ => Loc::Temp(self.expr(expr)?),
        })
    }

    pub fn field(&mut self, base: Loc, ty: &Ty, name: &Name) -> Loc {
        self.project(
            base,
            Step::Part(
                ty.field(&name.text)
                    .expect("the type checker found this field"),
            ),
        )
    }

    /// Steps into what is behind any references.
    pub fn project(&mut self, base: Loc, step: Step) -> Loc {
        match (behind_references(base), step) {
            (Loc::Place(place), Step::Index(index)) => {
                let parts = self.program.type_of(&place).arity();
                let fixed = self.values().fixed(index).filter(|index| *index < parts);
                Loc::Place(place.then(fixed.map_or(step, Step::Part)))
            }
            (Loc::Place(place), _) => Loc::Place(place.then(step)),
            (Loc::Slice { of, start, .. }, Step::Index(index)) => {
                let index = self.values().binary(Op::Add, start, index);
                self.project(Loc::clone(&of), Step::Index(index))
            }
            (Loc::Fixed(whole), _) => match self.project(Loc::Temp(whole), step) {
                Loc::Temp(part) => Loc::Fixed(part),
                other => other,
            },
            (Loc::Temp(Val::Tuple(mut parts)), Step::Part(index)) => {
                Loc::Temp(parts.swap_remove(index as usize))
            }
            (Loc::Parts(mut parts), Step::Part(index)) => parts.swap_remove(index as usize),
            (Loc::Temp(Val::Data(whole)), _) => Loc::Temp(Val::Data(self.step_into(whole, step))),
            (Loc::Temp(Val::Wide(Wide { low, high })), _) => {
                let low = self.step_into(low, step);
                Loc::Temp(match holds_usize(&self.ty(low)) {
                    true => {
                        let high = self.step_into(high, step);
                        self.halves(low, high)
                    }
                    false => Val::Data(low),
                })
            }
            _ => unreachable!("the type checker allows no other step"),
        }
    }

    fn step_into(&mut self, whole: Value, step: Step) -> Value {
        match step {
            Step::Part(index) => self.values().part(whole, index),
            Step::Index(index) => {
                self.counts.guarded_reads += usize::from(self.values().bits(index).is_none());
                let ty = self.ty(whole).part(0);
                self.values().op(Op::Index, ty, &[whole, index])
            }
        }
    }

    /// The length of a slice, an array or a vector, and whether it is a vector.
    pub fn length(&mut self, of: &Loc) -> (Value, bool) {
        let ty = match behind_references(of.clone()) {
            Loc::Slice { len, .. } => return (len, false),
            Loc::Place(place) => self.program.type_of(&place),
            Loc::Temp(Val::Data(whole) | Val::Wide(Wide { low: whole, .. }))
            | Loc::Fixed(Val::Data(whole)) => self.ty(whole),
            other => {
                return (
                    self.values()
                        .usize(other.members().expect("nothing else has a length")),
                    false,
                );
            }
        };
        (
            self.values().usize(ty.arity()),
            matches!(ty, Ty::Vector(..)),
        )
    }

    pub fn checked_element(&mut self, base: Loc, index: Val, span: Span) -> Result<Loc> {
        let (len, is_vector) = self.length(&base);
        let all_bits = self.all_bits(index.clone(), span)?;
        let index = self.wide(index, span)?;
        let fits = self.fits(index.high);
        let is_within = self.values().test(Op::Lt, index.low, len);
        for (ok, shown) in [(fits, all_bits), (is_within, index.low)] {
            let panic = match is_vector {
                true => Message::bounds("index out of bounds", &[]),
                false => Message::bounds(
                    "index out of bounds: the len is {} but the index is {}",
                    &[len, shown],
                ),
            };
            self.check(ok, panic, span);
        }
        self.element(base, index.low, span)
    }

    /// An element at an index that is in range.
    pub fn element(&mut self, base: Loc, index: Value, span: Span) -> Result<Loc> {
        let Some(members) = base.members() else {
            return Ok(self.project(base, Step::Index(index)));
        };
        let index = self
            .values()
            .fixed(index)
            .ok_or_else(|| unknown_member(span))?;
        Ok(self.project(base, Step::Part(index.min(members - 1))))
    }

    fn subslice(
        &mut self,
        base: Loc,
        start: Option<&Expr>,
        end: Option<&Expr>,
        inclusive: bool,
        span: Span,
    ) -> Flow<Loc> {
        if base.members().is_some() {
            return Err(unknown_member(span).into());
        }
        let (len, _) = self.length(&base);
        let start = start
            .map_or(Ok(None), |start| self.value(start).map(Some))?
            .unwrap_or(self.values().usize(0));
        let given_end = end.map(|end| self.value(end)).transpose()?.unwrap_or(len);
        let mut require = |op, a, b, message: &str| {
            let ok = self.values().test(op, a, b);
            self.check(ok, Message::bounds(message, &[a, b]), span);
        };
        let within = if inclusive { Op::Lt } else { Op::Le };
        require(
            Op::Le,
            start,
            len,
            "range start index {} out of range for slice of length {}",
        );
        require(
            within,
            given_end,
            len,
            "range end index {} out of range for slice of length {}",
        );
        let extra = self.values().usize(inclusive.into());
        let end = self.values().binary(Op::Add, given_end, extra);
        let ordered = self.values().test(Op::Le, start, end);
        self.check(
            ordered,
            Message::bounds("slice index starts at {} but ends at {}", &[start, end]),
            span,
        );
        let len = self.values().binary(Op::Sub, end, start);
        Ok(self.slice(base, start, len))
    }

    /// Part of a slice or an array, known to lie within it.
    pub fn slice(&mut self, whole: Loc, start: Value, len: Value) -> Loc {
        match behind_references(whole) {
            Loc::Slice {
                of, start: outer, ..
            } => Loc::Slice {
                of,
                start: self.values().binary(Op::Add, outer, start),
                len,
            },
            array => Loc::Slice {
                of: array.into(),
                start,
                len,
            },
        }
    }

    /// Records in a piece's start that it is the chunk at `position` of the `whole`, which shares nothing with the others.
    pub fn as_chunk(&mut self, piece: Loc, whole: &Loc, position: Value, size: Value) -> Loc {
        let origin = match behind_references(whole.clone()) {
            Loc::Slice { start, .. } => start,
            _ => self.values().usize(0),
        };
        match piece {
            Loc::Slice { of, start, len } if matches!(*of, Loc::Place(_)) => {
                let start =
                    self.values()
                        .op(Op::Chunk, Ty::USIZE, &[start, position, size, origin]);
                Loc::Slice { of, start, len }
            }
            other => other,
        }
    }

    pub fn read(&mut self, loc: Loc, span: Span) -> Result<Val> {
        match loc {
            Loc::Temp(val) | Loc::Fixed(val) => Ok(val),
            Loc::Place(place) => Ok(self.fetch(place, span).into()),
            Loc::Parts(parts) => parts
                .into_iter()
                .map(|part| self.read(part, span))
                .collect::<Result<_>>()
                .map(Val::Tuple),
            Loc::Slice { .. } => Err(not_data(span)),
        }
    }

    pub fn load(&mut self, place: Place, span: Span) -> Value {
        let value = self.program.values.bind(self.program.type_of(&place));
        self.emit(Kind::Load(value, place), span);
        value
    }

    pub fn dereferenced(&mut self, val: Val, span: Span) -> Result<Val> {
        self.read(behind_references(Loc::Temp(val)), span)
    }

    pub fn write(&mut self, loc: Loc, val: Val, span: Span) -> Result<()> {
        if let Loc::Parts(parts) = loc {
            return parts.into_iter().zip(0..).try_for_each(|(part, index)| {
                let new = self.project(Loc::Temp(val.clone()), Step::Part(index));
                self.read(new, span)
                    .and_then(|new| self.write(part, new, span))
            });
        }
        if let Loc::Fixed(_) = loc {
            let message =
                "of what it takes by `&mut`, a kernel can change only the elements of fields";
            return Err(Diagnostic::new(
                self.site(span),
                message,
                "return the new value, or swap fields on the host",
            ));
        } else if let Val::Vec(_) = val {
            let help = "use `mem::swap` on the two, or `copy_from_slice`";
            return Err(Diagnostic::new(
                span,
                "a kernel cannot assign one `Vec` to another",
                help,
            ));
        }
        let Some(value) = self.exact_unless_unit(val, span)? else {
            return Ok(());
        };
        let Loc::Place(place) = loc else {
            return Err(not_data(span));
        };
        if self.program.type_of(&place) != self.ty(value.low) {
            return Err(Diagnostic::reported_elsewhere(
                span,
                "this assigns a value of another type",
            ));
        }
        self.keep(place, value, span)
    }

    /// Assigns to a place, or part by part to a tuple or array of places.
    pub fn assign(&mut self, target: &Expr, val: Val) -> Flow {
        match &target.kind {
            ExprKind::Discard => {}
            ExprKind::Tuple(targets) | ExprKind::Array(targets) => {
                for (target, index) in targets.iter().zip(0..) {
                    let part = self.project(Loc::Temp(val.clone()), Step::Part(index));
                    self.read(part, target.span)
                        .map_err(Into::into)
                        .and_then(|part| self.assign(target, part))?;
                }
            }
            _ => self
                .loc(target)
                .and_then(|loc| Ok(self.write(loc, val, target.span)?))?,
        }
        Ok(UNIT)
    }

    pub fn borrow(&mut self, loc: Loc, mutable: bool, span: Span) -> Result<Val> {
        Ok(Val::Ref(match loc {
            Loc::Temp(val) if mutable => self.changeable("temporary", val, span)?.into(),
            loc => loc.into(),
        }))
    }
}

impl Loc {
    /// The length, if it is an array of what exists at compile time alone, such as fields.
    pub fn members(&self) -> Option<u32> {
        match behind_references(self.clone()) {
            Loc::Temp(Val::Tuple(members)) | Loc::Fixed(Val::Tuple(members)) => {
                Some(members.len() as u32)
            }
            Loc::Parts(members) => Some(members.len() as u32),
            _ => None,
        }
    }
}

pub fn unknown_member(span: Span) -> Diagnostic {
    let help = "index it with a constant, or in a loop over the array or over `grid.axes()`";
    Diagnostic::new(
        span,
        "a kernel cannot choose from an array of fields while it runs",
        help,
    )
}

pub fn behind_references(loc: Loc) -> Loc {
    match loc {
        Loc::Temp(Val::Ref(target) | Val::Vec(target)) | Loc::Fixed(Val::Ref(target)) => {
            behind_references(Loc::clone(&target))
        }
        loc => loc,
    }
}
