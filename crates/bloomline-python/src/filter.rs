//! The class `Filter`. The doc comments of its methods are their Python docstrings.

use std::time::{Duration, SystemTime};

use bloomline::{Ability, DynFilter, Error, KeySorts, KeyType, MaybeMapped, Plan};
use pyo3::exceptions::{PyKeyError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyDict, PyMemoryView, PyType};

use crate::arrow::Schema;
use crate::batch::{Batch, Sink};
use crate::error::{at_path, check_room, to_python};
use crate::files::{Edit, to_path};
use crate::key::Hashed;
use crate::locked::{Change, Merge};
use crate::shared::Shared;
use crate::{key, options, source};

/// A Bloom filter for `capacity` distinct keys, at a false-positive probability of `fpp`.
///
/// A key that was added is always found. Keys are str, bytes, bool, numbers, dates, datetimes,
/// uuid.UUID, IP addresses, and tuples of 2 to 12 keys. Threads may share a filter.
///
/// A filter that was first filled from columns raises TypeError when it is asked for keys of another
/// sort, such as "42" where it holds 42, or for another number of columns.
///
/// The options are keywords, and are saved with the filter:
///
/// kind: "blocked" (the default), "word", "compact", "classic", "counting", "cuckoo",
///     "scalable" or "rotating". `from_keys` also builds the read-only "static".
/// layout: 1 makes a blocked filter that merges with those of earlier releases. The default is
///     the faster 2, where that needs at most 3% more memory.
/// seed: from 0 (the default) to 2**64 - 1. For untrusted keys, pass secrets.randbits(64).
/// key_type: "text", "integer", "ip", "uuid" or "hex". A value and its text are then the same key.
/// ignore_case, trim, normalize: make text that differs only in letter case, in the white space
///     around it, or in Unicode composition the same key.
/// quick_integers: a cheaper hash, for integers that no adversary picks.
/// window: a timedelta, for which each key is kept at least. It makes the kind "rotating". The
///     capacity is for the distinct keys of one window.
/// buckets: a rotating filter's generations of keys: 2, or 5 with a window. A key may stay
///     window / (buckets - 1) longer, and each bucket takes memory.
/// clock: "system" (the default), or "events" for the times that `rotate_to` gives.
/// memory_limit: the bytes that a scalable filter may grow to.
#[pyclass(frozen, module = "bloomline")]
pub struct Filter(Shared);

#[pymethods]
impl Filter {
    #[new]
    #[pyo3(signature = (capacity, fpp=0.01, **options))]
    fn new(
        capacity: &Bound<'_, PyAny>,
        fpp: f64,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let builder = options::builder(options::capacity(capacity)?, fpp, options)?;
        let plan = capacity.py().detach(|| builder.plan()).map_err(to_python)?;
        if !plan.kind().can(Ability::Insert) {
            return Err(PyTypeError::new_err(
                "this kind is built from all of its keys at once: use Filter.from_keys",
            ));
        }
        let built = capacity.py().detach(|| plan.build());
        built.map(Self::from).map_err(to_python)
    }

    /// A filter of `keys`, sized for their distinct number.
    ///
    /// It takes the keys that `update` does and the options that `Filter` does. Until it returns
    /// it holds about 9 bytes for each key, or 16 for a static filter.
    #[classmethod]
    #[pyo3(signature = (keys, fpp=0.01, **options))]
    fn from_keys(
        _class: &Bound<'_, PyType>,
        keys: &Bound<'_, PyAny>,
        fpp: f64,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let builder = options::builder(1, fpp, options)?;
        // This also refuses bad options before an iterator is used up.
        let hasher = builder.clone().plan().map_err(to_python)?.hasher();
        let (mut collector, mut sorts) = (builder.collector(), KeySorts::default());
        source::read(keys, &hasher, &mut |_, batch| {
            sorts = sorts.join(batch.sorts).map_err(to_python)?;
            collector.extend(batch.hashes.iter().copied());
            Ok(())
        })?;
        let mut built = keys.py().detach(|| collector.build()).map_err(to_python)?;
        built.declare(sorts).map_err(to_python)?;
        Ok(built.into())
    }

