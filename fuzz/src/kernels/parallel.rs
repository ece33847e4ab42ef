//! Parallel loops. Each place from outside gets one way to be used in the loop, so that iterations cannot race.

use super::Generator;
use super::scope::{Access, Place};
use super::signature::LOG;
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

impl Generator {
    pub fn parallel_loop(&mut self, depth: u32) -> Node {
        self.tasks -= 1;
        let label = self.name("'l");
        self.scoped(|this| match this.rng.u32(..10) {
            0..6 => this.over_range(&label, depth),
            choice => {
                let chain = this.chain(Access::Write, true);
                let (text, jump) = match choice < 8 || !this.scope.in_kernel {
                    true => (
                        format!("{label}: for {} in @ {{\n@}}", chain.pattern),
                        format!("continue {label}"),
                    ),
                    false => (
                        format!("@.for_each(|{}| {{\n@}});", chain.pattern),
                        "return".into(),
                    ),
                };
                Node::statement(
                    text,
                    [chain.code, this.iteration(chain.places, &[], jump, depth)],
                )
            }
        })
    }

    fn over_range(&mut self, label: &str, depth: u32) -> Node {
        let (i, (range, ty, own_indices)) = (self.name("j"), self.parallel_range());
        let adapter = self
            .rng
            .pick(&["", "", "", "", "", ".rev()", ".step_by(2)"]);
        let position = if ty == Ty::Usize {
            i.clone()
        } else {
            format!("({i} as usize)")
        };
        let mut own_indices = Vec::from_iter(
            own_indices
                .iter()
                .map(|index| index.replace('i', &position)),
        );
        let mut head = format!("{label}: for {i} in (@){adapter} {{\n@}}");
        let mut counters = vec![Place::variable(&i, &ty, Access::Read)];
        if own_indices.len() > 2 && self.rng.percent(20) {
            let (j, width) = (
                self.name("j"),
                self.rng.pick(&["2usize", "3usize", "(n % 4)"]),
            );
            head = head.replace("{\n@}", &format!("{{\nfor {j} in 0..{width} {{\n@}}\n}}"));
            own_indices = vec![format!("{position} * {width} + {j}")];
            counters.push(Place::variable(&j, &Ty::Usize, Access::Read));
            self.scope.loop_depth += 1;
        }
        Node::statement(
            head,
            [
                range,
                self.iteration(counters, &own_indices, format!("continue {label}"), depth),
            ],
        )
    }

    /// The body of a parallel loop that binds these places.
    fn iteration(
        &mut self,
        bound: Vec<Place>,
        own_indices: &[String],
        jump: String,
        depth: u32,
    ) -> Node {
        let counter = bound
            .iter()
            .find(|it| it.ty.is_integer() && !it.is_indexed() && it.is_frozen());
        self.scope.position = counter.map(|it| format!("({} as usize & 63)", it.text));
        // Where a loop scatters, what it stores where may not depend on anything else that it writes.
        let may_scatter =
            self.scope.in_kernel && counter.is_some() && bound.iter().all(Place::is_frozen);
        let scattered = self
            .place(|it| it.is_whole_slice() && it.is_writable())
            .filter(|_| may_scatter && self.rng.percent(25));
        scattered
            .iter()
            .for_each(|place| self.scope.hide(&place.root));
        let (outer, own_indices) = (
            std::mem::take(&mut self.scope.places),
            if scattered.is_some() {
                &[]
            } else {
                own_indices
            },
        );
        self.scope.places = outer
            .into_iter()
            .flat_map(|place| self.share(place, own_indices))
            .collect();
        let scattered = scattered.map(|whole| {
            self.rng
                .choice(whole.parts())
                .filter(|_| self.rng.bool())
                .unwrap_or(whole)
        });
        self.scope.places.extend(scattered.map(|place| Place {
            access: Access::Update("="),
            ..place
        }));
        self.scope.places.extend(bound.clone());
        if bound.iter().any(|it| it.is_indexed() && it.is_writable()) {
            // The race check would take an index past a chunk's end to reach into the next.
            self.risk = 0;
        }
        self.scope.closures.retain(|it| !it.mutates);
        (self.scope.jumps, self.scope.sequential, self.scope.witness) =
            (vec![(jump, None)], true, None);
        self.scope.loop_depth += 1;
        self.fuel += 2;

        let mut body = Vec::from_iter(
            (self.scope.in_kernel && self.rng.percent(80)).then(|| self.new_witness()),
        );
        body.extend([self.witnesses(&bound), self.statements(4, depth.max(1))]);
        body.extend(self.update());
        body.extend(self.assignment());
        // The position keeps the update atomic, which is far quicker to compile than a reduction.
        let position = self.scope.position.as_deref().unwrap_or("0");
        let log = |witness| format!("{LOG}[({witness} as usize ^ {position}) & 15] += {witness};");
        body.extend(
            self.scope
                .witness
                .as_ref()
                .map(|witness| Node::statement(log(witness), [])),
        );
        Node::list(body, "")
    }

