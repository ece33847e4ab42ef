//! Gathers a kernel and the marked items that it reaches, as the chain of macros does inside rustc.

use std::cell::RefCell;
use std::path::Path;

use proc_macro2::TokenTree;
use quote::ToTokens;

use super::Stages;
use super::names::{self, ModuleId, Names};
use crate::diagnostic::Diagnostic;
use crate::frontend::parse;
use crate::frontend::typeck::{Def, Source, UnitId, World};
use crate::hash::HashMap;
use crate::pipeline::Options;

/// The items of one crate.
pub struct Sources {
    names: RefCell<Names>,
    root: ModuleId,
}

impl Sources {
    /// Reads a source text, and panics if it does not parse.
    #[track_caller]
    pub fn of(source: &str) -> Sources {
        let mut items = match syn::parse_file(source) {
            Ok(file) => file.items,
            Err(error) => panic!("line {}: {error}", error.span().start().line),
        };
        if !source.contains("#[kernel") && !source.contains("::kernel") {
            mark_all(&mut items);
        }
        let mut names = Names::new();
        let root = names.add_items(items);
        Sources {
            names: names.into(),
            root,
        }
    }

    /// Reads the crate that has this file as its root. Items that macros write are not seen.
    pub fn read(path: &Path) -> Sources {
        let mut names = Names::new();
        let root = names.add_file(path);
        names.read_all(root);
        Sources {
            names: names.into(),
            root,
        }
    }

    /// The names of the kernels, in the order that [`Sources::compile`] counts them.
    pub fn kernels(&self) -> Vec<String> {
        let names = self.names.borrow();
        let name = |unit: usize| parse::identifier(&names.units[unit].item).map(names::text);
        self.kernel_units().into_iter().filter_map(name).collect()
    }

    fn kernel_units(&self) -> Vec<usize> {
        let names = self.names.borrow();
        let is_own_kernel = |unit: &usize| {
            names.units[*unit].is_kernel && names.root_of(names.units[*unit].scope) == self.root
        };
        (0..names.units.len()).filter(is_own_kernel).collect()
    }

    /// Compiles a kernel, or the first instance of a generic one.
    pub fn compile(&self, kernel: usize, options: Options) -> Stages {
        match self.typed(self.kernel_units()[kernel]) {
            Ok((mut world, kernel)) => Stages::record(&mut world, &kernel, options),
            Err(errors) => Stages::failed(errors),
        }
    }

    fn typed(&self, unit: usize) -> Result<(World, Def), Vec<Diagnostic>> {
        let mut world = World::new(self.gather(unit)?);
        let instance = world
            .marked(unit as UnitId, proc_macro2::Span::call_site().into())
            .and_then(|kernel| {
                world.check_unit(&kernel)?;
                Ok(world.instances(&kernel)?.swap_remove(0))
            });
        Ok((world, instance.map_err(|error| vec![error])?))
    }

    fn gather(&self, kernel: usize) -> Result<HashMap<UnitId, Source>, Vec<Diagnostic>> {
        let mut names = self.names.borrow_mut();
        let mut sources = HashMap::default();
        let mut unread = vec![kernel];
        while let Some(unit) = unread.pop() {
            if sources.contains_key(&(unit as UnitId)) {
                continue;
            }
            let names::Unit { item, scope, .. } = &names.units[unit];
            let scope = *scope;
            let tokens = Some(item.to_token_stream());
            let mut imports = Vec::new();
            for import in parse::unit(item)?.imports {
                let path =
                    Vec::from_iter(import.path.into_iter().filter_map(|token| match token {
                        TokenTree::Ident(name) => Some(names::text(&name)),
                        _ => None,
                    }));
                let found = names.resolve(scope, &path);
                unread.extend(found.map(|(unit, _)| unit));
                imports.push(found.map(|(unit, member)| (unit as UnitId, member)));
            }
            sources.insert(unit as UnitId, Source { tokens, imports });
        }
        Ok(sources)
    }
}

/// Makes the last function a kernel, and the other items its helpers.
fn mark_all(items: &mut [syn::Item]) {
    let kernel = items
        .iter()
        .rposition(|item| matches!(item, syn::Item::Fn(_)));
    for (position, item) in items.iter_mut().enumerate() {
        match names::attributes(item) {
            Some(attributes) if Some(position) == kernel => {
                attributes.push(syn::parse_quote!(#[kernel]))
            }
            Some(attributes)
                if !attributes
                    .iter()
                    .any(|attribute| parse::ends_in(attribute.path(), "device")) =>
            {
                attributes.push(syn::parse_quote!(#[device]))
            }
            _ => {}
        }
    }
}
