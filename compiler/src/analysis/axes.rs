//! The axes of a parallel loop. A collapsed nest, like a loop over a grid, takes its one counter apart again:
//!
//! ```text
//! parallel for i in 0..d * h * w { x = (i % w) as u32; y = i / w % h; z = i / w / h }   has the axes x < w, y < h, z < d
//! ```
//!
//! So the axes are read off the divisions of the counter. Whichever are found, the counter is `(z * h + y) * w + x`,
//! and a pass may run the iterations by their coordinates.

use std::ops::Deref;

use crate::ir::{self, Block, Copier, For, Op, Statement, Substitution, Value, Values};
use crate::types::Ty;

/// The coordinate takes each value below the extent.
#[derive(Clone, Copy)]
pub struct Axis {
    pub coordinate: Value,
    pub extent: Value,
}

/// One axis or more, from the innermost, along which the counter goes in steps of one.
#[derive(Clone)]
pub struct Axes {
    /// The loop's own counter and count.
    whole: Axis,
    axes: Vec<Axis>,
}

impl Axis {
    /// The whole loop as one axis.
    pub fn of(repeat: &For) -> Axis {
        Axis {
            coordinate: repeat.counter,
            extent: repeat.count,
        }
    }

    /// The inner axis with this extent, and the outer one that is left.
    fn split(self, values: &mut Values, extent: Value) -> [Axis; 2] {
        let inner = Axis {
            coordinate: values.binary(Op::Rem, self.coordinate, extent),
            extent,
        };
        let outer = Axis {
            coordinate: values.binary(Op::Div, self.coordinate, extent),
            extent: exact_quotient(values, self.extent, extent)
                .unwrap_or_else(|| values.binary(Op::Div, self.extent, extent)),
        };
        [inner, outer]
    }
}

impl Axes {
    /// The axes that the body uses and whose extents multiply to the count. So the iterations fill a box.
    pub fn of(values: &mut Values, repeat: &For) -> Axes {
        let operands = ir::operands(&repeat.body);
        let mut is_factor = |values: &mut Values, rest: Axis, extent: Value| {
            exact_quotient(values, rest.extent, extent).is_some()
        };
        Axes::find(values, Axis::of(repeat), operands, &mut is_factor)
    }

    /// The axes that these indices use, with any extents that `is_invariant` accepts. The count need not be a multiple
    /// of those: the iterations that are left over have the outermost extent as their outermost coordinate.
    pub fn in_indices(
        values: &mut Values,
        whole: Axis,
        indices: impl IntoIterator<Item = Value>,
        mut is_invariant: impl FnMut(&Values, Value) -> bool,
    ) -> Axes {
        Axes::find(values, whole, indices, &mut |values, _, extent| {
            is_invariant(values, extent)
        })
    }

    fn find(
        values: &mut Values,
        whole: Axis,
        roots: impl IntoIterator<Item = Value>,
        accepts: &mut Acceptance,
    ) -> Axes {
        let mut divisions = values.reachable(roots, |value| value < whole.coordinate);
        divisions.retain(|value| matches!(values[*value].op, Op::Div | Op::Rem));
        let axes = finest_split(values, whole, &divisions, accepts);
        Axes { whole, axes }
    }

    /// The same iterations along at most so many axes, as the outer ones become one.
    pub fn at_most(mut self, values: &mut Values, most: usize) -> Axes {
        self.axes.truncate(most.min(self.axes.len()) - 1);
        let inner = self.axes.iter();
        let rest = inner.fold(self.whole, |rest, axis| rest.split(values, axis.extent)[1]);
        self.axes.push(rest);
        self
    }

    /// The counter of the iteration that has these coordinates.
    pub fn counter_at(&self, values: &mut Values, coordinates: &[Value]) -> Value {
        let outermost_first = self.iter().zip(coordinates).rev();
        outermost_first.fold(values.usize(0), |above, (axis, coordinate)| {
            let start = values.binary(Op::Mul, above, axis.extent);
            values.binary(Op::Add, start, *coordinate)
        })
    }

    /// What turns the loop's body into the iteration that has these coordinates.
    pub fn substitution(&self, values: &mut Values, coordinates: &[Value]) -> Substitution {
        let counter = (self.whole.coordinate, self.counter_at(values, coordinates));
        let old = self.iter().map(|axis| axis.coordinate);
        old.zip(coordinates.iter().copied())
            .chain([counter])
            .collect()
    }

    /// The same as a copier, and the new coordinates take the names of the old ones.
    pub fn copier(&self, values: &mut Values, coordinates: &[Value]) -> Copier {
        let mut pairs = Vec::from_iter(self.substitution(values, coordinates));
        pairs.sort_unstable();
        for &(old, new) in &pairs {
            values.copy_name(old, new);
        }
        Copier::with(pairs)
    }

    /// The loop as a nest again: axes whose coordinates are counters of their own, and the body in terms of those.
    pub fn as_nest(&self, values: &mut Values, body: &[Statement]) -> (Vec<Axis>, Block) {
        let axes = Vec::from_iter(self.iter().map(|axis| Axis {
            coordinate: values.bind(Ty::USIZE),
            extent: axis.extent,
        }));
        let counters = Vec::from_iter(axes.iter().map(|axis| axis.coordinate));
        let mut substitution = self.substitution(values, &counters);
        let mut body = body.to_vec();
        values.substitute_in(&mut body, &mut substitution);
        (axes, body)
    }
}

