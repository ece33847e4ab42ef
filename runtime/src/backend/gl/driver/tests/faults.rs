//! A small program is run again and again, each time with another of its GL calls failing.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::spy::{self, Fault};
use super::{Place, square};
use crate::backend::gl::needs;
use crate::{Error, kernel};

#[kernel]
fn pick(x: &[u32], picks: &[u32]) -> u32 {
    picks.iter().map(|pick| x[*pick as usize]).sum()
}

/// What one run came to.
#[derive(Default)]
struct Run {
    errors: Vec<Error>,
    /// Positions in the log of calls.
    opening: Range<usize>,
    resizing: Range<usize>,
}

fn position() -> usize {
    spy::with(|spy| spy.log.as_ref().map_or(0, Vec::len))
}

impl Run {
    /// A fault strikes once, so a step that fails has to work the next time, unless the device is lost.
    fn step<T>(&mut self, mut call: impl FnMut() -> Result<T, Error>) -> Option<T> {
        call()
            .inspect_err(|error| self.errors.push(error.clone()))
            .ok()
            .or_else(|| match call() {
                Err(Error::DeviceLost { .. })
                    if matches!(self.errors.last(), Some(Error::DeviceLost { .. })) =>
                {
                    None
                }
                again => Some(again.expect("the second try")),
            })
    }

    fn program(&mut self, place: &Place) -> Option<()> {
        let gpu = place.open().map_err(|error| self.errors.push(error)).ok()?;
        self.opening = 0..position();
        // Long enough to go through a staging buffer.
        let numbers = Vec::from_iter((0..20_001).map(|i| i % 100));
        let mut squares = Vec::from_iter(numbers[..7].iter().map(|x| x * x));
        let x = self.step(|| gpu.upload(&numbers))?;
        let mut y = self.step(|| gpu.zeros(7))?;
        self.step(|| square(&gpu, &x, &mut y))?;
        assert_eq!(self.step(|| y.to_vec())?, squares);

        let start = position();
        let resized = y.resize(10);
        self.resizing = start..position();
        if let Err(error) = resized {
            self.errors.push(error);
            assert_eq!(
                self.step(|| y.to_vec())?,
                squares,
                "a resize that fails keeps the data"
            );
            self.step(|| y.resize(10))?;
        }
        self.step(|| y.set(8, 5))?;
        squares.extend([0, 5, 0]);
        assert_eq!(self.step(|| y.start_to_vec()?.wait())?, squares);
        assert_eq!(
            self.step(|| pick(&gpu, &y, x.slice(..10)?))?,
            squares.iter().sum()
        );
        let panic = self.step(|| match pick(&gpu, &y, x.slice(..11)?) {
            Err(Error::Panic { message, .. }) => Ok(message),
            other => other.map(|sum| format!("{sum}")),
        })?;
        assert_eq!(
            panic,
            "index out of bounds: the len is 10 but the index is 10"
        );
        // A failed read may have left that panic undelivered.
        self.step(|| {
            gpu.sync().or_else(|error| {
                if error.is_from_kernel() {
                    Ok(())
                } else {
                    Err(error)
                }
            })
        })
    }

    fn with(place: &Place, fault: Option<(usize, Fault)>) -> (Self, Vec<&'static str>) {
        let mut run = Self::default();
        spy::with(|spy| spy.begin(None));
        // What an earlier fault has left bound would change the calls.
        let place = &place.anew();
        spy::with(|spy| spy.begin(fault));
        run.program(place);
        let (log, objects) = spy::with(|spy| (spy.log.take().unwrap_or_default(), spy.objects));
        assert!(
            objects == 0 || matches!(fault, Some((_, Fault::LostContext))),
            "{objects} objects are left"
        );
        (run, log)
    }
}

/// Lets each fault strike each call that `chooses` takes, given the calls up to it.
fn inject(chooses: impl Fn(&Place, Fault, &[&'static str]) -> bool) {
    let wrongs = RefCell::new(Vec::new());
    Place::each(|place| {
        let (sound, log) = Run::with(place, None);
        assert_eq!(sound.errors, []);
        let end = log
            .iter()
            .rposition(|function| *function == "glFinish")
            .expect("it ends in a sync");
        let mut runs = 0;
        for fault in [Fault::OutOfMemory, Fault::LostContext, Fault::FailedLink] {
            for at in (0..log.len())
                .filter(|&at| fault.can_strike(log[at]) && chooses(place, fault, &log[..=at]))
            {
                let case = format!("{}: {fault:?} at call {at}, {}", place.name(), log[at]);
                let run = catch_unwind(AssertUnwindSafe(|| Run::with(place, Some((at, fault)))));
                let (Run { errors, .. }, calls) = run.unwrap_or_else(|_| panic!("{case}"));
                assert!(calls[..=at] == log[..=at], "{case} struck another call");
                // Another adapter may open instead, and a setting that is not put back is no harm to the device.
                let may_pass = at > end
                    || sound.opening.contains(&at) && matches!(place, Place::Own(_))
                    || fault == Fault::OutOfMemory
                        && matches!(place, Place::Adopted { .. })
                        && is_setting(log[at]);
                let is_right = match (fault, &errors[..]) {
                    (_, []) => may_pass,
                    (_, [Error::Unavailable { .. }]) => sound.opening.contains(&at),
                    (Fault::LostContext, [Error::DeviceLost { .. }, ..]) => true,
                    (Fault::FailedLink, [Error::ShaderRejected { .. } | Error::Driver { .. }]) => {
                        true
                    }
                    (Fault::OutOfMemory, [Error::OutOfMemory { .. } | Error::Driver { .. }]) => {
                        true
                    }
                    (Fault::OutOfMemory, [Error::DeviceLost { .. }, ..]) => {
                        !sound.resizing.contains(&at)
                    }
                    _ => false,
                };
                wrongs
                    .borrow_mut()
                    .extend((!is_right).then(|| format!("{case} gave {errors:?}")));
                runs += 1;
            }
        }
        println!("{}: {runs} runs, of {} calls", place.name(), log.len());
    });
    assert!(wrongs.borrow().is_empty(), "{}", wrongs.borrow().join("\n"));
}

fn is_setting(function: &str) -> bool {
    let settings = [
        "Active",
        "Bind",
        "Blend",
        "Color",
        "Disable",
        "Enable",
        "PixelStore",
        "Polygon",
        "Use",
        "Viewport",
    ];
    settings
        .iter()
        .any(|setting| function[2..].starts_with(setting))
}

#[test]
fn a_fault_in_any_function_gives_an_error_and_no_wrong_value() {
    // Each function once after each other, on one of the back ends with such shaders.
    let seen = RefCell::new(HashSet::new());
    inject(|place, fault, calls| {
        let (Place::Own(backend) | Place::Adopted { backend, .. }) = place;
        let shaders = needs(*backend).map(|(_, shaders)| shaders as u8);
        seen.borrow_mut()
            .insert((shaders, fault as u8, calls.last_chunk::<2>().copied()))
    });
}

#[test]
#[ignore = "it takes many minutes"]
fn a_fault_in_any_call_gives_an_error_and_no_wrong_value() {
    inject(|_, _, _| true);
}
