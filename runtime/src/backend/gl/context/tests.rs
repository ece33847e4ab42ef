//! Contexts beside each other, and beside foreign ones, for which a bare `Native` stands.

use std::cell::RefCell;

use glow::HasContext;

use super::platform::{self, Native};
use super::{Api, Context, Identity, Renderers, Shaders, current_identity, find};
use crate::Error;

const APIS: &[Api] = if cfg!(any(windows, target_os = "macos")) {
    &[Api::Desktop]
} else {
    &[Api::Desktop, Api::Embedded]
};

pub(super) fn or_skip<T>(opened: Result<T, String>) -> Option<T> {
    let skip = |why: &String| {
        assert!(!std::env::var("CI").is_ok_and(|ci| ci == "true"), "{why}");
        eprintln!("skipped: {why}");
    };
    opened.inspect_err(skip).ok()
}

pub(super) fn open(api: Api) -> Option<(Context, Option<Identity>)> {
    or_skip(find(
        api,
        Shaders::Fragment,
        Renderers::Any,
        |context, _| Ok((context, current_identity())),
    ))
}

fn foreign(api: Api) -> Option<Native> {
    let native = or_skip(platform::adapters().and_then(|adapters| {
        let mut made = adapters
            .iter()
            .filter_map(|adapter| adapter.create(api, api.version(Shaders::Fragment)).ok());
        made.next()
            .ok_or_else(|| format!("no adapter offers {api:?}"))
    }))?;
    native.make_current(None).unwrap();
    Some(native)
}

#[test]
fn opening_entering_and_dropping_leave_a_foreign_context_current() {
    for (&their_api, &our_api) in APIS
        .iter()
        .flat_map(|theirs| APIS.iter().map(move |ours| (theirs, ours)))
    {
        let (Some(theirs), Some((ours, identity))) = (foreign(their_api), open(our_api)) else {
            continue;
        };
        assert_eq!(current_identity(), Some(theirs.identity()));
        {
            let _entered = ours.enter().unwrap();
            drop(ours.enter().unwrap());
            assert_eq!(current_identity(), identity);
            assert!(!theirs.is_current());
        }
        assert!(theirs.is_current());
        drop(ours);
        assert!(theirs.is_current());
        platform::release();
    }
}

#[test]
fn a_context_that_was_left_current_notices_a_foreign_one() {
    let Some((ours, identity)) = open(Api::Desktop) else {
        return;
    };
    drop(ours.enter().unwrap());
    let Some(theirs) = foreign(Api::Desktop) else {
        return;
    };
    let entered = ours.enter().unwrap();
    assert_eq!(current_identity(), identity);
    drop(entered);
    assert!(theirs.is_current());
    platform::release();
}

#[test]
fn one_of_ours_is_put_back_only_if_it_is_entered() {
    let (Some((first, first_identity)), Some((second, second_identity))) =
        (open(Api::Desktop), open(Api::Desktop))
    else {
        return;
    };
    assert_ne!(first_identity, second_identity);
    let entered = first.enter().unwrap();
    drop(second.enter().unwrap());
    drop(open(Api::Desktop));
    assert_eq!(current_identity(), first_identity);
    drop(entered);

    drop(second.enter().unwrap());
    let idle = second_identity.filter(|_| platform::may_stay_current());
    assert_eq!(current_identity(), idle);
    drop(first);
    assert_eq!(current_identity(), idle);
    drop(second);
    assert_eq!(current_identity(), None);
}

#[test]
fn threads_open_contexts_at_once_and_drop_them_as_they_end() {
    struct Last(
        Context,
        glow::Context,
        std::sync::mpsc::Sender<Result<String, Error>>,
    );
    impl Drop for Last {
        fn drop(&mut self) {
            // SAFETY: the context is current.
            let renderer = self
                .0
                .enter()
                .map(|_entered| unsafe { self.1.get_parameter_string(glow::RENDERER) });
            self.2.send(renderer).unwrap();
        }
    }
    thread_local!(static LAST: RefCell<Vec<Last>> = const { RefCell::new(Vec::new()) });

    let (sender, renderers) = std::sync::mpsc::channel();
    let run = move || {
        let keep = |context, functions| Ok(Last(context, functions, sender.clone()));
        // Registered before the driver's own destructors, it runs after them.
        LAST.with_borrow_mut(|last| {
            last.extend((0..2).filter_map(|_| {
                or_skip(find(Api::Desktop, Shaders::Fragment, Renderers::Any, keep))
            }));
            last.len()
        })
    };
    let threads = [(); 4].map(|()| std::thread::spawn(run.clone()));
    let opened: usize = threads
        .into_iter()
        .map(|thread| thread.join().unwrap())
        .sum();
    // On Windows the driver has let go of the thread by then.
    let answers: Vec<_> = renderers
        .try_iter()
        .map(|answer| answer.is_ok_and(|renderer| !renderer.is_empty()))
        .collect();
    assert_eq!(answers, vec![!cfg!(windows); opened]);
}

#[test]
#[ignore = "prints timings"]
fn cost_of_entering() {
    let time = |what, context: [&Context; 2]| {
        let batch = || {
            let start = std::time::Instant::now();
            (0..1000).for_each(|turn| assert!(context[turn % 2].enter().is_ok()));
            start.elapsed() / 1000
        };
        println!("{what}: {:?}", (0..50).map(|_| batch()).min().unwrap());
    };
    let Some((first, _)) = open(Api::Desktop) else {
        return;
    };
    time("alone", [&first, &first]);
    let (second, _) = open(Api::Desktop).unwrap();
    time("in turn with another of ours", [&first, &second]);
    drop(second);
    let _theirs = foreign(Api::Desktop);
    time(
        "in place of a foreign one, which is put back",
        [&first, &first],
    );
    platform::release();
}
