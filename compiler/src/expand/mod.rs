//! What the attributes turn into.
//!
//! An attribute sees one item, and a kernel needs its helpers too. So expansion has two steps. [`kernel`] and
//! [`device`] emit the item for the host and start a chain of macros that collects the definitions that it names
//! (`gather`). That chain ends in [`compile`], which has them all.
//!
//! An `allow` in generated code is an error under a user's `forbid`. Lints skip tokens that have the macro's own span, so
//! generated code relies on that wherever it can. `tests/packages` holds it to this.

mod apart;
mod assumptions;
mod claims;
mod cpu;
mod drawings;
mod gather;
mod groups;
mod item;
mod launcher;
mod module;
mod probes;
mod record;
mod regions;
mod signs;
mod spelling;
mod structs;
mod tables;

use proc_macro_crate::FoundCrate;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

use crate::diagnostic::Diagnostic;
use crate::frontend::parse;
use crate::frontend::typeck::{Def, UnitId, World};
use crate::pipeline::{self, Options};

use self::gather::{Gathered, Marked};
use self::structs::Mark;

/// The path by which generated code reaches the runtime, under the name that the user's manifest gives it.
fn runtime() -> TokenStream {
    match proc_macro_crate::crate_name("vitric") {
        Ok(FoundCrate::Name(name)) => {
            let name = syn::Ident::new_raw(&name, Span::call_site());
            quote!(::#name)
        }
        // Vitric gives itself this name too, and a build without cargo has no manifest.
        Ok(FoundCrate::Itself) | Err(_) => quote!(::vitric),
    }
}

fn private() -> TokenStream {
    let runtime = runtime();
    quote!(#runtime::__private)
}

/// A name of the user's, on an item that is generated. Errors still point at it, and lints pass it over.
fn generated(name: &syn::Ident) -> syn::Ident {
    let mut name = name.clone();
    name.set_span(Span::call_site().located_at(name.span()));
    name
}

/// Expands `#[kernel]`.
pub fn kernel(options: TokenStream, tokens: TokenStream) -> TokenStream {
    let function = match item::read(&tokens) {
        Ok(syn::Item::Fn(function)) if function.sig.receiver().is_none() => function,
        Ok(other) => {
            let help = "a kernel is a free function; helpers, structs and constants take #[device]";
            return unchanged(
                tokens,
                Diagnostic::new(item::head(&other), "#[kernel] cannot mark this", help),
            );
        }
        Err(error) => return unchanged(tokens, error),
    };
    let name = function.sig.ident.clone();
    let marked = Marked::new(
        name.clone(),
        true,
        parse::with_options(&function, &options),
        None,
    );
    let launcher = launcher::expand(&function, &parse::instances(&function, &options), &marked);
    let handle = marked.handle(0, &name, &function.vis);
    let landmark = marked.landmark();
    quote!(#launcher #handle #landmark)
}

/// Expands `#[device]`.
pub fn device(options: TokenStream, tokens: TokenStream) -> TokenStream {
    let item = match item::read(&tokens) {
        Ok(item) => item,
        Err(error) => return unchanged(tokens, error),
    };
    if let syn::Item::Fn(method) = &item
        && method.sig.receiver().is_some()
    {
        let help =
            "put the struct and its `impl` into one #[device] mod, which marks its methods too";
        return unchanged(
            tokens,
            Diagnostic::new(
                method.sig.ident.span(),
                "#[device] cannot mark a method",
                help,
            ),
        );
    }
    let pod = options.to_string() == "pod" && matches!(item, syn::Item::Struct(_));
    let error = unknown_options(options, "the only option is `pod`, on a struct");
    let error = match &item {
        syn::Item::Struct(definition) if pod => structs::check_pod_fields(definition),
        _ => error,
    };
    if let syn::Item::Mod(
        module @ syn::ItemMod {
            content: Some((_, items)),
            ..
        },
    ) = &item
    {
        let error = error.or_else(|| module::check_intrinsics(items));
        return module::expand(
            module,
            items,
            &Marked::new(module.ident.clone(), false, item.clone(), error),
        );
    }
    let Some((name, visibility)) = parse::identifier(&item).zip(item::visibility(&item)) else {
        let errors = parse::unit(&item).err().unwrap_or_default();
        return tokens
            .into_iter()
            .chain(report(&errors, item::head(&item)))
            .collect();
    };
    let (mut gathered, mut for_host) = (item.clone(), item.clone());
    if let (syn::Item::Struct(definition), true) = (&mut gathered, pod) {
        definition.attrs.push(syn::parse_quote!(#[device(pod)]));
    }
    let marked = Marked::new(name.clone(), false, gathered, error);
    let prepared = signs::prepare(&mut for_host, marked.id, 0);
    let for_host = match &for_host {
        syn::Item::Struct(definition) => {
            let mark = if pod { Mark::Pod } else { Mark::Plain };
            structs::expand(definition, mark, marked.unit().is_some())
        }
        syn::Item::Enum(definition) => structs::expand_enum(definition, marked.unit().is_some()),
        _ => item::for_host(for_host),
    };
    let handle = marked.handle(0, name, visibility);
    let chain = marked.chain();
    let landmark = marked.landmark();
    quote!(#for_host #prepared #handle #landmark const _: () = #chain;)
}

/// The last link of the chain. Gives `()` for a `#[device]` item, and for a kernel an array with each instance.
pub fn compile(state: TokenStream, options: Options) -> TokenStream {
    let Some(gathered) = Gathered::read(state) else {
        return quote!(::core::compile_error!(
            "only #[kernel] and #[device] call this macro"
        ));
    };
    let name = &gathered.name;
    let mut world = World::new(gathered.sources());
    let def = world.marked(gathered.id, name.span().into());
    let typed = def
        .clone()
        .and_then(|def| world.check_unit(&def).map(|()| def));
    let typed = typed.map_err(|error| vec![error]);
    let confirmations = assumptions::confirm(&world, gathered.id);
    let has_reported_error = typed.as_ref().is_err_and(|errors| is_reported(errors));
    if let (Ok(def), false) = (&def, has_reported_error) {
        world.sample(def);
    }
    let value = typed.and_then(|def| match gathered.is_kernel {
        true => instances(&mut world, &def, name, options),
        false => Ok(TokenStream::new()),
    });
    // Kernels may use the other items of a module in which one cannot be typed.
    let is_used = value.is_ok() || !(gathered.is_kernel || has_reported_error);
    let probes = is_used
        .then(|| claims::confirm(&world, &gathered))
        .flatten();
    let carrier = gathered.carrier(
        has_reported_error,
        probes.as_ref().map(|probes| &probes.confirmed),
    );
    let (value, probes) = match probes {
        Some(probes) if !probes.errors.is_empty() => (Err(probes.errors), None),
        probes => (value, probes.map(|probes| probes.code)),
    };
    let value = match value {
        Ok(value) if gathered.is_kernel => with_entry(gathered.id, quote!(Open), value),
        Ok(value) => value,
        Err(errors) => failure(&errors, gathered.id, name, gathered.is_kernel),
    };
    quote!({ #carrier #confirmations #probes #value })
}

fn instances(
    world: &mut World,
    kernel: &Def,
    name: &syn::Ident,
    options: Options,
) -> Result<TokenStream, Vec<Diagnostic>> {
    let defs = world.instances(kernel).map_err(|error| vec![error])?;
    let tables = defs.iter().map(|def| {
        let compiled = pipeline::compile(world, def, options)?;
        if options.record {
            record::kernel(name, &compiled);
        }
        Ok(tables::kernel(name, compiled))
    });
    let tables = tables.collect::<Result<Vec<_>, Vec<_>>>()?;
    let confirmations = assumptions::confirm_in_generics(world);
    Ok(quote!({ #confirmations [#(#tables),*] }))
}

/// Whether the user gets to see one of the errors here. If not, the kernels that use the item have to find it again.
fn is_reported(errors: &[Diagnostic]) -> bool {
    errors.iter().any(|error| !error.reported_elsewhere)
}

/// Stands in for the value of a chain that has errors.
fn failure(errors: &[Diagnostic], id: UnitId, name: &syn::Ident, is_kernel: bool) -> TokenStream {
    let reported = report(errors, name.span());
    let (Some(error), true) = (errors.first(), is_kernel) else {
        return reported;
    };
    // The constant is evaluated when code is generated, which happens only if rustc found no error at all.
    let runtime = runtime();
    let private = private();
    let message = &error.message;
    let stop = quote_spanned!(error.span.first.resolved_at(name.span())=> const { ::core::panic!("{}", #message) });
    let kernel = quote!({
        #reported
        fn host<T>(_: &mut #private::Launch<'_>) -> ::core::result::Result<(), #private::Halt> { #stop }
        static KERNEL: #runtime::Kernel = #private::Closed::kernel(host::<()>);
        [&KERNEL]
    });
    with_entry(id, quote!(Closed), kernel)
}

/// Tells a kernel's launcher which entry point to go through.
fn with_entry(id: UnitId, entry: TokenStream, kernel: TokenStream) -> TokenStream {
    let private = private();
    quote!({
        pub struct Here;
        impl #private::Compiled<Here> for #private::Unit<#id> {
            type Entry = #private::#entry;
            const ENTRY: Self::Entry = #private::#entry;
        }
        #kernel
    })
}

/// `anchor` is a token of the user's. An error that takes its context shows no trail of macros.
fn report(errors: &[Diagnostic], anchor: Span) -> TokenStream {
    let mut seen = crate::hash::HashSet::default();
    let own = errors.iter().filter(|error| !error.reported_elsewhere);
    own.filter(|error| seen.insert((error.span.line(), error.span.column(), &error.message)))
        .flat_map(|Diagnostic { span, message, .. }| {
            // rustc stretches the error from the call's first token to its last.
            let mut call = quote_spanned!(span.first.resolved_at(anchor)=> ::core::compile_error!);
            call.extend(quote_spanned!(span.last.resolved_at(anchor)=> { #message }));
            call
        })
        .collect()
}

fn unchanged(tokens: TokenStream, error: Diagnostic) -> TokenStream {
    let anchor = error.span.first;
    tokens.into_iter().chain(report(&[error], anchor)).collect()
}

fn unknown_options(options: TokenStream, help: &str) -> Option<Diagnostic> {
    (!options.is_empty()).then(|| {
        Diagnostic::new(
            parse::span_of(&options),
            "this option does not apply here",
            help,
        )
    })
}

/// Turns a fault of the compiler's own into an error that says so.
pub fn guarded(expand: impl FnOnce() -> TokenStream) -> TokenStream {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(expand)).unwrap_or_else(|fault| {
        let cause = fault
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(fault.downcast_ref::<&str>().copied());
        let message = format!(
            "Vitric has a bug, and cannot compile this item: {}",
            cause.unwrap_or("no cause given")
        );
        quote!(::core::compile_error! { #message })
    })
}
