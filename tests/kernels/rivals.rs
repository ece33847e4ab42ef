//! Calls that rustc has to confirm, in programs that are right. `ui-tests/fail/rival_*` has those that are not.

use vitric::{device, kernel};

use crate::compare::assert_updates;

/// For the host. Each method has the name of one of std's, and comes after that for the receivers below.
#[allow(dead_code)]
trait Shadowed {
    fn len(&self) -> usize {
        100
    }

    fn is_some(&self) -> bool {
        false
    }

    fn fill(&mut self, _: f32) {}
}

impl Shadowed for [f32] {}
impl Shadowed for Vec<f32> {}
impl Shadowed for Option<f32> {}
impl Shadowed for &mut [u32] {}

/// Every type has it, so only the kind of reference keeps it from coming first.
#[allow(dead_code)]
trait Everywhere {
    fn is_empty(&self) -> bool {
        true
    }
}

impl<T> Everywhere for T {}

#[device]
fn sizes(row: &[f32], keys: &[u32]) -> usize {
    let full = row.chunks(2).map(|pair| !pair.is_empty() as usize);
    row.len() + keys.len() + full.sum::<usize>() + keys.is_empty() as usize
}

/// The bound has a `len` too, and must cause no warning.
#[device]
fn with_bound<T: Shadowed + ?Sized>(_: &T, row: &mut [f32]) -> usize {
    row.len()
}

#[test]
fn a_trait_that_rustc_tries_later_is_no_rival() {
    #[kernel]
    fn measure(x: &mut [f32]) {
        let mut copy = x.to_vec();
        copy[1..].fill(2.0);
        x[0] = (x.len() + copy.len() + sizes(x, &[1, 2])) as f32;
        x[2] = with_bound(&copy[..], x) as f32;
        x[1] = Some(copy[1]).is_some() as u32 as f32;
    }
    assert_updates(measure, &[0.0; 3], &[13.0, 1.0, 3.0]);
}

#[allow(dead_code)]
mod unimported {
    pub trait First {
        fn first(&mut self) -> Option<&f32> {
            None
        }
    }

    impl First for [f32] {}
}

#[test]
fn a_trait_counts_only_in_the_block_that_imports_it() {
    #[kernel]
    fn copy_first(x: &mut [f32]) {
        {
            #[allow(unused_imports)]
            use unimported::First;
            x[2] = x.len() as f32;
        }
        x[1] = x.first().copied().unwrap_or(9.0);
    }
    assert_updates(copy_first, &[5.0, 0.0, 0.0], &[5.0, 5.0, 3.0]);
}

#[device]
mod algebra {
    use std::ops::{Add, Index, Mul, Neg, Not, Shl};

    pub trait Norm {
        fn norm(&self) -> f32;

        fn twice(&self) -> f32 {
            2.0 * self.norm()
        }

        fn with<By: Norm>(mut self, by: By, mut change: impl FnMut(&mut Self)) -> f32
        where
            Self: Sized,
        {
            change(&mut self);
            self.norm() + by.norm()
        }
    }

    impl Norm for f32 {
        fn norm(&self) -> f32 {
            self.abs()
        }
    }

    #[derive(Clone, Copy, Default)]
    pub struct Pair<T: Copy>(pub T, pub T);

    impl<T: Copy + Norm> Norm for Pair<T> {
        fn norm(&self) -> f32 {
            self.0.norm() + self.1.norm()
        }
    }

    /// Generic code does not see it.
    impl Pair<f32> {
        pub fn norm(&self) -> f32 {
            1000.0
        }
    }

