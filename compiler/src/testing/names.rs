//! As much of rustc's name resolution as it takes to find the marked item that a path names.

use std::fs;
use std::path::{Path, PathBuf};

use quote::ToTokens;
use syn::ext::IdentExt;

use crate::frontend::parse;
use crate::hash::HashMap;

pub type ModuleId = usize;

/// What a path leads to.
#[derive(Clone, Copy)]
enum Target {
    Module(ModuleId),
    /// An index into [`Names::units`], and one among that unit's members.
    Marked(usize, usize),
    Unmarked,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Namespace {
    Modules,
    Items,
}

/// An item under `#[kernel]` or `#[device]`.
pub struct Unit {
    pub item: syn::Item,
    /// Where its paths start.
    pub scope: ModuleId,
    pub is_kernel: bool,
}

#[derive(Default)]
struct Module {
    root: ModuleId,
    parent: Option<ModuleId>,
    /// The file that holds its items, until they are needed.
    unread: Option<PathBuf>,
    /// Where the files of its own modules are, and where a `#[path]` starts from.
    folder: PathBuf,
    path_folder: PathBuf,
    items: HashMap<(Namespace, String), Target>,
    uses: HashMap<String, Vec<String>>,
    globs: Vec<Vec<String>>,
}

/// The modules of the runtime, and of each crate that was added.
pub struct Names {
    modules: Vec<Module>,
    pub units: Vec<Unit>,
    /// The lookups under way, as globs may go round in a circle.
    pending: Vec<(ModuleId, Namespace, String)>,
}

const RUNTIME: ModuleId = 0;

impl Names {
    pub fn new() -> Names {
        let mut names = Names {
            modules: Vec::new(),
            units: Vec::new(),
            pending: Vec::new(),
        };
        names.add_file(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../runtime/src/lib.rs"));
        names
    }

    /// Adds a crate, and reads none of it yet.
    pub fn add_file(&mut self, path: &Path) -> ModuleId {
        let root = self.add_module(None, path.with_file_name(""));
        self.modules[root].unread = Some(path.into());
        root
    }

    pub fn add_items(&mut self, items: Vec<syn::Item>) -> ModuleId {
        let root = self.add_module(None, PathBuf::new());
        self.declare(root, items, None);
        root
    }

    fn add_module(&mut self, parent: Option<ModuleId>, folder: PathBuf) -> ModuleId {
        let id = self.modules.len();
        let root = parent.map_or(id, |parent| self.modules[parent].root);
        self.modules.push(Module {
            root,
            parent,
            path_folder: folder.clone(),
            folder,
            ..Module::default()
        });
        id
    }

    /// Reads every file of a crate.
    pub fn read_all(&mut self, root: ModuleId) {
        let mut module = root;
        while module < self.modules.len() {
            if self.modules[module].root == root {
                self.read(module);
            }
            module += 1;
        }
    }

    pub fn root_of(&self, module: ModuleId) -> ModuleId {
        self.modules[module].root
    }

    fn read(&mut self, module: ModuleId) {
        if let Some(path) = self.modules[module].unread.take() {
            let text = fs::read_to_string(&path)
                .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            let file = syn::parse_file(&text)
                .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            self.declare(module, file.items, None);
        }
    }

    /// `within` is the unit of a `#[device] mod`.
    fn declare(&mut self, scope: ModuleId, items: Vec<syn::Item>, within: Option<usize>) {
        let mut members = 0..;
        for mut item in items {
            if let syn::Item::Use(import) = &item {
                self.declare_use(scope, Vec::new(), &import.tree);
            } else if let syn::Item::Mod(module) = item {
                self.declare_module(scope, module, within.is_some());
            } else if let Some(name) = parse::identifier(&item).map(text) {
                let target = match within.filter(|_| parse::is_member(&item)) {
                    Some(unit) => Target::Marked(unit, members.next().unwrap_or_default()),
                    None => match normalise_mark(&mut item) {
                        Some(is_kernel) => {
                            self.units.push(Unit {
                                item,
                                scope,
                                is_kernel,
                            });
                            Target::Marked(self.units.len() - 1, 0)
                        }
                        None => {
                            self.declare_body(scope, &item);
                            Target::Unmarked
                        }
                    },
                };
                self.modules[scope]
                    .items
                    .insert((Namespace::Items, name), target);
            }
        }
    }

    /// The items in a function see those around it.
    fn declare_body(&mut self, outer: ModuleId, item: &syn::Item) {
        let syn::Item::Fn(function) = item else {
            return;
        };
        let items =
            Vec::from_iter(
                function
                    .block
                    .stmts
                    .iter()
                    .filter_map(|statement| match statement {
                        syn::Stmt::Item(item) => Some(item.clone()),
                        _ => None,
                    }),
            );
        if !items.is_empty() {
            let scope = self.add_module(Some(outer), PathBuf::new());
            self.modules[scope].globs.push(vec!["super".into()]);
            self.declare(scope, items, None);
        }
    }

    fn declare_module(&mut self, parent: ModuleId, mut module: syn::ItemMod, is_in_marked: bool) {
        let name = text(&module.ident);
        let folder = self.modules[parent].folder.join(&name);
        let scope = self.add_module(Some(parent), folder.clone());
        self.modules[parent]
            .items
            .insert((Namespace::Modules, name), Target::Module(scope));
        let Some((_, items)) = module.content.clone() else {
            let file = match written_path(&module.attrs) {
                Some(path) => self.modules[parent].path_folder.join(path),
                None if folder.join("mod.rs").exists() => folder.join("mod.rs"),
                None => folder.with_extension("rs"),
            };
            if written_path(&module.attrs).is_some() {
                self.modules[scope].folder = file.with_file_name("");
            }
            self.modules[scope].path_folder = file.with_file_name("");
            self.modules[scope].unread = Some(file);
            return;
        };
        let is_marked = take(&mut module.attrs, "device").is_some()
            || (is_in_marked && parse::is_always_there(&module.attrs));
        let unit = is_marked.then(|| {
            self.units.push(Unit {
                item: syn::Item::Mod(module),
                scope,
                is_kernel: false,
            });
            self.units.len() - 1
        });
        self.declare(scope, items, unit);
    }

    fn declare_use(&mut self, scope: ModuleId, mut path: Vec<String>, tree: &syn::UseTree) {
        let (name, alias) = match tree {
            syn::UseTree::Path(step) => {
                path.push(text(&step.ident));
                return self.declare_use(scope, path, &step.tree);
            }
            syn::UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.declare_use(scope, path.clone(), tree));
            }
            syn::UseTree::Glob(_) => return self.modules[scope].globs.push(path),
            syn::UseTree::Name(plain) => (&plain.ident, None),
            syn::UseTree::Rename(renamed) => (&renamed.ident, Some(text(&renamed.rename))),
        };
        path.extend((name != "self").then(|| text(name)));
        if let Some(alias) = alias.or(path.last().cloned()) {
            self.modules[scope].uses.insert(alias, path);
        }
    }

