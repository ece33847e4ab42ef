//! The intrinsics of Vitric's own library. The runtime's `grid::intrinsics` declares them, and says what each means.

use super::iterators::Manner;
use super::places::{Loc, behind_references};
use super::{Builder, Flow, UNIT, Val};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::frontend::typeck::Def;
use crate::ir::{Function, MessageKind, Op, Place, Root, Step, Value};
use crate::types::{Scalar, Struct, Ty};

impl Builder<'_> {
    /// `ty` is the result's type.
    pub fn own_intrinsic(&mut self, def: &Def, arguments: Vec<Val>, ty: &Ty, span: Span) -> Flow {
        let name = def.item().name.text.as_str();
        match name {
            "element" | "element_mut" | "element_or" => {
                return Ok(Val::Ref(Loc::Place(self.visited(&arguments, span)?).into()));
            }
            "unchecked" => return Ok(self.unchecked(&arguments, span)?),
            "make_room" | "forget_overflow" => return Ok(UNIT),
            "check_room" => {
                return Ok(Val::Data(self.room(MessageKind::Full, &arguments, span)?));
            }
            "check_room_soon" => return Ok(self.check_room_soon(&arguments, span)?),
            "afterwards" | "snapshot" | "outside_parallel_loops" => {
                return self.around_loop(name, arguments, span);
            }
            _ if name.ends_with("word") => return Ok(self.directory_word(name, &arguments, span)?),
            _ => {}
        }
        let arguments = arguments
            .into_iter()
            .map(|argument| self.data(argument, span))
            .collect::<Result<Vec<_>>>()?;
        Ok(Val::Data(match (name, &arguments[..]) {
            ("unrolled", &[count]) => {
                return Ok(Val::Iter(self.positions_in(Manner::Unrolled, count).into()));
            }
            ("in_order", &[count]) => {
                return Ok(Val::Iter(self.positions_in(Manner::InOrder, count).into()));
            }
            ("is_known", &[condition]) => {
                let is_true = self.values().bits(condition) == Some(1);
                self.values().bool(is_true)
            }
            ("is_in_order", _) => {
                let is_in_order = self.context.level.is_none();
                self.values().bool(is_in_order)
            }
            ("empty_sum", _) if !ty.scalars().into_iter().all(Scalar::is_float) => {
                let message = format!("only floats can be interpolated, and `{ty}` holds more");
                return Err(Diagnostic::new(
                    self.site(span),
                    message,
                    "keep the floats in a field of their own",
                )
                .into());
            }
            ("zeroed" | "empty_sum", _) => self.zero(ty.clone()),
            ("add_scaled", &[sum, term, weight]) => self.add_scaled(sum, term, weight),
            ("reflected", &[value, axes]) => self.reflected(value, axes),
            _ => unreachable!("there is no intrinsic `{name}`"),
        }))
    }

    /// The place for some elements, a `Visit`, and perhaps a trip and the function that goes beyond the walls.
    pub fn visited(&mut self, arguments: &[Val], span: Span) -> Result<Place> {
        let buffer = buffer_of(&arguments[0]).expect("elements are all of a buffer");
        let visit = self.data(arguments[1].clone(), span)?;
        let mut operands = self.values().scalars(visit);
        let mut beyond = None;
        if let [elements, _, trip, Val::Function(def)] = arguments {
            let trip = self.data(trip.clone(), span)?;
            operands.push(trip);
            beyond = Some(self.beyond(def, buffer, elements, self.ty(trip), span)?);
        }
        let index = self
            .values()
            .op(Op::Point { buffer, beyond }, Ty::USIZE, &operands);
        Ok(Place {
            root: Root::Buffer(buffer),
            path: vec![Step::Index(index)],
        })
    }

    /// It is built once for a buffer, and copied to each load that needs it once the dependence test is done.
    fn beyond(
        &mut self,
        def: &Def,
        buffer: usize,
        elements: &Val,
        trip: Ty,
        span: Span,
    ) -> Result<usize> {
        let key = (buffer, def.clone());
        if !self.beyond.contains_key(&key) {
            let trip = self.values().bind(trip);
            let body = self.function_body(def, vec![elements.clone(), Val::Data(trip)], span)?;
            let name = def.item().name.text.clone();
            let result = Some(self.program.buffers[buffer].element.clone());
            self.program.functions.push(Function {
                captures: Vec::new(),
                name,
                params: vec![trip],
                result,
                body,
            });
            self.beyond
                .insert(key.clone(), self.program.functions.len() - 1);
        }
        Ok(self.beyond[&key])
    }

    /// What `==` looks at in a `grid::Point`, as that type's `identity` gives it to the host.
    pub fn identity_of_point(&mut self, point: Value, ty: &Struct) -> Value {
        let values = self.values();
        let [home, offset, finest, level, site] = ["home", "offset", "finest", "level", "site"]
            .map(|name| {
                let index = ty
                    .fields
                    .iter()
                    .position(|(field, _)| field == name)
                    .expect("a point has this field");
                values.part(point, index as u32)
            });
        let mut parts = vec![finest, level, site];
        for axis in 0..values[home].ty.arity() {
            let [home, offset] = [home, offset].map(|whole| values.part(whole, axis));
            let home = values.cast(home, Scalar::I32);
            parts.push(values.binary(Op::Add, home, offset));
        }
        let ty = Ty::Tuple(parts.iter().map(|part| values[*part].ty.clone()).collect());
        values.op(Op::Compose, ty, &parts)
    }

    fn add_scaled(&mut self, sum: Value, term: Value, weight: Value) -> Value {
        let ty = self.ty(sum);
        match ty.lane() {
            Some(lane) if lane.is_float() => {
                let values = self.values();
                let weight = values.cast(weight, lane);
                let scaled = values.binary(Op::Mul, term, weight);
                values.binary(Op::Add, sum, scaled)
            }
            _ if !ty.scalars().into_iter().any(Scalar::is_float) => sum,
            _ => self.by_parts(ty, |builder, index| {
                let [sum, term] = [sum, term].map(|whole| builder.values().part(whole, index));
                builder.add_scaled(sum, term, weight)
            }),
        }
    }

    fn reflected(&mut self, value: Value, axes: Value) -> Value {
        fn holds(ty: &Ty, vector: &Ty) -> bool {
            ty == vector || (ty.lane().is_none() && ty.parts().any(|part| holds(&part, vector)))
        }
        let ty = self.ty(value);
        let vector = Ty::Vector(Scalar::F32, self.ty(axes).arity());
        if !holds(&ty, &vector) {
            return value;
        }
        self.by_parts(ty.clone(), |builder, index| {
            let values = builder.values();
            let part = values.part(value, index);
            if ty != vector {
                return builder.reflected(part, axes);
            }
            let is_flipped = values.part(axes, index);
            let negated = values.unary(Op::Neg, part);
            values.select(is_flipped, negated, part)
        })
    }

    fn by_parts(&mut self, ty: Ty, mut part: impl FnMut(&mut Self, u32) -> Value) -> Value {
        let parts = Vec::from_iter((0..ty.arity()).map(|index| part(self, index)));
        self.values().op(Op::Compose, ty, &parts)
    }
}

/// The first buffer that a value refers to or holds.
pub fn buffer_of(val: &Val) -> Option<usize> {
    fn in_loc(loc: Loc) -> Option<usize> {
        match behind_references(loc) {
            Loc::Slice { of, .. } => in_loc(Loc::clone(&of)),
            Loc::Place(Place {
                root: Root::Buffer(buffer),
                ..
            }) => Some(buffer),
            Loc::Temp(Val::Tuple(parts)) | Loc::Fixed(Val::Tuple(parts)) => {
                parts.iter().find_map(buffer_of)
            }
            Loc::Parts(parts) => parts.into_iter().find_map(in_loc),
            _ => None,
        }
    }
    in_loc(Loc::Temp(val.clone()))
}
