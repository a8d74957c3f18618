//! Boost.Bloom, loaded at run time from the library that `scripts/fetch-boost` builds.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::{path::Path, ptr::NonNull, sync::OnceLock};

use anyhow::{Context, Result, ensure};
use libloading::Library;

use super::{Built, Call, Facts, Size, Spec, Subject};
use crate::keys::Keys;

const LIBRARY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/boost/adapter.so");

/// A layout is worth timing if it takes at most this much more memory than the thriftiest,
const MEMORY_ALLOWANCE: f64 = 1.3;
/// or, where memory is fixed, has at most this many times the lowest FPP.
const FPP_ALLOWANCE: f64 = 2.0;

// These mirror the types in boost/adapter.cpp.
#[repr(C)]
struct Api {
    build: *const c_char,
    layouts: *const Layout,
    layout_count: usize,
    hashes_by_default: extern "C" fn() -> bool,
    insert: unsafe extern "C" fn(Handle, &Batch),
    contains: unsafe extern "C" fn(Handle, &Batch, *mut bool),
    clear: unsafe extern "C" fn(Handle),
    bits: unsafe extern "C" fn(Handle) -> usize,
    destroy: unsafe extern "C" fn(Handle),
}

#[repr(C)]
struct Layout {
    name: *const c_char,
    k: u32,
    bits_for: extern "C" fn(usize, f64) -> usize,
    fpp_for: extern "C" fn(usize, usize) -> f64,
    create: extern "C" fn(usize) -> Option<Handle>,
}

#[repr(C)]
struct Batch {
    keys: *const c_void,
    count: usize,
    call: BoostCall,
    text: bool,
}

#[repr(C)]
enum BoostCall {
    Single,
    Bulk,
    Chained,
}

#[repr(C)]
struct Text {
    start: *const u8,
    len: usize,
}

// Boost reads our `&[u8]` keys as `Text`s. Rust does not promise that layout, so it is checked.
// SAFETY: the compiler refuses a different size, or a pointer where the length should be.
const _: () = assert!(unsafe { std::mem::transmute::<&[u8], Text>(b"a key") }.len == 5);

type Handle = NonNull<c_void>;

// SAFETY: it points only to constants.
unsafe impl Sync for Api {}

static API: OnceLock<&Api> = OnceLock::new();

/// Loads Boost and says how it was compiled, or gives `None` if it has not been built.
pub fn load() -> Result<Option<String>> {
    if !Path::new(LIBRARY).exists() {
        return Ok(None);
    }
    let api = open().context("cannot use Boost.Bloom: run scripts/fetch-boost again")?;
    API.get_or_init(|| api);
    Ok(Some(text(api.build).replace('_', ".")))
}

fn open() -> Result<&'static Api> {
    // SAFETY: the library is our own, its symbol is an `Api`, and it is never unloaded.
    let api: &Api = unsafe {
        let library = Box::leak(Box::new(Library::new(LIBRARY)?));
        &**library.get::<*const Api>(b"boost_bloom_api_2")?
    };
    ensure!(
        (api.hashes_by_default)(),
        "the hash in benches/boost/adapter.cpp is not this Boost's default"
    );
    Ok(api)
}

fn text(constant: *const c_char) -> String {
    // SAFETY: the library's strings are literals.
    unsafe { CStr::from_ptr(constant) }
        .to_string_lossy()
        .into_owned()
}

impl Api {
    fn layouts(&self) -> &[Layout] {
        // SAFETY: the library gives a constant array and its length.
        unsafe { std::slice::from_raw_parts(self.layouts, self.layout_count) }
    }
}

impl Layout {
    fn bits(&self, spec: &Spec) -> usize {
        match spec.size {
            Size::Fpp(fpp) => (self.bits_for)(spec.capacity as usize, fpp),
            Size::BitsPerKey(bits) => (bits * spec.capacity as f64) as usize,
        }
    }
}

pub(super) fn layouts(spec: &Spec) -> Vec<usize> {
    let cost = |layout: &Layout| match spec.size {
        Size::Fpp(_) => layout.bits(spec) as f64,
        Size::BitsPerKey(_) => (layout.fpp_for)(spec.capacity as usize, layout.bits(spec)),
    };
    let allowance = match spec.size {
        Size::Fpp(_) => MEMORY_ALLOWANCE,
        Size::BitsPerKey(_) => FPP_ALLOWANCE,
    };
    let all = API.get().map_or(&[][..], |api| api.layouts());
    let mut costs: Vec<_> = all.iter().map(cost).enumerate().collect();
    costs.sort_by(|a, b| a.1.total_cmp(&b.1));
    // A vector sets eight bits, and one more vector than the FPP calls for only costs time.
    let most_k = match spec.size {
        Size::Fpp(fpp) => (-fpp.log2() as u32 + 1).next_multiple_of(8),
        Size::BitsPerKey(_) => u32::MAX,
    };
    let affordable = costs
        .iter()
        .filter(|&&(layout, cost)| cost <= costs[0].1 * allowance && all[layout].k <= most_k);
    affordable.map(|&(layout, _)| layout).collect()
}

pub(super) fn build(spec: &Spec) -> Built {
    let Some(&api) = API.get() else {
        return Ok(None);
    };
    let layout = &api.layouts()[spec.layout];
    let handle = (layout.create)(layout.bits(spec));
    let handle = handle.context("not enough memory for Boost.Bloom")?;
    Ok(Some(Box::new(Boost {
        api,
        layout,
        handle,
    })))
}

/// Owns `handle`, which `layout` made.
struct Boost {
    api: &'static Api,
    layout: &'static Layout,
    handle: Handle,
}

// SAFETY: a Boost filter is plain memory, tied to no thread.
unsafe impl Send for Boost {}
// SAFETY: `&self` reaches only its const member functions.
unsafe impl Sync for Boost {}

impl Batch {
    fn new(keys: Keys, call: Call) -> Self {
        let (keys, count, text) = match keys {
            Keys::Integers(keys) => (keys.as_ptr().cast(), keys.len(), false),
            Keys::Texts(keys) => (keys.as_ptr().cast(), keys.len(), true),
        };
        let call = match call {
            Call::Single => BoostCall::Single,
            Call::Batch => BoostCall::Bulk,
            Call::Chained if !text => BoostCall::Chained,
            _ => unreachable!("Boost is not timed with {call:?} on these keys"),
        };
        Self {
            keys,
            count,
            call,
            text,
        }
    }
}

impl Subject for Boost {
    fn insert(&mut self, keys: Keys, call: Call) {
        // SAFETY: the handle is live and ours alone, and the keys outlive the call.
        unsafe { (self.api.insert)(self.handle, &Batch::new(keys, call)) }
    }

    fn contains(&self, keys: Keys, call: Call, answers: &mut [bool]) {
        let batch = Batch::new(keys, call);
        assert_eq!(batch.count, answers.len());
        // SAFETY: the handle is live, the keys outlive the call, and each has room for an answer.
        unsafe { (self.api.contains)(self.handle, &batch, answers.as_mut_ptr()) }
    }

    fn clear(&mut self) {
        // SAFETY: the handle is live and ours alone.
        unsafe { (self.api.clear)(self.handle) }
    }

    fn facts(&self) -> Facts {
        // SAFETY: the handle is live.
        let bits = unsafe { (self.api.bits)(self.handle) };
        Facts {
            layout: text(self.layout.name),
            ..Facts::of_bits(bits as u64, self.layout.k).with_batches()
        }
    }
}

impl Drop for Boost {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and is not used again.
        unsafe { (self.api.destroy)(self.handle) }
    }
}
