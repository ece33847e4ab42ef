//! [`Supply`]: where a device looks for programs before it compiles them.

use super::{Bundle, Cache, Driver, Key, look_up};

#[derive(Clone, Debug, Default)]
pub(crate) struct Supply {
    pub(crate) bundle: Bundle,
    pub(crate) cache: Option<Cache>,
    /// The most that the cache's files may take.
    pub(crate) cache_bytes: u64,
    /// Whether a program that neither has is an error.
    pub(crate) is_strict: bool,
}

impl Supply {
    /// Says why there is no binary for this program.
    pub(crate) fn explain_absence(&self, driver: &Driver, key: Key) -> String {
        let drivers = &self.bundle.drivers;
        let of_bundle = if drivers.is_empty() {
            self.cache
                .is_none()
                .then(|| "the device has no bundle with programs, and no cache folder".to_owned())
        } else if look_up(drivers, driver).is_some() {
            Some(
                "the bundle has programs for this driver, but no such shader; it was made with another back end or \
                 other options, or before a kernel or Vitric changed, or without warming or running what needs this one"
                    .to_owned(),
            )
        } else {
            let mut others = Vec::new();
            for (other, _) in drivers {
                others.push(other.to_string());
            }
            let others = others.join(" and ");
            Some(format!(
                "the bundle is for another driver: it has programs for {others}, and this is {driver}"
            ))
        };
        let of_cache = self
            .cache
            .as_ref()
            .map(|cache| match cache.get(driver, key) {
                Ok(_) => format!(
                    "the cache folder {} has no such shader for this driver",
                    cache.folder.display()
                ),
                Err(error) => error.to_string(),
            });
        match (of_bundle, of_cache) {
            (Some(first), Some(second)) => format!("{first}; and {second}"),
            (first, second) => first.or(second).unwrap_or_default(),
        }
    }
}
