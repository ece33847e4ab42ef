//! The segments of a region, and the variables that carry values from one to a later one.

use std::collections::BTreeMap;
use std::slice::from_ref;

use crate::hash::HashMap;
use crate::ir::{self, Block, Kind, Label, Op, Program, Statement, Substitution, Value, Var};

pub struct Segments {
    list: Vec<Segment>,
    /// The segment that each jump within the region leads to.
    pub starts: HashMap<Label, usize>,
    /// The declarations, which stand before all segments.
    declarations: Block,
    /// The values that have been computed on every way to the next statement, and the order in which they were.
    known: HashMap<Value, Origin>,
    scope: Vec<Value>,
}

#[derive(Default)]
pub struct Segment {
    pub statements: Block,
    /// Whether it is one call, which is told by a further argument whether the segment runs.
    pub is_predicated: bool,
    /// The values that it takes from earlier segments.
    imports: BTreeMap<Value, Var>,
    /// The stores of values for later segments, by the position of the statement that they precede.
    exports: BTreeMap<usize, Block>,
}

/// Where a value is at hand.
struct Origin {
    segment: usize,
    position: usize,
    kept_in: Option<Var>,
}

impl Segments {
    pub fn new() -> Segments {
        Segments {
            list: vec![Segment::default()],
            starts: HashMap::default(),
            declarations: Vec::new(),
            known: HashMap::default(),
            scope: Vec::new(),
        }
    }

    pub fn is_first(&self) -> bool {
        self.list.len() == 1
    }

    /// Starts a segment, unless a later one than the first has only just been started.
    pub fn cut(&mut self) {
        if self.is_first() || !self.list[self.list.len() - 1].statements.is_empty() {
            self.list.push(Segment::default());
        }
    }

    /// Has the jumps to a label lead to the last segment.
    pub fn mark(&mut self, label: Label) {
        self.starts.insert(label, self.list.len() - 1);
    }

    pub fn enter_scope(&self) -> usize {
        self.scope.len()
    }

    pub fn leave_scope(&mut self, start: usize) {
        for value in self.scope.drain(start..) {
            self.known.remove(&value);
        }
    }

    pub fn push(&mut self, program: &mut Program, statement: Statement) {
        if let Kind::Declare(_) = statement.kind {
            return self.declarations.push(statement);
        }
        self.import_for(program, &statement);
        let segment = self.list.len() - 1;
        let position = self.list[segment].statements.len();

        // Computing them anew in each segment would take time that grows with the square of a chain's length.
        let values = &program.values;
        let is_worth_keeping = |value: &Value| {
            let node = &values[*value];
            !node.operands.is_empty()
                && !values.is_constant(*value)
                && !matches!(node.op, Op::Read(..))
        };
        let computed = values.reachable(needs(&statement.kind), |value| {
            self.known.contains_key(&value)
        });
        let computed = computed
            .into_iter()
            .filter(is_worth_keeping)
            .map(|value| (value, position));
        let bound = statement
            .kind
            .bound()
            .into_iter()
            .map(|value| (value, position + 1));
        for (value, position) in computed.chain(bound) {
            self.known.entry(value).or_insert_with(|| {
                self.scope.push(value);
                Origin {
                    segment,
                    position,
                    kept_in: None,
                }
            });
        }
        self.list[segment].statements.push(statement);
    }

    pub fn push_predicated(&mut self, program: &mut Program, call: Statement) {
        self.cut();
        self.push(program, call);
        let last = self.list.len() - 1;
        self.list[last].is_predicated = true;
        self.cut();
    }

    fn import_for(&mut self, program: &mut Program, statement: &Statement) {
        let current = self.list.len() - 1;
        let mut roots = Vec::new();
        ir::visit(from_ref(statement), &mut |inner| {
            roots.extend(needs(&inner.kind))
        });
        for value in program
            .values
            .reachable(roots, |value| self.known.contains_key(&value))
        {
            let Some(origin) = self
                .known
                .get_mut(&value)
                .filter(|origin| origin.segment < current)
            else {
                continue;
            };
            let var = *origin.kept_in.get_or_insert_with(|| {
                let name = program.values.name(value).unwrap_or("kept").to_owned();
                let var = program.new_var(&name, program.values[value].ty.clone());
                self.declarations
                    .push(Kind::Declare(var).at(statement.span));
                let stores = self.list[origin.segment]
                    .exports
                    .entry(origin.position)
                    .or_default();
                stores.push(Kind::Store(var.into(), value).at(statement.span));
                var
            });
            self.list[current].imports.insert(value, var);
        }
    }

    /// The declarations, and the segments with all their code.
    pub fn finish(mut self, program: &mut Program) -> (Block, Vec<Segment>) {
        self.list
            .iter_mut()
            .for_each(|segment| segment.finish(program));
        (self.declarations, self.list)
    }
}

impl Segment {
    fn finish(&mut self, program: &mut Program) {
        let Some(span) = self.statements.first().map(|first| first.span) else {
            return;
        };
        let mut block = Vec::new();
        let mut loaded = Substitution::default();
        for (&value, &var) in &self.imports {
            loaded.insert(value, program.load(var.into(), span, &mut block));
        }
        let end = self.statements.len();
        for (position, statement) in self.statements.drain(..).enumerate() {
            block.extend(self.exports.remove(&position).unwrap_or_default());
            block.push(statement);
        }
        block.extend(self.exports.remove(&end).unwrap_or_default());
        program.values.substitute_in(&mut block, &mut loaded);
        self.statements = block;
    }
}

/// The values that have to be in scope at a statement.
fn needs(kind: &Kind) -> Vec<Value> {
    match kind {
        Kind::Let(value) => vec![*value],
        _ => kind.operands(),
    }
}
