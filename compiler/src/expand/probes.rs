//! Code that compiles only if rustc chooses the same methods and associated constants as the type checker did.
//!
//! Most probes offer rustc a decoy, a trait that gives every type a member of the name in question, and see whether
//! the decoy is what it finds.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote};

use super::apart::{self, Apart};
use super::spelling::{self, Speller, Spelt};
use super::{private, regions, signs};
use crate::frontend::ast::{Import, Opening, Unit};
use crate::frontend::typeck::{Claim, Fact, Step, UnitId, World};
use crate::types::Ty;

/// How the locals start that stand for the types which rustc tries.
const STEP: &str = "vitric_step_";

/// A block.
pub fn write(speller: &Speller, unit: &Unit, is_in_module: bool) -> Option<TokenStream> {
    let claim = speller.claim;
    let name = &claim.name.text;
    let member = Ident::new_raw(name, Span::call_site());
    let probe = match &claim.fact {
        Fact::OfBound | Fact::NotOfBound => None,
        Fact::NotInherent => {
            let header = match claim.is_sampled {
                true => apart::header(speller.world, unit, claim, is_in_module)?,
                false => Apart::default(),
            };
            return not_inherent(speller, header, &member);
        }
        Fact::Inherent(unit) => {
            let ty = speller.owner()?.filled;
            let sign = signs::of_member(*unit, name);
            let same = same(
                format!(
                    "a kernel takes this `{name}` for the type's own, which is private or whose bounds do not hold"
                ),
                "name the trait that you mean, as in `Trait::method(x)`, and mark it #[device]",
            );
            Some(quote! {
                trait Decoy { const #sign: u8 = 0; }
                impl<T> Decoy for T {}
                #same same(<#ty>::#sign, ());
            })
        }
        Fact::OfTrait(path) => of_trait(speller, path, &member),
        Fact::InScope(id, index) => in_scope(speller, unit, *id, *index, &member),
        Fact::NoRival(steps, maker) => {
            let owners = match claim.types[0] {
                Ty::Iter(_) => spelling::iterators(maker.as_deref()),
                _ => vec![speller.owner()?],
            };
            no_rival(speller, &owners, steps, &member)
        }
    }?;
    Some(placed(quote!({ #probe }), claim.name.span.first))
}

fn not_inherent(speller: &Speller, header: Apart, member: &Ident) -> Option<TokenStream> {
    let claim = speller.claim;
    let Spelt { open, filled } = speller.owner()?;
    let Ty::Struct(owner) = &claim.types[0] else {
        return None;
    };
    let same = same(
        format!(
            "a kernel cannot see the `impl` that gives `{}` this `{}`",
            owner.definition.name, claim.name.text
        ),
        "put that `impl` into the #[device] mod of the type",
    );
    let decoy = quote! {
        use ::core::marker::PhantomData as Of;
        trait Decoy { const #member: Of<Self> = Of; }
        impl<T> Decoy for T {}
    };
    let test = quote!(super::same(<#open>::#member, ::core::marker::PhantomData::<#filled>););
    let [same, decoy, test] = [same, decoy, test].map(|code| placed(code, claim.name.span.first));
    let Apart { names, generics } = header;
    let bounds = &generics.where_clause;
    let [names, signature] = [names, quote!(#generics() #bounds)].map(regions::of_macro);
    // Inside, no other trait is in scope.
    Some(quote!({
        mod probe {
            #same
            #names
            #[no_implicit_prelude]
            mod alone {
                #decoy
                fn probe #signature { #test }
            }
        }
    }))
}

fn of_trait(speller: &Speller, path: &str, member: &Ident) -> Option<TokenStream> {
    let ty = speller.owner()?.filled;
    let (library, name) = path
        .rsplit_once("::")
        .map_or(("glam", path), |(_, name)| ("std", name));
    let same = same(
        format!(
            "a kernel takes this `{}` for that of {library}'s `{name}`, and it is another",
            speller.claim.name.text
        ),
        "mark the trait, in a #[device] mod with its `impl`s, and name it, as in `Trait::method(x)`",
    );
    let of = speller.library_trait(path)?;
    Some(quote!(#same same(<#ty>::#member, <#ty as #of>::#member);))
}

/// A generic parameter is given the trait that it is taken to have. Another bound with that member is then one error.
pub fn bound(speller: &Speller) -> Option<syn::WherePredicate> {
    let (Fact::OfTrait(path), Ty::Infer(_)) = (&speller.claim.fact, &speller.claim.types[0]) else {
        return None;
    };
    let ty = speller.owner()?.filled;
    let of = spelling::with_static_references(speller.library_trait(path)?);
    Some(syn::parse_quote!((#ty): #of))
}

fn in_scope(
    speller: &Speller,
    unit: &Unit,
    id: UnitId,
    index: usize,
    member: &Ident,
) -> Option<TokenStream> {
    let claim = speller.claim;
    let private = private();
    let ty = speller.owner()?.filled;
    let declaring = &speller.world.loaded(id)?.unit.ast;
    let block = declaring.declaration_of(index)?;
    let key = speller.trait_key(&declaring.impls[block].generics.params[1..])?;
    let name = &claim.name.text;
    let sign = signs::of_trait(id, index);
    let same = same(
        format!(
            "a kernel takes this `{name}` for that of a #[device] trait, which is not in scope"
        ),
        "name the trait that you mean, as in `Trait::method(x)`, and mark it #[device]",
    );
    // Then the probe sees the trait in any case, and has to show that no other has such a member.
    let is_alone = match is_named_by_path(speller.world, unit, claim, (id, index)) {
        true => {
            let declared = declaring
                .items
                .iter()
                .find(|item| item.within == Some(block) && item.name.text == *name)?;
            let can_be_named = declared.generics.params.is_empty() && claim.types.len() == 1;
            Some(can_be_named.then(|| quote!(_ = <#ty>::#member;))?)
        }
        false => None,
    };
    Some(quote! {
        trait Decoy { fn #sign<Key>(&mut self, _: Key) -> u8 { 0 } }
        impl<T: ?::core::marker::Sized> Decoy for T {}
        #same same((*#private::any::<&mut #ty>()).#sign(::core::marker::PhantomData::<#key>), ());
        #is_alone
    })
}

/// Whether the unit's chain imports a trait which the call may not have in scope.
fn is_named_by_path(world: &World, unit: &Unit, claim: &Claim, of: (UnitId, usize)) -> bool {
    let imports = unit.imports.iter().zip(world.imports_of(claim.unit));
    let paths = Vec::from_iter(
        imports
            .filter(|(_, found)| **found == Some(of))
            .map(|(import, _)| import),
    );
    let is_used = |name: &str| {
        let mut around = unit
            .regions
            .iter()
            .filter(|region| region.ids.contains(&claim.site));
        around.any(|region| match &region.opening {
            Opening::Block(items) => items.iter().any(
                |(_, item)| matches!(item, syn::Item::Use(import) if brings_in(&import.tree, name)),
            ),
            Opening::Generic(_) => false,
        })
    };
    let is_in_scope = |import: &&Import| {
        import.path.clone().into_iter().count() == 1 || is_used(&import.name.text)
    };
    !paths.is_empty() && !paths.iter().any(is_in_scope)
}

fn brings_in(tree: &syn::UseTree, name: &str) -> bool {
    match tree {
        syn::UseTree::Path(path) => brings_in(&path.tree, name),
        syn::UseTree::Group(group) => group.items.iter().any(|tree| brings_in(tree, name)),
        syn::UseTree::Name(syn::UseName { ident })
        | syn::UseTree::Rename(syn::UseRename { ident, .. }) => ident == name,
        syn::UseTree::Glob(_) => false,
    }
}

/// A rival makes a call ambiguous, and rustc's error lists both traits. The calls form one chain, which ends at an error.
fn no_rival(
    speller: &Speller,
    owners: &[Spelt],
    steps: &[Step],
    member: &Ident,
) -> Option<TokenStream> {
    let claim = speller.claim;
    let private = private();
    let mut types = Vec::new();
    for owner in owners {
        for step in steps {
            let target = match &claim.types[0] {
                Ty::Array(element, _) | Ty::Vec(element) if step.is_slice => {
                    speller.ty(&Ty::Slice(element.clone()), None)?
                }
                _ if step.is_slice => continue,
                _ => owner.clone(),
            };
            let references = step
                .references
                .iter()
                .map(|mutable| if *mutable { quote!(&mut) } else { quote!(&) });
            let references = TokenStream::from_iter(references);
            types.push(target.map(|target| quote!(#references #target)));
        }
    }
    let names = Vec::from_iter((0..types.len()).map(|index| format_ident!("{STEP}{index}")));
    let open = types.iter().map(|ty| &ty.open);
    let filled = types.iter().map(|ty| &ty.filled);
    // The member of a bound is taken before the decoy, without an error.
    let is_parameter = matches!(claim.types[0], Ty::Infer(_));
    let message = format!(
        "a kernel takes this `{}` for that of another bound",
        claim.name.text
    );
    let same = is_parameter.then(|| {
        same(
            message,
            "name the trait that you mean, as in `Trait::method(x)`, and mark it #[device]",
        )
    });
    let is_decoy = is_parameter.then(|| quote!(where Self: Same<::core::iter::Empty<()>>));
    // Clippy wants an iterator of `iter`.
    Some(quote! {
        #same
        trait WhatTheKernelWouldCall: ::core::marker::Sized {
            fn #member(self) -> ::core::iter::Empty<()> { ::core::iter::empty() }
            fn __vitric_then<Next>(self, _: ::core::marker::PhantomData<Next>) -> Next #is_decoy { #private::any() }
        }
        impl<T> WhatTheKernelWouldCall for T {}
        #(let #names = ::core::marker::PhantomData::<#open>;)*
        ::core::iter::empty::<()>() #(.__vitric_then(#names).#member())* .__vitric_then(::core::marker::PhantomData::<()>);
        #(let _: ::core::marker::PhantomData<#filled> = #names;)*
    })
}

/// Defines a function `same`, which reports this error unless its two arguments have one type.
fn same(message: String, note: &str) -> TokenStream {
    // With one implementation alone, rustc would infer from it, and report a mismatch in words of its own.
    quote! {
        #[diagnostic::on_unimplemented(message = #message, label = "rustc takes another", note = #note)]
        trait Same<T> {}
        impl<T> Same<T> for T {}
        impl<T> Same<(T,)> for T {}
        fn same<Found: Same<T>, T>(_: Found, _: T) {}
    }
}

/// Makes every error in the tokens point at the user's. Lints pass over what stays the macro's: each item's keyword and
/// name, each `let`, and the names of those locals.
fn placed(tokens: TokenStream, span: Span) -> TokenStream {
    fn place(tokens: TokenStream, span: Span, of_macro: Span) -> TokenStream {
        let mut is_name = false;
        let mut is_in_let = false;
        let each = |mut token: TokenTree| {
            let word = match &token {
                TokenTree::Ident(word) => word.to_string(),
                _ => String::new(),
            };
            is_in_let |= word == "let";
            let is_keyword = ["const", "fn", "impl", "mod", "trait", "use"].contains(&&*word);
            let is_of_macro =
                std::mem::replace(&mut is_name, is_keyword) || is_keyword || word.starts_with(STEP);
            let around = if is_in_let { of_macro } else { span };
            match &mut token {
                TokenTree::Group(group) => {
                    *group = Group::new(group.delimiter(), place(group.stream(), around, of_macro))
                }
                TokenTree::Punct(sign) if sign.as_char() == ';' => is_in_let = false,
                _ => {}
            }
            token.set_span(if is_of_macro { of_macro } else { around });
            token
        };
        tokens.into_iter().map(each).collect()
    }
    place(tokens, span, Span::call_site().located_at(span))
}
