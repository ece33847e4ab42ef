//! Nests with no marks, in which iterations use their neighbours' elements: time steps, sweeps and tables of dynamic
//! programming. The compiler has to find a parallel level in them, or refuse them.

use super::Generator;
use super::signature::{Parameter, Source};
use super::sizes::Size;
use crate::Choose;
use crate::case::Role;
use crate::tree::Node;
use crate::types::Ty;

/// Rows, columns and steps. The first two have a halo, and so count from 1.
const COUNTERS: [&str; 3] = ["r", "c", "t"];

const TABLES: [&str; 3] = ["x", "y", "z"];

/// The counters and the values that code may name.
#[derive(Clone, Default)]
struct Visible {
    counters: Vec<&'static str>,
    values: Vec<String>,
}

pub fn parameters() -> Vec<Parameter> {
    let size = |name, of| Parameter {
        name,
        ty: Ty::Usize,
        source: Source::Size(of),
    };
    let table = |name, is_written| Parameter {
        name,
        ty: Ty::U32,
        source: Source::Buffer {
            role: Role::Long,
            is_written,
        },
    };
    let mut all = vec![
        size("h", |run| run.h),
        size("w", |run| run.w),
        size("d", |run| run.d),
        table("a", false),
    ];
    all.extend(TABLES.map(|name| table(name, true)));
    all
}

impl Generator {
    /// The body of a kernel that returns a `u32`.
    pub fn recurrence(&mut self) -> Node {
        let [h, w, _] = Size::arguments();
        let table = Size::product(&[h.padded(), w.padded()]);
        self.needs.reach.push(table.volume);
        self.needs
            .work
            .push(Size::product(&Size::arguments()).volume);
        self.traits.may_conflict = true;
        let depth = self.rng.pick(&[1, 2, 2, 2, 3]);
        let nest = self.sweep(Visible::default(), depth);
        Node::frame("let mut total = 1u32;\n@total\n", [nest])
    }

    fn sweep(&mut self, mut visible: Visible, depth: u32) -> Node {
        let mut free = COUNTERS.to_vec();
        free.retain(|counter| !visible.counters.contains(counter));
        let counter = self.rng.pick(&free[..free.len().min(depth as usize + 1)]);
        let range = match counter {
            "r" => "1..h + 1",
            "c" if visible.counters.contains(&"r") && self.rng.percent(10) => "1..r.min(w) + 1",
            "c" => "1..w + 1",
            _ => self.rng.pick(&["0..d", "0..d", "0..3usize"]),
        };
        let direction = if self.rng.percent(15) { ".rev()" } else { "" };
        visible.counters.push(counter);

        let parts = match depth {
            1 => self.rng.u32(1..5),
            _ => self.rng.pick(&[1, 1, 1, 2, 2, 3]),
        };
        let body =
            (0..parts).map(
                |part| match depth > 1 && (part + 1 == parts || self.rng.bool()) {
                    true => self.sweep(visible.clone(), depth - 1),
                    false => self.step(&mut visible),
                },
            );
        let body = Node::list(body.collect(), "");
        let text = format!("for {counter} in ({range}){direction} {{\n@}}");
        Node::statement(text, [body])
    }

    fn step(&mut self, visible: &mut Visible) -> Node {
        let value = self.operand(visible, 2);
        let table = self.table();
        let target = self.element(table, visible, 12);
        let text = match self.rng.u32(..24) {
            0..9 => format!("{target} = @;"),
            9..14 => format!("{target} += @;"),
            14..17 => {
                let name = self.name("v");
                visible.values.push(name.clone());
                return Node::frame(format!("let {name} = @;\n"), [value]);
            }
            17 => format!("if @ % 3 == 0 {{ {target} = 7; }}"),
            18 => "if @ % 5 == 0 { continue; }".into(),
            19 => "assert!(@ % 97 != 13);".into(),
            20 => self
                .rng
                .pick(&["total = total * 3 + @;", "if @ % 7 == 0 { break; }"])
                .into(),
            _ => "total += @;".into(),
        };
        Node::statement(text, [value])
    }

    fn operand(&mut self, visible: &Visible, depth: u32) -> Node {
        let text = match self.rng.u32(..12) {
            0..7 if depth > 0 => {
                let text = self.rng.pick(&["(@ + @)", "(@ * 3 ^ @)", "@.max(@ / 2)"]);
                let operands = [(); 2].map(|()| self.operand(visible, depth - 1));
                return Node::value(&Ty::U32, text, operands);
            }
            7 => format!("({} as u32)", self.rng.pick(&visible.counters)),
            8 => self.element("a", visible, 50),
            9 | 10 if !visible.values.is_empty() => self.rng.pick(&visible.values),
            11 if self.rng.percent(10) => "total".into(),
            _ => {
                let table = self.table();
                self.element(table, visible, 40)
            }
        };
        Node::value(&Ty::U32, text, [])
    }

    fn table(&mut self) -> &'static str {
        TABLES[self.rng.pick(&[0, 0, 0, 1, 1, 2])]
    }

    /// Each coordinate is a neighbour's with the given chance.
    fn element(&mut self, table: &str, visible: &Visible, chance: u32) -> String {
        let [row, column] = ["r", "c"].map(|counter| {
            if !visible.counters.contains(&counter) {
                self.rng.pick(&["0", "1"]).to_owned()
            } else if self.rng.percent(chance) {
                format!("({counter} {} 1)", self.rng.pick(&["-", "-", "+"]))
            } else {
                counter.to_owned()
            }
        });
        format!("{table}[{row} * (w + 2) + {column}]")
    }
}
