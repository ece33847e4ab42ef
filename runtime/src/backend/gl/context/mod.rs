//! OpenGL contexts: finding the platform's adapters, and choosing one for a back end.

#[cfg_attr(
    all(unix, not(target_vendor = "apple"), not(target_family = "wasm")),
    path = "egl/mod.rs"
)]
#[cfg_attr(windows, path = "wgl/mod.rs")]
#[cfg_attr(target_os = "macos", path = "cgl.rs")]
#[cfg_attr(all(target_family = "wasm", target_os = "unknown"), path = "webgl.rs")]
#[cfg_attr(
    not(any(
        all(unix, not(target_vendor = "apple"), not(target_family = "wasm")),
        windows,
        target_os = "macos",
        all(target_family = "wasm", target_os = "unknown")
    )),
    path = "unsupported.rs"
)]
mod platform;

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod current;
#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod functions;
#[cfg(all(test, not(target_family = "wasm")))]
mod tests;

pub(crate) use self::current::{Context, Entered};
#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
pub(crate) use self::functions::string;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
use self::platform as current;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub(crate) use self::platform::string;
#[cfg(not(target_family = "wasm"))]
pub(crate) use self::{current::current_identity, functions::current_function, platform::Identity};
use crate::backend::engine::Renderers;

/// The kind of context to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Api {
    /// OpenGL, core profile.
    Desktop,
    /// OpenGL ES.
    Embedded,
}

/// What a context is to run kernels with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shaders {
    Compute,
    Fragment,
}

impl Shaders {
    /// Says so if the build leaves these out.
    pub(crate) fn check_built(self) -> Result<(), String> {
        match self {
            Self::Compute if !cfg!(feature = "compute") => Err("compute"),
            Self::Fragment if !cfg!(feature = "fragment") => Err("fragment"),
            _ => Ok(()),
        }
        .map_err(|feature| format!("this program was built without Vitric's feature `{feature}`"))
    }
}

impl Api {
    /// What such a shader starts with.
    pub(crate) fn version_line(self, shaders: Shaders) -> &'static str {
        match (self, shaders) {
            (Self::Desktop, Shaders::Compute) => "#version 430 core\n",
            (Self::Embedded, Shaders::Compute) => "#version 310 es\n",
            (Self::Desktop, Shaders::Fragment) => "#version 330 core\n",
            (Self::Embedded, Shaders::Fragment) => "#version 300 es\n",
        }
    }

    /// Says why a context of this version cannot run such shaders, or the build has none.
    pub(crate) fn check(self, shaders: Shaders, version: &glow::Version) -> Result<(), String> {
        let (major, minor) = self.version(shaders);
        if (version.major, version.minor) < (major.into(), minor.into()) {
            return Err(format!(
                "its version {}.{} is older than {major}.{minor}",
                version.major, version.minor
            ));
        }
        shaders.check_built()
    }

    /// The earliest version that will do.
    pub(crate) fn version(self, shaders: Shaders) -> (u8, u8) {
        match (self, shaders) {
            (Self::Desktop, Shaders::Compute) => (4, 3),
            (Self::Embedded, Shaders::Compute) => (3, 1),
            (Self::Desktop, Shaders::Fragment) => (3, 3),
            (Self::Embedded, Shaders::Fragment) => (3, 0),
        }
    }

    #[allow(dead_code, reason = "some platforms have no adapter to refuse")]
    fn refusal(self, (major, minor): (u8, u8), why: impl std::fmt::Display) -> String {
        let name = if self == Self::Desktop {
            "OpenGL"
        } else {
            "OpenGL ES"
        };
        format!("it does not offer {name} {major}.{minor} ({why})")
    }
}

pub(crate) fn adapter_count() -> usize {
    platform::adapters().map_or(0, <[_]>::len)
}

/// Offers `accept` a current context on one adapter after another, until it takes one. The error says what was wrong
/// with each.
pub(crate) fn find<T>(
    api: Api,
    shaders: Shaders,
    renderers: Renderers,
    accept: impl Fn(Context, glow::Context) -> Result<T, String>,
) -> Result<T, String> {
    let adapters = platform::adapters()?;
    let mut reasons = Vec::new();
    let will_do = |(index, adapter): &(usize, &platform::Adapter)| match renderers {
        Renderers::Hardware => !adapter.is_software(),
        Renderers::Any => true,
        Renderers::Only(chosen) => *index == chosen,
    };
    for (_, adapter) in adapters.iter().enumerate().filter(will_do) {
        let opened = Context::open(adapter, api, api.version(shaders));
        match opened.and_then(|(context, functions, _entered)| accept(context, functions)) {
            Ok(accepted) => return Ok(accepted),
            Err(reason) => reasons.push(format!("{}: {reason}", adapter.name())),
        }
    }
    if reasons.is_empty() {
        reasons.push("there is no GPU with a driver, only a software renderer".to_owned());
    } else if renderers == Renderers::Any && !adapters.iter().any(|adapter| adapter.has_driver()) {
        reasons.push(platform::HOW_TO_GET_A_DRIVER.to_owned());
    }
    Err(reasons.join("; "))
}
