//! A generated kernel as Rust source: by itself, and as a module of a batch.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::generator::{Kernel, PARAMETERS, Parameter, Source};
use crate::types::Ty;

const IMPORTS: &str = "use vitric::grid::{Field, List};\nuse vitric::{device, exchange, fetch_add, glam::*, kernel};\n";

impl Kernel {
    /// The kernel and its helpers. It takes the module `items` from its crate.
    pub fn source(&self) -> String {
        let list = Vec::from_iter(self.parameters.iter().map(Parameter::to_string));
        let code = self.code.to_string().replace(PARAMETERS, &list.join(", "));
        format!("{IMPORTS}use crate::items::*;\n\n{code}")
    }

    /// The same, and the constant `CASE` for the runner.
    pub fn module(&self, number: usize) -> String {
        let Kernel {
            seed, traits, runs, ..
        } = self;
        let [mut before, mut arguments, mut after] = [const { String::new() }; 3];
        for parameter @ Parameter { name, ty, source } in &self.parameters {
            let (value, argument) = match source {
                Source::Size(_) => (format!("launch.inputs.run.{name}"), name.to_string()),
                Source::Scalar if *ty == Ty::Bool => (
                    "launch.inputs.scalar(\"bool\") != 0".into(),
                    name.to_string(),
                ),
                Source::Scalar => (format!("launch.scalar(\"{ty}\")"), name.to_string()),
                Source::Literals(all) => (
                    format!("[{}][launch.inputs.below(3)]", all.join(", ")),
                    name.to_string(),
                ),
                Source::Buffer { role, is_written } => {
                    if *is_written {
                        after += &format!("launch.read({name:?}, {name})?;\n");
                    }
                    let layout = parameter.layout();
                    (
                        format!("launch.buffer::<{ty}>(Role::{role:?}, {layout:?})?"),
                        format!("{name}.view()?"),
                    )
                }
                Source::List => {
                    after += &format!("launch.read_list({name:?}, &{name})?;\n");
                    ("launch.list()?".into(), format!("&mut {name}"))
                }
                Source::Field => {
                    after += &format!("launch.read_field({name:?}, \"{ty}\", &{name})?;\n");
                    (
                        format!("launch.field::<{ty}>(\"{ty}\")?"),
                        format!("&mut {name}"),
                    )
                }
            };
            before += &format!("let mut {name} = {value};\n");
            arguments += &format!(", {argument}");
        }
        format!(
            "{}\nuse crate::case::{{Role, Run, Scale::*, Traits}};\n\
             pub const CASE: crate::runner::Case = crate::runner::Case {{\n\
             number: {number}, seed: {seed}, traits: {traits:?}, runs: &{runs:?},\n\
             call: |launch| {{\n{before}launch.ended(k(launch.device{arguments}));\n{after}Ok(())\n}},\n}};\n",
            self.source()
        )
    }
}

impl Parameter {
    /// The scalars of an element, as `Inputs::window` takes them.
    pub fn layout(&self) -> String {
        Vec::from_iter(self.ty.scalars().iter().map(Ty::to_string)).join(" ")
    }
}

/// The source as rustfmt lays it out, if rustfmt is there.
pub fn formatted(source: String) -> String {
    let format = || {
        let mut rustfmt = Command::new("rustfmt")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .ok()?;
        rustfmt.stdin.take()?.write_all(source.as_bytes()).ok()?;
        let output = rustfmt.wait_with_output().ok()?;
        String::from_utf8(output.stdout)
            .ok()
            .filter(|_| output.status.success())
    };
    format().unwrap_or(source)
}
