//! Filters that are read in place.

use std::sync::Arc;

use bloomline::{BlockedFilter, BlockedView, DynFilter, FilterKind, Kernel, View};

use crate::kinds::{answers, assert_refused, has_all};

fn filter() -> BlockedFilter {
    let mut filter = BlockedFilter::builder(1000).seed(5).build().unwrap();
    filter.extend(0..1000);
    filter
}

#[test]
fn a_view_answers_as_the_filter_does_at_every_alignment() {
    let (filter, bytes) = (filter(), filter().to_bytes());
    for offset in 0..64 {
        // Boxed, so that a memory checker sees any read past the end.
        let file: Box<[u8]> = [&vec![0; offset], &bytes[..]].concat().into();
        let view = BlockedView::from_bytes(&file[offset..]).unwrap();
        assert_eq!(view.as_bytes().as_ptr(), file[offset + 128..].as_ptr());
        assert_eq!(answers(&view, 0..3000), answers(&filter, 0..3000));
        assert!((0..3000).all(|key| view.contains(&key) == filter.contains(&key)));
        assert!(*view == filter && view.to_bytes() == bytes && view.kernel() == Kernel::detect());
    }
}

#[test]
fn every_kind_but_the_rotating_has_a_view() {
    use FilterKind::*;
    for kind in [
        Blocked, Word, Classic, Compact, Counting, Scalable, Rotating,
    ] {
        let mut filter = DynFilter::new(kind, 100, 0.01).unwrap();
        filter.try_insert_many(&Vec::from_iter(0..500)).unwrap();
        let file = [&[0], &filter.to_bytes()[..]].concat();
        match View::<DynFilter>::from_bytes(&file[1..]) {
            Ok(view) => {
                assert!(kind != Rotating && answers(&view, 0..2000) == answers(&filter, 0..2000))
            }
            refusal => assert_refused(refusal, "a rotating filter cannot be read in place"),
        }
    }
}

#[test]
fn damage_is_found_at_once_or_by_verify() {
    let sound = filter().to_bytes();
    for index in 0..sound.len() {
        let mut bytes = sound.clone();
        bytes[index] ^= 4;
        let expected = BlockedFilter::from_bytes(&bytes).unwrap_err().to_string();
        assert_refused(BlockedView::from_bytes(&bytes), &expected);
        let unverified = BlockedView::from_bytes_unverified(&bytes);
        assert_eq!(unverified.is_ok(), index >= 128);
        assert_refused(unverified.and_then(|view| view.verify()), &expected);
        assert_refused(
            BlockedView::from_bytes_unverified(&sound[..index]),
            "truncated",
        );
    }
}

#[test]
fn a_view_keeps_its_owner_and_a_copy_outlives_both() {
    let file: Arc<[u8]> = [b"rows", &filter().to_bytes()[..], b"tail"].concat().into();
    let footer = 4..file.len() - 4;
    assert_refused(
        BlockedView::from_owner(file.clone(), 4..file.len() + 1),
        "truncated",
    );
    assert_refused(BlockedView::from_owner(file.clone(), 4..), "4 stray bytes");

    let weak = Arc::downgrade(&file);
    let view = BlockedView::from_owner(file, footer).unwrap();
    let mut copy = std::thread::spawn(move || has_all(&view, 0..1000).then(|| view.clone()))
        .join()
        .unwrap()
        .unwrap();
    assert!(weak.upgrade().is_none());
    copy.insert(&1000);
    assert!(has_all(&copy, 0..1001));
}

#[test]
fn an_owner_may_hold_its_bytes_inline() {
    let bytes: [u8; 196] = BlockedFilter::from_keys(["ada"], 0.01)
        .unwrap()
        .to_bytes()
        .try_into()
        .unwrap();
    let moved = Box::new(BlockedView::from_owner(bytes, ..).unwrap());
    assert!(moved.contains("ada") && moved.verify().is_ok());
}
