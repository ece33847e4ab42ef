//! Elements with a copy on the device and perhaps one on the host. Each is brought up to date only when it is needed.

use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use bytemuck::Pod;

use crate::buffer::{Argument, argument, zeroed_vec};
use crate::launch::{Held, Lender, Packer, Unpacker, Value};
use crate::{Access, Buffer, Device, Error};

/// The bytes that a field has moved since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfers {
    /// From the host to the device.
    pub uploaded: u64,
    /// From the device to the host.
    pub downloaded: u64,
}

pub struct Mirror<T> {
    device: Device,
    len: usize,
    /// Up to date if it is there. On `Cpu` it is the only copy.
    host: OnceCell<Vec<T>>,
    remote: RefCell<Buffer<T>>,
    remote_is_behind: Cell<bool>,
    /// Whether nothing has written the device's copy, so that the host need not fetch its zeros.
    is_blank: Cell<bool>,
    /// From a launch that writes the elements until the launcher, which holds `&mut`, drops the host's copy.
    host_is_behind: Cell<bool>,
    /// Values that were computed for `Index` to return references to. They stay until the next change.
    ghosts: RefCell<HashMap<[i32; 4], Rc<T>>>,
    transfers: Cell<Transfers>,
    /// Among the buffers of the last kernel that took it on `Cpu`.
    position: Cell<usize>,
}

impl<T: Pod> Mirror<T> {
    pub(super) fn zeros(device: &Device, len: usize) -> Result<Self, Error> {
        let is_cpu = device.is_host();
        let max_len = device.limits().buffer_len();
        if len > max_len {
            return Err(Error::TooLarge {
                len,
                max_len,
                element_size: size_of::<T>(),
            });
        }
        Ok(Self {
            device: device.clone(),
            len,
            remote: device.zeros(if is_cpu { 0 } else { len })?.into(),
            host: if is_cpu {
                zeroed_vec(len)?.into()
            } else {
                OnceCell::new()
            },
            remote_is_behind: is_cpu.into(),
            is_blank: true.into(),
            host_is_behind: false.into(),
            ghosts: RefCell::default(),
            transfers: Cell::default(),
            position: Cell::default(),
        })
    }

    pub(super) fn device(&self) -> &Device {
        &self.device
    }

    pub(super) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub(super) fn transfers(&self) -> Transfers {
        self.transfers.get()
    }

    fn count(&self, uploaded: usize, downloaded: usize) {
        let [up, down] =
            [uploaded, downloaded].map(|elements| elements as u64 * size_of::<T>() as u64);
        self.transfers.update(|so_far| Transfers {
            uploaded: so_far.uploaded + up,
            downloaded: so_far.downloaded + down,
        });
    }

    /// The host's copy, which is made if there is none.
    pub(super) fn fetch(&self) -> Result<&[T], Error> {
        let Some(host) = self.host.get() else {
            if self.is_blank.get() {
                let zeros = self
                    .device
                    .deliver_panic()
                    .and_then(|()| zeroed_vec(self.len))?;
                return Ok(self.host.get_or_init(|| zeros));
            }
            let all = self.remote.borrow().to_vec()?;
            self.count(0, self.len);
            return Ok(self.host.get_or_init(|| all));
        };
        self.device.deliver_panic().map(|()| &host[..])
    }

    /// Moves only the elements that are asked for.
    pub(super) fn read(&self, offset: usize, out: &mut [T]) -> Result<(), Error> {
        match self.host.get() {
            Some(_) => out.copy_from_slice(&self.fetch()?[offset..][..out.len()]),
            None => self
                .remote
                .borrow()
                .read(offset, out)
                .map(|()| self.count(0, out.len()))?,
        }
        Ok(())
    }

    /// Changes each copy that is up to date.
    pub(super) fn write(&mut self, offset: usize, data: &[T]) -> Result<(), Error> {
        if !self.remote_is_behind.get() {
            self.remote.get_mut().write(offset, data)?;
            self.is_blank.set(false);
            self.count(data.len(), 0);
        }
        if let Some(host) = self.host.get_mut() {
            host[offset..][..data.len()].copy_from_slice(data);
        }
        self.forget_ghosts();
        Ok(())
    }

    /// The value for this key, which `make` computes unless it has since the last change.
    pub(super) fn ghost(&self, key: [i32; 4], make: impl FnOnce() -> T) -> &T {
        let known = self.ghosts.borrow().get(&key).map(Rc::as_ptr);
        let value = known.unwrap_or_else(|| {
            let made = Rc::new(make());
            Rc::as_ptr(self.ghosts.borrow_mut().entry(key).or_insert(made))
        });
        // SAFETY: the value lies in an allocation that the map keeps, and that does not move with the map's entries.
        // Entries are replaced or removed only through `&mut self`, which ends this borrow first.
        unsafe { &*value }
    }
}

impl<T> Mirror<T> {
    pub(super) fn position(&self) -> usize {
        self.position.get()
    }

    #[inline]
    pub(super) fn forget_ghosts(&mut self) {
        if !self.ghosts.get_mut().is_empty() {
            self.ghosts.take();
        }
    }
}

impl<T: Pod> Deref for Mirror<T> {
    type Target = [T];

    /// Indexing has no `Result`, so a failure to fetch the elements is a panic.
    #[inline]
    fn deref(&self) -> &[T] {
        match self.host.get() {
            Some(host) => host,
            None => self
                .fetch()
                .unwrap_or_else(|error| panic!("cannot read the field: {error}")),
        }
    }
}

impl<T: Pod> DerefMut for Mirror<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let _ = &**self;
        self.remote_is_behind.set(true);
        self.forget_ghosts();
        self.host.get_mut().expect("it was just fetched")
    }
}

impl<T: Pod> Held for Mirror<T> {
    fn prepare(&self, access: Access) -> Result<(), Error> {
        if let Some(host) = self.host.get().filter(|_| self.remote_is_behind.get()) {
            self.remote.borrow_mut().write(0, host)?;
            self.remote_is_behind.set(false);
            self.is_blank.set(false);
            self.count(self.len, 0);
        }
        self.host_is_behind
            .update(|is_behind| is_behind || access != Access::Read);
        Ok(())
    }

    fn set_position(&self, position: usize) {
        self.position.set(position);
    }

    fn device(&self) -> &Device {
        &self.device
    }

    fn lend(&self) -> Ref<'_, dyn Lender> {
        self.remote.borrow()
    }
}

impl<T: Pod> Lender for Buffer<T> {
    fn argument(&self) -> Argument<'_> {
        argument(self)
    }
}

impl<T: Pod> Value for Mirror<T> {
    const WORDS: usize = 0;
    const DENSE: bool = false;

    fn pack(&self, _: &mut Packer) {}

    fn unpack(_: &mut Unpacker<'_>) -> Self {
        unreachable!("no kernel returns a field")
    }

    fn list_held<'a>(&'a self, held: &mut Vec<&'a dyn Held>) {
        held.push(self);
    }

    fn settle(&mut self) {
        if self.host_is_behind.take() {
            self.is_blank.set(false);
            self.host.take();
            self.forget_ghosts();
        }
    }
}

/// What a field keeps that no kernel sees.
#[derive(Clone, Default)]
pub struct Unseen<X>(pub(super) X);

impl<X> Value for Unseen<X> {
    const WORDS: usize = 0;
    const DENSE: bool = false;

    fn pack(&self, _: &mut Packer) {}

    fn unpack(_: &mut Unpacker<'_>) -> Self {
        unreachable!("no kernel returns a field")
    }
}
