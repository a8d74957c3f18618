//! With no filter, and with the embedded one.

use crate::server::wait_until;
use crate::support::Site;

#[test]
fn only_the_filter_keeps_absent_ids_from_the_database() {
    let site = Site::new();
    let unguarded = site.start("none");
    assert_eq!(unguarded.queries_for_absent_ids(), 500);
    assert_eq!(unguarded.stat::<u64>("lookups"), 500);
    drop(unguarded);

    let service = site.start("Embedded");
    for id in 0..50 {
        assert_eq!(service.get(id).0, 404);
        service.put_all(id..id + 1);
        service.assert_finds([id]);
    }
    service.assert_guarded();
}

#[test]
fn a_body_is_replaced_and_stays_text() {
    let site = Site::new();
    let service = site.start("embedded");
    service.put_all(7..8);
    let body = "it's \"naïve\"; <b>?1</b>\n";
    assert_eq!(service.request("PUT", "/items/007", body).unwrap().0, 204);
    assert_eq!(service.get(7), (200, body.into()));
    assert_eq!(site.ids(), [7]);
}

#[test]
fn an_id_must_be_a_64_bit_integer() {
    let site = Site::new();
    let service = site.start("embedded");
    for id in ["seven", "7.5", "9223372036854775808"] {
        let (status, message) = service.request("PUT", &format!("/items/{id}"), "").unwrap();
        assert!(status == 400 && message.contains(id), "{status} {message}");
    }
    assert_eq!(site.ids(), [0; 0]);
    for id in [i64::MIN, i64::MAX] {
        assert_eq!(service.put(id), Some(204));
        service.assert_finds([id]);
    }
}

#[test]
fn every_committed_row_is_found_after_kill_9() {
    let site = Site::new();
    let mut service = site.start("embedded");
    for round in 0..3 {
        let acknowledged = service.kill_while_writing(round << 32);
        service = site.start("embedded");
        service.assert_finds(acknowledged);
        service.assert_finds(site.ids());
    }
    service.assert_guarded();
}

#[test]
fn rows_added_without_a_filter_are_found_with_one() {
    let site = Site::new();
    site.start("embedded").put_all(0..10);
    site.start("none").put_all(10..20);
    site.start("embedded").assert_finds(0..20);
}

#[test]
fn the_audit_finds_rows_that_another_program_added() {
    let site = Site::new();
    let service = site.start("embedded");
    site.import(0..300);
    wait_until("the import is noticed", || service.get(0).0 == 200);
    service.assert_guarded();
    service.assert_finds(0..300);
}

#[test]
fn the_filter_grows_while_rows_are_added() {
    let site = Site::new();
    drop(site.start("none"));
    site.import(0..400);
    let service = site.start("embedded");
    assert_eq!(service.stat::<u64>("capacity"), 1000);

    let mut rows = 400;
    wait_until("the filter has grown", || {
        service.put_all(rows..rows + 50);
        rows += 50;
        service.stat::<u64>("capacity") > 2000
    });
    service.assert_finds(0..rows);
    service.assert_guarded();
}

#[test]
fn a_second_instance_is_refused() {
    let site = Site::new();
    let _first = site.start("embedded");
    for filter in ["none", "embedded"] {
        assert!(site.refusal(filter).contains("another instance"));
    }
}

#[test]
fn bad_options_are_named_and_passwords_are_not() {
    let site = Site::new();
    let message = site.refusal("redis:/:hunter2@");
    assert!(message.contains("--filter takes") && !message.contains("hunter2"));
    assert!(!site.database().exists());

    let notes = "These are somebody's notes, and they must survive.";
    std::fs::write(site.database(), notes).unwrap();
    assert!(site.refusal("embedded").contains("not a database"));
    assert_eq!(std::fs::read_to_string(site.database()).unwrap(), notes);
}
