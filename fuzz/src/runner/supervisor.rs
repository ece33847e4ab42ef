//! Runs the kernels in a second process, so that one that hangs or crashes is reported and the rest still run.
//!
//! That worker's standard output is piped to its own input, where it reads what its kernels print. It reports on
//! standard error.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader};
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use super::Case;
use super::drivers::Drivers;
use crate::case::Failure;

const USAGE: &str =
    "arguments: [--alternate] [--patience=SECONDS] [the number of the first kernel]";

/// Marks the worker, and its reports.
const WORKER: &str = "--worker";
const REPORT: &str = "report\t";

pub fn main(cases: &[Case]) -> ExitCode {
    let (flags, numbers): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|word| word.starts_with("--"));
    let first = numbers
        .first()
        .map_or(0, |number| number.parse().expect(USAGE));
    let cases = &cases[cases.partition_point(|case| case.number < first)..];
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    if has(WORKER) {
        work(cases, has("--alternate"));
        return ExitCode::SUCCESS;
    }
    let patience = flags
        .iter()
        .find_map(|flag| flag.strip_prefix("--patience="));
    let patience =
        Duration::from_secs(patience.map_or(120, |seconds| seconds.parse().expect(USAGE)));
    let (mut rest, mut failed) = (cases, 0);
    while !rest.is_empty() {
        if let Err(error) = supervise(&mut rest, &flags, patience, &mut failed) {
            eprintln!("{error}");
            return ExitCode::from(2);
        }
    }
    eprintln!("{failed} of {} kernels failed", cases.len());
    ExitCode::from(u8::from(failed > 0))
}

/// Takes cases off `rest` for as long as one worker lasts.
fn supervise(
    rest: &mut &[Case],
    flags: &[String],
    patience: Duration,
    failed: &mut usize,
) -> io::Result<()> {
    let (printed, printer) = io::pipe()?;
    let (reports, reporter) = io::pipe()?;
    let mut worker = Command::new(std::env::current_exe()?)
        .args(flags)
        .args([WORKER, &rest[0].number.to_string()])
        .stdin(Stdio::from(printed))
        .stdout(printer)
        .stderr(reporter)
        .spawn()?;
    let lines = lines_of(reports);
    let mut log = String::new();
    let mut has_started = false;
    while let Some(Case { number, seed, .. }) = rest.first() {
        let (report, is_last) = match lines.recv_timeout(patience) {
            Ok(line) => match line.strip_prefix(REPORT) {
                Some("started") => {
                    has_started = true;
                    eprint!("{}", std::mem::take(&mut log));
                    continue;
                }
                Some(report) => (report.to_owned(), false),
                None => {
                    log += &(line + "\n");
                    continue;
                }
            },
            Err(_) if !has_started => {
                return Err(io::Error::other(format!("the batch did not start: {log}")));
            }
            Err(RecvTimeoutError::Timeout) => (failure(&Failure::new("hang", &log)), true),
            Err(RecvTimeoutError::Disconnected) => (
                failure(&Failure::new("crash", &log).at(worker.wait()?)),
                true,
            ),
        };
        println!("{number}\t{seed}\t{report}");
        *failed += usize::from(report.starts_with("failed"));
        *rest = &rest[1..];
        log.clear();
        if is_last {
            worker.kill()?;
            break;
        }
    }
    worker.wait().map(drop)
}

fn work(cases: &[Case], alternates: bool) {
    let drivers =
        Drivers::open(alternates, lines_of(io::stdin())).unwrap_or_else(|error| panic!("{error}"));
    // Kernels panic on `Cpu` all the time, and so does what they call.
    std::panic::set_hook(Box::new(|panic| {
        let is_expected = |file: &str| {
            file.starts_with("src/k") || file.contains("glam") || file.contains("library/core")
        };
        if !panic.location().is_some_and(|at| is_expected(at.file())) {
            eprintln!("{panic}");
        }
    }));
    eprintln!("{REPORT}started");
    for case in cases {
        let report = drivers
            .check(case)
            .map_or_else(|failed| failure(&failed), |runs| success(&runs));
        eprintln!("{REPORT}{report}");
    }
}

fn success(runs: &[&str]) -> String {
    let mut counts = BTreeMap::<&str, usize>::new();
    runs.iter()
        .for_each(|run| *counts.entry(run).or_default() += 1);
    let counts = counts
        .iter()
        .map(|(word, count)| format!("\t{word}={count}"));
    format!("ok{}", String::from_iter(counts))
}

fn failure(Failure { kind, details }: &Failure) -> String {
    format!("failed\t{kind}\t{}", details.replace('\n', " "))
}

/// Reads on a thread of its own, so that the pipe never fills.
fn lines_of(pipe: impl io::Read + Send + 'static) -> Receiver<String> {
    let (sender, lines) = channel();
    std::thread::spawn(move || {
        let mut lines = BufReader::new(pipe).lines().map_while(Result::ok);
        lines.try_for_each(|line| sender.send(line))
    });
    lines
}
