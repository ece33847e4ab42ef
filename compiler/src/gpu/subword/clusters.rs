//! Finds the narrow loads, and the narrow stores, of one block that lie close together and can be made at one point.
//!
//! It goes through the block in order. An access joins an open cluster if their addresses differ by a small constant,
//! and a statement closes the clusters that must not move past it.

use crate::analysis::addresses::{Bytes, Locator};
use crate::analysis::effects::{self, Effects};
use crate::hash::{HashMap, HashSet};
use crate::ir::{Kind, Program, Root, Statement, Value};

/// The most bytes that are merged, and the most unused ones between two of them.
pub const WIDEST: i128 = 64;
const GAP: i128 = 8;

/// Accesses that become one.
pub struct Cluster {
    /// From the first byte of any to the last.
    pub bytes: Bytes,
    pub members: Vec<Member>,
    pub is_store: bool,
    is_open: bool,
}

pub struct Member {
    /// The constant term of its address.
    pub start: i128,
    /// What it loads or stores.
    pub value: Value,
    /// In the block.
    pub position: usize,
}

impl Cluster {
    /// The position of its first load, or its last store.
    pub fn merged_at(&self) -> usize {
        let member = if self.is_store {
            self.members.len() - 1
        } else {
            0
        };
        self.members[member].position
    }

    fn has_room_for(&self, bytes: &Bytes) -> bool {
        let own = &self.bytes;
        own.has_base_of(bytes)
            && (bytes.start - own.end).max(own.start - bytes.end) <= GAP
            && bytes.end.max(own.end) - bytes.start.min(own.start) <= WIDEST
    }

    /// Whether its accesses may change places with a statement that has these effects.
    fn can_pass(&self, effects: &Effects) -> bool {
        let touch = effects.touch(Root::Buffer(self.bytes.buffer));
        // A load that moved up past its check could reach outside the buffer.
        let depends = if self.is_store {
            touch.loads
        } else {
            effects.panics
        };
        !effects.escapes && !touch.changes() && !depends
    }
}

pub fn find(program: &mut Program, block: &[Statement]) -> Vec<Cluster> {
    let written = block
        .iter()
        .filter_map(|statement| effects::written(&statement.kind));
    let mut finder = Finder {
        clusters: Vec::new(),
        written: written.map(|place| place.root).collect(),
        stretches: HashMap::default(),
    };
    let mut locator = Locator::default();
    for (position, statement) in block.iter().enumerate() {
        let place = statement.kind.place();
        let bytes = place.and_then(|place| locator.locate(program, place));
        match (&statement.kind, bytes) {
            (Kind::Load(value, _), Some(bytes)) => finder.access(bytes, *value, false, position),
            (Kind::Store(_, value), Some(bytes)) => finder.access(bytes, *value, true, position),
            _ => {
                let effects = Effects::of_statement(program, statement);
                // What moved past a loop would take up registers all through it.
                let is_long = program.reaches(std::slice::from_ref(statement), Kind::is_loop);
                finder.close(|cluster| is_long || !cluster.can_pass(&effects));
            }
        }
    }
    finder.clusters
}

struct Finder {
    clusters: Vec<Cluster>,
    written: HashSet<Root>,
    /// One for each buffer that is written.
    stretches: HashMap<usize, Stretch>,
}

/// The latest accesses to a buffer, which have one base, and of which none touches what an earlier one stores.
struct Stretch {
    first: Bytes,
    stored: Vec<Bytes>,
}

impl Finder {
    fn access(&mut self, bytes: Bytes, value: Value, is_store: bool, position: usize) {
        if self.written.contains(&Root::Buffer(bytes.buffer)) {
            self.keep_order(&bytes, is_store);
        }
        if !bytes.is_narrow || !(1..=WIDEST).contains(&(bytes.end - bytes.start)) {
            return;
        }
        let member = Member {
            start: bytes.start,
            value,
            position,
        };
        let takes = |cluster: &&mut Cluster| {
            cluster.is_open && cluster.is_store == is_store && cluster.has_room_for(&bytes)
        };
        match self.clusters.iter_mut().find(takes) {
            Some(cluster) => {
                cluster.bytes.start = cluster.bytes.start.min(bytes.start);
                cluster.bytes.end = cluster.bytes.end.max(bytes.end);
                cluster.members.push(member);
            }
            None => self.clusters.push(Cluster {
                bytes,
                members: vec![member],
                is_store,
                is_open: true,
            }),
        }
    }

    /// An access may pass those of its stretch. One that does not belong there closes all before it, and starts a new
    /// one.
    fn keep_order(&mut self, bytes: &Bytes, is_store: bool) {
        let belongs = self.stretches.get(&bytes.buffer).is_some_and(|stretch| {
            stretch.first.has_base_of(bytes)
                && !stretch
                    .stored
                    .iter()
                    .any(|stored| stored.may_overlap(bytes))
        });
        if !belongs {
            self.close(|cluster| cluster.bytes.buffer == bytes.buffer);
            self.stretches.remove(&bytes.buffer);
        }
        let stretch = self
            .stretches
            .entry(bytes.buffer)
            .or_insert_with(|| Stretch {
                first: bytes.clone(),
                stored: Vec::new(),
            });
        stretch.stored.extend(is_store.then(|| bytes.clone()));
    }

    fn close(&mut self, must_close: impl Fn(&Cluster) -> bool) {
        for cluster in &mut self.clusters {
            cluster.is_open &= !must_close(cluster);
        }
    }
}
