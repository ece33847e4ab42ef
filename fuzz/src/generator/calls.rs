//! `#[device]` functions, and calls of them.

use super::Generator;
use super::scope::{Access, Extent, Level, Place, Scope};
use super::sizes::{Size, Volume};
use crate::Choose;
use crate::tree::{Node, filled};
use crate::types::Ty;

/// A function, or a closure that has a name.
#[derive(Clone)]
pub struct Helper {
    name: String,
    parameters: Vec<Parameter>,
    pub result: Ty,
    /// Its loops are not fit to be parallel, so it is only called from inside one.
    sequential: bool,
    /// How often its innermost loop's body runs.
    work: Volume,
    /// It is a closure that changes what it captured.
    pub mutates: bool,
}

impl Helper {
    pub fn closure(name: &str, parameter: Ty, result: Ty, mutates: bool) -> Helper {
        Helper {
            name: name.into(),
            parameters: vec![Parameter::Value(parameter)],
            result,
            sequential: false,
            work: Volume::ONE,
            mutates,
        }
    }
}

#[derive(Clone)]
enum Parameter {
    Value(Ty),
    Reference(Ty, Access),
    Slice(Ty, Access),
    Closure {
        parameter: Ty,
        result: Ty,
        mutates: bool,
    },
}

impl Generator {
    pub fn helper(&mut self) -> Node {
        let (name, sequential) = (self.name("g"), self.rng.percent(50));
        let result = match self.rng.u32(..10) {
            0..5 => self.scalar(),
            5..8 => self.scalar().optional(),
            _ => self.ty(1),
        };
        self.scope = Scope {
            level: if sequential {
                Level::Inner
            } else {
                Level::Outer
            },
            jumps: vec![("return".into(), Some(result.clone()))],
            loop_depth: 1,
            ..Scope::default()
        };
        (self.fuel, self.tasks) = (self.rng.u32(2..6), self.rng.u32(..2));
        let known = self.needs.work.len();
        let (parameters, list): (Vec<_>, Vec<_>) =
            (0..self.rng.u32(1..4)).map(|_| self.parameter()).unzip();
        let body = [self.statements(4, 2), self.expression(&result, 2)];
        let text = format!(
            "#[device]\nfn {name}({}) -> {result} {{\n@@\n}}\n",
            list.join(", ")
        );
        // With nothing but values, a loop that cannot be parallel simply runs in order.
        let takes_values = parameters
            .iter()
            .all(|parameter| matches!(parameter, Parameter::Value(_)));
        let work = self
            .needs
            .work
            .drain(known..)
            .fold(Volume::ONE, Volume::covering);
        self.helpers.push(Helper {
            name,
            parameters,
            result,
            sequential: sequential && !takes_values,
            work,
            mutates: false,
        });
        Node::statement(text, body)
    }

    fn parameter(&mut self) -> (Parameter, String) {
        let (name, access) = (
            self.name("p"),
            self.rng.pick(&[Access::Read, Access::Write, Access::Write]),
        );
        let ty = if self.rng.percent(15) {
            Ty::pod(&mut self.rng, &self.scalars)
        } else {
            self.scalar()
        };
        match self.rng.u32(..5) {
            4 => {
                let (result, mutates) = (self.scalar(), self.rng.bool());
                let text = format!(
                    "mut {name}: impl Fn{}({ty}) -> {result}",
                    if mutates { "Mut" } else { "" }
                );
                self.scope.closures.push(Helper::closure(
                    &name,
                    ty.clone(),
                    result.clone(),
                    mutates,
                ));
                (
                    Parameter::Closure {
                        parameter: ty,
                        result,
                        mutates,
                    },
                    text,
                )
            }
            0 => {
                self.scope.places.push(Place::reference(&name, &ty, access));
                (
                    Parameter::Reference(ty.clone(), access),
                    format!("{name}: {}{ty}", access.borrow()),
                )
            }
            1 => {
                let extent = Extent::AtMost(Size::long());
                self.scope
                    .places
                    .push(Place::slice(&name, &ty, access, extent));
                (
                    Parameter::Slice(ty.clone(), access),
                    format!("{name}: {}[{ty}]", access.borrow()),
                )
            }
            _ => {
                let ty = self.ty(1);
                (
                    Parameter::Value(ty.clone()),
                    format!("{}: {ty}", self.bind(None, &ty)),
                )
            }
        }
    }

