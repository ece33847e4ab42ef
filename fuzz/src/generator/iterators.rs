//! Chains of iterators, and the methods that consume them.

use super::Generator;
use super::features::Feature;
use super::scope::{Access, Axis, Extent, Level, Place};
use super::sizes::{Size, Volume};
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

/// An iterator, and how to take its items apart.
pub struct Chain {
    pub code: Node,
    pub pattern: String,
    /// What the pattern binds.
    pub places: Vec<Place>,
    /// Those of them that count. The first differs between any two items.
    pub axes: Vec<Axis>,
    /// It has at most so many items.
    pub count: Volume,
    filters: bool,
}

impl Chain {
    pub fn new(code: Node, pattern: &str, places: Vec<Place>, count: Volume) -> Chain {
        Chain {
            code,
            pattern: pattern.into(),
            places,
            axes: Vec::new(),
            count,
            filters: false,
        }
    }

    /// One whose items are numbers.
    pub fn counting(code: Node, name: &str, ty: &Ty, count: Volume) -> Chain {
        Chain::new(
            code,
            name,
            vec![Place::variable(name, ty, Access::Read)],
            count,
        )
    }

    pub fn along(mut self, axis: Axis) -> Chain {
        self.axes.push(axis);
        self
    }

    pub fn then(self, text: &str, arguments: impl IntoIterator<Item = Node>) -> Chain {
        Chain {
            code: Node::frame(format!("@{text}"), [self.code].into_iter().chain(arguments)),
            ..self
        }
    }
}

impl Generator {
    /// What the chain borrows stays borrowed in the current scope.
    pub fn chain(&mut self, access: Access, is_parallel: bool) -> Chain {
        let size = self.next_size();
        let (mut chain, bound) = self.source(access, &size);
        let mut is_mapped = false;
        let adaptors = if self.features.is_plain {
            [0, 0, 1, 1, 2]
        } else {
            [0, 1, 2, 3, 4]
        };
        for _ in 0..self.rng.pick(&adaptors) {
            chain = match self.rng.u32(..if self.features.is_plain { 16 } else { 9 }) {
                0 | 1 => chain.then(".rev()", []),
                2 if !is_mapped => chain.then(".skip(@ % 4)", [self.expression(&Ty::Usize, 1)]),
                3 if !is_mapped && (access == Access::Write || self.rng.bool()) => {
                    chain.then(".step_by(2)", [])
                }
                3 if !is_mapped => {
                    chain.then(".step_by(@ % 3 + 1)", [self.expression(&Ty::Usize, 1)])
                }
                4 => chain.then(".take(@ % 200 + 1)", [self.expression(&Ty::Usize, 1)]),
                5 | 6 if !is_parallel && let Some(effect) = self.counting_map() => {
                    is_mapped = true;
                    chain.then(&effect, [])
                }
                7 | 9..12 => self.enumerated(chain, &bound),
                _ => {
                    let (other, _) = self.source(access, &size);
                    chain.places.extend(other.places);
                    chain.axes.extend(other.axes);
                    chain.pattern = format!("({}, {})", chain.pattern, other.pattern);
                    chain.then(".zip(@)", [other.code])
                }
            };
        }
        let is_nested = self.scope.loop_depth > 0 || !self.scope.in_kernel;
        let is_costly = !self.features.is_plain || (is_nested && !bound.has_name());
        if (!is_parallel && is_costly) || (is_mapped && self.rng.bool()) {
            let most = self.rng.usize(2..6);
            chain = chain.then(&format!(".take({most})"), []);
            // What `rev` drops from the far end is work too.
            if is_mapped && self.rng.bool() {
                chain = chain.then(".rev()", []);
            } else if !is_mapped {
                chain.count = Volume::constant(most);
            }
        }
        let percent = if self.features.is_plain { 6 } else { 25 };
        if chain.places.iter().all(Place::is_frozen) && self.rng.percent(percent) {
            let test = self.on_items(&chain, "&", &Ty::Bool, is_parallel);
            chain.filters = true;
            chain = chain.then(".filter(@)", [test]);
        }
        chain
    }

