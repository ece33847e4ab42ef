//! The writes to places that iterations share: reductions, atomic updates, scatters, old values and running totals.

use super::Generator;
use super::scope::{Access, Extent, Place};
use super::sharing::Surroundings;
use super::sizes::Size;
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

impl Generator {
    /// A statement whose effect outlasts the iteration.
    pub fn write(&mut self) -> Option<Node> {
        let unread = self.unread.clone();
        let accumulator = self.place(|place| !place.is_readable() && unread.contains(&place.root));
        let place = accumulator.filter(|_| self.rng.percent(70)).or_else(|| {
            self.place(|place| {
                !place.is_readable() || (place.is_writable() && place.is_in_memory())
            })
        })?;
        match place.access {
            Access::Write => Some(self.assignment_to(&place)),
            _ => self.update_of(&place),
        }
    }

    pub fn update(&mut self) -> Option<Node> {
        let place = self.place(|place| !place.is_readable())?;
        self.update_of(&place)
    }

    fn update_of(&mut self, place: &Place) -> Option<Node> {
        if matches!(place.access, Access::OldValues { .. }) && !self.scope.is_kernel_body() {
            return None;
        }
        self.scoped(|this| {
            this.scope.places.retain(|other| other.text != place.text);
            let mut lines = Vec::new();
            let mut target = place.text.clone();
            let at = this.name("k");
            if place.is_indexed() {
                lines.push(Node::frame(format!("let {at} = @;\n"), [this.shared_index(place)?]));
                target = target.replace('@', &at);
            }
            // Named first, since the term may jump, and some spellings would evaluate it after the load.
            let term = this.name("t");
            lines.push(Node::frame(format!("let {term} = @;\n"), [this.term(&place.ty)]));
            lines.push(Node::text(match place.access {
                Access::Update(operator) => this.spelling(place, &target, operator, &term),
                Access::OldValues { amount, salt } => logged_old_value(
                    &match amount {
                        Some(amount) => format!("fetch_add(&mut {target}, {amount})"),
                        None => format!("exchange(&mut {target}, {term})"),
                    },
                    salt,
                ),
                _ if place.is_whole_slice() && place.extent == Extent::Long && this.rng.percent(25) => {
                    let Place { root, .. } = place;
                    let start = this.rng.pick(&["K / 2", "K.min(keys.len() - 3)"]).replace('K', &at);
                    format!("{{ let row = &mut {root}[{start}..][..3]; row[0] = {term}; row[2] = {term}; }}")
                }
                _ => format!("{target} = {term};"),
            }));
            Some(Node::statement("@", [Node::list(lines, "")]))
        })
    }

    /// Where to write in a place that iterations share.
    fn shared_index(&mut self, place: &Place) -> Option<Node> {
        let len = place.len();
        if let Some(own) = self.scope.trusted_axes {
            // The promise holds only if a compiler can see that all iterations go to the same elements.
            let inner = self.scope.axes.get(own).map_or("1", |axis| &axis.text);
            return Some(Node::text(format!("{inner} % {len}")));
        }
        let must_move = place.access == Access::Scatter;
        let position = self.scope.position.clone();
        let position = position.filter(|_| must_move || self.rng.percent(90));
        let Some(position) = position else {
            return (!must_move).then(|| self.index_into(place, 1));
        };
        let owner = self
            .scope
            .axes
            .iter()
            .rfind(|axis| axis.text == position)?
            .clone();
        let is_sized = self.scope.in_kernel && owner.bound.has_name();
        let inner = self.scope.axes.last().cloned();
        let inner = inner.filter(|axis| is_sized && axis.text != position && axis.bound.has_name());
        let own = self.affine_in(&[owner], 0);
        let text = match (self.rng.u32(..8), &place.extent) {
            (0, Extent::Long) if is_sized => {
                self.needs.offsets.push(Size::arguments()[2].volume);
                Some(format!("{own} + (order[{own}] as usize).min(d)"))
            }
            (1..4, Extent::Long) if !must_move && let Some(inner) = inner => {
                self.needs.offsets.push(inner.bound.volume);
                Some(format!("keys[{own}] as usize + {}", inner.text))
            }
            (0..4, Extent::Long | Extent::Short) if must_move => {
                Some(format!("keys[{own}] as usize"))
            }
            (1..4, _) if !must_move => self.looked_up(place),
            (4 | 5, _) if !must_move => self.regular(place),
            _ => None,
        };
        Some(match text {
            Some(text) => Node::text(text),
            None => Node::frame(
                format!("(@ + {position}) % {len}"),
                [self.index(&len, false, 1)],
            ),
        })
    }

