//! Runs the instructions that touch a place. Memory holds scalars, and a word of a buffer is put together from those.

use super::code::{Access, Region, Register, Sharing, Storage, Update};
use super::datum::{self, Datum};
use super::machine::{Flow, Machine, fault};
use super::shadow::{Shadow, Touch};
use super::{Fault, FaultKind, View};
use crate::ir::Combine;
use crate::target::GROUP_SIZE;

/// What a buffer holds in each byte outside the view.
const SURROUNDINGS: u64 = 0xa5;

pub struct Memory {
    pub data: Vec<Datum>,
    /// Empty until a parallel loop needs it.
    shadow: Vec<Shadow>,
}

/// A byte of a buffer: the scalar that it is part of, and the bits of that scalar below it.
#[derive(Clone, Copy)]
struct Byte {
    address: usize,
    shift: u32,
}

impl Memory {
    pub fn new(region: &Region, view: Option<&View>) -> Memory {
        let data = match (region.storage, view) {
            (Storage::Argument, Some(view)) => {
                view.scalars.iter().copied().map(Datum::exact).collect()
            }
            (Storage::Argument | Storage::Scratch, _) => Vec::new(),
            (Storage::Variable, _) => vec![Datum::UNDEFINED; region.width],
            (Storage::PerInvocation, _) => {
                vec![Datum::UNDEFINED; region.width * GROUP_SIZE as usize]
            }
        };
        Memory {
            data,
            shadow: Vec::new(),
        }
    }
}

