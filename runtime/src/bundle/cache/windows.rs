//! Owners and access control lists.

use std::ffi::{OsStr, c_void};
use std::fs::{File, Metadata, OpenOptions};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::{io, ptr, slice};

use windows_sys::Win32::Foundation::{GENERIC_ALL, GENERIC_WRITE, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo,
    SDDL_REVISION_1, SE_FILE_OBJECT,
};
use windows_sys::Win32::Security::{
    ACCESS_ALLOWED_ACE, DACL_SECURITY_INFORMATION, GetAce, GetTokenInformation, INHERIT_ONLY_ACE,
    OWNER_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{
    CreateDirectoryW, DELETE, FILE_APPEND_DATA, FILE_DELETE_CHILD, FILE_FLAG_BACKUP_SEMANTICS,
    FILE_FLAG_OPEN_REPARSE_POINT, FILE_WRITE_DATA, READ_CONTROL, WRITE_DAC, WRITE_OWNER,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};
use windows_sys::core::BOOL;

use super::trust::{Role, refusal};

/// `SYSTEM`, the administrators, `TrustedInstaller`, and the two that stand for an entry's owner.
const TRUSTED: [&str; 5] = [
    "S-1-5-18",
    "S-1-5-32-544",
    "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464",
    "S-1-3-0",
    "S-1-3-4",
];
// The two plain kinds of entry in a list.
const ALLOWS: u8 = 0;
const DENIES: u8 = 1;
/// The rights with which to replace what a folder holds, or to get any other right.
const TAKE_OVER: u32 = FILE_DELETE_CHILD | WRITE_DAC | WRITE_OWNER | GENERIC_ALL;
/// On a folder, these add files and folders.
const WRITE: u32 = FILE_WRITE_DATA | FILE_APPEND_DATA | GENERIC_WRITE;

pub(super) fn check(path: &Path, found: &Metadata, role: Role) -> io::Result<()> {
    let entry = File::options()
        .access_mode(READ_CONTROL)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT)
        .open(path)?;
    // A link that can be written can be turned elsewhere.
    let role = if found.is_symlink() {
        Role::Contents
    } else {
        role
    };
    check_handle(path, &entry, role)
}

/// Opens a plain file that nobody else can write.
pub(super) fn open(path: &Path) -> io::Result<File> {
    let file = File::options()
        .read(true)
        .custom_flags(FILE_FLAG_OPEN_REPARSE_POINT)
        .open(path)?;
    if !file.metadata()?.is_file() {
        return Err(refusal(path, "is not a plain file"));
    }
    check_handle(path, &file, Role::Contents).map(|()| file)
}

/// It inherits no rights from its parent.
pub(super) fn create_folder(path: &Path) -> io::Result<()> {
    let user = user()?;
    let descriptor = describe(&format!("D:P(A;OICI;FA;;;{user})(A;OICI;FA;;;SY)"))?;
    let attributes = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: descriptor.0,
        bInheritHandle: 0,
    };
    // SAFETY: the path ends in a zero, and the descriptor is alive.
    succeeds(unsafe { CreateDirectoryW(wide(path).as_ptr(), &attributes) })
}

#[cfg(test)]
pub(super) fn open_to_all(path: &Path) -> io::Result<()> {
    use windows_sys::Win32::Security::SetFileSecurityW;

    let descriptor = describe("D:P(A;OICI;FA;;;WD)")?;
    // SAFETY: the path ends in a zero, and the descriptor is alive.
    succeeds(unsafe {
        SetFileSecurityW(wide(path).as_ptr(), DACL_SECURITY_INFORMATION, descriptor.0)
    })
}

/// A security descriptor, from its text in SDDL.
fn describe(rights: &str) -> io::Result<Local> {
    let mut descriptor = Local(ptr::null_mut());
    // SAFETY: the text ends in a zero.
    let answer = unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(
            wide(rights).as_ptr(),
            SDDL_REVISION_1,
            &mut descriptor.0,
            ptr::null_mut(),
        )
    };
    succeeds(answer).map(|()| descriptor)
}

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// It inherits the folder's rights.
pub(super) fn new_file() -> OpenOptions {
    File::options()
}

