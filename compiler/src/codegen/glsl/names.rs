//! Hands out every identifier of a shader: the author's name where GLSL allows it, else one close to it.

use crate::hash::{HashMap, HashSet};
use std::sync::LazyLock;

/// Keywords, reserved words, built-in functions and the writer's own names. Those in camel case or with a size in
/// them are caught by rule.
const RESERVED: &str = "abs acos acosh active all any args asin asinh asm atan atanh atomic_uint attribute barrier \
    bool break buffer case cast ceil centroid char clamp class coherent common const continue cos cosh cross default \
    defined degrees determinant discard distance do dot double else enum equal exp extern external faceforward false \
    filter fixed flat float floor fma for fract frexp ftransform fwidth goto half highp if in inline inout input int \
    interface invariant inverse inversesqrt isinf isnan layout ldexp length log long lowp main max mediump min mix mod \
    modf namespace noinline nonuniform noperspective normalize not out output packed partition patch \
    pow precise precision public radians readonly reflect refract resource restrict return round row_major sample \
    sampler shared short sign sin sinh sizeof smooth smoothstep sqrt state static step struct subroutine superp \
    switch tan tanh template texture this transpose true trunc typedef uint uniform union unsigned using varying void \
    volatile while writeonly column_major demote to_float from_float float_word State \
    uint_pool int_pool float_pool float_word_pool Uints Ints Floats FLOAT_ATOMICS LOOP_LIMIT POOLED \
    SETTLE_NEGATIONS SUBGROUPS VULKAN";

/// With digits after them, these are types or functions in GLSL or in a driver's dialect.
const SIZED: &str = "vec ivec uvec bvec dvec hvec fvec mat dmat float int uint half fixed double bool short long \
    f i u exp log noise sampler isampler usampler image iimage uimage texture shadow";

const MACRO_ENDING: &str = "_words";

#[derive(Default)]
pub struct Namer {
    globals: HashSet<String>,
    locals: HashSet<String>,
    /// Every local so far, since a global that is named later is declared before them all.
    past_locals: HashSet<String>,
    suffixes: HashMap<String, u32>,
}

impl Namer {
    pub fn global(&mut self, wish: &str) -> String {
        let name = self.unique(wish, true);
        self.globals.insert(name.clone());
        name
    }

    /// A macro would replace a field or a lane of the same name too, so it gets an ending that no other name has.
    pub fn for_macro(&mut self, wish: &str) -> String {
        let name = self.global(wish);
        format!(
            "{name}{}{MACRO_ENDING}",
            if name.ends_with('_') { "0" } else { "" }
        )
    }

    pub fn local(&mut self, wish: &str) -> String {
        let name = self.unique(wish, false);
        self.locals.insert(name.clone());
        name
    }

    pub fn leave_function(&mut self) {
        self.past_locals.extend(self.locals.drain());
        self.suffixes.clear();
    }

    fn unique(&mut self, wish: &str, global: bool) -> String {
        let base = legal(wish);
        let suffix = self.suffixes.entry(base.clone()).or_default();
        loop {
            *suffix += 1;
            let name = if *suffix == 1 {
                base.clone()
            } else {
                format!("{}_{suffix}", base.trim_end_matches('_'))
            };
            let taken = self.globals.contains(&name) || self.locals.contains(&name);
            if !(taken || global && self.past_locals.contains(&name)) {
                return name;
            }
        }
    }
}

fn legal(wish: &str) -> String {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| RESERVED.split_whitespace().collect());
    // Two underscores in a row are reserved too.
    let parts = wish
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|part| !part.is_empty());
    let mut name = parts.collect::<Vec<_>>().join("_");
    name.truncate(64);
    let first_part = name.split('_').next().unwrap_or_default();
    if !name.starts_with(char::is_alphabetic)
        || ["gl", "GL", "rs", "RS", "webgl"].contains(&first_part)
    {
        name.insert(0, 'v');
    }
    let (family, size) = name.split_at(
        name.find(|letter: char| letter.is_ascii_digit())
            .unwrap_or(name.len()),
    );
    let sized = !size.is_empty()
        && SIZED.split_whitespace().any(|known| known == family)
        && (family.len() > 1 || size.len() > 3);
    let camel_case = name.starts_with(char::is_lowercase) && name.contains(char::is_uppercase);
    if (sized || camel_case || name.ends_with(MACRO_ENDING) || WORDS.contains(name.as_str()))
        && !name.ends_with('_')
    {
        name.push('_');
    }
    name
}
