//! Finds the narrow stores with which a row of iterations covers a stretch of bytes without a gap.

use super::clusters::WIDEST;
use crate::analysis::addresses::{Bytes, Locator, within_word};
use crate::analysis::axes::Axes;
use crate::analysis::placement::Placement;
use crate::diagnostic::Span;
use crate::ir::{For, Kind, Poly, Program, Statement, Value};

/// Bytes that a row stores without a gap.
pub struct Stream {
    /// The address of the lowest that its first iteration stores, and how far the next one's are from that.
    pub start: Poly,
    pub step: i128,
    pub span: Span,
}

impl Stream {
    /// The fewest iterations that store whole words.
    pub fn period(&self) -> u32 {
        4 >> self.step.trailing_zeros().min(2)
    }
}

struct Store {
    bytes: Bytes,
    span: Span,
}

/// The loop's streams that are not whole words already, from the longest period, and the axes that they go by: the
/// first runs along a row, and a second across the rows. A loop that stores one unbroken stretch is a single row.
pub fn find(
    program: &mut Program,
    placement: &mut Placement,
    repeat: &For,
) -> Option<(Vec<Stream>, Axes)> {
    let mut stores = narrow_stores(program, &repeat.body);
    if stores.is_empty() {
        return None;
    }
    let values = &mut program.values;
    let axes = Axes::of(values, repeat);
    let goes_by_rows = (stores.iter().flat_map(|store| store.bytes.base.atoms()))
        .any(|atom| atom == axes[0].coordinate);
    let axes = axes.at_most(values, if goes_by_rows { 2 } else { 1 });

    stores.sort_by_key(|Store { bytes, .. }| (bytes.buffer, bytes.base.clone(), bytes.start));
    let adjoins = |lower: &Store, upper: &Store| {
        lower.bytes.has_base_of(&upper.bytes) && lower.bytes.end == upper.bytes.start
    };
    let row = axes.get(1).map(|axis| axis.coordinate);
    let mut is_known = |atom: Value| Some(atom) == row || !placement.is_on_device(values, atom);
    let mut streams = Vec::from_iter(
        stores
            .chunk_by(adjoins)
            .filter_map(|adjoining| stream(adjoining, axes[0].coordinate))
            .filter(|stream| stream.start.atoms().all(&mut is_known)),
    );
    streams.sort_by_key(|stream| std::cmp::Reverse(stream.period()));
    (!streams.is_empty()).then_some((streams, axes))
}

/// Those that every iteration makes, if it has no jump.
fn narrow_stores(program: &mut Program, body: &[Statement]) -> Vec<Store> {
    let mut locator = Locator::default();
    let mut stores = Vec::new();
    for &Statement { ref kind, span } in body {
        if let Kind::Store(place, _) = kind
            && let Some(bytes) = locator.locate(program, place)
            && bytes.is_narrow
        {
            stores.push(Store { bytes, span });
        }
    }
    stores
}

/// If these stores of one iteration cover all the bytes between those of its two neighbours.
fn stream(adjoining: &[Store], column: Value) -> Option<Stream> {
    let Store { bytes, span } = adjoining.first()?;
    let len = adjoining.last()?.bytes.end - bytes.start;
    let (step, start) = bytes.base.split(column);
    let step = step.as_constant()?;
    let is_aligned = within_word(&bytes.base).as_constant().is_some();
    (step.abs() == len && 4 * len <= WIDEST && !is_aligned).then(|| Stream {
        start: start + bytes.start,
        step,
        span: *span,
    })
}
