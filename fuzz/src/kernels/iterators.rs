//! Chains of iterators, the loops over them, and the methods that consume them.

use super::Generator;
use super::scope::{Access, Place};
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

/// An iterator, and how to take its items apart.
pub struct Chain {
    pub code: Node,
    pub pattern: String,
    /// What the pattern binds.
    pub places: Vec<Place>,
    filters: bool,
}

impl Chain {
    fn then(self, text: &str, arguments: impl IntoIterator<Item = Node>) -> Chain {
        Chain {
            code: Node::frame(format!("@{text}"), [self.code].into_iter().chain(arguments)),
            ..self
        }
    }
}

impl Generator {
    /// What the chain borrows stays borrowed in the current scope. One that is `parallel` has a length that is not
    /// known at build time, and any other is short.
    pub fn chain(&mut self, access: Access, parallel: bool) -> Chain {
        let mut chain = self.source(access, parallel);
        for _ in 0..self.rng.pick(&[0, 1, 1, 2, 3]) {
            chain = match self.rng.u32(..7) {
                0 => chain.then(".rev()", []),
                1 => chain.then(".skip(@ % 4)", [self.expression(&Ty::Usize, 1)]),
                // The race check keeps chunks apart only if their step is known.
                2 if chain
                    .places
                    .iter()
                    .any(|it| it.is_indexed() && it.is_writable()) =>
                {
                    chain.then(".step_by(2)", [])
                }
                2 => chain.then(".step_by(@ % 3 + 1)", [self.expression(&Ty::Usize, 1)]),
                3 => chain.then(".take(@ % 200 + 1)", [self.expression(&Ty::Usize, 1)]),
                4 => {
                    let name = self.name("j");
                    chain
                        .places
                        .push(Place::variable(&name, &Ty::Usize, Access::Read));
                    Chain {
                        pattern: format!("({name}, {})", chain.pattern),
                        ..chain
                    }
                    .then(".enumerate()", [])
                }
                _ => {
                    let other = self.source(access, parallel);
                    chain.places.extend(other.places);
                    let pattern = format!("({}, {})", chain.pattern, other.pattern);
                    Chain { pattern, ..chain }.then(".zip(@)", [other.code])
                }
            };
        }
        if !parallel {
            chain = chain.then(&format!(".take({})", self.rng.u32(2..6)), []);
        }
        if chain.places.iter().all(Place::is_frozen) && self.rng.percent(25) {
            let test = self.on_items(&chain, "&", &Ty::Bool, parallel);
            chain = Chain {
                filters: true,
                ..chain
            }
            .then(".filter(@)", [test]);
        }
        chain
    }

    fn source(&mut self, access: Access, parallel: bool) -> Chain {
        let name = self.name("e");
        let fits = |it: &Place| it.is_whole_slice() || (!parallel && it.is_array());
        let written = self
            .place(|it| fits(it) && it.is_writable())
            .filter(|_| access == Access::Write);
        let access = if written.is_some() && self.rng.percent(75) {
            Access::Write
        } else {
            Access::Read
        };
        let read = self
            .place(|it| fits(it) && it.is_readable())
            .filter(|_| self.rng.percent(85));
        let Some(place) = written.filter(|_| access == Access::Write).or(read) else {
            let (end, start) = (
                if parallel && self.scope.in_kernel {
                    "n"
                } else {
                    "7"
                },
                self.expression(&Ty::Usize, 1),
            );
            let places = vec![Place::variable(&name, &Ty::Usize, Access::Read)];
            return Chain {
                code: Node::frame(format!("(@ % 3..{end})"), [start]),
                pattern: name,
                places,
                filters: false,
            };
        };
        let (slice, element) = (self.sub_slice(&place, access, 1), place.element());
        self.scope.lend(&place.root, access);
        let (suffix, size) = (
            if access == Access::Write { "_mut" } else { "" },
            self.rng.u32(1..4),
        );
        let (method, bound) = match self.rng.u32(..9) {
            0 => (
                format!("chunks_exact{suffix}({size})"),
                Place::slice(&name, &element, access),
            ),
            1 => (
                format!("chunks{suffix}({size})"),
                Place::slice(&name, &element, access),
            ),
            2 if access == Access::Read => (
                format!("windows({size})"),
                Place::slice(&name, &element, access),
            ),
            3..6 if access == Access::Read => (
                "iter().copied()".into(),
                Place::variable(&name, &element, access),
            ),
            _ => (
                format!("iter{suffix}()"),
                Place::reference(&name, &element, access),
            ),
        };
        Chain {
            code: Node::frame(format!("@.{method}"), [slice]),
            pattern: name,
            places: vec![bound],
            filters: false,
        }
    }

    /// A closure from the chain's items to a value.
    fn on_items(&mut self, chain: &Chain, prefix: &str, result: &Ty, parallel: bool) -> Node {
        let inner = self.capture();
        self.scoped(|this| {
            this.scope = inner;
            this.scope.sequential |= parallel;
            this.scope.loop_depth += 1;
            this.scope.places.extend(chain.places.clone());
            this.closure(result, 2, |_| format!("{prefix}{}", chain.pattern))
        })
    }

