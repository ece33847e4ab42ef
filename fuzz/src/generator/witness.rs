//! Makes variables count. A wrong value shows only if it reaches an output, so blocks end by mixing their variables
//! into a checksum, the witness, which the kernel returns or its iterations add to a buffer.

use super::Generator;
use super::scope::Place;
use crate::Choose;
use crate::tree::Node;
use crate::types::Ty;

/// Parts of one value that are mixed in.
const PARTS: usize = 3;

impl Generator {
    /// Starts a checksum, and gives its declaration.
    pub fn new_witness(&mut self) -> Node {
        let name = self.name("t");
        self.scope.witness = Some(name.clone());
        Node::text(format!("let mut {name} = 0u32;\n"))
    }

    /// Mixes in these places, and one that may have changed. A slice gives its length and its middle element.
    pub fn witnesses(&mut self, places: &[Place]) -> Node {
        let Some(witness) = self.scope.witness.clone() else {
            return Node::text("");
        };
        let other = self
            .place(|place| place.is_writable() && !place.text.contains('['))
            .filter(|_| self.rng.percent(60));
        let mix = |place: &Place| {
            let mut digest = self.digest(
                &place.text.replace('@', &format!("({} / 2)", place.len())),
                &place.ty,
            );
            if place.is_indexed() {
                digest += &format!(" + {} as u32", place.len());
            }
            Node::statement(
                format!("{witness} = {witness}.wrapping_mul(31) ^ {digest};"),
                [],
            )
        };
        Node::list(places.iter().chain(&other).map(mix).collect(), "")
    }

    /// The statement that adds an iteration's checksum to the kernel's log.
    pub fn logged(&self, witness: &str) -> String {
        // The position keeps the update atomic, which is far quicker to compile than a reduction.
        let position = self.scope.position.as_deref().unwrap_or("0");
        match self.scope.trusted_axes {
            Some(_) => format!("log[0] += {witness};"),
            None => format!("log[({witness} as usize ^ {position}) & 15] += {witness};"),
        }
    }

    /// A `u32` that depends on the value.
    fn digest(&mut self, value: &str, ty: &Ty) -> String {
        match ty {
            Ty::Shape => format!("digest({value})"),
            Ty::Option(of) => format!("{value}.map_or(99, |some| {})", self.digest("some", of)),
            _ if ty.is_float() => {
                format!("((({value} * 2.0) as i32 as u32) + {value}.is_nan() as u32)")
            }
            _ if ty.wraps() && ty.bits() == 64 => {
                format!("({value} as u32 + ({value} >> 32) as u32 * 3)")
            }
            _ if ty.parts().is_empty() => format!("({value} as u32)"),
            _ => {
                let mut parts = ty.parts();
                self.rng.shuffle(&mut parts);
                let parts = parts.into_iter().take(PARTS).enumerate().map(
                    |(position, (selector, part))| {
                        format!(
                            "{} * {}",
                            self.digest(&format!("{value}{selector}"), &part),
                            2 * position + 3
                        )
                    },
                );
                format!("({})", Vec::from_iter(parts).join(" + "))
            }
        }
    }
}
