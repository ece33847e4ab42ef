//! A small program is run again and again, each time with another of its commands killed.

use std::cell::RefCell;
use std::collections::HashSet;

use glow::HasContext;

use super::killer::{Kill, Killer};
use super::{Place, spy, square};
use crate::backend::gl::needs;
use crate::{Backend, Device, Error, kernel};

/// A reduction over several groups, an early return, and a loop whose count only the device knows.
#[kernel]
fn mark(x: &[u32], marks: &mut [u32]) -> u32 {
    let mut odd = 0;
    for x in x {
        odd += x % 2;
    }
    if odd == 0 {
        return 0;
    }
    for i in 0..odd as usize {
        marks[i] += 1;
    }
    odd
}

const LEN: usize = 2100;

/// Any value that it gets has to be right.
fn program(place: &Place, gpu: &Device) -> Result<(), Error> {
    // A program that shares the context may submit its commands between any two calls.
    let between = || {
        if let Place::Adopted { functions, .. } = place {
            // SAFETY: the context is current.
            unsafe { functions.flush() };
        }
    };
    let x = gpu.upload(&[3; LEN])?;
    between();
    let mut y = gpu.zeros(LEN - 1)?;
    y.resize(LEN)?;
    between();
    square(gpu, &x, &mut y)?;
    between();
    let squares = y.start_to_vec()?;
    y.set(0, 2)?;
    between();
    let mut marks = gpu.zeros(LEN)?;
    assert_eq!(mark(gpu, &y, &mut marks)?, LEN as u32 - 1);
    assert_eq!(squares.wait()?, [9; LEN]);
    assert_eq!(marks.slice(LEN - 2..)?.to_vec()?, [1, 0]);
    square(gpu, &x, &mut y)?;
    gpu.sync()
}

/// Returns the outcome, and the commands that were work.
fn run(
    place: &Place,
    is_silent: bool,
    kill: Option<(usize, Kill)>,
) -> (Result<(), Error>, Vec<(&'static str, u32)>) {
    spy::with(|spy| spy.killer = Killer::default());
    let gpu = place
        .open_with(Device::options().guarantees_only(is_silent))
        .unwrap();
    spy::with(|spy| spy.killer = Killer::new(kill));
    let outcome = program(place, &gpu);
    if outcome.is_err() {
        assert_eq!(
            gpu.zeros::<u32>(1).map(drop),
            outcome,
            "the loss is for good"
        );
    }
    (
        outcome,
        spy::with(|spy| std::mem::take(&mut spy.killer).work),
    )
}

/// Lets each kind of kill strike each command that `chooses` takes.
fn strike(chooses: impl Fn(&Place, Kill, (&'static str, u32)) -> bool) {
    Place::each(|place| {
        let mut runs = 0;
        for (is_silent, kills) in [
            (true, &[Kill::Whole, Kill::Part, Kill::Submission][..]),
            (false, &[Kill::Reset]),
        ] {
            let (outcome, work) = run(place, is_silent, None);
            assert_eq!(outcome, Ok(()), "{}", place.name());
            for &kill in kills {
                for (at, &command) in work.iter().enumerate() {
                    if kill.can_strike(command.0) && chooses(place, kill, command) {
                        println!("{}: {kill:?} at {at}, {command:?}", place.name());
                        let (outcome, _) = run(place, is_silent, Some((at, kill)));
                        assert!(
                            matches!(outcome, Err(Error::DeviceLost { .. })),
                            "{outcome:?}"
                        );
                        runs += 1;
                    }
                }
            }
        }
        println!("{}: {runs} runs", place.name());
    });
}

#[test]
fn killed_work_of_any_kind_loses_the_device() {
    // Each kind of command once, on one of the back ends with such shaders.
    let seen = RefCell::new(HashSet::new());
    strike(|place, kill, (function, first)| {
        let (Place::Own(backend) | Place::Adopted { backend, .. }) = place;
        let shaders = needs(*backend).map(|(_, shaders)| shaders as u8);
        let is_own = matches!(place, Place::Own(_));
        let kind = match kill {
            // One group or several, and points or a triangle.
            Kill::Whole | Kill::Part => (function, first > 1),
            Kill::Submission => (function, is_own),
            Kill::Reset => ("", is_own),
        };
        seen.borrow_mut().insert((shaders, kill, kind))
    });
}

#[test]
#[ignore = "it takes minutes"]
fn any_killed_command_loses_the_device() {
    strike(|_, _, _| true);
}

#[test]
fn a_pending_value_answers_for_the_work_before_it() {
    Place::each(|place| {
        let gpu = place
            .open_with(Device::options().guarantees_only(true))
            .unwrap();
        let x = gpu.upload(&[3; 5]).unwrap();
        let mut y = gpu.zeros(5).unwrap();
        square(&gpu, &x, &mut y).unwrap();
        let before = y.start_to_vec().unwrap();
        spy::with(|spy| spy.killer = Killer::new(Some((0, Kill::Whole))));
        square(&gpu, &x, &mut y).unwrap();
        // Work that does run hides nothing, though it leaves the right values.
        square(&gpu, &x, &mut y).unwrap();
        let after = y.start_to_vec().unwrap();
        assert_eq!(before.wait(), Ok(vec![9; 5]));
        assert!(matches!(after.wait(), Err(Error::DeviceLost { .. })));
    });
}

#[test]
fn a_profile_has_no_times_of_killed_work() {
    Place::each(|place| {
        let options = Device::options().guarantees_only(true).profile(true);
        let gpu = place.open_with(options).unwrap();
        let x = gpu.upload(&[3; 5]).unwrap();
        let mut y = gpu.zeros(5).unwrap();
        spy::with(|spy| spy.killer = Killer::new(Some((0, Kill::Submission))));
        square(&gpu, &x, &mut y).unwrap();
        // Without extensions ES has no clock, and nothing to wait for.
        if matches!(gpu.backend(), Backend::Gl43 | Backend::Gl33) {
            assert!(matches!(gpu.take_profile(), Err(Error::DeviceLost { .. })));
        }
    });
}