    // Out of line, its answer would pass through memory in halves to PyO3's wrapper, and stall.
    #[inline(always)]
    fn __contains__(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        if let Some(Hashed { hash, sorts }) = key::hash_common(&self.0.hasher, key)
            && let Some(found) = self.0.try_read(
                key.py(),
                #[inline(always)]
                |filter| filter.check(sorts).is_ok().then(|| filter.contains(&hash)),
            )
        {
            return Ok(found);
        }
        self.contains_uncommon(key)
    }

    /// Add one key.
    #[pyo3(signature = (key, /))]
    fn add(&self, key: &Bound<'_, PyAny>) -> PyResult<()> {
        let py = key.py();
        self.with_hash(
            key,
            #[inline(always)]
            |key| {
                self.0.write(
                    py,
                    #[inline(always)]
                    move |filter| filter.try_insert(&key),
                )
            },
        )
    }

    /// Add one key, and return whether it was absent before.
    ///
    /// True is certain. A new key gets False at the false-positive rate. Past the capacity, a new
    /// key raises FilterFullError before that rate is three times `target_fpp`.
    #[pyo3(signature = (key, /))]
    fn add_if_new(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let py = key.py();
        self.with_hash(
            key,
            #[inline(always)]
            |key| match self.0.write(
                py,
                #[inline(always)]
                move |filter| match filter.known_room() {
                    0 => Ok(None),
                    _ => filter.try_insert_if_new(&key).map(Some),
                },
            )? {
                Some(is_new) => Ok(is_new),
                // It must read all of its bits to learn whether there is room.
                None => self.change(py, move |filter| filter.try_insert_if_new(&key)),
            },
        )
        .or_else(|error| {
            let text = refused_text(key, error)?;
            self.change(py, |filter| filter.try_insert_if_new(text))
        })
    }

    /// Undo one `add` in a cuckoo or counting filter. Raise KeyError if the key is absent.
    ///
    /// Remove only keys that you added: removing a false positive can lose other keys.
    #[pyo3(signature = (key, /))]
    fn remove(&self, key: &Bound<'_, PyAny>) -> PyResult<()> {
        let hash = key::hash(&self.0.hasher, key)?;
        let removed = (self.0.write(key.py(), |filter| filter.remove(&hash))).or_else(|error| {
            let text = refused_text(key, error)?;
            self.0.write(key.py(), |filter| filter.remove(text))
        });
        if !removed? {
            return Err(PyKeyError::new_err((key.clone().unbind(),)));
        }
        Ok(())
    }

