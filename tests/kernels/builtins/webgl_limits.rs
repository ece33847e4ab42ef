//! Code that exceeds WebGL's limits as it is written, and that the compiler brings within them.

use vitric::device;
use vitric::glam::UVec2;

use super::bounds::Bound::Bits;
use super::inputs::any_integers;

/// Doubles the operators once for each `x`.
macro_rules! chain {
    (x $($more:ident)*; $a:ident $b:ident; $($operators:tt)*) => {
        chain!($($more)*; $a $b; $($operators)* $($operators)*);
    };
    (; $a:ident $b:ident; $($operators:tt)*) => {
        agree!(a_chain_of_384_operators, any_integers(), |[$a, $b]: [u32; 2]| -> [u32; 1] {
            Bits => [($a & 0xff) $($operators)*],
        });
    };
}

chain!(x x x x x x x; a b; + (b & 0xfff) - (b & 0xff) + (a >> 24));

#[device]
#[derive(Clone, Copy, PartialEq)]
struct Leaf {
    at: UVec2,
    weight: u8,
}

#[device]
#[derive(Clone, Copy, PartialEq)]
struct Twig {
    next: u32,
    leaves: [(u32, Leaf); 2],
}

#[device]
#[derive(Clone, Copy, PartialEq)]
struct Branch {
    twig: Option<Twig>,
    ends: ((u32,), (Leaf, u32)),
}

/// Structs nest seven deep in it.
#[device]
#[derive(Clone, Copy, PartialEq)]
struct Tree {
    branches: [(u32, Branch); 2],
    top: (Branch,),
}

#[device]
fn branch(a: u32, b: u32) -> Branch {
    let leaf = |n: u32| Leaf {
        at: UVec2::new(n, a ^ n),
        weight: n as u8,
    };
    let twig = Twig {
        next: b,
        leaves: [(a, leaf(b)), (b, leaf(a >> 3))],
    };
    Branch {
        twig: if a.is_multiple_of(3) {
            None
        } else {
            Some(twig)
        },
        ends: ((a / 7,), (leaf(a), b / 5)),
    }
}

#[device]
fn grown(a: u32, b: u32) -> Tree {
    let mut tree = Tree {
        branches: [(a % 2, branch(a, b)), (b % 2, branch(b, a))],
        top: (branch(a ^ b, b),),
    };
    for round in 0..a % 4 {
        // The first field that this assigns is the one that gives the index.
        tree.branches[tree.branches[0].0 as usize] = (round % 2, tree.top.0);
        tree.top.0.ends.1 = tree.branches[b as usize % 2].1.ends.1;
        tree.branches[tree.branches[0].1.ends.0.0 as usize % 2].1 = branch(round, a);
        if let Some(twig) = &mut tree.top.0.twig {
            twig.leaves[round as usize % 2].1.at.y ^= round + 1;
        }
    }
    tree
}

#[device]
fn digest(branch: Branch) -> u32 {
    let of_twig = match branch.twig {
        Some(twig) => {
            twig.next ^ twig.leaves[0].1.at.y ^ twig.leaves[twig.next as usize % 2].1.at.x
        }
        None => 1,
    };
    of_twig ^ branch.ends.0.0 ^ (branch.ends.1.1 >> 1) ^ u32::from(branch.ends.1.0.weight)
}

agree!(structs_seven_deep, any_integers(), |[a, b]: [u32; 2]| -> [u32; 4] {
    Bits => [
        digest(grown(a, b).top.0), digest(grown(a, b).branches[0].1), digest(grown(a, b).branches[1].1),
        (grown(a, b).branches[0].1 == branch(a, b)) as u32,
    ],
});