    impl<T: Copy + Add<Output = T>> Add for Pair<T> {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Pair(self.0 + other.0, self.1 + other.1)
        }
    }

    impl Neg for Pair<f32> {
        type Output = Self;

        fn neg(self) -> Self {
            Pair(-self.0, -self.1)
        }
    }

    impl Mul<Pair<f32>> for f32 {
        type Output = Pair<f32>;

        fn mul(self, pair: Pair<f32>) -> Pair<f32> {
            Pair(self * pair.0, self * pair.1)
        }
    }

    pub fn of_pair<T: Copy + Norm>(pair: &mut Pair<T>) -> f32 {
        pair.norm()
    }

    pub fn of_operators<S, V>(by: S, v: V) -> f32
    where
        S: Mul<V, Output = V>,
        V: Copy + Norm + Add<Output = V> + Neg<Output = V>,
        f32: Mul<V, Output = V>,
    {
        (v + v).norm() + (-v).norm() + (by * v).norm() + (0.5f32 * v).norm()
    }

    pub fn after_bits<T: Ord + Copy + Not<Output = T> + Shl<u32, Output = T>>(
        bits: T,
        row: &mut [f32],
    ) -> usize {
        let moved = !bits << 1;
        moved.cmp(&bits).is_gt() as usize + row.len()
    }

    pub trait Source {
        type Item: Norm;

        fn get(&self) -> Self::Item;
    }

    impl Source for u32 {
        type Item = Pair<f32>;

        fn get(&self) -> Pair<f32> {
            Pair(*self as f32, 1.0)
        }
    }

    pub fn of_item<S: Source>(source: S) -> f32 {
        source.get().norm()
    }

    pub fn of_named_item(source: impl Source<Item = Pair<f32>>) -> f32 {
        source.get().norm()
    }

    pub fn of_results<T: Norm, F: Fn() -> T, I>(make: F, items: I) -> f32
    where
        I: ExactSizeIterator,
        I::Item: Norm,
    {
        make().norm() + items.map(|item| item.norm()).sum::<f32>()
    }

    pub fn of_element<T: Norm, All: Index<usize, Output = [T; 2]>>(all: All) -> f32 {
        all[0][1].norm() * all[0].len() as f32
    }

    pub fn of_all<T: Norm>(items: impl IntoIterator<Item = T>) -> f32 {
        items.into_iter().map(|item| item.norm()).sum()
    }
}