    /// Remove `keys` from a cuckoo or counting filter, and return a numpy bool array of which went.
    ///
    /// It takes the keys that `update` does. If so many are absent that some of the others are
    /// likely to be false positives, it raises ValueError and removes none.
    #[pyo3(signature = (keys, /))]
    fn remove_many<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.change_at_once(keys, |filter, all, removed| {
            filter.remove_many(&all.hashes, removed)
        })
    }

    /// Add every key of an iterable, a numpy array, a pandas or polars column, or Arrow data.
    ///
    /// Each row of a table is the tuple of its values.
    ///
    /// Nulls are skipped. If a key is refused, those before it stay added. After a FilterFullError
    /// a cuckoo filter has only as many of the first keys as its `health().estimated_keys` rose by.
    #[pyo3(signature = (keys, /))]
    fn update(&self, keys: &Bound<'_, PyAny>) -> PyResult<()> {
        let locked = &*self.0.lease(keys.py());
        source::read(keys, &self.0.hasher, &mut |gil, batch| {
            locked.write(gil, |filter| {
                filter.record(batch.sorts)?;
                filter.try_insert_many(&batch.hashes)
            })
        })
    }

    /// Return a numpy bool array that says which of `keys` may have been added.
    ///
    /// It takes the keys that `update` does. A null gets False.
    #[pyo3(signature = (keys, /))]
    fn contains_many<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let mut answers = Vec::new();
        let locked = &*self.0.lease(keys.py());
        self.read_to_ask(keys, &mut |gil, batch| {
            batch.answer(&mut answers, |found| {
                locked.read(gil, |filter| {
                    filter.check(batch.sorts).map_err(to_python)?;
                    filter.contains_many(&batch.hashes, found);
                    Ok(())
                })
            })
        })?;
        to_array(&keys.py().import("numpy")?, &answers)
    }

    /// Add `keys` in order, and return a numpy bool array that says which were new.
    ///
    /// It takes the keys that `update` does. A null gets False. A new key gets False at the
    /// false-positive rate. It raises FilterFullError where `add_if_new` would. Then, or if a key is
    /// refused, none is added. It holds 8 bytes for each key until it returns.
    #[pyo3(signature = (keys, /))]
    fn add_many_if_new<'py>(&self, keys: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        self.change_at_once(keys, |filter, all, new| {
            filter.record(all.sorts)?;
            if all.spares_text {
                filter.record(KeySorts::TEXT)?;
            }
            filter.try_insert_many_if_new(&all.hashes, new)
        })
    }

    /// For a build on Spark: record that all of its keys came from a table of this Arrow schema.
    /// As in a local build, a filter that got no keys records nothing.
    fn _declare(&self, py: Python<'_>, schema: &Bound<'_, PyAny>) -> PyResult<()> {
        let sorts = Schema::take(schema)?.layout(false)?.sorts().of_column();
        self.change(py, |filter| match filter.is_blank() {
            true => filter.check(sorts),
            false => filter.declare(sorts),
        })
    }

    /// The hashes of the keys that are not null, in eight bytes each, for `bloomline.spark`.
    fn _hashes(&self, keys: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
        let mut bytes = Vec::new();
        source::read(keys, &self.0.hasher, &mut |_, batch| {
            bytes.extend(batch.hashes.iter().flat_map(|hash| hash.0.to_ne_bytes()));
            Ok(())
        })?;
        Ok(bytes)
    }

    fn __or__(&self, py: Python<'_>, other: &Self) -> PyResult<Self> {
        self.merged(py, other, DynFilter::union)
    }

    fn __and__(&self, py: Python<'_>, other: &Self) -> PyResult<Self> {
        self.merged(py, other, |ours, theirs| ours.intersect(theirs))
    }

    fn __ior__(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        self.merge(py, other, DynFilter::union)
    }

    fn __iand__(&self, py: Python<'_>, other: &Self) -> PyResult<()> {
        self.merge(py, other, |ours, theirs| ours.intersect(theirs))
    }

    /// Return an independent filter with the same keys and options.
    fn copy(&self, py: Python<'_>) -> PyResult<Self> {
        let copy = self.inspect(py, DynFilter::try_clone);
        copy.map(Self::from).map_err(to_python)
    }

    /// Forget every key.
    fn clear(&self, py: Python<'_>) -> PyResult<()> {
        self.change(py, |filter| {
            filter.clear();
            Ok(())
        })
    }

    /// Forget the oldest bucket of a rotating filter. One with a window also does so by itself.
    fn rotate(&self, py: Python<'_>) -> PyResult<()> {
        self.inspect(py, DynFilter::rotate).map_err(to_python)
    }

    /// Give a filter with a window the time of an event, as a datetime with a zone.
    ///
    /// Call it before you add that event's key. From then on the filter follows these times, and
    /// never the system's clock. A time in the past rotates nothing.
    #[pyo3(signature = (time, /))]
    fn rotate_to(&self, py: Python<'_>, time: SystemTime) -> PyResult<()> {
        (self.0.read(py, |filter| filter.rotate_to(time))).map_err(to_python)
    }

    /// Return how full the filter is and what rate it gives now. This reads all of its bits.
    fn health<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let health = self.inspect(py, DynFilter::health);
        let fields = PyDict::new(py);
        fields.set_item("estimated_keys", health.estimated_keys)?;
        fields.set_item("fpp", health.fpp)?;
        fields.set_item("fill_ratio", health.fill_ratio)?;
        fields.set_item("over_capacity", health.over_capacity)?;
        fields.set_item("saturated", health.saturated)?;
        fields.set_item("uneven", health.uneven)?;
        py.import("bloomline._health")?
            .call_method("Health", (), Some(&fields))
    }

    /// Write the filter to `path` atomically, in the format that Rust and the command read.
    ///
    /// It raises FileExistsError rather than replace a file that is not a filter, or replace one
    /// that holds keys by a filter that was never given any.
    fn save(&self, path: &Bound<'_, PyAny>) -> PyResult<()> {
        let (py, path) = (path.py(), to_path(path)?);
        let saved = self.inspect(py, |filter| filter.save(&path));
        saved.map_err(|error| at_path(error, &path))
    }

    /// Read a file that Python, Rust or the command saved. Raise ValueError if it is damaged.
    ///
    /// With mmap=True the filter is read-only, and all processes that map the file share one copy.
    /// Replace such a file only by a rename, as `save` and `mv` do: writing into it, as `cp` does,
    /// changes answers or crashes the readers. A rotating filter is loaded, not mapped. With
    /// verify=False as well, it opens at once, and damage to the bits goes unseen.
    #[classmethod]
    #[allow(unsafe_code)]
    #[pyo3(signature = (path, *, mmap=false, verify=true))]
    fn load(
        _class: &Bound<'_, PyType>,
        path: &Bound<'_, PyAny>,
        mmap: bool,
        verify: bool,
    ) -> PyResult<Self> {
        let (py, path) = (path.py(), to_path(path)?);
        let loaded = match (mmap, verify) {
            // SAFETY: as with Python's `mmap`, the caller must not write into the file.
            (true, _) => py.detach(|| unsafe { MaybeMapped::map(&path, verify) }),
            (false, true) => py.detach(|| DynFilter::load(&path)).map(Into::into),
            (false, false) => return Err(PyValueError::new_err("verify=False needs mmap=True")),
        };
        let filter = loaded.map_err(|error| at_path(error, &path))?;
        Ok(Self(Shared::new(filter)))
    }

    /// Change a saved filter: `with Filter.edit(path) as f:`. It is saved unless the block raises.
    ///
    /// It waits for the lock that the command and other edits take, and holds it for the block, so
    /// they lose none of each other's keys. Readers do not wait.
    #[classmethod]
    fn edit(class: &Bound<'_, PyType>, path: &Bound<'_, PyAny>) -> PyResult<Edit> {
        Edit::new(class.clone().unbind(), &to_path(path)?)
    }

    /// Return the bytes that `save` would write.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let bytes = self.inspect(py, |filter| {
            // They are held twice: here, and as Python's.
            check_room(filter.size_in_bytes().saturating_mul(2)).map(|()| filter.to_bytes())
        })?;
        Ok(PyBytes::new(py, &bytes))
    }

    /// Read what `to_bytes` returned. Raise ValueError if it is damaged.
    #[classmethod]
    fn from_bytes(_class: &Bound<'_, PyType>, data: &Bound<'_, PyAny>) -> PyResult<Self> {
        let unchanging = match data.cast::<PyBytes>() {
            Ok(bytes) => bytes.clone(),
            Err(_) => PyMemoryView::from(data)?
                .call_method0("tobytes")?
                .cast_into()?,
        };
        let bytes = unchanging.as_bytes();
        let loaded = data.py().detach(|| DynFilter::from_bytes(bytes));
        loaded.map(Self::from).map_err(to_python)
    }

    /// Stored pickles name `bloomline.Filter.from_bytes`, and hold the file format.
    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((
            py.get_type::<Self>().getattr("from_bytes")?,
            (self.to_bytes(py)?,),
        ))
    }

    /// The name of its kind, such as "blocked".
    #[getter]
    fn kind(&self, py: Python<'_>) -> String {
        self.0.read(py, DynFilter::kind).to_string()
    }

    /// The distinct keys that it holds at its rate: before it next grows if it is scalable, and in
    /// each bucket if it rotates.
    #[getter]
    fn capacity(&self, py: Python<'_>) -> u64 {
        self.0.read(py, DynFilter::capacity)
    }

    /// The false-positive probability at capacity, which is at most the one asked for.
    #[getter]
    fn target_fpp(&self, py: Python<'_>) -> f64 {
        self.0.read(py, DynFilter::target_fpp)
    }

    /// The memory that its bits take.
    #[getter]
    fn size_in_bytes(&self, py: Python<'_>) -> usize {
        self.0.read(py, DynFilter::size_in_bytes)
    }

    /// How long it keeps a key at least, or None.
    #[getter]
    fn window(&self, py: Python<'_>) -> Option<Duration> {
        self.0.read(py, DynFilter::window)
    }

    /// How many buckets it has if it rotates, or None.
    #[getter]
    fn buckets(&self, py: Python<'_>) -> Option<u32> {
        self.0.read(py, DynFilter::buckets)
    }

    /// Whose time its window is in: "system" or "events", or None. Assign to it to change clocks.
    #[getter]
    fn clock(&self, py: Python<'_>) -> Option<String> {
        Some(self.inspect(py, DynFilter::clock)?.to_string())
    }

    #[setter]
    fn set_clock(&self, py: Python<'_>, clock: &str) -> PyResult<()> {
        self.change(py, |filter| filter.set_clock(clock.parse()?))
    }

    /// Where a key's bits go: 1, or in a blocked filter 1 or 2.
    #[getter]
    fn layout(&self, py: Python<'_>) -> u32 {
        self.0.read(py, DynFilter::layout)
    }

    /// The seed of its hash.
    #[getter]
    fn seed(&self) -> u64 {
        self.0.hasher.seed()
    }

    /// What its keys were declared to be, such as "integer", or None.
    #[getter]
    fn key_type(&self) -> Option<String> {
        let key_type = self.0.hasher.key_settings().key_type;
        (key_type != KeyType::Unspecified).then(|| key_type.to_string())
    }

    /// The names of the key settings that are on.
    #[getter]
    fn _flags(&self) -> Vec<&'static str> {
        let flags = self.0.hasher.key_settings().flags();
        Vec::from_iter(flags.filter_map(|(name, is_on)| is_on.then_some(name)))
    }

    /// Leaves out the seed, which may be a secret.
    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let fpp = self
            .target_fpp(py)
            .into_pyobject(py)?
            .call_method1("__format__", (".3g",))?;
        let key_type = self.key_type().map(|name| format!(", key_type='{name}'"));
        let flags = self
            ._flags()
            .into_iter()
            .map(|name| format!(", {name}=True"));
        let window = self.window(py).zip(self.buckets(py)).zip(self.clock(py));
        let window = window.map(|((window, buckets), clock)| {
            let seconds = window.as_secs_f64();
            format!(", window=timedelta(seconds={seconds}), buckets={buckets}, clock='{clock}'")
        });
        Ok(format!(
            "<bloomline.Filter kind='{}', capacity={}, target_fpp={fpp}, size_in_bytes={}{}>",
            self.kind(py),
            self.capacity(py),
            self.size_in_bytes(py),
            String::from_iter(key_type.into_iter().chain(flags).chain(window)),
        ))
    }
}

