//! The compiler behind Vitric's attributes. Depend on `vitric`, which re-exports them.

// Data flows one way:
//
//     parse -> typeck -> build -> opt, offload, tune -> lower -> glsl -> expand
//
// `pipeline` lists the steps. `ast`, `types` and `ir` are what passes between them, `library` holds the built-ins,
// and `prove` answers questions about integers.
mod ast;
mod build;
mod diagnostic;
mod expand;
mod glsl;
mod hash;
mod ir;
mod library;
mod limits;
mod lower;
#[cfg(test)]
mod mutation;
mod offload;
mod opt;
mod parse;
mod pipeline;
mod prove;
mod scalar;
mod tune;
mod typeck;
mod types;

use proc_macro::TokenStream;

// Both attributes are documented where `vitric` re-exports them, so that their examples run.
#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::guarded(|| expand::kernel(options.into(), item.into()))
}

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::guarded(|| expand::device(options.into(), item.into()))
}

#[doc(hidden)]
#[proc_macro]
pub fn compile(state: TokenStream) -> TokenStream {
    expand::guarded(|| expand::compile(state.into()))
}
