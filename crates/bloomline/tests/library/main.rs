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
mod collecting;
mod conformance;
mod damage;
mod dynamic;
mod files;
mod golden;
mod iterators;
mod keys;
mod merging;
mod model;
#[cfg(unix)]
mod process;
mod rotating;
mod scalable;
mod sizing;
mod threads;
mod updates;
mod views;
