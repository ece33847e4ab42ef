//! The compiler behind Vitric's attributes.
use proc_macro::TokenStream;

/// Marks a kernel.
#[proc_macro_attribute]
pub fn kernel(_options: TokenStream, item: TokenStream) -> TokenStream {
    item
}

/// Marks an item for use in kernels.
#[proc_macro_attribute]
pub fn device(_options: TokenStream, item: TokenStream) -> TokenStream {
    item
}