    fn enumerated(&mut self, mut chain: Chain, bound: &Size) -> Chain {
        let name = self.name("j");
        chain
            .places
            .push(Place::variable(&name, &Ty::Usize, Access::Read));
        chain.pattern = format!("({name}, {})", chain.pattern);
        if chain.axes.is_empty() {
            chain.axes.push(Axis::new(name, bound));
        }
        chain.then(".enumerate()", [])
    }

    /// A `map` that counts its calls in a variable, which it keeps for itself.
    fn counting_map(&mut self) -> Option<String> {
        let calls =
            self.place(|place| place.is_writable() && place.ty.wraps() && !place.is_in_memory())?;
        self.scope.hide(&calls.root);
        self.unread.push(calls.root);
        Some(format!(".map(|item| {{ {} += 1; item }})", calls.text))
    }

    /// The start of a chain, and a bound on its length. That is `size`, if the slice can be cut to it.
    fn source(&mut self, access: Access, size: &Size) -> (Chain, Size) {
        let is_outer = self.scope.is_outer();
        let fits = |place: &Place| place.as_slice().is_some() && !(is_outer && place.is_array());
        let written = self
            .place(|place| fits(place) && place.is_writable())
            .filter(|_| access == Access::Write && self.rng.percent(75));
        let access = if written.is_some() {
            Access::Write
        } else {
            Access::Read
        };
        let read = self
            .place(|place| fits(place) && place.is_readable())
            .filter(|_| self.rng.percent(85));
        let Some(place) = written.or(read) else {
            return (self.range_to(size), size.clone());
        };

        let is_chunked = self
            .rng
            .percent(if self.scope.plan.is_empty() { 20 } else { 70 });
        let width = match self.scope.plan.first() {
            Some(width) if self.rng.percent(85) => width.clone(),
            _ => Size::constant(self.rng.usize(1..4)),
        };
        let is_cut =
            place.extent == Extent::Long && (self.scope.loop_depth > 0 || self.rng.percent(65));
        let (slice, bound) = if is_cut {
            let len = Size::product(&[size.clone(), width.clone()][..1 + usize::from(is_chunked)]);
            (self.stretch(&place, access, &len), size.clone())
        } else {
            (self.sub_slice(&place, access, 1), place.bound())
        };
        self.scope.lend(&place.root, access);

        let (name, element) = (self.name("e"), place.element());
        let suffix = if access == Access::Write { "_mut" } else { "" };
        let piece = |extent| Place::slice(&name, &element, access, extent);
        let (method, item) = match (is_chunked, self.rng.u32(..6)) {
            (true, 0) if access == Access::Read && !is_cut => (
                format!("windows({width})"),
                piece(Extent::Exactly(vec![width])),
            ),
            (true, 0..3) => (
                format!("chunks{suffix}({width})"),
                piece(Extent::AtMost(width)),
            ),
            (true, _) => (
                format!("chunks_exact{suffix}({width})"),
                piece(Extent::Exactly(vec![width])),
            ),
            (false, 0..3) if access == Access::Read => (
                "iter().copied()".into(),
                Place::variable(&name, &element, access),
            ),
            (false, _) => (
                format!("iter{suffix}()"),
                Place::reference(&name, &element, access),
            ),
        };
        self.unread.push(name.clone());
        let code = Node::frame(format!("@.{method}"), [slice]);
        (Chain::new(code, &name, vec![item], bound.volume), bound)
    }

    /// So many elements of a long buffer: its first, or a row that the loops around choose.
    fn stretch(&mut self, place: &Place, access: Access, len: &Size) -> Node {
        let row = self
            .scope
            .axes
            .iter()
            .rfind(|axis| axis.bound.has_name())
            .cloned();
        let row = row.filter(|_| self.rng.percent(70));
        let rows = row.as_ref().map_or(Volume::ONE, |axis| axis.bound.volume);
        self.needs.reach.push(rows * len.volume);
        let start = row.map_or_else(String::new, |axis| format!("[{} * {len}..]", axis.text));
        Node::text(format!(
            "({}{}{start}[..{len}])",
            access.borrow(),
            place.root
        ))
    }

