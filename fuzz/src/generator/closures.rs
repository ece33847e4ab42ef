//! Closures as locals, and as arguments of generic helpers and of `Option`'s methods.

use super::Generator;
use super::calls::Helper;
use super::scope::{Place, Scope};
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

impl Generator {
    /// A closure that may do all that the scope allows. `head` binds its parameters and gives their patterns.
    pub fn closure(
        &mut self,
        result: &Ty,
        depth: u32,
        head: impl FnOnce(&mut Self) -> String,
    ) -> Node {
        self.scoped(|this| {
            let parameters = head(this);
            this.scope.enter_closure(result);
            let body = this.expression(result, depth);
            match matches!(result, Ty::Option(_)) || this.rng.percent(30) {
                true => Node::frame(format!("|{parameters}| -> {result} {{ @ }}"), [body]),
                false => Node::frame(format!("|{parameters}| @"), [body]),
            }
        })
    }

    /// The scope of a closure that lives on beside other code. Neither may change what it captures.
    pub fn capture(&mut self) -> Scope {
        let mut roots = self.scope.roots();
        roots.retain(|_| self.rng.percent(40));
        self.scope.freeze(|root| roots.contains(root));
        let mut inner = Scope {
            witness: None,
            ..self.scope.clone()
        };
        let writable = Vec::from_iter(
            inner
                .places
                .iter()
                .filter(|place| !place.is_frozen())
                .map(|place| place.root.clone()),
        );
        writable.iter().for_each(|root| inner.hide(root));
        inner.closures.retain(|closure| !closure.mutates);
        inner
    }

    /// A closure that lives on beside other code. If it `mutates`, it may take one variable for itself.
    pub fn lasting_closure(
        &mut self,
        parameter: &Ty,
        result: &Ty,
        mutates: bool,
        depth: u32,
    ) -> Node {
        let changed = self.place(Place::is_writable).filter(|_| mutates);
        changed
            .iter()
            .for_each(|place| self.scope.hide(&place.root));
        let mut inner = self.capture();
        inner.places.extend(changed);
        inner.enter_closure(result);
        self.scoped(|this| {
            this.scope = inner;
            let text = format!(
                "|{}: {parameter}| -> {result} {{\n@@ }}",
                this.bind(None, parameter)
            );
            Node::frame(
                text,
                [this.statements(2, depth), this.expression(result, 2)],
            )
        })
    }

    /// A block that names a closure, and goes on to call it.
    pub fn local_closure(&mut self, depth: u32) -> Node {
        self.scoped(|this| {
            let (parameter, result, mutates) = (this.ty(1), this.scalar(), this.rng.bool());
            let (name, closure) = (
                this.name("c"),
                this.lasting_closure(&parameter, &result, mutates, depth),
            );
            let helper = Helper::closure(&name, parameter, result, mutates);
            this.scope.closures.push(helper.clone());
            let first = this.call_of(&helper, 1).expect("any value can be written");
            let first = Node::statement(
                format!("let {} = @;", this.bind(None, &helper.result)),
                [first],
            );
            let rest = [this.witnesses(&[]), this.statements(2, depth)];
            Node::statement(
                format!("{{\nlet mut {name} = @;\n@@@}}"),
                [closure, first].into_iter().chain(rest),
            )
        })
    }

    /// A call of one of the generic helpers in `runner::items`.
    pub fn generic_call(&mut self, ty: &Ty, depth: u32) -> Node {
        let other = self.ty(0);
        let array = Ty::Array(other.clone().into(), self.rng.usize(1..4));
        let (text, operands, parameters) = match self.rng.u32(..3) {
            0 => ("twice(@, @)", vec![ty], vec![ty]),
            1 => ("fold_array(@, @, @)", vec![&array, ty], vec![ty, &other]),
            _ => (
                "generic::Both(@, @).map(@).pick(@)",
                vec![&other, &other],
                vec![&other],
            ),
        };
        let mut parts = Vec::from_iter(
            operands
                .into_iter()
                .map(|ty| self.expression(ty, depth.min(1))),
        );
        let head = |this: &mut Self| {
            Vec::from_iter(parameters.into_iter().map(|ty| this.bind(None, ty))).join(", ")
        };
        parts.push(self.closure(ty, depth.max(1), head));
        parts.extend(text.contains("pick").then(|| self.expression(&Ty::Bool, 1)));
        Node::value(ty, text, parts)
    }

    /// A method of `Option` or `bool` that gives this type, or `?`.
    pub fn option_method(&mut self, ty: &Ty, depth: u32) -> Node {
        let returns_option =
            |(jump, ty): &(String, _)| jump == "return" && matches!(ty, Some(Ty::Option(_)));
        let of = match (ty, self.place(|place| matches!(place.ty, Ty::Option(_)))) {
            (
                _,
                Some(Place {
                    ty: Ty::Option(of), ..
                }),
            ) if self.rng.bool() => *of,
            _ => self.scalar(),
        };
        let (same, other) = (ty.clone().optional(), of.clone().optional());
        // The receiver, the call, the type of a plain argument, and a closure's parameter and result.
        let (receiver, text, plain, closure) = match (ty, self.rng.u32(..8)) {
            _ if self.scope.jumps.iter().any(returns_option) && self.rng.bool() => {
                (&same, "@?", None, None)
            }
            _ if self.is_risky() => (&same, "@.unwrap()", None, None),
            (Ty::Option(inner), 0) => (&other, "@.map(@)", None, Some((Some(&of), &**inner))),
            (Ty::Option(_), 1) => (&other, "@.and_then(@)", None, Some((Some(&of), ty))),
            (Ty::Option(inner), 2) => (ty, "@.filter(@)", None, Some((Some(&**inner), &Ty::Bool))),
            (Ty::Option(_), 3) => (ty, "@.or(@)", Some(ty), None),
            (Ty::Option(inner), 4 | 5) => (&Ty::Bool, "@.then(@)", None, Some((None, &**inner))),
            (Ty::Option(inner), _) => (&Ty::Bool, "@.then_some(@)", Some(&**inner), None),
            (Ty::Bool, 0) => (&other, "@.is_some()", None, None),
            (Ty::Bool, 1) => (&other, "@.is_none()", None, None),
            (Ty::Bool, 2) => (&other, "@.is_some_and(@)", None, Some((Some(&of), ty))),
            (Ty::Bool, 3) => (&other, "@.is_none_or(@)", None, Some((Some(&of), ty))),
            (Ty::Bool, 4) => (&other, "(({ @ }) == @)", Some(&other), None),
            (Ty::Bool, 5) => (&Ty::Shape, "(({ @ }) != @)", Some(&Ty::Shape), None),
            (_, 0..3) => (&other, "@.map_or(@, @)", Some(ty), Some((Some(&of), ty))),
            (_, 3 | 4) => (&same, "@.unwrap_or_else(@)", None, Some((None, ty))),
            _ => (&same, "@.unwrap_or(@)", Some(ty), None),
        };
        let mut parts = vec![self.expression(receiver, depth)];
        parts.extend(plain.map(|ty| self.expression(ty, depth)));
        parts.extend(closure.map(|(parameter, result)| {
            self.closure(result, depth.max(1), |this| match parameter {
                Some(ty) if text.contains("filter") => format!("&({})", this.bind(None, ty)),
                Some(ty) => this.bind(None, ty),
                None => String::new(),
            })
        }));
        Node::value(ty, text, parts)
    }
}
