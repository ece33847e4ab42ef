//! The function by which a group's invocations take their turns at a running total.

use super::memory::{from_words, to_words};
use super::operations::{combined, identity};
use super::text::Text;
use super::types::scalar_name;
use crate::ir::Combine;
use crate::lower::Word;
use crate::target::GROUP_SIZE;
use crate::types::Scalar;

/// Without subgroups, one invocation goes through so many lanes.
const BAND: u32 = 16;

pub fn scan_name(op: Combine, scalar: Scalar) -> String {
    format!("rs_group_scan_{}_{}", op.name(), scalar.name())
}

/// Floats keep to shared memory, so that the size of a subgroup cannot show in their rounding.
pub fn scan(op: Combine, scalar: Scalar) -> String {
    let (name, ty, blank) = (
        scan_name(op, scalar),
        scalar_name(scalar),
        identity(op, scalar),
    );
    let lane = |at: &str, word: u32| match word {
        0 => format!("lanes[{at}]"),
        _ => format!("lanes[{at} + {}u]", word * GROUP_SIZE),
    };
    let load = |at: &str| from_words(Word::Uint, scalar, |word| Text::atom(lane(at, word)));
    let store = |at: &str, value: &str| {
        let words = to_words(scalar, Text::atom(value)).into_iter().zip(0..);
        Vec::from_iter(words.map(|(bits, word)| format!("{} = {bits};", lane(at, word)))).join(" ")
    };
    let add =
        |to: &str, value: Text| format!("{to} = {};", combined(op, scalar, Text::atom(to), value));
    let (add_lane, keep) = (add("sum", load("k")), store("k", "sum"));

    let mut body = format!(
        "    if (lane < {bands}u) for (uint k = lane * {BAND}u; k < (lane + 1u) * {BAND}u; k++) {{ {add_lane} {keep} }}
    barrier();
    for (uint k = {last}u; k < {GROUP_SIZE}u; k += {BAND}u) {{
        {}
        if (k < lane) before = total;
    }}
    if (lane % {BAND}u != 0u) {}
",
        add("total", load("k")),
        add("before", load("lane - 1u")),
        bands = GROUP_SIZE / BAND,
        last = BAND - 1,
    );
    if matches!(scalar, Scalar::I32 | Scalar::U32)
        || (scalar == Scalar::Usize && op != Combine::Mul)
    {
        let (initial, rest) = op.name().split_at(1);
        body = format!(
            "#ifdef SUBGROUPS
    // Nothing says which invocations form a subgroup, so the first shares out the lanes among whichever it has.
    if (gl_SubgroupID == 0u) {{
        uint run = rs_div_ceil({GROUP_SIZE}u, subgroupAdd(1u)), first = subgroupExclusiveAdd(1u) * run;
        uint end = min(first + run, {GROUP_SIZE}u);
        for (uint k = first; k < end; k++) {add_lane}
        sum = subgroupExclusive{}{rest}(sum);
        for (uint k = first; k < end; k++) {{ {add_lane} {keep} }}
    }}
    barrier();
    {}
    if (lane != 0u) {}
#else
{body}#endif
",
            initial.to_uppercase(),
            add("total", load(&format!("{}u", GROUP_SIZE - 1))),
            add("before", load("lane - 1u")),
        );
    }
    format!(
        "// Combines `total` with the value of each invocation in turn, and returns what it held before this one's.
{ty} {name}(inout {ty} total, {ty} value) {{
    uint lane = gl_LocalInvocationIndex;
    {ty} sum = {blank}, before = total;
    {}
    barrier();
{body}    barrier();
    return before;
}}
",
        store("lane", "value")
    )
}