impl Filter {
    pub fn plan(&self, py: Python<'_>) -> Plan<DynFilter> {
        self.0.read(py, DynFilter::plan)
    }

    #[inline(never)]
    fn contains_uncommon(&self, key: &Bound<'_, PyAny>) -> PyResult<bool> {
        let (py, hashed) = (key.py(), key::hash(&self.0.hasher, key)?);
        (self.0.read(py, |filter| filter.try_contains(&hashed))).or_else(|error| {
            let text = refused_text(key, to_python(error))?;
            (self.0.read(py, |filter| filter.try_contains(text))).map_err(to_python)
        })
    }

    /// Compiles `work` apart for common keys. Their sorts then stay out of memory, where they would
    /// stall each call until the last one's cache miss is over.
    #[inline(always)]
    fn with_hash<T>(
        &self,
        key: &Bound<'_, PyAny>,
        work: impl FnOnce(Hashed) -> PyResult<T>,
    ) -> PyResult<T> {
        match key::hash_common(&self.0.hasher, key) {
            Some(hashed) => work(hashed),
            None => work(key::hash(&self.0.hasher, key)?),
        }
    }

    /// For long work, which lets other threads run.
    fn inspect<T: Send>(&self, py: Python<'_>, work: impl FnOnce(&DynFilter) -> T + Send) -> T {
        self.0.detach(py, |locked| locked.read(None, work))
    }

