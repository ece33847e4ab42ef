//! `Error::Full` asks for enough, and every back end leaves a list or a pool in the same state.

use vitric::grid::{Grid, List, PagedField};
use vitric::{Device, Error, kernel};

use crate::harness::{Outcome, each_backend, each_backend_but_fragment};

/// What was needed, and the capacity.
#[track_caller]
fn full(gpu: &Device, launched: Outcome) -> (usize, usize) {
    match launched.and_then(|()| gpu.sync()) {
        Err(Error::Full {
            needed, capacity, ..
        }) => (needed, capacity),
        other => panic!("{other:?}"),
    }
}

#[test]
fn ordered_loops_ask_for_all_that_they_push() {
    #[kernel]
    fn count_up(n: u32, list: &mut List<u32>) {
        list.clear();
        #[serial]
        for i in 0..n {
            list.push(i);
        }
        let mut left = n;
        while left > 0 {
            list.push(left);
            left /= 2;
            if left == 1 {
                return;
            }
        }
    }
    each_backend(|gpu| {
        let mut list = List::with_capacity(gpu, 3)?;
        assert_eq!(full(gpu, count_up(gpu, 64, &mut list)), (70, 3));
        assert_eq!((list.len(), list.to_vec()?), (3, vec![0, 1, 2]));
        assert_eq!(list.as_slice(), [0, 1, 2]);
        list.grow_to(0)?;
        count_up(gpu, 64, &mut list)?;
        assert_eq!((list.len(), list.capacity()), (70, 70));
        Ok(())
    });
}

#[test]
fn of_two_lists_the_error_names_the_first_argument() {
    #[kernel]
    fn push_to_both(first: &mut List<u32>, second: &mut List<u32>) {
        #[serial]
        for _ in 0..3 {
            for i in 0..10 {
                second.push(i);
                second.push(i);
                first.push(i);
            }
        }
    }
    each_backend_but_fragment(|gpu| {
        let (mut first, mut second) = (List::with_capacity(gpu, 2)?, List::with_capacity(gpu, 2)?);
        assert_eq!(
            full(gpu, push_to_both(gpu, &mut first, &mut second)),
            (30, 2)
        );
        second.grow_to(0)?;
        assert_eq!((first.len(), second.len(), second.capacity()), (2, 2, 60));
        Ok(())
    });
}

#[test]
fn a_kernel_stops_where_it_reads_a_list_that_has_lost_elements() {
    #[kernel]
    fn rounds(reads: bool, list: &mut List<u32>, lens: &mut [u32]) {
        #[serial]
        for (round, len) in [2, 5, 9, 1].into_iter().enumerate() {
            list.clear();
            #[serial]
            for i in 0..len {
                list.push(len + i);
            }
            if reads {
                lens[round] = list.len() as u32;
            }
        }
    }
    each_backend(|gpu| {
        let (mut list, mut lens) = (List::with_capacity(gpu, 3)?, gpu.zeros(4)?);
        assert_eq!(full(gpu, rounds(gpu, true, &mut list, &mut lens)), (5, 3));
        assert_eq!(list.to_vec()?, [5, 6, 7]);
        rounds(gpu, false, &mut list, &mut lens)?;
        assert_eq!(list.to_vec()?, [1]);
        Ok(())
    });
}

#[test]
fn an_ordered_loop_asks_for_all_its_blocks_and_keeps_the_oldest() {
    #[kernel]
    fn stride(field: &mut PagedField<u32, 1>) {
        #[serial]
        for block in 1..20 {
            field[[256 * block]] = field[[256 * (block - 1)]] + 1;
        }
        for block in 20..30 {
            field[[256 * block]] = 7;
        }
    }
    each_backend_but_fragment(|gpu| {
        let mut field = PagedField::with_capacity(gpu, Grid::new([256 * 100]), 3)?;
        field[[256 * 99]] = 9;
        assert_eq!(full(gpu, stride(gpu, &mut field)), (30, 3));
        let kept = [([256], 1), ([512], 2), ([768], 3), ([256 * 99], 9)];
        assert_eq!((field.usage()?.blocks, field.to_vec()?), (30, kept.into()));
        assert_eq!(full(gpu, stride(gpu, &mut field)), (30, 3));
        field.grow_to(0)?;
        stride(gpu, &mut field)?;
        assert_eq!((field.usage()?.cells, field[[256 * 19]]), (30, 19));
        Ok(())
    });
}

#[test]
fn a_lost_cell_cannot_keep_a_loop_going() {
    #[kernel]
    fn count_in_place(field: &mut PagedField<u32, 1>) {
        #[serial]
        for block in 0..9 {
            while field[[256 * block]] < 3 {
                field[[256 * block]] += 1;
            }
        }
    }
    each_backend_but_fragment(|gpu| {
        let mut field = PagedField::with_capacity(gpu, Grid::new([256 * 100]), 2)?;
        assert!(full(gpu, count_in_place(gpu, &mut field)).0 > 2);
        Ok(())
    });
}
