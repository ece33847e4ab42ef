//! Values as Rust for the host. None can panic, as the host may compute one that no iteration goes on to use.
//!
//! The user's types may be out of reach or private, so a struct is a tuple here. `usize` is `u32`, as in the IR.

use super::host::Host;
use crate::ir::{Math, Op, Value};
use crate::types::{Scalar, Ty};

impl Host<'_> {
    /// A variable or literal that holds the value.
    pub fn value(&mut self, value: Value) -> String {
        let node = &self.program.values[value];
        let name = format!("v{}", value.number());
        match (&node.op, &node.ty) {
            (Op::Const(bits), Ty::Scalar(scalar)) => {
                return from_bits(*scalar, &format!("{bits}u64"));
            }
            _ if node.is_bound() || self.defined.contains(&value) => return name,
            _ => {}
        }
        let operands = self.values(&node.operands);
        self.text += &format!(
            "let {name}: {} = {};",
            rust_type(&node.ty),
            self.compute(value, &operands)
        );
        self.defined.insert(value);
        self.order.push(value);
        name
    }

    pub fn values(&mut self, values: &[Value]) -> Vec<String> {
        values.iter().map(|value| self.value(*value)).collect()
    }

    /// Statements that leave the values in an array `words`, whose length is a multiple of `multiple`.
    pub fn packed(&mut self, values: &[Value], multiple: u32) -> String {
        let mut text = String::new();
        let mut words = 0;
        for &value in values {
            let ty = &self.program.values[value].ty;
            text += &pack(ty, &self.value(value), &words.to_string());
            words += ty.words();
        }
        format!(
            "let mut words = [0u32; {}]; {text}",
            words.next_multiple_of(multiple)
        )
    }

    fn compute(&self, value: Value, operands: &[String]) -> String {
        let values = &self.program.values;
        let node = &values[value];
        let ty = &values[value].ty;
        let first = node
            .operands
            .first()
            .map_or(ty, |operand| &values[*operand].ty);
        let rust = rust_type(ty);
        let wraps = ty.lane().is_some_and(Scalar::is_integer);
        match (&node.op, operands) {
            (Op::Argument(word), _) => unpack(
                ty,
                &|word| format!("launch.word({word})"),
                &word.to_string(),
            ),
            (Op::Len(buffer), _) => format!("launch.len({buffer})"),
            (Op::Offset(buffer), _) => format!("launch.offset({buffer})"),
            (Op::KernelId, _) => "launch.kernel_id()".into(),
            (Op::IsSoftware, _) => "launch.is_software()".into(),
            (Op::DebugAssertions, _) => "cfg!(debug_assertions)".into(),
            (Op::FetchAdd, [a, b]) => format!("{a}.wrapping_add({b})"),
            (Op::Exchange, [_, new]) => new.clone(),
            (Op::Plain { unit, import, high }, _) => {
                let constant = format!("<Unit<{unit}> as Constants<_>>::get({import})");
                if *high {
                    format!("({constant}.as_usize() >> 32) as u32")
                } else {
                    format!("{constant}.as_{ty}() as {rust}")
                }
            }
            (Op::Compose, _) => compose(ty, operands),
            (Op::Repeat, [element]) => format!("[{element}; {}]", ty.arity()),
            (Op::Part(index), [whole]) => format!("{whole}{}", selector(first, *index)),
            (Op::Index, [whole, index]) => {
                format!("{whole}[{index}.min({}) as usize]", first.arity() - 1)
            }
            (Op::Select, [condition, a, b]) => format!("if {condition} {{ {a} }} else {{ {b} }}"),
            (Op::Math(function), _) => math(*function, first, ty, operands),
            (Op::Cast, [a]) if *first == Ty::BOOL => format!("{a} as u32 as {rust}"),
            (Op::Cast, [a]) => format!("{a} as {rust}"),
            (Op::Half(index), [a]) => to_word(first, a, *index),
            (Op::Neg, [a]) if wraps => format!("{rust}::default().wrapping_sub({a})"),
            (Op::Neg, [a]) => format!("-{a}"),
            (Op::Not, [a]) => format!("!{a}"),
            (Op::Count { inclusive }, [a, b]) => {
                format!(
                    "({b} as i64 - {a} as i64 + {}).max(0) as u32",
                    u32::from(*inclusive)
                )
            }
            (Op::DivCeil, [a, b]) => format!("{a}.div_ceil({b}.max(1))"),
            (Op::SumFits, [a, b]) => format!("{a}.checked_add({b}).is_some()"),
            (Op::ProductFits, [a, b]) => format!("{a}.checked_mul({b}).is_some()"),
            (Op::Div | Op::Rem, [a, b]) if wraps => {
                format!("{a}.checked_{}({b}).unwrap_or(0)", method(&node.op))
            }
            (Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Shr, [a, b]) if wraps => {
                format!("{a}.wrapping_{}({b})", method(&node.op))
            }
            // Clippy would warn of `==` on floats, even here.
            (Op::Eq, [a, b]) => format!("{a}.eq(&{b})"),
            (Op::Min | Op::Max, [a, b]) => format!("{a}.{}({b})", method(&node.op)),
            (op, [a, b]) => format!("{a} {} {b}", operator(op)),
            (op, _) => unreachable!("{op:?} has no place on the host"),
        }
    }
}

