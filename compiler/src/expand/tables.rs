//! A compiled kernel as the runtime's tables.
//!
//! They are written as text and parsed once, which in a debug build is far quicker than building tokens.

use std::fmt::Write;

use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;

use super::{drawings, private, runtime};
use crate::codegen::glsl::Written;
use crate::codegen::rust::{host, messages};
use crate::diagnostic::Span;
use crate::hash::HashMap;
use crate::ir::Stream;
use crate::ir::{MessageKind, Op, Program, Sites, Space, Value, Values};
use crate::lower::fragment::{Drawing, Refusal};
use crate::lower::{Load, PANIC_WORDS, Shader};
use crate::pipeline::{Compiled, Dialect};
use crate::target::GROUP_SIZE;
use crate::types::Ty;

/// An expression of type `&'static Kernel`.
pub fn kernel(name: &Ident, compiled: Compiled) -> TokenStream {
    crate::frontend::parse::tokens(&text(name, compiled))
        .expect("generated code is made of Rust's tokens")
}

fn text(
    name: &Ident,
    Compiled {
        compute,
        fragment,
        mut sites,
        checked,
    }: Compiled,
) -> String {
    let checked = checked.map_or("None".into(), |variant| {
        format!("Some({})", text(name, *variant))
    });
    let (fragment, drawn) = match fragment {
        None => ("Absent".into(), String::new()),
        Some(Err(Refusal { span, needs })) => (
            format!("Refused({}, {needs:?})", source(span)),
            String::new(),
        ),
        Some(Ok(dialect)) => {
            let items = items(name, &dialect, &mut sites, "None", "Itself");
            (
                "Other(&drawn::KERNEL)".into(),
                format!("mod drawn {{ use super::*; {items} }}"),
            )
        }
    };
    let items = items(name, &compute, &mut sites, &checked, &fragment);
    let mut formatters = HashMap::default();
    let mut functions = String::new();
    let sites = list(&sites.list, |(site, span)| {
        let next = format!("message{}", formatters.len());
        let message = formatters.entry(site).or_insert_with(|| {
            functions += &messages::formatter(&next, site);
            next
        });
        let words: u32 = site.types.iter().map(Ty::words).sum();
        format!(
            "Site {{ message: {message}, words: {words}, to_stderr: {}, is_full: {}, source: {} }}",
            site.stream == Some(Stream::Stderr),
            site.kind == MessageKind::Full,
            source(*span)
        )
    });
    // A module of its own keeps the user's names out.
    format!(
        "{{
            #[allow(warnings)]
            mod generated {{
                use {}::*;
                use {runtime}::{{Access, Kernel, glam::*}};
                const _: () = assert!(GROUP_SIZE == {GROUP_SIZE} && PANIC_WORDS == {PANIC_WORDS});
                static SITES: &[Site] = {sites};
                {items} {drawn} {functions}
            }}
            &generated::KERNEL
        }}",
        private(),
        runtime = runtime(),
    )
}

/// The static `KERNEL`, and its host function.
fn items(
    name: &Ident,
    dialect: &Dialect,
    sites: &mut Sites,
    checked: &str,
    fragment: &str,
) -> String {
    let Dialect {
        program,
        lowered,
        shaders,
        drawings,
    } = dialect;
    format!(
        "pub static KERNEL: Kernel = kernel(KernelTable {{
            name: {:?}, source: {}, buffers: {}, tasks: {}, sites: SITES, state_words: {},
            id: KernelId::unassigned(),
        }}, host, {checked}, Drawn::{fragment});
        {}",
        name.unraw().to_string(),
        source(name.span().into()),
        list(&program.buffers, |buffer| format!("{:?}", buffer.name)),
        list(0..shaders.len(), |at| task(
            program,
            &lowered.shaders[at],
            &shaders[at],
            drawings.get(at)
        )),
        lowered.state_words,
        host::program(program, lowered, sites),
    )
}