impl Machine<'_> {
    pub fn declare(&mut self, region: usize) {
        self.spend_on_copy(self.memories[region].data.len());
        self.memories[region].data.fill(Datum::UNDEFINED);
    }

    pub fn allocate(&mut self, region: usize, len: usize) -> Flow {
        let scalars = len * self.code.regions[region].width;
        self.spend(scalars)?;
        self.memories[region] = Memory {
            data: vec![Datum::UNDEFINED; scalars],
            shadow: Vec::new(),
        };
        Ok(())
    }

    pub fn load(&mut self, result: Register, access: &Access) -> Flow {
        if access.is_word {
            self.registers[result] = self.load_word(access)?;
            return Ok(());
        }
        let address = self.address(access)?;
        self.spend_on_copy(access.width);
        let mut position = 0;
        while position < access.width {
            // To load what is then dropped does no harm, whatever other iterations do.
            if self.code.is_read[result + position] {
                self.touch(access, address + position, Touch::Load);
            }
            self.registers[result + position] =
                self.memories[access.region].data[address + position];
            position += 1;
        }
        Ok(())
    }

    pub fn store(&mut self, access: &Access, source: &[Register]) -> Flow {
        if access.is_word {
            return self.change_word(access, None, self.registers[source[0]]);
        }
        let mut address = self.address(access)?;
        let region = &self.code.regions[access.region];
        // What all invocations do in step, each does to its own copy.
        let is_for_all =
            region.storage == Storage::PerInvocation && self.clock.invocation.is_none();
        for _ in 0..if is_for_all { GROUP_SIZE } else { 1 } {
            self.spend_on_copy(source.len());
            for (position, register) in source.iter().enumerate() {
                let new = self.registers[*register];
                let old = std::mem::replace(
                    &mut self.memories[access.region].data[address + position],
                    new,
                );
                let changes = old.bits != new.bits && !self.settings.last_store_wins;
                self.touch(access, address + position, Touch::Store { changes });
            }
            address += region.width;
        }
        Ok(())
    }

    pub fn update(&mut self, access: &Access, update: Update) -> Flow {
        let Update {
            op,
            scalar,
            shows_order,
            ..
        } = update;
        let value = self.registers[update.value];
        if access.is_word {
            self.registers[update.old] = self.load_word(access)?.arbitrary();
            return self.change_word(access, Some(op), value);
        }
        let address = self.address(access)?;
        self.touch(access, address, Touch::Update { op, shows_order });
        let place = &mut self.memories[access.region].data[address];
        let mut old = *place;
        *place = datum::combine(op, scalar, old, value);
        if shows_order && self.settings.old_values_vary {
            old = old.arbitrary();
            if !op.commutes() {
                *place = place.arbitrary();
            }
        }
        self.registers[update.old] = old;
        Ok(())
    }

    /// The position in its region of the first scalar of a place.
    fn address(&mut self, access: &Access) -> Flow<usize> {
        let region = &self.code.regions[access.region];
        let mut address = access.start;
        for subscript in &access.indices {
            let index = self.decide(subscript.index, access.span, "an index")? as usize;
            let extent = match subscript.extent {
                Some(extent) => extent,
                None => self.memories[access.region].data.len() / region.width,
            };
            if index >= extent {
                let text = format!(
                    "no check keeps the index {index} into `{}` below {extent}",
                    region.name
                );
                return Err(fault(FaultKind::OutOfRange, access.span, text));
            }
            address += index * subscript.stride;
        }
        if let (Storage::PerInvocation, Some(invocation)) = (region.storage, self.clock.invocation)
        {
            address += invocation as usize * region.width;
        }
        if address + access.width > self.memories[access.region].data.len() {
            return Err(fault(
                FaultKind::OutOfRange,
                access.span,
                format!("no check keeps an access within `{}`", region.name),
            ));
        }
        Ok(address)
    }

    fn touch(&mut self, access: &Access, address: usize, touch: Touch) {
        if matches!(access.sharing, Sharing::Private) || self.outcome.race.is_some() {
            return;
        }
        let memory = &mut self.memories[access.region];
        if memory.shadow.is_empty() {
            memory.shadow = vec![Shadow::default(); memory.data.len()];
        }
        let Some((kind, earlier)) =
            memory.shadow[address].touch(touch, access.sharing, &self.clock)
        else {
            return;
        };
        let verb = match touch {
            Touch::Load => "loads",
            Touch::Store { .. } => "stores to",
            Touch::Update { .. } => "updates",
        };
        let name = &self.code.regions[access.region].name;
        let text = match kind {
            FaultKind::MissingBarrier => format!(
                "an invocation {verb} scalar {address} of `{name}`, and no barrier stands after another {earlier} it"
            ),
            _ => format!(
                "an iteration {verb} scalar {address} of `{name}` while another {earlier} it"
            ),
        };
        self.outcome.race = Some(Fault {
            kind,
            span: access.span,
            text,
        });
    }

    /// The four bytes of a word, with `None` for those outside the view.
    fn bytes(&mut self, access: &Access) -> Flow<[Option<Byte>; 4]> {
        let word = self.decide(access.indices[0].index, access.span, "an address")?;
        let region = &self.code.regions[access.region];
        let stride: u64 = region
            .scalars
            .iter()
            .map(|scalar| u64::from(scalar.width() / 8))
            .sum();
        let first = u64::from(self.inputs.buffers[access.region].offset) * stride;
        let bytes = [0, 1, 2, 3].map(|byte| {
            let position = (4 * word + byte).checked_sub(first)?;
            let mut found = Byte {
                address: (position / stride) as usize * region.width,
                shift: (position % stride) as u32 * 8,
            };
            for scalar in &region.scalars {
                let Some(shift) = found.shift.checked_sub(scalar.width()) else {
                    break;
                };
                found = Byte {
                    address: found.address + 1,
                    shift,
                };
            }
            (found.address < self.memories[access.region].data.len()).then_some(found)
        });
        if bytes.iter().all(Option::is_none) {
            return Err(fault(
                FaultKind::OutOfRange,
                access.span,
                format!("word {word} lies outside `{}`", region.name),
            ));
        }
        Ok(bytes)
    }

    /// This is no race with stores to its bytes, as the code may go on to drop those. If it uses one, its result shows it.
    fn load_word(&mut self, access: &Access) -> Flow<Datum> {
        let mut word = Datum::exact(0);
        for byte in self.bytes(access)?.into_iter().rev() {
            let (scalar, shift) = match byte {
                Some(Byte { address, shift }) => {
                    (self.memories[access.region].data[address], shift)
                }
                None => (Datum::exact(SURROUNDINGS), 0),
            };
            word = Datum {
                bits: word.bits << 8 | scalar.bits >> shift & 0xff,
                error: word.error + scalar.error,
            };
        }
        Ok(word)
    }

    /// Stores a word, or with an operation changes some of its bytes atomically.
    fn change_word(&mut self, access: &Access, op: Option<Combine>, value: Datum) -> Flow {
        for (byte, operand) in self
            .bytes(access)?
            .into_iter()
            .zip((value.bits as u32).to_le_bytes())
        {
            if matches!(
                (op, operand),
                (Some(Combine::And), 0xff) | (Some(Combine::Or), 0)
            ) && value.error == 0.0
            {
                continue;
            }
            let Some(Byte { address, shift }) = byte else {
                if value.error != 0.0 && op.is_some() {
                    continue;
                }
                let text = format!(
                    "a byte next to `{}` is overwritten",
                    self.code.regions[access.region].name
                );
                return Err(fault(FaultKind::OutOfRange, access.span, text));
            };
            let scalar = &mut self.memories[access.region].data[address];
            let old = (scalar.bits >> shift) as u8;
            let new = match op {
                None => operand,
                Some(Combine::And) => old & operand,
                Some(Combine::Or) => old | operand,
                Some(other) => unreachable!("only lowering makes `{}` of a word", other.name()),
            };
            *scalar = Datum {
                bits: scalar.bits ^ u64::from(old ^ new) << shift,
                error: scalar.error + value.error,
            };
            if value.error == 0.0 {
                // An `and` and an `or` together store a byte.
                self.touch(
                    access,
                    address,
                    Touch::Store {
                        changes: old != new,
                    },
                );
            }
        }
        Ok(())
    }
}
