//! Runs a kernel on random inputs, and compares the GL back ends with the host.

use fastrand::Rng;
use vitric::{Backend, Device, Error};

use super::inputs::{Inputs, Output};
use super::{Devices, Report, excuse};

/// At the last size, a loop over a whole buffer fills a group whose invocations take four iterations each.
pub const SIZES: &[usize] = &[0, 1, 2, 3, 4, 5, 8, 13, 33, 170];

/// Draws a kernel's arguments, launches it, and notes its outputs.
pub type Launch = fn(&mut Inputs) -> Result<(), Error>;

/// Compares values, and whether there is a panic, once for each size.
pub fn check(devices: &Devices, seed: u64, sizes: &[usize], launch: Launch) -> Report {
    let run = |device: &Device, position: usize| {
        let rng = Rng::with_seed(seed.wrapping_mul(1 << 16).wrapping_add(position as u64));
        let mut inputs = Inputs {
            device,
            n: sizes[position],
            rng,
            outputs: Vec::new(),
        };
        launch(&mut inputs).map(|()| inputs.outputs)
    };
    let rights = Vec::from_iter((0..sizes.len()).map(|position| run(&devices.cpu, position)));
    let mut runs = Vec::new();
    for device in devices.in_turn(seed) {
        if let Some(refusal) = refusal(device.backend(), || run(device, 0)) {
            runs.push(refusal);
            continue;
        }
        for (position, right) in rights.iter().enumerate() {
            let on = format!(
                "{:?} in run {position}, with n = {}",
                device.backend(),
                sizes[position]
            );
            runs.push(
                compare(run(device, position), right)
                    .map_err(|(kind, what)| (kind, format!("{on}: {what}")))?,
            );
        }
        if devices.alternate {
            break;
        }
    }
    Ok(runs)
}

type Outputs = Result<Vec<Output>, Error>;

/// What a back end is allowed to lack, if the kernel needs it.
fn refusal(backend: Backend, run: impl FnOnce() -> Outputs) -> Option<&'static str> {
    let Err(Error::MissingFeature { feature, .. }) = (backend != Backend::Gl43).then(run)? else {
        return None;
    };
    match (feature, backend) {
        ("f64", _) => Some("no f64"),
        ("work groups", Backend::Gl33 | Backend::Es30) => Some("no groups"),
        ("the old value of an atomic operation", Backend::Gl33 | Backend::Es30) => {
            Some("no old values")
        }
        _ => None,
    }
}

fn compare(got: Outputs, right: &Outputs) -> Result<&'static str, (&'static str, String)> {
    match (got, right) {
        (Ok(got), Ok(right)) => match got
            .iter()
            .zip(right)
            .find_map(|(got, right)| difference(got, right))
        {
            Some(difference) => Err(("value", difference)),
            None => Ok("same values"),
        },
        (Err(Error::Panic { .. }), Err(Error::Panic { .. })) => Ok("both panic"),
        (Ok(_), Err(error)) => Err(("missing panic", error.to_string())),
        (Err(error @ Error::Panic { .. }), _) => {
            excuse(&error).ok_or(("extra panic", error.to_string()))
        }
        (Err(error), _) => Err(("error", error.to_string())),
    }
}

fn difference(got: &Output, right: &Output) -> Option<String> {
    let position = got
        .values
        .iter()
        .zip(&right.values)
        .position(|(got, right)| got != right)?;
    let index = position as isize - got.start as isize;
    Some(format!(
        "{}[{index}] is {}, not {}",
        got.name, got.values[position], right.values[position]
    ))
}
