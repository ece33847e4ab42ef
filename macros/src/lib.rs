//! Vitric's attributes, as thin shims over `vitric-compiler`. Depend on `vitric`, which re-exports them.

use proc_macro::TokenStream;
use vitric_compiler::{Options, expand};

// Both attributes are documented where `vitric` re-exports them, so that their examples run.

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::guarded(|| expand::kernel(options.into(), item.into())).into()
}

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::guarded(|| expand::device(options.into(), item.into())).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn compile(state: TokenStream) -> TokenStream {
    let is_tested = cfg!(feature = "__verify");
    let options = Options {
        compute: cfg!(feature = "compute"),
        fragment: cfg!(feature = "fragment"),
        optimise: !is_tested || std::env::var_os("VITRIC_UNTUNED").is_none(),
        verify: is_tested,
        record: is_tested,
    };
    expand::guarded(|| expand::compile(state.into(), options)).into()
}
