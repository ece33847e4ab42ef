//! A merged nest seen as rows again, for the passes that deal its iterations in another order.

use crate::ir::{self, Copier, For, Op, Value, Values};

/// How a parallel loop's iterations form rows.
#[derive(Clone, Copy)]
pub struct Grid {
    /// An iteration's row, unless there is only one, and its place in the row.
    pub row: Option<Value>,
    pub column: Value,
    pub width: Value,
}

impl Grid {
    /// The rows of a merged nest.
    pub fn of(values: &mut Values, it: &For) -> Option<Grid> {
        let mut roots = Vec::new();
        ir::visit(&it.body, &mut |statement| {
            roots.extend(statement.kind.operands())
        });
        values
            .reachable(roots, |value| value < it.counter)
            .into_iter()
            .find_map(|value| Grid::with_column(values, it, value))
    }

    fn with_column(values: &mut Values, it: &For, column: Value) -> Option<Grid> {
        let (Op::Rem, &[counter, width]) = (&values[column].op, &values[column].operands[..])
        else {
            return None;
        };
        let is_multiple = match values.fixed(it.count).zip(values.fixed(width)) {
            Some((count, width)) => count.is_multiple_of(width),
            None => values[it.count].op == Op::Mul && values[it.count].operands.contains(&width),
        };
        (counter == it.counter && is_multiple).then(|| Grid {
            row: Some(values.binary(Op::Div, counter, width)),
            column,
            width,
        })
    }

    /// The row of a number, and its position there, with so many in a row.
    pub fn split(self, values: &mut Values, number: Value, in_a_row: Value) -> (Value, Value) {
        match self.row {
            Some(_) => (
                values.binary(Op::Div, number, in_a_row),
                values.binary(Op::Rem, number, in_a_row),
            ),
            None => (values.usize(0), number),
        }
    }

    /// For the iteration at a row and column.
    pub fn copier(self, values: &mut Values, counter: Value, row: Value, column: Value) -> Copier {
        let above = values.binary(Op::Mul, row, self.width);
        let number = values.binary(Op::Add, above, column);
        let replacements = [(counter, number), (self.column, column)]
            .into_iter()
            .chain(self.row.map(|it| (it, row)));
        Copier::with(replacements.inspect(|(old, new)| values.copy_name(*old, *new)))
    }
}
