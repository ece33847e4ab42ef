//! Long use leaves no more behind than short use.

use super::{Place, spy, square};
use crate::Error;
use crate::backend::gl::driver::queue::{COMMANDS_PER_FENCE, MOST_FENCES};

/// GL objects, and the kibibytes that the process has in memory.
fn holdings() -> (isize, usize) {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let resident = status.lines().find_map(|line| {
        line.strip_prefix("VmRSS:")?
            .strip_suffix("kB")?
            .trim()
            .parse()
            .ok()
    });
    (
        spy::with(|spy| spy.objects),
        resident.expect("Linux says how much is resident"),
    )
}

/// Repeats `work`, and returns how much more memory is in use at the end than after the first tenth.
fn growth(what: &str, count: usize, mut work: impl FnMut(usize) -> Result<(), Error>) -> usize {
    (0..count / 10).try_for_each(&mut work).unwrap();
    let early = holdings();
    (count / 10..count).try_for_each(&mut work).unwrap();
    let late = holdings();
    println!(
        "  {count} {what}: {} and then {} objects, {} and then {} KiB",
        early.0, late.0, early.1, late.1
    );
    // The queue's fences come with use.
    assert!(
        late.0 <= early.0 + MOST_FENCES as isize,
        "{what}: {} objects became {}",
        early.0,
        late.0
    );
    late.1.saturating_sub(early.1)
}

/// The greatest growth of memory, in kibibytes.
fn wear(place: &Place, [launches, buffers, devices]: [usize; 3]) -> usize {
    println!("{}", place.name());
    let gpu = place.open().unwrap();
    let x = gpu.upload(&[3; 5]).unwrap();
    let mut y = gpu.zeros(5).unwrap();
    let of_launches = growth("launches", launches, |_| square(&gpu, &x, &mut y));
    assert!(
        spy::with(|spy| spy.longest_queue) <= (MOST_FENCES + 1) * COMMANDS_PER_FENCE,
        "the queue has no bound"
    );
    assert_eq!(y.to_vec(), Ok(vec![9; 5]));

    let of_buffers = growth("buffers", buffers, |round| {
        let mut buffer = gpu.upload(&vec![7u32; 1 + round * 97 % 30_000])?;
        buffer.resize(3)?;
        buffer.start_to_vec().map(drop)
    });
    drop((gpu, x, y));
    let of_devices = growth("devices", devices, |_| {
        let gpu = place.open()?;
        square(&gpu, &gpu.upload(&[2])?, &mut gpu.zeros(1)?)
    });
    assert_eq!(holdings().0, 0, "objects outlive their device");
    of_launches.max(of_buffers).max(of_devices)
}

/// Other tests share the process, so this one does not look at its memory.
#[test]
fn objects_and_the_queue_stay_bounded() {
    Place::each(|place| _ = wear(place, [(MOST_FENCES + 2) * COMMANDS_PER_FENCE, 100, 2]));
}

#[test]
#[ignore = "it takes minutes, and needs the process to itself"]
fn memory_stays_flat() {
    Place::each(|place| assert!(wear(place, [1_000_000, 10_000, 200]) < 8 << 10));
}
