//! The C interface: it turns C's values into the checked filter's keys, and that filter's errors into
//! codes. `include/bloomline.h` is generated from these files, so their doc comments speak C.

#![allow(unsafe_code, non_camel_case_types)]
#![allow(
    clippy::missing_safety_doc,
    reason = "every entry has one contract, which is at the top of the header"
)]

mod reserve;

mod result;

mod pointers;

mod key;

mod batch;

mod handle;

mod filters;

mod single;

mod many;
