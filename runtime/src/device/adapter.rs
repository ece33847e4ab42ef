//! Listing the machine's GPUs, and choosing one.

use super::Device;
use crate::{Adapter, Error, backend};

impl Device {
    /// Lists the adapters on which some back end opens, in the platform's order. [`Backend::Cpu`](crate::Backend::Cpu)
    /// needs none.
    ///
    /// It finds out by opening each back end on each, so keep the list if it is needed again.
    #[cold]
    pub fn adapters() -> Vec<Adapter> {
        (0..backend::adapter_count())
            .filter_map(backend::adapter)
            .collect()
    }
}

impl Adapter {
    /// The index that `VITRIC_ADAPTER` asks for, unless it is blank.
    pub(super) fn from_environment() -> Result<Option<usize>, Error> {
        let setting = std::env::var_os("VITRIC_ADAPTER").unwrap_or_default();
        choose(
            setting.to_string_lossy().trim(),
            backend::adapter_count,
            Device::adapters,
        )
    }
}

/// Listing starts every driver, so a good index does without it.
fn choose(
    setting: &str,
    count: impl Fn() -> usize,
    list: impl Fn() -> Vec<Adapter>,
) -> Result<Option<usize>, Error> {
    let unknown = |choices| Error::UnknownAdapter {
        name: setting.to_owned(),
        choices,
    };
    match setting.parse() {
        _ if setting.is_empty() => Ok(None),
        Ok(index) if index < count() => Ok(Some(index)),
        // Never taken for part of a name, as most names hold a version.
        Ok(_) => Err(unknown(list())),
        Err(_) => {
            let choices = list();
            let part = setting.to_ascii_lowercase();
            let index = choices
                .iter()
                .find(|choice| choice.name.to_ascii_lowercase().contains(&part))
                .map(Adapter::index);
            index.map(Some).ok_or_else(|| unknown(choices))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Backend;

    #[test]
    fn an_index_tells_twins_apart_and_a_name_takes_the_first() {
        let adapter = |(index, name): (_, &str)| Adapter {
            index,
            name: name.to_owned(),
            is_software: false,
            backends: vec![Backend::Gl43],
        };
        let choose = |setting| {
            choose(
                setting,
                || 4,
                || {
                    [(0, "Twin 7"), (1, "Twin 7"), (3, "Other")]
                        .map(adapter)
                        .into()
                },
            )
        };
        assert_eq!(
            ["", "1", "twin 7", "THER"].map(choose),
            [None, Some(1), Some(0), Some(3)].map(Ok)
        );
        assert_eq!(
            choose("7").unwrap_err().to_string(),
            "VITRIC_ADAPTER is \"7\", which is neither the index nor part of the name of an adapter; \
             the choices are \"0: Twin 7\", \"1: Twin 7\", \"3: Other\""
        );
    }
}
