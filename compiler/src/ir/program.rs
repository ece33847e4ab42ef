//! A kernel as a whole: its buffers, variables and functions.

use std::collections::BTreeSet;

use super::{Block, Kind, Label, Place, Predication, Root, Statement, Value, Values, any, visit};
use crate::types::Ty;

#[derive(Clone)]
pub struct Program {
    pub values: Values,
    pub vars: Vec<Variable>,
    pub buffers: Vec<Buffer>,
    /// Each comes after those that it calls.
    pub functions: Vec<Function>,
    pub body: Block,
    /// Whether each float operation has to be rounded by itself.
    pub precise: bool,
    /// Whether it is the variant that looks for a false `#[independent]`.
    pub checks_promises: bool,
    pub predication: Predication,
    /// The scratch that holds the last iteration to store to each element of something.
    pub last_writers: Vec<Root>,
    labels: u32,
}

/// A slice among the kernel's arguments, or after those, scratch that the kernel allocates.
#[derive(Clone)]
pub struct Buffer {
    pub name: String,
    pub element: Ty,
    pub is_scratch: bool,
    /// Whether it is reached through [`Point`](super::Point)s.
    pub is_field: bool,
    /// Whether it is a sparse field's, whose atomic operations are written as such and need no dependence test.
    pub is_directory: bool,
    /// For scratch that holds a directory as it was when a loop began, that directory.
    pub snapshot_of: Option<usize>,
    /// For the elements of a paged field that the kernel may fill, its directory.
    pub paged_by: Option<usize>,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Ty,
    /// Whether a group's invocations have it in common. Only after `lower`.
    pub is_shared: bool,
    /// Whether all functions of a shader can reach it, and no statement declares it. A `bool` starts as false.
    /// Only after `lower`.
    pub is_global: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(pub usize);

/// A helper that takes and returns values, and touches no memory but its own variables. Only the `beyond` of a
/// [`Point`](super::Point) loads from a buffer, and that is copied, never called. A helper that prints is inlined.
#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub params: Vec<Value>,
    /// The variables of its callers that it uses. Only after `lower`, whose own functions may have any effect.
    pub captures: Vec<Var>,
    pub result: Option<Ty>,
    pub body: Block,
}

impl Buffer {
    /// The bytes from one element to the next. Scratch has no layout to match, so its scalars share no words.
    pub fn stride(&self) -> u32 {
        if self.is_scratch {
            4 * self.element.words()
        } else {
            self.element.bytes()
        }
    }
}

impl Program {
    pub fn new() -> Program {
        Program {
            values: Values::default(),
            vars: Vec::new(),
            buffers: Vec::new(),
            functions: Vec::new(),
            body: Vec::new(),
            precise: false,
            checks_promises: false,
            predication: Predication::default(),
            last_writers: Vec::new(),
            labels: 0,
        }
    }

    pub fn new_var(&mut self, name: &str, ty: Ty) -> Var {
        self.vars.push(Variable {
            name: name.into(),
            ty,
            is_shared: false,
            is_global: false,
        });
        Var(self.vars.len() - 1)
    }

    pub fn new_global(&mut self, name: &str, ty: Ty) -> Var {
        let var = self.new_var(name, ty);
        self.vars[var.0].is_global = true;
        var
    }

    pub fn new_buffer(&mut self, name: &str, element: Ty, is_scratch: bool) -> usize {
        self.buffers.push(Buffer {
            name: name.into(),
            element,
            is_scratch,
            is_field: false,
            is_directory: false,
            snapshot_of: None,
            paged_by: None,
        });
        self.buffers.len() - 1
    }

    pub fn is_directory(&self, root: Root) -> bool {
        matches!(root, Root::Buffer(buffer) if self.buffers[buffer].is_directory)
    }

    pub fn has_fields(&self) -> bool {
        self.buffers.iter().any(|buffer| buffer.is_field)
    }

    pub fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels)
    }

    pub fn root_type(&self, root: Root) -> Ty {
        match root {
            Root::Var(var) => self.vars[var.0].ty.clone(),
            Root::Buffer(buffer) => Ty::Slice(self.buffers[buffer].element.clone().into()),
            Root::Words(_) => Ty::Slice(Ty::U32.into()),
        }
    }

    pub fn type_of(&self, place: &Place) -> Ty {
        place
            .path
            .iter()
            .fold(self.root_type(place.root), |ty, step| step.within(&ty))
    }

    /// Runs a pass over the kernel's body and each function's.
    pub fn for_each_body(&mut self, mut pass: impl FnMut(&mut Program, &mut Block)) {
        for index in 0..=self.functions.len() {
            let mut body = std::mem::take(self.body_mut(index));
            pass(self, &mut body);
            *self.body_mut(index) = body;
        }
    }

    fn body_mut(&mut self, index: usize) -> &mut Block {
        self.functions
            .get_mut(index)
            .map_or(&mut self.body, |function| &mut function.body)
    }

    /// The functions that a block calls, directly or not, each after those that it calls.
    pub fn functions_of(&self, block: &[Statement]) -> Vec<usize> {
        let mut found = BTreeSet::new();
        let mut unread = vec![block];
        while let Some(block) = unread.pop() {
            visit(block, &mut |statement| match statement.kind {
                Kind::Call { function, .. } if found.insert(function) => {
                    unread.push(&self.functions[function].body)
                }
                _ => {}
            });
        }
        found.into_iter().collect()
    }

    /// Whether the block, or a function that it calls, has such a statement.
    pub fn reaches(&self, block: &[Statement], test: impl Fn(&Kind) -> bool + Copy) -> bool {
        any(block, test)
            || self
                .functions_of(block)
                .iter()
                .any(|&function| any(&self.functions[function].body, test))
    }
}
