//! Which folders and files are used, and which files are evicted. The driver is made up, so these tests need none.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{Cache, file_name, platform};
use crate::Error;
use crate::bundle::{Binary, Bundle, Driver, Key};

/// What the file of each program here counts as.
const FILE: u64 = 4096;

/// A folder that only this user can write to, which goes with the test.
struct Scratch(PathBuf);

impl Scratch {
    fn new(test: &str) -> Self {
        let path = std::env::temp_dir().join(format!("vitric-{test}-{}", std::process::id()));
        platform::create_folder(&path).unwrap();
        Self(path)
    }

    fn folder(&self, name: &str) -> PathBuf {
        let path = self.0.join(name);
        platform::create_folder(&path).unwrap();
        path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

fn driver() -> Driver {
    let [api, vendor, renderer, version] =
        ["OpenGL", "Vendor", "Renderer", "4.3"].map(str::to_owned);
    Driver {
        api,
        vendor,
        renderer,
        version,
    }
}

fn binary(program: u8) -> Binary {
    Binary {
        format: 1,
        bytes: [program; 100].into(),
    }
}

fn path_of(folder: &Path, program: u8) -> PathBuf {
    folder.join(file_name(&driver(), Key([program; 32])))
}

fn put_within(folder: &Path, program: u8, most_bytes: u64) -> Result<(), Error> {
    Cache::new(folder.into()).put(&driver(), Key([program; 32]), binary(program), most_bytes)
}

fn put(folder: &Path, program: u8) -> Result<(), Error> {
    put_within(folder, program, Cache::DEFAULT_BYTES)
}

fn has(folder: &Path, program: u8) -> Result<bool, Error> {
    let found = Cache::new(folder.into()).get(&driver(), Key([program; 32]))?;
    assert!(found.iter().all(|found| *found == binary(program)));
    Ok(found.is_some())
}

fn programs(folder: &Path) -> Vec<u8> {
    Vec::from_iter((0..=u8::MAX).filter(|&program| path_of(folder, program).exists()))
}

fn set_time(path: &Path, seconds: u64) {
    let file = File::options().write(true).open(path).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
        .unwrap();
}

#[track_caller]
fn assert_refused(folder: &Path, culprit: &Path, words: &str) {
    let culprit = culprit.file_name().unwrap().display();
    for error in [has(folder, 1).unwrap_err(), put(folder, 2).unwrap_err()] {
        assert!(
            error.to_string().contains(&format!("{culprit} {words}")),
            "{error}"
        );
    }
    assert!(!path_of(folder, 2).exists());
}

#[test]
fn a_folder_is_made_by_the_first_write_and_may_be_removed() {
    let scratch = Scratch::new("made");
    let folder = scratch.0.join("made/when/needed");
    for _ in 0..2 {
        assert_eq!((has(&folder, 1), folder.exists()), (Ok(false), false));
        put(&folder, 1).unwrap();
        assert_eq!((has(&folder, 1), has(&folder, 2)), (Ok(true), Ok(false)));
        assert_refused(
            &path_of(&folder, 1).join("below"),
            &path_of(&folder, 1),
            "is not a folder",
        );
        fs::remove_dir_all(scratch.0.join("made")).unwrap();
    }
}

#[test]
fn the_programs_that_were_used_least_recently_are_evicted() {
    let Scratch(folder) = &Scratch::new("evicted");
    for program in 1..=4 {
        put_within(folder, program, 4 * FILE).unwrap();
        set_time(&path_of(folder, program), 1000 * u64::from(program));
    }
    assert_eq!(has(folder, 1), Ok(true));
    put_within(folder, 5, 4 * FILE).unwrap();
    assert_eq!(programs(folder), [1, 3, 4, 5]);
    put_within(folder, 6, 4 * FILE - 1).unwrap();
    assert_eq!(programs(folder), [1, 5, 6]);

    // The clock has been set back.
    set_time(&path_of(folder, 1), u32::MAX.into());
    put_within(folder, 7, FILE).unwrap();
    assert_eq!(programs(folder), [7]);
    put_within(folder, 8, FILE - 1).unwrap();
    assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
}

#[test]
fn only_files_of_the_caches_own_are_evicted() {
    let scratch = Scratch::new("others");
    let folder = &scratch.0;
    let bundle_of =
        |program| Bundle::of(&driver(), vec![(Key([program; 32]), binary(program))]).to_bytes();
    let with_suffix = |program, suffix| path_of(folder, program).with_extension(suffix);
    let others = [
        (folder.join("kernels.bundle"), bundle_of(1)),
        (folder.join("ü".repeat(20)), vec![]),
        (with_suffix(1, "bundle.old"), bundle_of(1)),
        (with_suffix(1, "bundle.x.tmp"), bundle_of(1)),
        (path_of(folder, 2), bundle_of(1)),
        (path_of(folder, 3), b"notes".to_vec()),
    ];
    let ours = [
        (path_of(folder, 4), bundle_of(4)[..50].to_vec()),
        (with_suffix(5, "bundle.0.tmp"), vec![]),
        (with_suffix(5, "bundle.17.tmp"), bundle_of(5)),
    ];
    for (path, bytes) in others.iter().chain(&ours) {
        fs::write(path, bytes).unwrap();
    }
    fs::create_dir(path_of(folder, 6)).unwrap();

    put_within(folder, 7, FILE).unwrap();
    for (path, bytes) in others {
        assert_eq!(fs::read(path).unwrap(), bytes);
    }
    assert!(ours.iter().all(|(path, _)| !path.exists()));
    assert_eq!(programs(folder), [2, 3, 6, 7]);
}

/// They share nothing but the folder, as processes do.
#[test]
fn writers_that_evict_at_once_meet_no_error_and_keep_the_bound() {
    let scratch = Scratch::new("shared");
    let folder = &scratch.0.join("made/by/all");
    std::thread::scope(|scope| {
        for writer in 0..4 {
            scope.spawn(move || {
                for program in (0..30).map(|round| (writer + round) % 12) {
                    let outcome =
                        has(folder, program).and_then(|_| put_within(folder, program, 3 * FILE));
                    // Windows refuses a name while its file is being removed or replaced.
                    assert!(outcome.is_ok() || cfg!(windows), "{outcome:?}");
                }
            });
        }
    });
    assert!(fs::read_dir(folder).unwrap().count() <= 3);
}

#[cfg(windows)]
#[test]
fn a_folder_that_others_can_write_is_refused() {
    let scratch = Scratch::new("open");
    let open = scratch.folder("open");
    platform::open_to_all(&open).unwrap();
    assert_refused(&open, &open, "can be written by other users");
    assert_refused(&open.join("below"), &open, "can be written by other users");
    assert_eq!(put(&scratch.folder("closed"), 1), Ok(()));
}

#[cfg(unix)]
mod modes {
    use std::fs::Permissions;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown, symlink};

    use super::*;
    use crate::bundle::cache::trust::Role;

    const OPEN: &str = "can be written by its group or by all users";

    fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    }

