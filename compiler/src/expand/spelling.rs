//! Writes the types of a claim as Rust.
//!
//! Our types do not show which closure or iterator one is, nor whether a reference is mutable. A probe that looks for
//! other members leaves such parts open, as `_`, so that rustc offers all that might apply. Afterwards it fills them in.

use proc_macro2::{Group, Ident, Literal, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};

use super::{private, runtime, signs};
use crate::frontend::ast::{Bound, ImplRole, Param, Path, PathRoot, Type, TypeKind};
use crate::frontend::typeck::{Claim, Origin, Parameter, World};
use crate::types::{Scalar, Struct, Ty};

/// std's iterators, by the method or range that makes each.
const ITERATORS: [(&str, &str); 23] = [
    ("..", "ops::Range<_>"),
    ("..=", "ops::RangeInclusive<_>"),
    ("", "ops::RangeFrom<_>"),
    ("iter", "slice::Iter<'_, _>"),
    ("iter_mut", "slice::IterMut<'_, _>"),
    ("windows", "slice::Windows<'_, _>"),
    ("chunks", "slice::Chunks<'_, _>"),
    ("chunks_mut", "slice::ChunksMut<'_, _>"),
    ("chunks_exact", "slice::ChunksExact<'_, _>"),
    ("chunks_exact_mut", "slice::ChunksExactMut<'_, _>"),
    ("", "array::IntoIter<_, _>"),
    ("", "vec::IntoIter<_>"),
    ("rev", "iter::Rev<_>"),
    ("step_by", "iter::StepBy<_>"),
    ("skip", "iter::Skip<_>"),
    ("take", "iter::Take<_>"),
    ("enumerate", "iter::Enumerate<_>"),
    ("zip", "iter::Zip<_, _>"),
    ("copied", "iter::Copied<_>"),
    ("cloned", "iter::Cloned<_>"),
    ("map", "iter::Map<_, _>"),
    ("filter", "iter::Filter<_, _>"),
    ("filter_map", "iter::FilterMap<_, _>"),
];

/// A type with its uncertain parts open, and the same with those filled in.
#[derive(Clone)]
pub struct Spelt {
    pub open: TokenStream,
    pub filled: TokenStream,
}

impl Spelt {
    fn exact(tokens: TokenStream) -> Spelt {
        Spelt {
            open: tokens.clone(),
            filled: tokens,
        }
    }

    fn uncertain(filled: TokenStream) -> Spelt {
        Spelt {
            open: quote!(_),
            filled,
        }
    }

    pub fn map(&self, wrap: impl Fn(&TokenStream) -> TokenStream) -> Spelt {
        Spelt {
            open: wrap(&self.open),
            filled: wrap(&self.filled),
        }
    }