impl Deref for Axes {
    type Target = [Axis];

    fn deref(&self) -> &[Axis] {
        &self.axes
    }
}

/// Whether an inner axis with some extent may be split off an axis.
type Acceptance<'a> = dyn FnMut(&mut Values, Axis, Value) -> bool + 'a;

/// The most axes into which the divisions take this one apart. Of two equal ways, the earlier in the code wins.
fn finest_split(
    values: &mut Values,
    whole: Axis,
    divisions: &[Value],
    accepts: &mut Acceptance,
) -> Vec<Axis> {
    let mut finest = vec![whole];
    let mut tried = Vec::new();
    for &division in divisions {
        let [dividend, extent] = [0, 1].map(|position| values[division].operands[position]);
        let is_trivial = values.fixed(extent).is_some_and(|extent| extent < 2);
        if dividend != whole.coordinate || is_trivial || tried.contains(&extent) {
            continue;
        }
        tried.push(extent);
        if accepts(values, whole, extent) {
            let [inner, outer] = whole.split(values, extent);
            let outer = finest_split(values, outer, divisions, accepts);
            if outer.len() >= finest.len() {
                finest = [vec![inner], outer].concat();
            }
        }
    }
    finest
}

/// `product / factor`, if it is plain that nothing is left over.
fn exact_quotient(values: &mut Values, product: Value, factor: Value) -> Option<Value> {
    if let Some((product, factor)) = values.fixed(product).zip(values.fixed(factor)) {
        return (product.checked_rem(factor)? == 0).then(|| values.usize(product / factor));
    }
    other_factors(values, product, factor)
}

fn other_factors(values: &mut Values, product: Value, factor: Value) -> Option<Value> {
    let (Op::Mul, &[left, right]) = (&values[product].op, &values[product].operands[..]) else {
        return None;
    };
    // Each further axis multiplies the count so far from the right.
    if right == factor {
        Some(left)
    } else if left == factor {
        Some(right)
    } else {
        let rest = other_factors(values, left, factor)?;
        Some(values.binary(Op::Mul, rest, right))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Kind, Program};
    use crate::testing::Stages;

    /// The extent of each axis that `find` gives for the first parallel loop, if it is a constant or an argument.
    fn extents(body: &str, find: impl Fn(&mut Values, &For) -> Axes) -> Vec<String> {
        let stages = Stages::of(&format!(
            "fn k(d: usize, h: usize, w: usize, a: &mut [u32]) {{ {body} }}"
        ));
        let stage = stages.after("parallelise");
        let repeat = stage
            .body
            .iter()
            .find_map(|statement| match &statement.kind {
                Kind::For(repeat) => Some(repeat),
                _ => None,
            });
        let mut values = Program::clone(stage).values;
        let axes = find(&mut values, repeat.unwrap());
        let text = |axis: &Axis| match values[axis.extent].op {
            Op::Const(number) => number.to_string(),
            Op::Argument(word) => ["d", "h", "w"][word as usize].into(),
            ref op => format!("{op:?}"),
        };
        axes.iter().map(text).collect()
    }

    const BOX: &str = "for z in 0..d { for y in 0..h { for x in 0..w { a[(z * h + y) * w + x] = (x ^ y ^ z) as u32; } } }";

    #[test]
    fn a_collapsed_nest_has_an_axis_for_each_loop() {
        assert_eq!(extents(BOX, Axes::of), ["w", "h", "d"]);
        let fixed = "for y in 0..30 { for x in 0..20 { a[y * 20 + x] = (x ^ y) as u32; } }";
        assert_eq!(extents(fixed, Axes::of), ["20", "30"]);
        let by_hand = "for i in 0..w * h * d { a[i] = (i % w ^ i / w % h) as u32; }";
        assert_eq!(extents(by_hand, Axes::of), ["w", "h", "d"]);
    }

    #[test]
    fn outer_axes_can_be_taken_as_one() {
        let at_most = |most| {
            extents(BOX, |values, repeat| {
                Axes::of(values, repeat).at_most(values, most)
            })
        };
        assert_eq!(at_most(1), ["Mul"]);
        assert_eq!(at_most(2), ["w", "Mul"]);
        assert_eq!(at_most(4), ["w", "h", "d"]);
    }

    #[test]
    fn a_divisor_that_is_no_factor_of_the_count_makes_no_box() {
        assert_eq!(
            extents("for i in 0..h { a[i] = (i % w) as u32; }", Axes::of),
            ["h"]
        );
        assert_eq!(
            extents("for i in 0..9 { a[i] = (i % 4) as u32; }", Axes::of),
            ["9"]
        );
        assert_eq!(
            extents("for i in 0..9 { a[i] = (i % 1) as u32; }", Axes::of),
            ["9"]
        );
        let ragged = extents(
            "for i in 0..h { a[i] = (i % w) as u32; }",
            |values, repeat| {
                let operands = repeat
                    .body
                    .iter()
                    .flat_map(|statement| statement.kind.operands());
                Axes::in_indices(values, Axis::of(repeat), operands, |_, _| true)
            },
        );
        assert_eq!(ragged, ["w", "Div"]);
    }
}
