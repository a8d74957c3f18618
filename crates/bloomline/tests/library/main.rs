//! The library's promises, checked through its public API.
//!
//! Names select tests: `accuracy` measures rates, `process` runs this binary as a child, and `slow`
//! runs only with `--ignored`. Add `--nocapture` to see the measured figures.
#![cfg(feature = "std")]

#[macro_use]
mod kinds;
mod measure;
mod reference;

mod accuracy;
mod accuracy_health;
mod accuracy_layers;
mod accuracy_quick;
mod clocks;
mod collecting;
mod conformance;
mod cuckoo;
mod damage;
mod dynamic;
mod files;
mod golden;
mod guards;
mod iterators;
mod key_encodings;
mod key_settings;
mod key_values;
mod keys;
mod layouts;
mod merging;
mod model;
#[cfg(unix)]
mod process;
mod rotating;
#[cfg(target_os = "linux")]
mod saving;
mod scalable;
mod sizing;
mod sorts;
mod spelling;
mod static_filter;
mod threads;
mod updates;
mod vectors;
mod views;
mod word;
