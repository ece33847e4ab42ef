//! How a macro gets to see the definitions of the items that its own item names.
//!
//! Macros have a namespace of their own. Each marked item has a *handle* there under its own name, so every path
//! to the item, through any import, is a path to the handle.
//!
//! An item's *chain* is three nested blocks. The outer gives each import an alias for a fallback macro. The middle
//! imports the user's paths under the same aliases, which hides the fallback just where the path has a handle. The
//! inner calls the first alias. Each call appends what it knows to the arguments and calls the next, and the last
//! is [`super::compile`]. The inner block holds an item because rustc waits for a block's own macro calls before it
//! looks past that block.
//!
//! `compile` defines the item's *carrier*, a macro that holds its definition and all that it gathered, once each.
//! So private helpers travel along, and the depth of expansion depends on an item's own imports alone. A handle
//! only forwards to its carrier. That is defined inside a block, which only `#[macro_export]` can leave, and
//! rustc lets a crate reach such a macro of its own only through a glob. The glob stands in a module, so that the
//! traits which it brings are not in the scope of the probes. An empty call there makes rustc wait for the carrier.
//! Both calls name the module `root`, so if the carrier never comes they fail alike, and rustc prints one error.
//!
//! Probes of generic code need to know whether the item stands in a module or in a block, and an attribute is not
//! told. So such an item has a *landmark* beside it, another name for `compile`. Its chain looks for that from a
//! module of its own, which sees no block, and ends one link early if it is found.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{LazyLock, Mutex, PoisonError};

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;

use super::{failure, generated, is_reported, private};
use crate::diagnostic::Diagnostic;
use crate::frontend::typeck::{Source, UnitId};
use crate::frontend::{ast, parse};
use crate::hash::HashMap;

/// An item under `#[kernel]` or `#[device]`, before anything is gathered.
pub struct Marked {
    pub id: UnitId,
    name: Ident,
    is_kernel: bool,
    item: syn::Item,
    parsed: Result<ast::Unit, Vec<Diagnostic>>,
}

impl Marked {
    pub fn new(name: Ident, is_kernel: bool, item: syn::Item, error: Option<Diagnostic>) -> Marked {
        let parsed = error.map_or_else(|| parse::unit(&item), |error| Err(vec![error]));
        Marked {
            id: identity(&name),
            name,
            is_kernel,
            item,
            parsed,
        }
    }

    pub fn unit(&self) -> Option<&ast::Unit> {
        self.parsed.as_ref().ok()
    }