    /// A closure from the chain's items to a value.
    fn on_items(&mut self, chain: &Chain, prefix: &str, result: &Ty, is_parallel: bool) -> Node {
        let inner = self.capture();
        self.scoped(|this| {
            this.scope = inner;
            if is_parallel {
                this.scope.level = Level::Inner;
            }
            this.enter(chain);
            this.scope.places.extend(chain.places.clone());
            this.closure(result, 2, |_| format!("{prefix}{}", chain.pattern))
        })
    }

    /// A value that comes of a whole chain. Outside a parallel loop that is a reduction.
    pub fn consumer(&mut self, ty: &Ty) -> Option<Node> {
        let parallel = self.scope.is_outer();
        let is_number = |ty: &Ty| ty.is_integer() || ty.is_float();
        let fits = is_number(ty) || matches!(ty, Ty::Bool | Ty::Option(_)) || !parallel;
        if !fits
            || !self.features.has(Feature::Chains)
            || (self.traits.has_nan && ty.is_float())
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
                (Ty::Usize, 0..2) => (".map(@).filter(|&holds| holds).count()".into(), Ty::Bool),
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
                    format!(".map(@).map(|item| item | 1).product::<{ty}>()"),
                    ty.clone(),
                ),
                (_, 0) if ty.wraps() => (
                    format!(".map(@).fold((1{ty}, 2{ty}), |(sum, most), item| (sum + item, most.max(item))).{}", this.rng.u32(..2)),
                    ty.clone(),
                ),
                (_, 2) if ty.is_integer() => (
                    format!(".map(@).fold(5{ty}, |all, item| all ^ item)"),
                    ty.clone(),
                ),
                _ => (
                    format!(".map(@).map(|item| {}).sum::<{ty}>()", this.summable(ty, "item")),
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
            _ if key == Ty::Bool => "find(|pair| pair.0)".into(),
            1 => format!("{extreme}_by(|p, q| (q.0 % 3).cmp(&(p.0 % 3)))"),
            _ => format!("{extreme}_by_key(|pair| pair.0 & 3)"),
        };
        (
            format!(".map(@).{method}.map(|pair| pair.1)"),
            Ty::Tuple(vec![key, ty.clone()]),
        )
    }

    /// A `Vec`, and a slice of it to work with.
    pub fn scratch(&mut self) -> Node {
        let name = self.name("s");
        let copied = self.place(|place| place.is_whole_slice() && place.root != "TABLE");
        let mut ty = self.ty(1);
        let mut extent = Extent::Long;
        let vector = match (self.rng.u32(..6), copied) {
            (0, Some(slice)) => {
                (ty, extent) = (slice.ty, slice.extent);
                Node::text(format!("{}.to_vec()", slice.root))
            }
            (1..3, _) => self.scoped(|this| {
                let (counter, len) = (this.name("j"), this.favourites[0].clone());
                let code = Node::text(format!("(0..{len})"));
                let chain = Chain::counting(code, &counter, &Ty::Usize, len.volume)
                    .along(Axis::new(&counter, &len));
                extent = Extent::Exactly(vec![len]);
                let element = this.on_items(&chain, "", &ty, true);
                chain.then(".map(@).collect()", [element]).code
            }),
            _ => Node::frame("vec![@; keys.len()]", [self.expression(&ty, 1)]),
        };
        self.scope
            .places
            .push(Place::slice(&name, &ty, Access::Write, extent));
        self.unread.push(name.clone());
        let text = format!("let mut {name}: Vec<{ty}> = @;\nlet {name} = &mut {name}[..];");
        Node::statement(text, [vector])
    }

    fn fold(&mut self, chain: Chain, ty: &Ty) -> Node {
        let start = self.expression(ty, 1);
        self.enter(&chain);
        let step = self.closure(ty, 2, |this| {
            this.scope.places.extend(chain.places.clone());
            format!("{}, {}", this.bind(None, ty), chain.pattern)
        });
        Node::value(ty, "@", [chain.then(".fold(@, @)", [start, step]).code])
    }
}