    fn list(parts: &[Spelt]) -> Spelt {
        let open = parts.iter().map(|part| &part.open);
        let filled = parts.iter().map(|part| &part.filled);
        Spelt {
            open: quote!((#(#open,)*)),
            filled: quote!((#(#filled,)*)),
        }
    }
}

/// The iterators that one may be, given what made it.
pub fn iterators(maker: Option<&str>) -> Vec<Spelt> {
    let all = ITERATORS.into_iter();
    let made = all.clone().find(|(name, _)| Some(*name) == maker);
    let spell = |(_, path): (&str, &str)| {
        let filled = match path.starts_with("array") {
            true => path.replace("_, _", "u8, 1"),
            false => path.replace("<_", "<u8").replace(" _", " u8"),
        };
        let [open, filled] =
            [path, &filled].map(|path| format!("::std::{path}").parse().expect("it is a type"));
        Spelt { open, filled }
    };
    match made {
        Some(only) => vec![spell(only)],
        None => all.map(spell).collect(),
    }
}

/// What is written for generic parameters.
pub enum Parameters {
    /// The item's own, with these names.
    Named(Vec<Ident>),
    Arguments,
}

pub struct Speller<'a> {
    pub world: &'a World,
    pub claim: &'a Claim,
    pub parameters: Parameters,
}

impl Speller<'_> {
    /// The type that has the member.
    pub fn owner(&self) -> Option<Spelt> {
        match &self.claim.types[0] {
            ty @ (Ty::Closure(_) | Ty::Iter(_)) => {
                self.ty(ty, None).map(|ty| Spelt::exact(ty.filled))
            }
            ty => self.ty(ty, None),
        }
    }

    /// The trait of `core` or `glam` that has this path there, with the claim's arguments.
    pub fn library_trait(&self, path: &str) -> Option<TokenStream> {
        let arguments = self.claim.types[1..]
            .iter()
            .map(|ty| Some(self.ty(ty, None)?.filled));
        let arguments = arguments.collect::<Option<Vec<_>>>()?;
        let segments = path.split("::").map(|segment| format_ident!("{segment}"));
        let runtime = runtime();
        let root = if path.contains("::") {
            quote!(::core)
        } else {
            quote!(#runtime::glam)
        };
        Some(quote!(#root #(::#segments)*<#(#arguments),*>))
    }

    /// The arguments of the member's trait, as its sign takes them.
    pub fn trait_key(&self, params: &[Param]) -> Option<TokenStream> {
        let written = self
            .claim
            .block
            .as_ref()
            .map(|(unit, index)| &unit.unit.ast.impls[*index].role);
        let written = match written {
            Some(ImplRole::Implements(path)) => &path.arguments[..],
            _ => &[],
        };
        Some(self.key(params, &self.claim.types[1..], written)?.filled)
    }

    /// `written` is how the source has the type somewhere, which shows the kind of its references.
    pub fn ty(&self, ty: &Ty, written: Option<&Type>) -> Option<Spelt> {
        Some(match ty {
            Ty::Scalar(scalar) => {
                let name = format_ident!("{}", scalar.name());
                Spelt::exact(quote!(::core::primitive::#name))
            }
            Ty::Vector(..) | Ty::Matrix(_) => Spelt::exact(library_type(&ty.to_string())),
            Ty::Array(element, len) => {
                let element = self.ty(element, None)?;
                let len = self.constant(i128::from(*len), Scalar::Usize);
                let [open, filled] = [(element.open, len.open), (element.filled, len.filled)]
                    .map(|(element, len)| quote!([#element; #len]));
                Spelt { open, filled }
            }
            Ty::Tuple(parts) => {
                let parts = parts.iter().map(|part| self.ty(part, None));
                Spelt::list(&parts.collect::<Option<Vec<_>>>()?)
            }
            Ty::Option(payload) => self
                .ty(payload, None)?
                .map(|payload| quote!(::core::option::Option<#payload>)),
            Ty::Slice(element) => self.ty(element, None)?.map(|element| quote!([#element])),
            Ty::Vec(element) => self
                .ty(element, None)?
                .map(|element| quote!(::std::vec::Vec<#element>)),
            Ty::Struct(own) => self.structure(own)?,
            Ty::Ref(target) => {
                let is_mutable = matches!(
                    written.map(|ty| &ty.kind),
                    Some(TypeKind::Ref { mutable: true, .. })
                );
                let mutable = is_mutable.then(|| quote!(mut));
                let target = self.ty(target, None)?.filled;
                Spelt::uncertain(quote!(&#mutable #target))
            }
            Ty::Iter(item) => {
                let written = self.bounds().find_map(|bound| match bound {
                    Bound::Yields(item) => Some(item),
                    _ => None,
                });
                let item = self.ty(item, written)?.filled;
                Spelt::uncertain(quote!(::core::iter::Empty<#item>))
            }
            Ty::Closure(parts) => Spelt::uncertain(self.function_pointer(parts)?),
            Ty::Infer(index) => {
                let (parameter, argument) = &self.claim.parameters[*index as usize];
                match &self.parameters {
                    Parameters::Named(names) => Spelt::exact(named(parameter, names)?),
                    Parameters::Arguments => self.ty(argument, written)?,
                }
            }
            Ty::Const(_) | Ty::Unsized(..) => return None,
        })
    }

    /// It has all the traits that a closure can have.
    fn function_pointer(&self, parts: &[Ty]) -> Option<TokenStream> {
        let written = self.bounds().find_map(|bound| match bound {
            Bound::Closure(Type {
                kind: TypeKind::Closure(written),
                ..
            }) if written.len() == parts.len() => Some(written),
            _ => None,
        });
        let part = |(position, ty)| {
            Some(
                self.ty(ty, written.map(|written| &written[position]))?
                    .filled,
            )
        };
        let mut parts = parts
            .iter()
            .enumerate()
            .map(part)
            .collect::<Option<Vec<_>>>()?;
        let result = parts.pop()?;
        // A result that is borrowed may not be so from the parameters.
        let result = with_static_references(result);
        Some(quote!(fn(#(#parts),*) -> #result))
    }

    /// Those of the chosen `impl` and of the struct, which what is filled in has to meet.
    fn bounds(&self) -> impl Iterator<Item = &Bound> {
        let block = self.claim.block.iter();
        let of_block = block.map(|(unit, index)| &unit.unit.ast.impls[*index].generics);
        let definition = match &self.claim.types[0] {
            Ty::Struct(own) => self.world.definition_of(own),
            _ => None,
        };
        let lists = of_block.chain(definition.map(|def| &def.item().generics));
        lists
            .flat_map(|generics| &generics.bounds)
            .map(|(_, bound)| bound)
    }

    /// A number that a const parameter has may be that parameter.
    fn constant(&self, number: i128, scalar: Scalar) -> Spelt {
        let literal = match scalar {
            Scalar::Bool => (number != 0).into_token_stream(),
            _ => Literal::i128_unsuffixed(number).into_token_stream(),
        };
        let within = &self.claim.within;
        let is_it = |(param, argument): (&Param, &Ty)| {
            *argument == Ty::Const(number) && type_of(param) == Some(scalar)
        };
        match (
            within.params().zip(within.arguments.iter()).position(is_it),
            &self.parameters,
        ) {
            (Some(index), Parameters::Named(names)) if index < names.len() => {
                Spelt::uncertain(names[index].to_token_stream())
            }
            _ => Spelt::exact(literal),
        }
    }

    fn structure(&self, ty: &Struct) -> Option<Spelt> {
        let private = private();
        let def = self.world.definition_of(ty)?;
        let Origin::Marked(unit) = def.unit.origin else {
            return Some(Spelt::exact(library_type(&ty.definition.name)));
        };
        let index = def.index();
        let key = self.key(&def.item().generics.params, &ty.arguments, &[])?;
        Some(
            key.map(
                |key| quote!(<#private::Unit<#unit> as #private::Defines<_, #index, #key>>::It),
            ),
        )
    }

    fn key(&self, params: &[Param], arguments: &[Ty], written: &[Type]) -> Option<Spelt> {
        let mut keys = Vec::new();
        for (position, (param, argument)) in params.iter().zip(arguments).enumerate() {
            keys.push(match argument {
                Ty::Const(number) => {
                    let scalar = type_of(param)?;
                    self.constant(*number, scalar)
                        .map(|value| signs::constant_key(scalar, value))
                }
                _ => self
                    .ty(argument, written.get(position))?
                    .map(|ty| quote!(*const #ty)),
            });
        }
        Some(Spelt::list(&keys))
    }
}

pub fn with_static_references(tokens: TokenStream) -> TokenStream {
    let mut written = TokenStream::new();
    let mut tokens = tokens.into_iter().peekable();
    while let Some(mut token) = tokens.next() {
        if let TokenTree::Group(group) = &mut token {
            *group = Group::new(group.delimiter(), with_static_references(group.stream()));
        }
        let is = |token: &TokenTree, sign| matches!(token, TokenTree::Punct(found) if found.as_char() == sign);
        let lacks_lifetime = is(&token, '&') && !tokens.peek().is_some_and(|next| is(next, '\''));
        written.extend([token]);
        written.extend(lacks_lifetime.then(|| quote!('static)));
    }
    written
}

fn named(parameter: &Parameter, names: &[Ident]) -> Option<TokenStream> {
    Some(match parameter {
        Parameter::Declared(index) => names.get(*index)?.to_token_stream(),
        Parameter::Associated(of, name) => {
            let of = named(of, names)?;
            let name = Ident::new_raw(name, proc_macro2::Span::call_site());
            quote!(#of::#name)
        }
    })
}

/// That of a const parameter.
fn type_of(param: &Param) -> Option<Scalar> {
    match &param.constant.as_ref()?.kind {
        TypeKind::Path(Path {
            root: PathRoot::Scalar(scalar),
            ..
        }) => Some(*scalar),
        _ => None,
    }
}

/// The type of glam or std that the compiler knows by this name.
pub fn library_type(name: &str) -> TokenStream {
    let runtime = runtime();
    let name = format_ident!("{name}");
    if name == "Ordering" {
        quote!(::core::cmp::#name)
    } else {
        quote!(#runtime::glam::#name)
    }
}