    /// The handle of the unit's item at the index `member`.
    pub fn handle(&self, member: u64, name: &Ident, visibility: &syn::Visibility) -> TokenStream {
        let handle = format_ident!("__vitric_{:x}_{member}", self.id);
        let carrier = carrier_name(&self.name, self.id);
        let export = matches!(visibility, syn::Visibility::Public(_)).then(exported);
        let as_written = self.is_kernel.then(|| quote!(::cpu));
        let name = generated(name);
        quote! {
            #export
            macro_rules! #handle {
                (@callee $($path:tt)*) => { $($path)* #as_written };
                ($links:tt ($($root:tt)*) $($state:tt)*) => {{
                    mod __vitric_crate { $($root)*! { $crate #carrier } }
                    __vitric_crate::root::#carrier! { #member $links ($($root)*) $($state)* }
                }};
            }
            #[doc(hidden)]
            #visibility use #handle as #name;
        }
    }

    fn landmark_name(&self) -> Option<Ident> {
        self.unit()?
            .has_generics()
            .then(|| format_ident!("__vitric_{:x}_landmark", self.id))
    }

    /// An item, for the scope that the chain stands in.
    pub fn landmark(&self) -> Option<TokenStream> {
        let name = self.landmark_name()?;
        let private = private();
        Some(quote!(use #private::compile as #name;))
    }

    /// An expression that expands to the result of [`super::compile`].
    pub fn chain(&self) -> TokenStream {
        let Marked {
            id,
            name,
            is_kernel,
            item,
            ..
        } = self;
        let unit = match &self.parsed {
            Ok(unit) => unit,
            Err(errors) => {
                let item = (!is_reported(errors)).then(|| quote!({ #item }));
                let carrier = carrier(name, *id, [quote!((#id [] () #item))]);
                let failure = failure(errors, *id, name, *is_kernel);
                return quote!({ #carrier #failure });
            }
        };
        let private = private();
        let last = format_ident!("__vitric_compile");
        let mut aliases = Vec::from_iter(
            unit.imports
                .iter()
                .enumerate()
                .map(|(index, import)| alias(index, import)),
        );
        let mut paths = Vec::from_iter(unit.imports.iter().map(|import| import.path.clone()));
        let lookout = self.landmark_name().map(|landmark| {
            aliases.push(format_ident!("__vitric_landmark"));
            paths.push(quote!(__vitric_lookout::#landmark));
            // The type lets the import succeed where there is no such macro.
            quote!(mod __vitric_lookout { pub(super) use super::*; pub(super) enum #landmark {} })
        });
        let mut links = aliases.iter().chain([&last]);
        let first = links.next();
        // A handle's crate may know the runtime by another name, so the path to `root` travels along.
        quote!({
            use #private::{compile as #last, #(unmarked as #aliases),*};
            #lookout
            {
                #(use #paths as #aliases;)*
                { const _: () = (); #first! { [#(#links)*] (#private::root) (#id #name #is_kernel { #item }) } }
            }
        })
    }
}

/// The name by which a chain knows an import.
pub fn alias(index: usize, import: &ast::Import) -> Ident {
    Ident::new(
        &format!("__vitric_import_{index}"),
        Span::call_site().located_at(import.name.span.first),
    )
}

/// An expression for the function to call on the host: the path itself, or `path::cpu` if it names a kernel.
pub fn callee(path: &syn::ExprPath, import: &TokenStream) -> TokenStream {
    // The outermost tokens take the path's place, so that rustc's errors about the call point there.
    let private = private();
    let span = parse::span_of(path).first;
    let probe = quote! {
        use #private::unmarked as __vitric_callee;
        {
            use #import as __vitric_callee;
            { const _: () = (); __vitric_callee! { @callee #path } }
        }
    };
    quote_spanned!(span=> ({ #probe }))
}

/// Unique among all crates of a build, and the same in each build of the same source.
fn identity(name: &Ident) -> UnitId {
    static SEEN: LazyLock<Mutex<HashMap<u64, u64>>> = LazyLock::new(Mutex::default);
    let mut hasher = DefaultHasher::new();
    let start = name.span().start();
    let package = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION", "CARGO_CRATE_NAME"]
        .map(|key| std::env::var(key).ok());
    (
        package,
        name.span().file(),
        start.line,
        start.column,
        name.to_string(),
    )
        .hash(&mut hasher);
    // A `macro_rules!` can make many items from one place.
    let mut seen = SEEN.lock().unwrap_or_else(PoisonError::into_inner);
    let earlier = seen.entry(hasher.finish()).or_default();
    *earlier += 1;
    earlier.hash(&mut hasher);
    hasher.finish()
}

/// Items that need each other wait for each other's carriers, and rustc reports this name as missing.
fn carrier_name(name: &Ident, id: UnitId) -> Ident {
    format_ident!(
        "__vitric_{}_must_not_be_recursive_{id:x}",
        name.unraw(),
        span = Span::call_site().located_at(name.span())
    )
}

/// This lint is reported in any macro, and nothing tells an attribute whether it stands in a function.
fn exported() -> TokenStream {
    quote!(#[doc(hidden)] #[allow(non_local_definitions)] #[macro_export])
}

fn carrier(name: &Ident, id: UnitId, units: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    let carrier = carrier_name(name, id);
    let export = exported();
    let units = units.into_iter();
    quote! {
        #export
        macro_rules! #carrier {
            () => {};
            ($member:tt [$next:ident $($links:ident)*] $($found:tt)*) => {
                $next! { [$($links)*] $($found)* ((#id $member) #(#units)*) }
            };
        }
    }
}

/// What arrives at the end of a chain: `[LINK...] (PATH::root) (ID NAME IS_KERNEL { ITEM })`, then for each import `()`
/// if it is not marked, or else `((ID MEMBER) UNIT...)`. A unit is `(ID [IMPORT...] "KEY ..." { ITEM })`, without the item
/// if its error is reported. The keys are those of the claims that it confirms, or `()` if it fails the build.
pub struct Gathered {
    pub id: UnitId,
    pub name: Ident,
    pub is_kernel: bool,
    /// Whether the chain found a landmark.
    pub is_in_module: bool,
    units: BTreeMap<UnitId, Source>,
    confirmed: HashMap<UnitId, String>,
}

impl Gathered {
    pub fn read(state: TokenStream) -> Option<Gathered> {
        let mut state = state.into_iter();
        let links = inside(state.next()?)?;
        let mut groups = state.skip(1).map(inside);
        let [
            id,
            TokenTree::Ident(name),
            is_kernel,
            TokenTree::Group(item),
        ] = &groups.next()??[..]
        else {
            return None;
        };
        let mut units = BTreeMap::new();
        let mut confirmed = HashMap::default();
        let mut imports = Vec::new();
        for found in groups {
            let mut found = found?.into_iter();
            imports.push(found.next().and_then(reference));
            for unit in found {
                let unit = inside(unit)?;
                let imports = inside(unit.get(1)?.clone())?
                    .into_iter()
                    .map(reference)
                    .collect();
                if let TokenTree::Literal(keys) = unit.get(2)? {
                    confirmed.insert(number(&unit[0])?, keys.to_string().replace('"', ""));
                }
                let tokens = unit.get(3).and_then(group).map(Group::stream);
                units.insert(number(&unit[0])?, Source { tokens, imports });
            }
        }
        units.insert(
            number(id)?,
            Source {
                tokens: Some(item.stream()),
                imports,
            },
        );
        Some(Gathered {
            id: number(id)?,
            name: name.clone(),
            is_kernel: is_kernel.to_string() == "true",
            is_in_module: !links.is_empty(),
            units,
            confirmed,
        })
    }

    /// `None` if the unit fails the build anyway.
    pub fn has_confirmed(&self, unit: UnitId, key: u64) -> Option<bool> {
        Some(self.confirmed.get(&unit)?.contains(&format!("{key:016x} ")))
    }

    pub fn sources(&self) -> HashMap<UnitId, Source> {
        self.units.clone().into_iter().collect()
    }

    pub fn carrier(
        &self,
        has_reported_error: bool,
        confirmed: Option<&BTreeSet<u64>>,
    ) -> TokenStream {
        let own =
            confirmed.map(|keys| String::from_iter(keys.iter().map(|key| format!("{key:016x} "))));
        let units = self.units.iter().map(|(id, Source { tokens, imports })| {
            let imports = imports.iter().map(|import| {
                import
                    .map(|(id, member)| (id, member as u64))
                    .map_or(quote!(()), |(id, member)| quote!((#id #member)))
            });
            let item = tokens.as_ref().and_then(|tokens| match *id == self.id {
                true => (!has_reported_error).then(|| from_own_crate(quote!({ #tokens }))),
                false => Some(quote!({ #tokens })),
            });
            let keys = if *id == self.id {
                own.as_ref()
            } else {
                self.confirmed.get(id)
            };
            let keys = keys.map_or(quote!(()), |keys| quote!(#keys));
            quote!((#id [#(#imports)*] #keys #item))
        });
        carrier(&self.name, self.id, units)
    }
}

/// Writes `$crate` for `crate`, as clippy wants of an exported macro.
fn from_own_crate(tokens: TokenStream) -> TokenStream {
    let mut written = Vec::new();
    let mut tokens = tokens.into_iter().peekable();
    while let Some(mut token) = tokens.next() {
        match (&mut token, tokens.peek()) {
            (TokenTree::Group(group), _) => {
                let span = group.span();
                *group = Group::new(group.delimiter(), from_own_crate(group.stream()));
                group.set_span(span);
            }
            (TokenTree::Ident(word), Some(TokenTree::Punct(_))) if word == "crate" => {
                written.extend(quote_spanned!(word.span()=> $));
            }
            _ => {}
        }
        written.push(token);
    }
    written.into_iter().collect()
}

fn group(token: &TokenTree) -> Option<&Group> {
    if let TokenTree::Group(group) = token {
        Some(group)
    } else {
        None
    }
}

fn inside(token: TokenTree) -> Option<Vec<TokenTree>> {
    group(&token).map(|group| group.stream().into_iter().collect())
}

fn reference(token: TokenTree) -> Option<(UnitId, usize)> {
    let [id, member] = &inside(token)?[..] else {
        return None;
    };
    Some((number(id)?, number(member)? as usize))
}

fn number(token: &TokenTree) -> Option<UnitId> {
    token.to_string().strip_suffix("u64")?.parse().ok()
}
