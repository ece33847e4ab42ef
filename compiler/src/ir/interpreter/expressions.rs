//! Translates expressions. A value is a list of registers, so composing one and taking it apart cost nothing.

use std::rc::Rc;

use super::code::{Block, Input, Instruction, MathCall, Register, Registers};
use crate::hash::HashMap;
use crate::ir::{Op, Point, Program, Value};
use crate::types::{Scalar, Ty};

pub struct Expressions<'a> {
    program: &'a Program,
    /// For each register, whether an instruction reads it.
    pub is_read: Vec<bool>,
    pub prologue: Block,
    /// The block being written.
    pub block: Block,
    /// What statements define, and what the prologue computes, has the same registers everywhere.
    global: HashMap<Value, Translated>,
    /// What this block or one around it has computed, and the order in which they did.
    local: HashMap<Value, Translated>,
    order: Vec<Value>,
    scratch_lens: HashMap<usize, Register>,
}

#[derive(Clone)]
struct Translated {
    registers: Registers,
    is_in_prologue: bool,
}

/// The number of scalars in a type.
pub fn width(ty: &Ty) -> usize {
    match ty {
        Ty::Scalar(_) => 1,
        Ty::Array(element, len) => width(element) * *len as usize,
        _ => ty.parts().map(|part| width(&part)).sum(),
    }
}

/// The number of scalars before a part.
pub fn start(whole: &Ty, part: u32) -> usize {
    match whole {
        Ty::Array(element, _) | Ty::Slice(element) => width(element) * part as usize,
        _ => whole
            .parts()
            .take(part as usize)
            .map(|before| width(&before))
            .sum(),
    }
}

impl<'a> Expressions<'a> {
    pub fn new(program: &'a Program) -> Self {
        Expressions {
            program,
            is_read: Vec::new(),
            prologue: Vec::new(),
            block: Vec::new(),
            global: HashMap::default(),
            local: HashMap::default(),
            order: Vec::new(),
            scratch_lens: HashMap::default(),
        }
    }

    /// Sets so many neighbouring registers aside, and gives the first.
    pub fn fresh(&mut self, count: usize) -> Register {
        let first = self.is_read.len();
        self.is_read.resize(first + count, false);
        first
    }

    /// Starts a block. [`Expressions::leave`] takes what this returns.
    pub fn enter(&mut self) -> (Block, usize) {
        (std::mem::take(&mut self.block), self.order.len())
    }

    pub fn leave(&mut self, (outer, known): (Block, usize)) -> Block {
        for value in self.order.drain(known..) {
            self.local.remove(&value);
        }
        std::mem::replace(&mut self.block, outer)
    }

    /// The registers of a value that an instruction is to read.
    pub fn value(&mut self, value: Value) -> Registers {
        let registers = self.translate(value).registers;
        self.read(&registers);
        registers
    }

    pub fn scalar(&mut self, value: Value) -> Register {
        self.value(value)[0]
    }

    /// The first register of a value that a statement defines.
    pub fn defined(&mut self, value: Value) -> Register {
        self.translate(value)
            .registers
            .first()
            .copied()
            .unwrap_or_default()
    }

    fn read(&mut self, registers: &[Register]) {
        registers
            .iter()
            .for_each(|register| self.is_read[*register] = true);
    }

    pub fn typed(&mut self, values: &[Value]) -> Vec<(Scalar, Register)> {
        let mut typed = Vec::new();
        for &value in values {
            let registers = self.value(value);
            typed.extend(
                self.program.values[value]
                    .ty
                    .scalars()
                    .into_iter()
                    .zip(registers.iter().copied()),
            );
        }
        typed
    }

    pub fn input(&mut self, input: Input) -> Register {
        let result = self.fresh(1);
        self.prologue.push(Instruction::Input(result, input));
        result
    }

    pub fn scratch_len(&mut self, buffer: usize) -> Register {
        if !self.scratch_lens.contains_key(&buffer) {
            let register = self.fresh(1);
            self.scratch_lens.insert(buffer, register);
        }
        self.scratch_lens[&buffer]
    }

    /// An element of an array, of `width` scalars.
    pub fn index(&mut self, table: Registers, width: usize, index: Register) -> Registers {
        let result = self.fresh(width);
        self.block.push(Instruction::Index {
            result,
            table,
            width,
            index,
        });
        (result..result + width).collect()
    }

    fn translate(&mut self, value: Value) -> Translated {
        if let Some(known) = self.global.get(&value).or_else(|| self.local.get(&value)) {
            return known.clone();
        }
        let values = &self.program.values;
        let node = &values[value];
        if node.operands.is_empty() {
            let leaf = self.leaf(&node.op, &node.ty);
            self.global.insert(value, leaf.clone());
            return leaf;
        }
        // A point's other operands only describe it.
        let needed = Point::of(values, value).map_or_else(
            || node.operands.clone(),
            |point| vec![point.is_inside, point.index],
        );
        let mut operands = Vec::new();
        let mut is_in_prologue = true;
        for operand in needed {
            let translated = self.translate(operand);
            is_in_prologue &= translated.is_in_prologue;
            operands.push(translated.registers);
        }
        let written = self.block.len();
        let translated = Translated {
            registers: self.operation(value, &operands),
            is_in_prologue,
        };
        if is_in_prologue {
            self.prologue.extend(self.block.drain(written..));
            self.global.insert(value, translated.clone());
        } else {
            self.local.insert(value, translated.clone());
            self.order.push(value);
        }
        translated
    }

