//! A bundle's bytes, as `docs/deploying.md` lays them out. A bundle has one encoding, and the reader takes no other.

use std::path::Path;

use hmac_sha256::Hash;

use super::{Binary, Bundle, Driver, Key, Table};
use crate::Error;

/// Its first and last bytes do not survive being taken for text.
const MAGIC: [u8; 8] = *b"\x89VITRIC\n";
const VERSION: u32 = 1;
/// The magic, the version and the length of the whole.
pub(super) const HEADER_BYTES: usize = 20;
const CHECKSUM_BYTES: usize = 32;
/// It keeps every binary within the `GLsizei` that counts its bytes.
pub(super) const MOST_BYTES: usize = 1 << 30;

/// Why some bytes cannot be read as a bundle.
#[derive(Debug, PartialEq)]
pub(super) enum Flaw {
    Foreign,
    Version(u32),
    TooLarge(u64),
    CutOff(usize),
    Damaged(&'static str),
}

impl Flaw {
    pub(super) fn into_error(self, path: Option<&Path>) -> Error {
        let reason = match self {
            Self::Foreign => "it does not start as a bundle does".to_owned(),
            Self::Version(version) => format!(
                "it has version {version} of the format, and this release of Vitric reads version {VERSION}; \
                 make it again with this program"
            ),
            Self::TooLarge(bytes) => {
                format!("it takes {bytes} bytes, and a bundle may have {MOST_BYTES}")
            }
            Self::CutOff(bytes) => format!("it is cut off after {bytes} bytes"),
            Self::Damaged(sign) => format!("it is damaged: {sign}"),
        };
        Error::InvalidBundle {
            path: path.map(Path::to_owned),
            reason,
        }
    }
}

pub(super) fn encode(bundle: &Bundle) -> Vec<u8> {
    let number = |out: &mut Vec<u8>, number: usize| out.extend((number as u32).to_le_bytes());
    let counted = |out: &mut Vec<u8>, bytes: &[u8]| {
        number(out, bytes.len());
        out.extend(bytes);
    };
    let mut body = Vec::new();
    number(&mut body, bundle.drivers.len());
    for (driver, programs) in &bundle.drivers {
        driver
            .names()
            .iter()
            .for_each(|name| counted(&mut body, name.as_bytes()));
        number(&mut body, programs.len());
        for (Key(key), binary) in programs {
            body.extend(key);
            body.extend(binary.format.to_le_bytes());
            counted(&mut body, &binary.bytes);
        }
    }
    let len = (HEADER_BYTES + body.len() + CHECKSUM_BYTES) as u64;
    let mut all = [
        &MAGIC[..],
        &VERSION.to_le_bytes(),
        &len.to_le_bytes(),
        &body,
    ]
    .concat();
    all.extend(Hash::hash(&all));
    all
}

/// How long the bundle is that starts with these bytes.
pub(super) fn stated_len(start: &[u8]) -> Result<usize, Flaw> {
    if !start
        .iter()
        .zip(MAGIC)
        .all(|(&found, magic)| found == magic)
    {
        return Err(Flaw::Foreign);
    }
    let mut header = Reader(start);
    let cut_off = |_| Flaw::CutOff(start.len());
    header.array::<{ MAGIC.len() }>().map_err(cut_off)?;
    // Whatever follows may have another meaning in another version.
    match header.number().map_err(cut_off)? {
        VERSION => {}
        other => return Err(Flaw::Version(other)),
    }
    match u64::from_le_bytes(header.array().map_err(cut_off)?) {
        len if len > MOST_BYTES as u64 => Err(Flaw::TooLarge(len)),
        len if len < (HEADER_BYTES + CHECKSUM_BYTES) as u64 => {
            Err(Flaw::Damaged("its length is impossible"))
        }
        len => Ok(len as usize),
    }
}

pub(super) fn decode(bytes: &[u8]) -> Result<Bundle, Flaw> {
    let len = stated_len(bytes)?;
    match bytes.split_at_checked(len) {
        None => return Err(Flaw::CutOff(bytes.len())),
        Some((_, [_, ..])) => return Err(Flaw::Damaged("it is longer than it says")),
        Some(_) => {}
    }
    let (covered, checksum) = bytes.split_at(len - CHECKSUM_BYTES);
    if Hash::hash(covered) != checksum {
        return Err(Flaw::Damaged("its checksum does not match"));
    }
    let mut body = Reader(&covered[HEADER_BYTES..]);
    let drivers = body.table(Reader::driver)?;
    if body.0.is_empty() {
        Ok(Bundle { drivers })
    } else {
        Err(Flaw::Damaged("bytes follow its last program"))
    }
}

/// The bytes that are left. Room is made only for what has been found among them, never for what a count promises.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    const OVERRUN: Flaw = Flaw::Damaged("a count reaches beyond its end");

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Flaw> {
        let (array, rest) = self.0.split_first_chunk().ok_or(Self::OVERRUN)?;
        self.0 = rest;
        Ok(*array)
    }

    fn number(&mut self) -> Result<u32, Flaw> {
        self.array().map(u32::from_le_bytes)
    }

    fn counted(&mut self) -> Result<&'a [u8], Flaw> {
        let len = self.number()? as usize;
        self.0.split_off(..len).ok_or(Self::OVERRUN)
    }

    fn name(&mut self) -> Result<String, Flaw> {
        str::from_utf8(self.counted()?)
            .map(str::to_owned)
            .map_err(|_| Flaw::Damaged("a driver's name is not UTF-8"))
    }

    /// A count, and so many entries with rising keys.
    fn table<K: Ord, V>(
        &mut self,
        entry: fn(&mut Self) -> Result<(K, V), Flaw>,
    ) -> Result<Table<K, V>, Flaw> {
        let mut table = Table::new();
        for _ in 0..self.number()? {
            let (key, value) = entry(self)?;
            if table.last().is_some_and(|(last, _)| *last >= key) {
                return Err(Flaw::Damaged("its entries are out of order"));
            }
            table.push((key, value));
        }
        Ok(table)
    }

    fn driver(&mut self) -> Result<(Driver, Table<Key, Binary>), Flaw> {
        let driver = Driver {
            api: self.name()?,
            vendor: self.name()?,
            renderer: self.name()?,
            version: self.name()?,
        };
        let programs = self.table(Self::program)?;
        if programs.is_empty() {
            Err(Flaw::Damaged("a driver has no programs"))
        } else {
            Ok((driver, programs))
        }
    }

    fn program(&mut self) -> Result<(Key, Binary), Flaw> {
        match (self.array()?, self.number()?, self.counted()?) {
            (_, _, []) => Err(Flaw::Damaged("a program is empty")),
            (key, format, bytes) => Ok((
                Key(key),
                Binary {
                    format,
                    bytes: bytes.into(),
                },
            )),
        }
    }
}