fn check_handle(path: &Path, entry: &File, role: Role) -> io::Result<()> {
    let user = user()?;
    let is_trusted = |name: String| name == user || TRUSTED.contains(&&*name);
    let forbidden = match role {
        Role::Contents => TAKE_OVER | DELETE | WRITE,
        // A drive's root cannot be renamed.
        Role::OnTheWay if path.parent().is_none() => TAKE_OVER,
        Role::OnTheWay => TAKE_OVER | DELETE,
    };
    let mut owner = ptr::null_mut();
    let mut list = ptr::null_mut();
    let mut descriptor = Local(ptr::null_mut());
    // SAFETY: the owner and the list lie in the descriptor, which outlives their use. Every kind of entry starts with a
    // header and a mask, and only one that allows is read further.
    unsafe {
        let code = GetSecurityInfo(
            entry.as_raw_handle(),
            SE_FILE_OBJECT,
            OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
            &mut owner,
            ptr::null_mut(),
            &mut list,
            ptr::null_mut(),
            &mut descriptor.0,
        );
        if code != 0 {
            return Err(io::Error::from_raw_os_error(code.cast_signed()));
        }
        if owner.is_null() || list.is_null() {
            return Err(refusal(path, "is open to all users"));
        }
        if !is_trusted(name(owner)?) {
            return Err(refusal(path, "belongs to another user"));
        }
        for index in 0..(*list).AceCount {
            let mut grant = ptr::null_mut();
            succeeds(GetAce(list, index.into(), &mut grant))?;
            let grant = grant.cast::<ACCESS_ALLOWED_ACE>();
            let header = (*grant).Header;
            // What the cache folder only hands down would apply to its files.
            let applies =
                role == Role::Contents || u32::from(header.AceFlags) & INHERIT_ONLY_ACE == 0;
            if !applies || header.AceType == DENIES || (*grant).Mask & forbidden == 0 {
                continue;
            }
            if header.AceType != ALLOWS || !is_trusted(name((&raw mut (*grant).SidStart).cast())?) {
                return Err(refusal(path, "can be written by other users"));
            }
        }
    }
    Ok(())
}

/// The name of the user whose process this is.
fn user() -> io::Result<String> {
    let mut token = ptr::null_mut();
    // A security identifier has at most 68 bytes.
    let mut answer = [0u64; (size_of::<TOKEN_USER>() + 68).div_ceil(8)];
    // SAFETY: the token is owned once it is open. The answer is aligned and has the size that is stated.
    unsafe {
        succeeds(OpenProcessToken(
            GetCurrentProcess(),
            TOKEN_QUERY,
            &mut token,
        ))?;
        let token = OwnedHandle::from_raw_handle(token);
        let size = size_of_val(&answer) as u32;
        let answer = answer.as_mut_ptr();
        succeeds(GetTokenInformation(
            token.as_raw_handle(),
            TokenUser,
            answer.cast(),
            size,
            &mut 0,
        ))?;
        name((*answer.cast::<TOKEN_USER>()).User.Sid)
    }
}

/// A security identifier as text.
///
/// # Safety
///
/// It must be a valid one.
unsafe fn name(identifier: PSID) -> io::Result<String> {
    let mut text = ptr::null_mut();
    // SAFETY: the caller vouches for the identifier, and the text ends in a zero.
    unsafe {
        succeeds(ConvertSidToStringSidW(identifier, &mut text))?;
        let _owner = Local(text.cast());
        let len = (0..).take_while(|&index| *text.add(index) != 0).count();
        Ok(String::from_utf16_lossy(slice::from_raw_parts(text, len)))
    }
}

fn succeeds(answer: BOOL) -> io::Result<()> {
    if answer == 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}

/// Memory that Windows has allocated for its caller, or null.
struct Local(*mut c_void);

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: it is this value's own, and null is ignored.
        unsafe { LocalFree(self.0) };
    }
}