    fn leaf(&mut self, op: &Op, ty: &Ty) -> Translated {
        let varying = |first: Register| Translated {
            registers: (first..first + width(ty)).collect(),
            is_in_prologue: false,
        };
        let mut words = 0;
        let mut input = |scalar: Scalar| match *op {
            Op::Const(bits) => Input::Constant(bits),
            Op::Argument(first) => {
                let word = first + words;
                words += Ty::Scalar(scalar).words();
                Input::Argument(word, scalar)
            }
            Op::Len(buffer) => Input::Len(buffer),
            Op::Offset(buffer) => Input::Offset(buffer),
            Op::IsSoftware => Input::IsSoftware,
            Op::DebugAssertions => Input::DebugAssertions,
            Op::KernelId | Op::Plain { high: true, .. } => Input::Constant(0),
            Op::Plain { .. } => Input::Unmarked(scalar),
            _ => Input::Undefined,
        };
        match *op {
            Op::Bound(_) => varying(self.fresh(width(ty))),
            Op::Len(buffer) if self.program.buffers[buffer].is_scratch => {
                varying(self.scratch_len(buffer))
            }
            _ => Translated {
                registers: ty
                    .scalars()
                    .into_iter()
                    .map(|scalar| self.input(input(scalar)))
                    .collect(),
                is_in_prologue: true,
            },
        }
    }

    fn operation(&mut self, value: Value, operands: &[Registers]) -> Registers {
        let values = &self.program.values;
        let node = &values[value];
        let first = &values[node.operands[0]].ty;
        let count = width(&node.ty);
        if !matches!(node.op, Op::Compose | Op::Repeat | Op::Part(_)) {
            operands.iter().for_each(|operand| self.read(operand));
        }
        match (&node.op, operands) {
            (Op::Compose, _) => operands.concat().into(),
            (Op::Repeat, [element]) => element.repeat(node.ty.arity() as usize).into(),
            (Op::Part(part), [whole]) => whole[start(first, *part)..][..count].into(),
            (Op::Index, [table, index]) => self.index(table.clone(), count, index[0]),
            (Op::Exchange, [_, new]) => new.clone(),
            (Op::FetchAdd, [old, amount]) => self.lanewise(&Op::Add, first, first, old, amount),
            (Op::Select, [condition, then, otherwise]) => {
                self.select(condition[0], [otherwise.clone(), then.clone()])
            }
            (Op::Point { .. }, [is_inside, index]) => {
                let nowhere = Rc::new([self.input(Input::Undefined)]);
                self.select(is_inside[0], [nowhere, index.clone()])
            }
            (Op::Math(function), _) => {
                let operands =
                    Vec::from_iter(node.operands.iter().map(|operand| self.typed(&[*operand])));
                let call = MathCall {
                    function: *function,
                    from: first.clone(),
                    to: node.ty.clone(),
                    operands,
                };
                let result = self.fresh(count);
                self.block.push(Instruction::Math(result, call.into()));
                (result..result + count).collect()
            }
            (Op::Mul, [matrix, columns]) if matches!(first, Ty::Matrix(_)) && columns.len() > 1 => {
                let size = first.arity() as usize;
                let products = columns
                    .chunks(size)
                    .map(|column| self.transform(matrix, column));
                Vec::from_iter(products).concat().into()
            }
            (op, _) => self.lanewise(
                op,
                first,
                &node.ty,
                &operands[0],
                &operands[operands.len() - 1],
            ),
        }
    }

    fn select(&mut self, condition: Register, sides: [Registers; 2]) -> Registers {
        let count = sides[0].len();
        let result = self.fresh(count);
        self.block.push(Instruction::Select {
            result,
            condition,
            sides,
        });
        (result..result + count).collect()
    }

    /// A scalar meets every lane of the other operand.
    fn lanewise(
        &mut self,
        op: &Op,
        from: &Ty,
        to: &Ty,
        a: &[Register],
        b: &[Register],
    ) -> Registers {
        let (Some(from), Some(to)) = (from.lane(), to.lane()) else {
            unreachable!("{op:?} takes scalars, vectors or matrices")
        };
        let count = a.len().max(b.len());
        let first = self.fresh(count);
        for lane in 0..count {
            let operands = [a[lane % a.len()], b[lane % b.len()]];
            self.block.push(Instruction::Apply {
                result: first + lane,
                op: op.clone(),
                from,
                to,
                operands,
            });
        }
        (first..first + count).collect()
    }

    /// A matrix times a vector, added up column by column as in glam.
    fn transform(&mut self, matrix: &[Register], vector: &[Register]) -> Registers {
        let mut sum: Option<Registers> = None;
        for (column, lane) in matrix.chunks(vector.len()).zip(vector) {
            let term = self.lanewise(&Op::Mul, &Ty::F32, &Ty::F32, column, &[*lane]);
            sum = Some(match sum {
                Some(sum) => self.lanewise(&Op::Add, &Ty::F32, &Ty::F32, &sum, &term),
                None => term,
            });
        }
        sum.unwrap_or_default()
    }
}