    /// A value that comes of a whole chain. Outside a parallel loop that is a reduction.
    pub fn consumer(&mut self, ty: &Ty) -> Option<Node> {
        let parallel = !self.scope.sequential;
        let is_number = |ty: &Ty| ty.is_integer() || ty.is_float();
        let fits = is_number(ty) || matches!(ty, Ty::Bool | Ty::Option(_)) || !parallel;
        if !fits
            || self.scope.loop_depth > 2
            || (parallel && !(self.scope.in_kernel && self.afford_reduction(ty)))
        {
            return None;
        }
        self.fuel = self.fuel.saturating_sub(1);
        self.scoped(|this| {
            let chain = this.chain(Access::Read, parallel);
            let (text, item) = match (ty, this.rng.u32(..4)) {
                (Ty::Bool, 0..2) => (".any(@)".into(), Ty::Bool),
                (Ty::Bool, _) => (".all(@)".into(), Ty::Bool),
                (Ty::Usize, 0..2) => (".map(@).filter(|&it| it).count()".into(), Ty::Bool),
                (Ty::Option(of), 0..2) if **of == Ty::Usize && !chain.filters => {
                    (".position(@)".into(), Ty::Bool)
                }
                (Ty::Option(of), choice) if choice > 0 || !of.is_integer() => this.search(of),
                (Ty::Option(of), _) => (
                    format!(".map(@).{}()", this.rng.pick(&["min", "max"])),
                    (**of).clone(),
                ),
                (_, choice) if !parallel && (choice == 0 || !is_number(ty)) => {
                    return Some(this.fold(chain, ty));
                }
                (_, 1) if ty.wraps() => (
                    format!(".map(@).map(|it| it | 1).product::<{ty}>()"),
                    ty.clone(),
                ),
                (_, 2) if ty.is_integer() => (
                    format!(".map(@).fold(5{ty}, |all, it| all ^ it)"),
                    ty.clone(),
                ),
                _ => (
                    format!(".map(@).map(|it| {}).sum::<{ty}>()", ty.summable("it")),
                    ty.clone(),
                ),
            };
            let closure = this.on_items(&chain, "", &item, parallel);
            Some(Node::value(ty, "@", [chain.then(&text, [closure]).code]))
        })
    }

    /// The end of a chain that picks one item by its key, and the type of the items. Keys often tie.
    fn search(&mut self, ty: &Ty) -> (String, Ty) {
        let (key, extreme) = (self.scalar(), self.rng.pick(&["min", "max"]));
        let method = match self.rng.u32(..3) {
            _ if key.is_float() => format!("{extreme}_by(|p, q| p.0.partial_cmp(&q.0).unwrap())"),
            0 => format!("{extreme}_by(|p, q| p.0.cmp(&q.0))"),
            _ if key == Ty::Bool => "find(|it| it.0)".into(),
            1 => format!("{extreme}_by(|p, q| (q.0 % 3).cmp(&(p.0 % 3)))"),
            _ => format!("{extreme}_by_key(|it| it.0 & 3)"),
        };
        (
            format!(".map(@).{method}.map(|it| it.1)"),
            Ty::Tuple(vec![key, ty.clone()]),
        )
    }

    /// A `Vec` as long as the kernel's buffers, and a slice of it to work with.
    pub fn scratch(&mut self) -> Node {
        let (name, copied) = (self.name("s"), self.place(Place::is_whole_slice));
        let mut ty = self.ty(1);
        let vector = match (self.rng.u32(..4), copied) {
            (0, Some(slice)) => {
                ty = slice.ty;
                Node::text(format!("{}.to_vec()", slice.root))
            }
            (1, _) => self.scoped(|this| {
                let (pattern, code) = (this.name("e"), Node::text("(0..3 * n + 24)"));
                let places = vec![Place::variable(&pattern, &Ty::Usize, Access::Read)];
                let chain = Chain {
                    code,
                    pattern,
                    places,
                    filters: false,
                };
                let element = this.on_items(&chain, "", &ty, true);
                chain.then(".map(@).collect()", [element]).code
            }),
            _ => Node::frame("vec![@; 3 * n + 24]", [self.expression(&ty, 1)]),
        };
        self.scope
            .places
            .push(Place::slice(&name, &ty, Access::Write));
        Node::statement(
            format!("let mut {name}: Vec<{ty}> = @;\nlet {name} = &mut {name}[..];"),
            [vector],
        )
    }

    fn fold(&mut self, chain: Chain, ty: &Ty) -> Node {
        let start = self.expression(ty, 1);
        self.scope.loop_depth += 1;
        let step = self.closure(ty, 2, |this| {
            this.scope.places.extend(chain.places.clone());
            format!("{}, {}", this.bind(None, ty), chain.pattern)
        });
        Node::value(ty, "@", [chain.then(".fold(@, @)", [start, step]).code])
    }

    /// A loop over a chain that runs in order.
    pub fn chain_loop(&mut self, depth: u32) -> Node {
        self.scoped(|this| {
            let (label, chain) = (this.name("'l"), this.chain(Access::Write, false));
            let mark = if this.scope.sequential {
                ""
            } else {
                "#[serial]\n"
            };
            let body = this.loop_body(&label, chain.places, None, depth);
            Node::statement(
                format!("{mark}{label}: for {} in @ {{\n@}}", chain.pattern),
                [chain.code, body],
            )
        })
    }
}
