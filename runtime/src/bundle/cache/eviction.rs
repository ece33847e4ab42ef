//! Keeping the cache folder within its size, by removing the files that were used least recently.
//!
//! A file's time of modification is that of its last use. The folder may hold other files too, which are left alone.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use super::file_name;
use crate::bundle::file;
use crate::bundle::format::Flaw;

/// Files count in whole blocks, which bounds their number too.
const BLOCK: u64 = 4096;
/// The hexadecimal digits that a name starts with.
const DIGITS: usize = 32;

pub(super) fn space_for(bytes: u64) -> u64 {
    bytes.div_ceil(BLOCK).max(1).saturating_mul(BLOCK)
}

/// The file called `newest` goes last, even if the clock has been set back.
pub(super) fn trim(folder: &Path, most_bytes: u64, newest: &str) -> io::Result<()> {
    let mut files = BinaryHeap::new();
    let mut total = 0;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        // Another process may have removed it by now.
        if let Ok(name) = entry.file_name().into_string()
            && is_named_as_ours(&name)
            && let Ok(found) = entry.metadata()
            && found.is_file()
        {
            let space = u128::from(space_for(found.len()));
            total += space;
            files.push(Reverse((name == newest, found.modified()?, space, name)));
        }
    }
    while total > most_bytes.into()
        && let Some(Reverse((_, _, space, name))) = files.pop()
    {
        total -= space;
        let path = folder.join(&name);
        if holds_ours(&path, &name) {
            match fs::remove_file(path) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                removed => removed?,
            }
        }
    }
    Ok(())
}

/// Whether it is the name of a program's file, or of a draft for one, which a process that died may have left.
fn is_named_as_ours(name: &str) -> bool {
    let Some((digits, rest)) = name.split_at_checked(DIGITS) else {
        return false;
    };
    let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    digits.bytes().all(is_digit)
        && rest
            .strip_prefix(".bundle")
            .is_some_and(|suffix| suffix.is_empty() || file::is_draft_suffix(suffix))
}

/// Whether it holds just the program that its name stands for, or the remains of a bundle.
fn holds_ours(path: &Path, name: &str) -> bool {
    match File::open(path).and_then(|opened| file::decode(&opened)) {
        Ok(Ok(bundle)) => match &bundle.drivers[..] {
            [(driver, programs)] => {
                matches!(programs[..], [(key, _)] if name.starts_with(&file_name(driver, key)))
            }
            _ => false,
        },
        Ok(Err(flaw)) => flaw != Flaw::Foreign,
        Err(_) => false,
    }
}