/// A call of std's or glam's own function, whose first operand is a `from` and whose result is a `to`.
fn math(function: Math, from: &Ty, to: &Ty, operands: &[String]) -> String {
    let first = &operands[0];
    let rest = operands[1..].join(", ");
    match function {
        Math::FromBits => format!("{to}::from_bits({first})"),
        Math::Resize => format!("{to}::from_mat{}({first})", from.arity()),
        Math::TransposeMul => format!("{first}.transpose_mul_vec{}({rest})", from.arity()),
        _ => format!("{first}.{}({rest})", function.name()),
    }
}

fn method(op: &Op) -> String {
    format!("{op:?}").to_lowercase()
}

fn operator(op: &Op) -> &'static str {
    match op {
        Op::Add => "+",
        Op::Sub => "-",
        Op::Mul => "*",
        Op::Div => "/",
        Op::Rem => "%",
        Op::And => "&",
        Op::Or => "|",
        Op::Xor => "^",
        Op::Lt => "<",
        Op::Le => "<=",
        _ => unreachable!("{op:?} is not an operator"),
    }
}

pub fn rust_type(ty: &Ty) -> String {
    match ty {
        &Ty::USIZE => "u32".into(),
        Ty::Array(element, len) => format!("[{}; {len}]", rust_type(element)),
        Ty::Tuple(_) | Ty::Struct(_) | Ty::Option(_) => {
            compose(ty, &Vec::from_iter(ty.parts().map(|part| rust_type(&part))))
        }
        _ => ty.to_string(),
    }
}

pub fn selector(whole: &Ty, index: u32) -> String {
    match whole {
        Ty::Array(..) => format!("[{index}]"),
        Ty::Vector(..) | Ty::Matrix(_) => format!(".{}", whole.part_name(index)),
        _ => format!(".{index} "),
    }
}

fn compose(ty: &Ty, parts: &[String]) -> String {
    let list: String = parts.iter().map(|part| format!("{part}, ")).collect();
    match ty {
        Ty::Vector(..) => format!("{ty}::new({list})"),
        Ty::Matrix(_) => format!("{ty}::from_cols({list})"),
        Ty::Array(..) => format!("[{list}]"),
        _ => format!("({list})"),
    }
}

fn from_bits(scalar: Scalar, bits: &str) -> String {
    match scalar {
        Scalar::Bool => format!("({bits} != 0)"),
        _ if scalar.is_float() => format!("{}::from_bits({bits} as _)", scalar.name()),
        _ => format!("({bits} as {})", rust_type(&Ty::Scalar(scalar))),
    }
}

/// One word of a scalar's bits.
fn to_word(ty: &Ty, value: &str, index: u32) -> String {
    let bits = if ty.lane().is_some_and(Scalar::is_float) {
        ".to_bits()"
    } else {
        ""
    };
    if index == 0 {
        format!("{value}{bits} as u32")
    } else {
        format!("({value}{bits} >> 32) as u32")
    }
}

/// An expression that reads a value whose first word has the index `at`.
pub fn unpack(ty: &Ty, word: &dyn Fn(&str) -> String, at: &str) -> String {
    match ty {
        Ty::Scalar(scalar) if scalar.is_wide() => from_bits(
            *scalar,
            &format!(
                "({} as u64 | ({} as u64) << 32)",
                word(at),
                word(&format!("{at} + 1"))
            ),
        ),
        Ty::Scalar(scalar) => from_bits(*scalar, &word(at)),
        Ty::Array(element, len) => {
            let (k, at) = element_at(element, at);
            format!(
                "::core::array::from_fn::<_, {len}, _>(|{k}| {})",
                unpack(element, word, &at)
            )
        }
        _ => {
            compose(
                ty,
                &Vec::from_iter((0..ty.arity()).map(|part| {
                    unpack(&ty.part(part), word, &format!("{at} + {}", ty.offset(part)))
                })),
            )
        }
    }
}

fn pack(ty: &Ty, value: &str, at: &str) -> String {
    match ty {
        Ty::Scalar(_) => (0..ty.words())
            .map(|half| format!("words[{at} + {half}] = {};", to_word(ty, value, half)))
            .collect(),
        Ty::Array(element, len) => {
            let (k, at) = element_at(element, at);
            format!(
                "for {k} in 0..{len} {{ {} }}",
                pack(element, &format!("{value}[{k}]"), &at)
            )
        }
        _ => (0..ty.arity())
            .map(|part| {
                pack(
                    &ty.part(part),
                    &format!("{value}{}", selector(ty, part)),
                    &format!("{at} + {}", ty.offset(part)),
                )
            })
            .collect(),
    }
}

/// A counter that no array around this one uses, and the index of that element's first word.
fn element_at(element: &Ty, at: &str) -> (String, String) {
    let counter = format!("k{}", at.len());
    (
        counter.clone(),
        format!("{at} + {counter} * {}", element.words()),
    )
}
