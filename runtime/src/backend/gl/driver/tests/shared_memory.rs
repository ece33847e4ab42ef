//! What dispatches ask of a driver that allocates shared memory for all their groups. The spy gives the driver such a name.

use std::ffi::CString;

use super::spy;
use crate::backend::gl::driver::shared_memory::{BYTES_PER_FENCE, MOST_BYTES};
use crate::launch::tests::each_gl_backend;
use crate::{Device, device, kernel};

#[device]
const TILE: usize = 2048;
const TILE_BYTES: u32 = 4 * TILE as u32;

/// Only the device knows how many groups it has.
#[kernel]
fn through_tiles(groups: &[u32], out: &mut [u32]) {
    #[groups]
    for group in 0..groups[0] as usize {
        let mut tile = [0; TILE];
        #[threads]
        for t in 0..TILE {
            tile[TILE - 1 - t] = (group + t) as u32;
        }
        out[group] = tile[1];
    }
}

#[test]
fn no_dispatch_asks_for_much_and_few_are_queued() {
    const GROUPS: u32 = 2500;
    each_gl_backend(|like| {
        spy::start();
        // Its own name has to stay, for its own quirks.
        spy::with(|spy| spy.renderer = CString::new(format!("{like} (Panfrost)")).ok());
        let gpu = Device::open(like.backend())?;
        let mut out = gpu.zeros(GROUPS as usize)?;
        through_tiles(&gpu, &gpu.upload(&[GROUPS])?, &mut out)?;
        let expected = Vec::from_iter((0..GROUPS).map(|group| group + TILE as u32 - 2));
        assert_eq!(out.to_vec()?, expected);

        let work = spy::with(|spy| spy.killer.work.clone());
        assert!(
            work.iter()
                .all(|(function, _)| !function.ends_with("Indirect"))
        );
        let dispatches = work
            .iter()
            .filter(|(function, _)| *function == "glDispatchCompute");
        let largest = dispatches.map(|(_, groups)| *groups).max().unwrap();
        // The shader shares a few words more than its tile, which doubles what it is given.
        assert_eq!(largest * 2 * TILE_BYTES, MOST_BYTES);
        let queued = spy::with(|spy| spy.longest_queue) as u32;
        // There may be a receipt too.
        assert!(queued <= 2 * BYTES_PER_FENCE / MOST_BYTES + 1, "{queued}");
        drop((gpu, out));
        assert_eq!(spy::with(|spy| spy.objects), 0);
        spy::stop();
        Ok(())
    });
}