    /// As [`inspect`](Self::inspect).
    fn change<T: Send>(&self, py: Python<'_>, work: impl Change<T>) -> PyResult<T> {
        self.0.detach(py, |locked| locked.write(None, work))
    }

    fn read_to_ask(&self, keys: &Bound<'_, PyAny>, sink: &mut Sink<'_>) -> PyResult<()> {
        let refuses_text = (self.0).read(keys.py(), |filter| filter.check(KeySorts::TEXT).is_err());
        source::read_to_ask(keys, &self.0.hasher, refuses_text, sink)
    }

    /// Reads all of `keys` before `work` sees any, so that a bad key or Ctrl-C changes nothing. A key
    /// that went in without its answer would pass for a repeat when the caller tried again.
    fn change_at_once<'py>(
        &self,
        keys: &Bound<'py, PyAny>,
        work: fn(&mut DynFilter, &Batch, &mut [bool]) -> Result<(), Error>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let numpy = keys.py().import("numpy")?;
        let (mut all, mut answers) = (Batch::default(), Vec::new());
        self.read_to_ask(keys, &mut |_, batch| all.append(batch))?;
        all.answer(&mut answers, |given| {
            self.change(keys.py(), |filter| {
                filter.check(all.sorts)?;
                work(filter, &all, given)
            })
        })?;
        drop(all);
        to_array(&numpy, &answers)
    }

    fn merge(&self, py: Python<'_>, other: &Self, merge: Merge) -> PyResult<()> {
        let theirs = &*other.0.lease(py);
        self.0.detach(py, |ours| ours.merge(theirs, merge))
    }

    fn merged(&self, py: Python<'_>, other: &Self, merge: Merge) -> PyResult<Self> {
        let copy = self.copy(py)?;
        copy.merge(py, other, merge)?;
        Ok(copy)
    }
}

impl From<DynFilter> for Filter {
    fn from(filter: DynFilter) -> Self {
        Self(Shared::new(filter.into()))
    }
}

/// The text of a key that was refused for its sort. Given that, and not a hash, the filter answers
/// unless it spells a value.
#[cold]
fn refused_text<'a>(key: &'a Bound<'_, PyAny>, error: PyErr) -> PyResult<&'a str> {
    match key.extract() {
        Ok(text) if error.is_instance_of::<PyTypeError>(key.py()) => Ok(text),
        _ => Err(error),
    }
}

fn to_array<'py>(numpy: &Bound<'py, PyModule>, answers: &[bool]) -> PyResult<Bound<'py, PyAny>> {
    let bytes = PyByteArray::new_with(numpy.py(), answers.len(), |bytes| {
        for (byte, &answer) in bytes.iter_mut().zip(answers) {
            *byte = answer.into();
        }
        Ok(())
    })?;
    numpy.call_method1("frombuffer", (bytes, "bool"))
}