    /// A call of a helper with this result, or with any.
    pub fn call(&mut self, result: Option<&Ty>, depth: u32) -> Option<Node> {
        let fits = |helper: &&Helper| {
            result.is_none_or(|ty| *ty == helper.result)
                && !(self.scope.is_outer() && helper.sequential)
        };
        let helpers = Vec::from_iter(self.helpers.iter().chain(&self.scope.closures).filter(fits));
        let helper = self.rng.choice(helpers)?.clone();
        self.call_of(&helper, depth)
    }

    pub fn call_of(&mut self, helper: &Helper, depth: u32) -> Option<Node> {
        let arguments: Option<_> = self.scoped(|this| {
            this.repeat(helper.work);
            this.scope
                .closures
                .retain(|closure| closure.name != helper.name);
            helper
                .parameters
                .iter()
                .map(|parameter| this.argument(parameter, depth))
                .collect()
        });
        Some(Node::value(
            &helper.result,
            format!("{}(@)", helper.name),
            [Node::list(arguments?, ", ")],
        ))
    }

    /// Hides what the argument borrows from those after it.
    fn argument(&mut self, parameter: &Parameter, depth: u32) -> Option<Node> {
        let allows = |place: &Place, access| place.is_writable() || place.access == access;
        let (place, argument) = match parameter {
            Parameter::Value(ty) => return Some(self.expression(ty, depth)),
            // Without fuel its body could call this helper again, and so on for ever.
            Parameter::Closure {
                parameter,
                result,
                mutates,
            } => {
                return (self.fuel > 0)
                    .then(|| self.lasting_closure(parameter, result, *mutates, 0));
            }
            Parameter::Reference(ty, access) => {
                let place = self.place(|place| allows(place, *access) && place.ty.contains(ty))?;
                let path = self.path(&place, ty, depth);
                (place, Node::frame(format!("{}@", access.borrow()), [path]))
            }
            Parameter::Slice(element, access) => {
                let is_slice =
                    |place: &Place| place.as_slice().is_some() && place.element() == *element;
                let place = self.place(|place| allows(place, *access) && is_slice(place))?;
                let slice = self.sub_slice(&place, *access, depth);
                (place, slice)
            }
        };
        self.scope.hide(&place.root);
        Some(argument)
    }

    /// Borrows elements that lie side by side, or a stretch of them that is not empty.
    pub fn sub_slice(&mut self, place: &Place, access: Access, depth: u32) -> Node {
        let whole = place.as_slice().expect("only such places are chosen");
        let (borrow, len) = (access.borrow(), place.len());
        self.scoped(|this| {
            this.scope.hide(&place.root);
            let range = match this.rng.u32(..5) {
                _ if this.is_risky() => "[@..@]",
                _ if this.features.is_plain && this.rng.percent(75) => "[..]",
                0 => "[@..]",
                1 => "[..=@]",
                _ => "[..]",
            };
            let ends = Vec::from_iter(range.matches('@').map(|_| this.index(&len, true, depth)));
            if access == Access::Read || ends.is_empty() {
                return Node::frame(format!("({borrow}{whole}{range})"), ends);
            }
            // The ends may ask for the length, which they cannot once the slice is borrowed.
            let names = Vec::from_iter(ends.iter().map(|_| this.name("k")));
            let lets = String::from_iter(names.iter().map(|name| format!("let {name} = @; ")));
            Node::frame(
                format!("({{ {lets}{borrow}{whole}{} }})", filled(range, names)),
                ends,
            )
        })
    }
}