    fn mode(path: &Path) -> u32 {
        fs::symlink_metadata(path).unwrap().mode() & 0o7777
    }

    #[test]
    fn a_folder_that_others_can_write_or_replace_is_refused() {
        let scratch = Scratch::new("open");
        let parent = scratch.0.join("parent");
        let folder = parent.join("cache");
        put(&folder, 1).unwrap();
        assert_eq!([mode(&parent), mode(&folder)], [0o700; 2]);
        for open in [0o770, 0o707, 0o1777] {
            set_mode(&folder, open);
            assert_refused(&folder, &folder, OPEN);
        }
        set_mode(&folder, 0o755);
        for open in [0o770, 0o707] {
            set_mode(&parent, open);
            assert_refused(&folder, &parent, OPEN);
            assert_refused(&parent.join("new"), &parent, OPEN);
            assert!(!parent.join("new").exists());
        }
        set_mode(&parent, 0o1777);
        assert_eq!(has(&folder, 1), Ok(true));
    }

    #[test]
    fn a_link_is_followed_if_all_the_way_is_closed_to_others() {
        let scratch = Scratch::new("links");
        let [deep, open] = ["deep", "open"].map(|name| scratch.folder(name));
        let folder = deep.join("cache");
        put(&folder, 1).unwrap();
        set_mode(&open, 0o777);
        let link = |name: &str, target: &Path| {
            symlink(target, scratch.0.join(name)).unwrap();
            scratch.0.join(name)
        };
        let relative = link("relative", "deep/cache".as_ref());
        assert_eq!(has(&link("absolute", &relative), 1), Ok(true));
        assert_eq!(has(&relative.join("../cache/."), 1), Ok(true));

        assert_refused(&link("to-open", &open), &open, OPEN);
        assert_refused(&link("by-open", &link("open/link", &folder)), &open, OPEN);
        let error = put(&link("circle", "circle".as_ref()), 1).unwrap_err();
        assert!(error.to_string().contains("too many links"), "{error}");
    }

    #[test]
    fn a_file_that_others_can_write_or_a_link_is_replaced_unread() {
        let scratch = Scratch::new("files");
        let folder = &scratch.folder("cache");
        let (path, outside) = (path_of(folder, 1), scratch.0.join("outside"));
        put(folder, 1).unwrap();
        set_mode(&path, 0o664);
        assert!(has(folder, 1).unwrap_err().to_string().contains(OPEN));
        put(folder, 1).unwrap();
        assert_eq!((has(folder, 1), mode(&path) & 0o022), (Ok(true), 0));

        fs::rename(&path, &outside).unwrap();
        symlink(&outside, &path).unwrap();
        assert!(has(folder, 1).is_err());
        fs::write(&outside, "notes").unwrap();
        put(folder, 1).unwrap();
        assert_eq!(has(folder, 1), Ok(true));
        assert_eq!(fs::read_to_string(outside).unwrap(), "notes");
    }

    #[test]
    fn what_belongs_to_another_user_is_refused() {
        const ANOTHERS: &str = "belongs to another user";
        let scratch = Scratch::new("owners");
        let own = fs::metadata(&scratch.0).unwrap();
        // Only root can give a file away. Any other user's own file is another's to somebody else.
        if own.uid() != 0 {
            for role in [Role::OnTheWay, Role::Contents] {
                let error = platform::check_for(own.uid() + 1, &scratch.0, &own, role).unwrap_err();
                assert!(error.to_string().contains(ANOTHERS), "{error}");
            }
            return;
        }
        let (parent, link) = (scratch.0.join("parent"), scratch.0.join("link"));
        let folder = parent.join("cache");
        put(&folder, 1).unwrap();
        symlink(&folder, &link).unwrap();
        for entry in [&parent, &folder, &link] {
            lchown(entry, Some(1), None).unwrap();
            assert_refused(&link, entry, ANOTHERS);
            lchown(entry, Some(0), None).unwrap();
        }
        lchown(path_of(&folder, 1), Some(1), None).unwrap();
        assert!(has(&link, 1).unwrap_err().to_string().contains(ANOTHERS));
    }
}
