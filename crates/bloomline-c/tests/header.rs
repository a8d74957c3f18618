//! What C cannot test: that the header is current, and that a panic stops at the boundary.

#![allow(unsafe_code, non_camel_case_types)]

use std::ffi::CStr;
use std::path::Path;
use std::{env, fs};

#[allow(dead_code)]
#[path = "../src/result.rs"]
mod result;

#[test]
fn the_header_is_what_the_source_gives() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config);
    let bindings = builder.with_src(root.join("src/lib.rs")).generate();
    let (mut header, path) = (Vec::new(), root.join("include/bloomline.h"));
    bindings.unwrap().write(&mut header);
    if env::var_os("BLOOMLINE_WRITE_HEADER").is_some() {
        fs::write(&path, &header).unwrap();
    }
    assert!(
        fs::read(path).unwrap() == header,
        "bloomline.h is stale: run this test with BLOOMLINE_WRITE_HEADER=1"
    );
}

#[test]
fn a_panic_is_a_failure_and_not_absent() {
    let found = result::answer(|| panic!("at {}", std::hint::black_box(7)));
    assert_eq!(found, result::bloomline_answer::BLOOMLINE_UNKNOWN);
    // SAFETY: the message ends in a NUL, and lasts until the next failure.
    let message = unsafe { CStr::from_ptr(result::bloomline_error_message()) };
    assert_eq!(message, c"a bug in bloomline: at 7");
    let code = result::run(|| panic!("again"));
    assert_eq!(code, result::bloomline_result::BLOOMLINE_INTERNAL);
}