    /// One of the ways to write that `target` is combined with `term`.
    pub fn spelling(&mut self, place: &Place, target: &str, operator: &str, term: &str) -> String {
        // With NaN an `if` is no update, unless the compiler sees all that is done to the place.
        let may_branch = place.ty.is_integer() || (place.ty.is_float() && place.text == place.root);
        let comparison = if operator == "min" { "<" } else { ">" };
        match (operator, self.rng.u32(..6)) {
            ("min" | "max", 0..3) if may_branch => {
                format!("if {term} {comparison} {target} {{ {target} = {term}; }}")
            }
            ("min" | "max", 3) => format!("{target} = {term}.{operator}({target});"),
            ("min" | "max", _) => format!("{target} = {target}.{operator}({term});"),
            (_, 0) => format!("{target} = {target} {operator} {term};"),
            (_, 1) if operator != "-" => format!("{target} = {term} {operator} {target};"),
            _ => format!("{target} {operator}= {term};"),
        }
    }

    /// The statements with which a thread adds its share to each total. From then on it may read them.
    pub fn running_totals(&mut self, totals: &[Place]) -> Node {
        let updates = Vec::from_iter(totals.iter().filter_map(|total| {
            let update = self.update_of(total)?;
            Some(match self.rng.percent(40) {
                true => Node::statement("if @ {\n@}", [self.expression(&Ty::Bool, 1), update]),
                false => update,
            })
        }));
        let mut statements = Vec::new();
        for (total, update) in totals.iter().zip(updates) {
            if self.rng.bool() {
                let before = self.bind(None, &total.ty);
                statements.push(Node::text(format!("let {before} = {};\n", total.text)));
            }
            statements.push(update);
            self.unread.push(total.root.clone());
            self.scope
                .places
                .push(total.clone().with_access(Access::Read));
        }
        Node::list(statements, "")
    }

    /// Has the iterations take old values from the place.
    pub fn old_values(&mut self, place: Place, around: &mut Surroundings) -> Place {
        let salt = self.rng.u32(..) | 1;
        let mut amount = Some(self.rng.pick(&[1, 1, 3]));
        if !place.is_indexed() && self.rng.percent(20) {
            // Whichever value is left is the one that no iteration got.
            amount = None;
            around.after += &format!(
                "\n{}\n{} = 0;",
                logged_old_value(&place.text, salt),
                place.text
            );
        }
        place.with_access(Access::OldValues { amount, salt })
    }

    /// Has the iterations append to scratch, at their old values of a counter.
    pub fn compaction(&mut self, around: &mut Surroundings) {
        let (kept, len) = (self.name("s"), self.name("k"));
        self.needs.reach.push(self.scope.volume);
        around.before +=
            &format!("let mut {kept} = vec![0u32; 2 * keys.len()];\nlet mut {len} = 0usize;\n");
        around.after +=
            &format!("\nfor &item in &{kept}[..{len}] {{ log[1] += item.rotate_left(item); }}");
        self.scope
            .sinks
            .push(format!("{kept}[fetch_add(&mut {len}, 1)] = @;"));
    }

    /// `fetch_add` or `exchange` on a place that no other iteration has, whose old value is therefore Rust's.
    pub fn own_old_value(&mut self) -> Option<Node> {
        let fits = |place: &Place| matches!(place.ty, Ty::U32 | Ty::I32 | Ty::Usize);
        let place = self.place(|place| place.is_writable() && fits(place))?;
        if !self.scope.is_kernel_body() {
            return None;
        }
        self.needs.relies_on_strides |= place.is_in_memory();
        let parts = [self.term(&place.ty), self.path(&place, &place.ty, 0)];
        let (term, function) = (
            self.name("t"),
            self.rng.pick(&["fetch_add", "fetch_add", "exchange"]),
        );
        let old = self.bind(None, &place.ty);
        let text = format!("let {term} = @;\nlet {old} = {function}(&mut @, {term});");
        Some(Node::statement(text, parts))
    }
}

fn logged_old_value(old: &str, salt: u32) -> String {
    format!(
        "log[{}] += ({old} as u32 + 1).wrapping_mul({salt}).rotate_left(9);",
        salt >> 28
    )
}
