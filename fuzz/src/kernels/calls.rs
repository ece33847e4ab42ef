//! `#[device]` functions, and calls of them.

use super::Generator;
use super::scope::{Access, Place, Scope};
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

#[derive(Clone)]
pub struct Helper {
    name: String,
    parameters: Vec<Parameter>,
    result: Ty,
    /// Its loops are not fit to be parallel, so it is only called from inside one.
    sequential: bool,
}

#[derive(Clone)]
enum Parameter {
    Value(Ty),
    Reference(Ty, Access),
    Slice(Ty, Access),
}

fn borrow(access: Access) -> &'static str {
    if access == Access::Write { "&mut " } else { "&" }
}

impl Generator {
    pub fn helper(&mut self) -> Node {
        let (name, sequential) = (self.name("g"), self.rng.percent(40));
        let result = if self.rng.percent(70) { self.rng.pick(&Ty::SCALARS) } else { Ty::random(&mut self.rng, 1) };
        self.scope = Scope {
            sequential,
            jumps: vec![("return".into(), Some(result.clone()))],
            loop_depth: 1,
            ..Scope::default()
        };
        self.fuel = self.rng.u32(2..7);
        let (parameters, list): (_, Vec<_>) = (0..self.rng.u32(1..4)).map(|_| self.parameter()).unzip();
        let body = [self.statements(4, 2), self.expression(&result, 2)];
        let text = format!("#[device]\nfn {name}({}) -> {result} {{\n@@\n}}\n", list.join(", "));
        self.helpers.push(Helper { name, parameters, result, sequential });
        Node::statement(text, body)
    }

    fn parameter(&mut self) -> (Parameter, String) {
        let (name, access) = (self.name("p"), self.rng.pick(&[Access::Read, Access::Write, Access::Write]));
        let ty = self.rng.pick(&[Ty::I32, Ty::I32, Ty::U32, Ty::U32, Ty::F32, Ty::Struct("Cell")]);
        match self.rng.u32(..4) {
            0 => {
                self.scope.places.push(Place { text: format!("(*{name})"), ..Place::variable(&name, &ty, access) });
                (Parameter::Reference(ty.clone(), access), format!("{name}: {}{ty}", borrow(access)))
            }
            1 => {
                self.scope.places.push(Place::slice(&name, &ty, access));
                (Parameter::Slice(ty.clone(), access), format!("{name}: {}[{ty}]", borrow(access)))
            }
            _ => {
                let ty = Ty::random(&mut self.rng, 1);
                (Parameter::Value(ty.clone()), format!("{}: {ty}", self.bind(None, &ty)))
            }
        }
    }

    /// A call of a helper with this result, or with any.
    pub fn call(&mut self, result: Option<&Ty>, depth: u32) -> Option<Node> {
        let fits = |it: &&Helper| result.is_none_or(|ty| *ty == it.result) && (self.scope.sequential || !it.sequential);
        let helper = self.rng.choice(Vec::from_iter(self.helpers.iter().filter(fits)))?.clone();
        let arguments: Option<_> =
            self.scoped(|this| helper.parameters.iter().map(|it| this.argument(it, depth)).collect());
        Some(Node::value(&helper.result, format!("{}(@)", helper.name), [Node::list(arguments?, ", ")]))
    }

    /// Hides what the argument borrows from those after it.
    fn argument(&mut self, parameter: &Parameter, depth: u32) -> Option<Node> {
        let allows = |place: &Place, access| place.is_writable() || place.access == access;
        let (place, argument) = match parameter {
            Parameter::Value(ty) => return Some(self.expression(ty, depth)),
            Parameter::Reference(ty, access) => {
                let place = self.place(|it| allows(it, *access) && it.ty.contains(ty))?;
                let path = self.path(&place, ty, depth);
                (place, Node::frame(format!("{}@", borrow(*access)), [path]))
            }
            Parameter::Slice(element, access) => {
                let is_array = |it: &Place| !it.is_indexed() && matches!(&it.ty, Ty::Array(of, _) if **of == *element);
                let is_slice = |it: &Place| it.is_whole_slice() && it.ty == *element;
                let place = self.place(|it| allows(it, *access) && (is_array(it) || is_slice(it)))?;
                let whole = format!("{}{}", borrow(*access), place.text.trim_end_matches("[@]"));
                self.scope.hide(&place.root);
                let argument = match self.rng.u32(..4) {
                    _ if self.is_risky() => Node::frame(whole + "[@..@]", [(); 2].map(|()| self.index("9", 0))),
                    0 if place.is_indexed() => Node::frame(whole + "[@..8]", [self.index("8", depth)]),
                    1 if place.is_indexed() => Node::frame(whole + "[..=@]", [self.index("8", depth)]),
                    _ => Node::text(whole + "[..]"),
                };
                (place, argument)
            }
        };
        self.scope.hide(&place.root);
        Some(argument)
    }
}