#[test]
fn generic_code_has_the_methods_of_its_bounds() {
    use algebra::{Norm, Pair};

    #[kernel]
    fn norms(x: &mut [f32]) {
        let mut pair = Pair(x[0], x[1]);
        x[0] = pair.norm() + pair.twice();
        x[1] = algebra::of_pair(&mut pair);
        x[2] = algebra::of_operators(3.0f32, pair);
        x[3] = algebra::after_bits(1u32, x) as f32;
        x[4] = algebra::of_item(2) + algebra::of_element::<Pair<f32>, _>([[pair; 2]; 3]);
        x[5] = algebra::of_named_item(2);
        x[6] = algebra::of_all([pair; 2]) + algebra::of_results(|| pair, (0..3).map(|_| pair));
        x[7] = pair.with(1.0f32, |pair| pair.0 = 0.0);
    }
    assert_updates(
        norms,
        &[1.0, -3.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        &[1008.0, 4.0, 26.0, 9.0, 11.0, 1000.0, 24.0, 4.0],
    );
}

#[device]
mod holders {
    pub struct Holder<T>(pub T);

    impl<F: Fn(&mut f32)> Holder<F> {
        pub fn apply(&self, x: &mut f32) {
            (self.0)(x)
        }
    }

    pub trait Count {
        fn count(&self) -> u32 {
            1
        }
    }

    impl<T> Count for Holder<T> {}

    pub struct Flag<const ON: bool, const STEP: i32>;

    impl<const ON: bool, const STEP: i32> Count for Flag<ON, STEP> {}

    pub fn of_flag<const ON: bool>(flag: Flag<ON, 2>) -> u32 {
        flag.count()
    }
}

#[device]
mod scales {
    pub trait Scale<By> {
        fn scale(self, by: By) -> f32;
    }

    impl Scale<u32> for f32 {
        fn scale(self, by: u32) -> f32 {
            self * by as f32
        }
    }

    impl Scale<&mut f32> for f32 {
        fn scale(self, by: &mut f32) -> f32 {
            *by *= self;
            *by
        }
    }

    pub trait Tagged {
        fn tag(&self) -> f32 {
            6.0
        }
    }

    impl<T: Default + Copy> Tagged for T {}
}

#[test]
fn any_type_can_be_a_receiver() {
    use holders::{Count, Flag, Holder};
    use scales::{Scale, Tagged};

    #[kernel]
    fn receive(x: &mut [f32]) {
        const LEN: usize = 2;

        #[derive(Clone, Copy, Default)]
        struct Local([f32; LEN]);

        let double = Holder(|x: &mut f32| *x *= 2.0);
        double.apply(&mut x[0]);
        let counts = double.count() + Holder(&mut x[1]).count();
        x[1] = (counts + Flag::<true, 3>.count() + holders::of_flag(Flag::<false, 2>)) as f32;
        x[2] = Local::default().tag() + Local::default().0[1];
        let mut by = x[0];
        x[3] = x[0].scale(2u32) + x[0].scale(&mut by);
        let _ = <f32 as Scale<u32>>::scale(x[0], 1) + Tagged::tag(&x[0]);
    }
    assert_updates(receive, &[1.5, 0.0, 0.0, 0.0], &[3.0, 4.0, 6.0, 15.0]);
}

#[device]
fn halfway(x: f32) -> f32 {
    use vitric::glam::FloatExt;
    x.lerp(10.0, 0.5)
}

#[device]
mod jumps {
    pub trait Jump {
        fn lerp(self, to: f32, time: f32) -> f32;
    }

    impl Jump for f32 {
        fn lerp(self, to: f32, _: f32) -> f32 {
            to
        }
    }
}

#[test]
fn a_trait_that_only_the_kernel_names_does_not_reach_into_a_helper() {
    #[kernel]
    fn both(x: &mut [f32]) {
        use jumps::Jump;
        (x[0], x[1]) = (halfway(x[0]), Jump::lerp(x[1], 10.0, 0.5));
    }
    assert_updates(both, &[2.0, 2.0], &[6.0, 10.0]);
}

#[device]
mod bounded {
    pub trait Hashed {
        type Key;

        fn key(&self) -> Self::Key;
    }

    impl Hashed for u32 {
        type Key = u32;

        fn key(&self) -> u32 {
            self * 3
        }
    }

    /// A derive macro of the prelude has this name too.
    pub trait Hash {}

    impl Hash for u32 {}

    pub trait Weight {
        fn weight(&self) -> u32 {
            1
        }
    }

    pub struct Keyed<T: Hashed, const N: usize>(pub [T; N]);

    impl<T: Hashed, const N: usize> Weight for Keyed<T, N> {}
}

mod weights {
    use std::ops;

    use super::bounded::{Hash, Hashed, Keyed, Weight};

    /// Generic code does not see it.
    #[allow(dead_code)]
    impl Keyed<u32, 5> {
        fn weight(&self) -> u32 {
            100
        }
    }

    #[vitric::device]
    pub fn weigh<T, F>(keyed: Keyed<T, 5>, then: F, _: impl Copy) -> u32
    where
        T: self::Hashed + super::bounded::Hashed + Hash,
        <T as Hashed>::Key: ops::Add<Output = u32> + std::cmp::Ord,
        F: Fn(&u32) -> Option<u32>,
    {
        then(&keyed.weight()).unwrap_or(0)
    }
}

#[test]
fn the_bounds_of_generic_code_may_name_anything() {
    use bounded::{Hashed as Local, Keyed, Weight};

    #[device]
    fn in_block<T: Local>(keyed: Keyed<T, 2>) -> u32 {
        keyed.weight()
    }

    #[kernel]
    fn weigh(x: &mut [u32]) {
        x[0] = weights::weigh(Keyed([x[0]; 5]), |weight| Some(weight + 1), 0);
        x[1] = in_block(Keyed([x[1]; 2])) + Local::key(&x[1]);
    }
    assert_updates(weigh, &[7, 7], &[2, 22]);
}