    /// A range, its type, and the indices by which iteration `i` has an element of its own. A kernel's buffers
    /// mostly have `3 * n + 24` elements.
    fn parallel_range(&mut self) -> (Node, Ty, &'static [&'static str]) {
        const SPARSE: &[&str] = &[
            "i",
            "i",
            "i + 2",
            "2 * i",
            "2 * i + 1",
            "3 * i + 2",
            "n + 7 - i",
        ];
        let slice = self.place(Place::is_indexed);
        if !self.scope.in_kernel {
            return match slice {
                Some(slice) => (
                    Node::text(format!("0..{}.len()", slice.root)),
                    Ty::Usize,
                    &["i"],
                ),
                None => (
                    Node::frame("0..@ % 20", [self.expression(&Ty::Usize, 1)]),
                    Ty::Usize,
                    &[],
                ),
            };
        }
        match (self.rng.u32(..9), slice) {
            (0..2, Some(slice)) => (
                Node::text(format!("0..{}.len()", slice.root)),
                Ty::Usize,
                &["i"],
            ),
            (2, _) => (
                Node::text(format!("0..{}usize", self.rng.u32(..8))),
                Ty::Usize,
                SPARSE,
            ),
            (3, _) => (
                Node::frame("0..@.min(n + 3)", [self.expression(&Ty::Usize, 2)]),
                Ty::Usize,
                SPARSE,
            ),
            (4, _) => (
                Node::frame("@ % 3..=n", [self.expression(&Ty::Usize, 1)]),
                Ty::Usize,
                SPARSE,
            ),
            (5, _) => {
                let ty = self.integer();
                (
                    Node::frame("0..@ % 8", [self.expression(&ty, 2)]),
                    ty,
                    SPARSE,
                )
            }
            (6, _) if self.rng.bool() => (
                Node::frame("-3..@ % 200", [self.expression(&Ty::I32, 1)]),
                Ty::I32,
                &[],
            ),
            (6, _) => (Node::text("0..n as i32"), Ty::I32, SPARSE),
            _ => (Node::text("0..n"), Ty::Usize, SPARSE),
        }
    }

    /// What the loop may do with a place from outside, or with each of its parts.
    fn share(&mut self, place: Place, own_indices: &[String]) -> Vec<Place> {
        let operators: &[_] = match place.ty.scalar() {
            // No atomic operation has 64 bits.
            Ty::F64 if place.is_indexed() => &[],
            _ if place.is_indexed() && place.ty.wraps() && place.ty.bits() == 64 => {
                &["+", "+", "-", "&", "|", "^"]
            }
            _ if place.ty.wraps() => &["+", "+", "-", "*", "min", "max", "&", "|", "^"],
            Ty::I32 | Ty::U32 | Ty::F32 | Ty::F64 => &["+", "+", "-", "min", "max"],
            Ty::Usize => &["+", "min", "max"],
            Ty::Bool => &["&", "|", "^"],
            _ => &[],
        };
        match self.rng.u32(..10) {
            _ if !place.is_writable() => vec![place],
            0..5 if place.is_indexed() && !own_indices.is_empty() => {
                vec![Place {
                    text: place.text.replace('@', &self.rng.pick(own_indices)),
                    ..place
                }]
            }
            8.. => vec![Place {
                access: Access::Read,
                ..place
            }],
            _ if (operators.is_empty() && place.ty.parts().is_empty())
                || (!place.is_indexed() && self.reductions == 0) =>
            {
                vec![Place {
                    access: Access::Read,
                    ..place
                }]
            }
            _ if place.ty.parts().is_empty() || (!operators.is_empty() && self.rng.bool()) => {
                vec![Place {
                    access: Access::Update(self.rng.pick(operators)),
                    ..place
                }]
            }
            _ => place
                .parts()
                .into_iter()
                .flat_map(|part| self.share(part, own_indices))
                .collect(),
        }
    }

    /// A reduction, an atomic update or a store that the last iteration wins, in one of its spellings.
    pub fn update(&mut self) -> Option<Node> {
        let place = self.place(|it| !it.is_readable())?;
        let Access::Update(operator) = place.access else {
            return None;
        };
        let position = self
            .scope
            .position
            .clone()
            .filter(|_| place.is_indexed() && (operator == "=" || self.rng.percent(90)));
        if position.is_none() && !self.afford_reduction(&place.ty) {
            return None;
        }
        self.scoped(|this| {
            this.scope.places.retain(|it| it.text != place.text);
            let (mut text, mut parts, mut target) = (String::new(), Vec::new(), place.text.clone());
            if place.is_indexed() {
                let (name, depth) = (this.name("k"), this.rng.u32(..3));
                let len = format!("{}.len()", place.root);
                parts.push(this.index(&len, depth));
                let index =
                    position.map_or("@".into(), |position| format!("(@ + {position}) % {len}"));
                (text, target) = (
                    format!("let {name} = {index};\n"),
                    target.replace('@', &name),
                );
            }
            // Named first, since the term may jump, and some spellings would evaluate it after the load.
            let term = this.name("t");
            parts.push(this.term(&place.ty));
            text += &format!("let {term} = @;\n{target} ");
            text += &match (operator, this.rng.u32(..4)) {
                ("=", _) => format!("= {term};"),
                ("min" | "max", 0) => format!("= {term}.{operator}({target});"),
                ("min" | "max", _) => format!("= {target}.{operator}({term});"),
                (_, 0) => format!("= {target} {operator} {term};"),
                (_, 1) if operator != "-" => format!("= {term} {operator} {target};"),
                _ => format!("{operator}= {term};"),
            };
            Some(Node::statement(text, parts))
        })
    }
}
