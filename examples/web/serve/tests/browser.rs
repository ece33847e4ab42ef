//! Runs the crate `checks` and the page in headless Chromium, which is `chromium` on the path or what `CHROMIUM` names.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, mpsc};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serve::{Server, build};

/// How long Chromium may stay silent. One check takes it minutes of processor time, and CI runs it at low priority.
const PATIENCE: Duration = Duration::from_secs(1200);
/// WebGL on the CPU, so that no GPU is needed.
const SOFTWARE: [&str; 2] = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"];

static URL: LazyLock<String> = LazyLock::new(|| {
    let folders = vec![
        ("/", build("checks").unwrap()),
        ("/page/", build("page").unwrap()),
    ];
    let server = Server::bind(0, folders).unwrap();
    let url = server.url();
    thread::spawn(move || server.run());
    url
});

#[test]
fn with_webgl2() {
    check("with-webgl2", &SOFTWARE);
}

#[test]
fn built_ins() {
    check("built-ins", &SOFTWARE);
}

#[test]
fn without_webgl2() {
    check("without-webgl2", &["--disable-webgl2"]);
}

#[test]
fn the_manual_has_the_example_that_is_compiled() {
    let (_, example) = include_str!("../../checks/src/manual.rs")
        .split_once("\n\n")
        .unwrap();
    assert!(include_str!("../../../../docs/browser.md").contains(example));
}

/// Follows the console until the suite has passed. All else that appears there, such as a GL error, is a failure.
fn check(suite: &str, flags: &[&str]) {
    let mut browser = Browser::open(suite, flags);
    let (log, (sender, lines)) = (
        BufReader::new(browser.0.stderr.take().unwrap()),
        mpsc::channel(),
    );
    thread::spawn(move || {
        log.lines()
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(line))
    });
    let (start, mut others) = (Instant::now(), String::new());
    loop {
        let line = lines.recv_timeout(PATIENCE);
        let line =
            line.unwrap_or_else(|error| panic!("Chromium gave no verdict ({error}):\n{others}"));
        let Some((_, message)) = line
            .split_once(":CONSOLE")
            .and_then(|(_, rest)| rest.split_once('"'))
        else {
            others += &(line + "\n");
            continue;
        };
        let message = message
            .rsplit_once("\", source:")
            .map_or(message, |(text, _)| text);
        println!("{:6.1?} {message}", start.elapsed());
        if message == "all passed" {
            return;
        }
        let is_expected = [
            "passed ",
            "CONTEXT_LOST_WEBGL",
            "performance warning",
            ", Performance,",
        ];
        assert!(
            is_expected.iter().any(|text| message.contains(text)),
            "{message}"
        );
    }
}

struct Browser(Child);

impl Browser {
    fn open(suite: &str, flags: &[&str]) -> Self {
        let profile = Path::new(env!("CARGO_TARGET_TMPDIR")).join(suite);
        let _ = fs::remove_dir_all(&profile);
        fs::create_dir_all(&profile).unwrap();
        let child = Command::new(env::var_os("CHROMIUM").unwrap_or("chromium".into()))
            .args([
                "--headless",
                "--enable-logging=stderr",
                "--no-first-run",
                "--disable-background-networking",
            ])
            .args([
                "--disable-component-update",
                "--disable-sync",
                "--disable-quic",
                "--disable-gpu-watchdog",
            ])
            .args(belongs_to_root(&profile).then_some("--no-sandbox"))
            .args(flags)
            .args([
                format!("--user-data-dir={}", profile.display()),
                format!("{}#{suite}", *URL),
            ])
            .stderr(Stdio::piped())
            .spawn();
        Self(child.expect("Chromium did not start; install it, or name it in CHROMIUM"))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Chromium does not start as root with its sandbox.
fn belongs_to_root(_path: &Path) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::uid(&fs::metadata(_path).unwrap()) == 0;
    #[cfg(not(unix))]
    false
}