fn task(
    program: &Program,
    shader: &Shader,
    written: &Written,
    drawing: Option<&Drawing>,
) -> String {
    let mut notes = Vec::from_iter(shader.notes.iter().map(|(span, note)| (span.line(), note)));
    notes.sort();
    notes.dedup();
    let both = shader.resumable.as_ref().zip(written.resumable.as_ref());
    let resumable = both.map_or("None".into(), |(resumable, written)| {
        format!(
            "Some(&Resumable {{ task: {}, spill_words: {}, spill_laps: {} }})",
            task(
                program,
                &resumable.shader,
                written,
                resumable.drawing.as_ref()
            ),
            resumable.spill.words,
            resumable.spill.laps,
        )
    });
    format!(
        "task(TaskTable {{
            parallel: {}, source: {}, last_line: {}, notes: {}, glsl: {:?}, subscripts: &{:?}, bindings: {},
            uses_state: {}, shared_words: {}, needs_f64: {}, drawing: {}, load: {},
            resumable: {resumable},
        }})",
        shader.is_parallel,
        source(shader.span),
        shader.span.last_line().max(shader.span.line()),
        list(notes, |note| format!("{note:?}")),
        written.glsl,
        written.subscripts,
        list(&written.buffers, |buffer| binding(program, shader, *buffer)),
        written.uses_state,
        shader.shared_words(program),
        written.needs_f64,
        drawing.map_or("None".into(), |drawing| drawings::table(drawing, written.beyond_webgl)),
        load(&program.values, &shader.load),
    )
}

fn load(values: &Values, load: &Load) -> String {
    let factor = |factor: &Value| match (&values[*factor].op, &values[*factor].operands[..]) {
        (Op::Len(buffer), _) => format!("Factor::Len({buffer})"),
        (_, &[word]) => format!("Factor::Uniform({})", values.fixed(word).unwrap_or(0)),
        _ => unreachable!("a bound has no other factors"),
    };
    let [laps, operations, groups] = [&load.laps, &load.operations, &load.groups].map(|bound| {
        list(bound.terms(), |(factors, coefficient)| {
            format!(
                "Term({:?}, {})",
                coefficient.min(f32::MAX),
                list(factors, factor)
            )
        })
    });
    let most = load.most_groups.unwrap_or(u32::MAX);
    format!(
        "Load {{ laps: {laps}, operations: {operations}, groups: {groups}, most_groups: {most} }}"
    )
}

fn binding(program: &Program, shader: &Shader, index: usize) -> String {
    let buffer = &program.buffers[index];
    let storage = shader.storage[&Space::Buffer(index)];
    let element = &buffer.element;
    let access = ["Read", "Read", "Write", "ReadWrite"]
        [usize::from(storage.read) + 2 * usize::from(storage.written)];
    let fields = if matches!(element, Ty::Struct(_)) && !buffer.is_scratch {
        element.arity()
    } else {
        0
    };
    format!(
        "binding(BindingTable {{
            name: {:?}, buffer: {index}, access: Access::{access}, element: {:?}, stride: {}, fields: {},
            has_narrow_scalars: {},
        }})",
        buffer.name,
        element.to_string(),
        buffer.stride(),
        list(0..fields, |index| format!(
            "{:?}",
            (element.part_name(index), element.part(index).to_string(), element.byte_offset(index))
        )),
        element.bytes() != 4 * element.words(),
    )
}

pub(super) fn source(span: Span) -> String {
    format!(
        "Source {{ file: {:?}, line: {}, column: {} }}",
        span.file(),
        span.line(),
        span.column()
    )
}

pub(super) fn list<T>(
    items: impl IntoIterator<Item = T>,
    mut text: impl FnMut(T) -> String,
) -> String {
    let mut list = String::from("&[");
    items
        .into_iter()
        .for_each(|item| _ = write!(list, "{}, ", text(item)));
    list + "]"
}