    /// The marked item that a path names.
    pub fn resolve(&mut self, scope: ModuleId, path: &[String]) -> Option<(usize, usize)> {
        match self.follow(scope, path, Namespace::Items)? {
            Target::Marked(unit, member) => Some((unit, member)),
            Target::Module(_) | Target::Unmarked => None,
        }
    }

    fn follow(&mut self, scope: ModuleId, path: &[String], namespace: Namespace) -> Option<Target> {
        let (last, modules) = path.split_last()?;
        let module = if modules.is_empty() {
            scope
        } else {
            self.module(scope, modules)?
        };
        self.look_up(module, last, namespace)
    }

    fn module(&mut self, scope: ModuleId, path: &[String]) -> Option<ModuleId> {
        match self.follow(scope, path, Namespace::Modules)? {
            Target::Module(module) => Some(module),
            Target::Marked(..) | Target::Unmarked => None,
        }
    }

    fn look_up(&mut self, module: ModuleId, name: &str, namespace: Namespace) -> Option<Target> {
        match (namespace, name) {
            (Namespace::Modules, "vitric") => return Some(Target::Module(RUNTIME)),
            (_, "crate") => return Some(Target::Module(self.modules[module].root)),
            (_, "self") => return Some(Target::Module(module)),
            (_, "super") => return self.modules[module].parent.map(Target::Module),
            _ => self.read(module),
        }
        if let Some(target) = self.modules[module].items.get(&(namespace, name.into())) {
            return Some(*target);
        }
        let lookup = (module, namespace, name.to_owned());
        if self.pending.contains(&lookup) {
            return None;
        }
        self.pending.push(lookup);
        let found = match self.modules[module].uses.get(name).cloned() {
            Some(path) => self.follow(module, &path, namespace),
            None => self.modules[module].globs.clone().iter().find_map(|glob| {
                let other = self.module(module, glob)?;
                self.look_up(other, name, namespace)
            }),
        };
        self.pending.pop();
        found
    }
}

pub fn text(name: &syn::Ident) -> String {
    name.unraw().to_string()
}

pub fn attributes(item: &mut syn::Item) -> Option<&mut Vec<syn::Attribute>> {
    match item {
        syn::Item::Fn(syn::ItemFn { attrs, .. })
        | syn::Item::Const(syn::ItemConst { attrs, .. })
        | syn::Item::Struct(syn::ItemStruct { attrs, .. })
        | syn::Item::Type(syn::ItemType { attrs, .. })
        | syn::Item::Enum(syn::ItemEnum { attrs, .. })
        | syn::Item::Mod(syn::ItemMod { attrs, .. })
        | syn::Item::Trait(syn::ItemTrait { attrs, .. }) => Some(attrs),
        _ => None,
    }
}

/// If the item is marked, writes the mark as the attribute leaves it for the parser, and tells whether it is `kernel`.
fn normalise_mark(item: &mut syn::Item) -> Option<bool> {
    let attributes = attributes(item)?;
    if let Some(options) = take(attributes, "kernel") {
        attributes.push(syn::parse_quote!(#[kernel(#options)]));
        return Some(true);
    }
    if take(attributes, "device")?.to_string() == "pod" {
        attributes.push(syn::parse_quote!(#[device(pod)]));
    }
    Some(false)
}

/// Removes an attribute, and gives its options.
fn take(attributes: &mut Vec<syn::Attribute>, name: &str) -> Option<proc_macro2::TokenStream> {
    let position = attributes
        .iter()
        .position(|attribute| parse::ends_in(attribute.path(), name))?;
    let attribute = attributes.remove(position);
    Some(
        attribute
            .meta
            .require_list()
            .map(|list| list.tokens.clone())
            .unwrap_or_default(),
    )
}

/// The file that `#[path = ".."]` names.
fn written_path(attributes: &[syn::Attribute]) -> Option<String> {
    let attribute = attributes
        .iter()
        .find(|attribute| attribute.path().is_ident("path"))?;
    let value = attribute
        .meta
        .require_name_value()
        .ok()?
        .value
        .to_token_stream();
    Some(syn::parse2::<syn::LitStr>(value).ok()?.value())
}
