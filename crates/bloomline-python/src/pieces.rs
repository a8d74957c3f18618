//! Filters that are built in pieces by many processes, for `bloomline._cluster`.
//!
//! Hashes pass as bytes, eight each. Both classes pickle, so that a task gets the driver's plan.

use bloomline::plumbing::{StaticParts, bytes_mut, insert_into_run};
use bloomline::{Ability, Builder, DynFilter, Plan, Prehashed};
use pyo3::exceptions::{PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};

use crate::error::to_python;
use crate::filter::Filter;
use crate::options;

const BLOCK_BYTES: usize = 64;

/// A blocked or word filter, in which a range of hashes sets the bits of one run of blocks.
#[pyclass(frozen, module = "bloomline._native", name = "_Runs")]
pub struct Runs {
    like: Py<Filter>,
    fpp: f64,
    plan: Plan<DynFilter>,
}

#[pymethods]
impl Runs {
    /// A task is given the size and k that the driver `planned`, as another release may plan another.
    #[new]
    #[pyo3(signature = (like, capacity, fpp, layout=None, planned=None))]
    fn new(
        like: Bound<'_, Filter>,
        capacity: &Bound<'_, PyAny>,
        fpp: f64,
        layout: Option<u32>,
        planned: Option<(u64, u32)>,
    ) -> PyResult<Self> {
        let builder = builder_like(&like, options::capacity(capacity)?, fpp);
        let builder = layout.into_iter().fold(builder, Builder::layout);
        let plan = builder.plan().map_err(to_python)?;
        if !plan.kind().can(Ability::Split) {
            return Err(PyTypeError::new_err(format!(
                "Spark cannot build a {} filter in pieces: use blocked, word or static",
                plan.kind()
            )));
        }
        if planned.is_some_and(|planned| planned != (plan.size_in_bytes(), plan.k())) {
            return Err(PyRuntimeError::new_err(
                "the driver planned another filter: install one release of bloomline on all hosts",
            ));
        }
        let like = like.unbind();
        Ok(Self { like, fpp, plan })
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let Self { like, fpp, plan } = self;
        let planned = (plan.size_in_bytes(), plan.k());
        (like, plan.capacity(), fpp, plan.layout(), planned).into_pyobject(py)
    }

    #[getter]
    fn size_in_bytes(&self) -> u64 {
        self.plan.size_in_bytes()
    }

    /// The first block of the run for hashes from `lowest` to `highest`, and the run's bytes.
    fn build<'py>(
        &self,
        lowest: u64,
        highest: u64,
        packets: &Bound<'py, PyAny>,
    ) -> PyResult<(usize, Bound<'py, PyBytes>)> {
        let blocks = u128::from(self.plan.size_in_bytes()) / BLOCK_BYTES as u128;
        let [first, last] =
            [lowest, highest].map(|hash| ((u128::from(hash) * blocks) >> 64) as usize);
        let run = PyBytes::new_with(packets.py(), (last + 1 - first) * BLOCK_BYTES, |run| {
            packets.try_iter()?.try_for_each(|packet| {
                let hashes = unpack(packet?.extract()?);
                insert_into_run(&self.plan, run, first as u64, &hashes).map_err(to_python)
            })
        })?;
        Ok((first, run))
    }

    /// Takes runs in any order. Neighbours may share a block.
    fn join(&self, runs: &Bound<'_, PyAny>) -> PyResult<Filter> {
        let mut filter = self.plan.build().map_err(to_python)?;
        let bytes = bytes_mut(&mut filter).expect("its kind was checked");
        for run in runs.try_iter()? {
            let (first, run): (usize, Bound<'_, PyBytes>) = run?.extract()?;
            for (byte, set) in bytes[first * BLOCK_BYTES..].iter_mut().zip(run.as_bytes()) {
                *byte |= set;
            }
        }
        if filter.room().is_err() {
            return Err(PyValueError::new_err(format!(
                "the table has far more distinct keys than the capacity of {}, so the filter \
                 would not keep its rate: leave out the capacity, or raise it",
                filter.capacity()
            )));
        }
        Ok(filter.into())
    }
}

/// A static filter, whose parts are solved each on its own.
#[pyclass(frozen, module = "bloomline._native", name = "_Parts")]
pub struct Parts {
    like: Py<Filter>,
    distinct: u64,
    fpp: f64,
    parts: StaticParts,
}

#[pymethods]
impl Parts {
    #[new]
    fn new(like: Bound<'_, Filter>, distinct: u64, fpp: f64) -> PyResult<Self> {
        let parts = StaticParts::new(builder_like(&like, 1, fpp), distinct).map_err(to_python)?;
        Ok(Self {
            like: like.unbind(),
            distinct,
            fpp,
            parts,
        })
    }

    fn __getnewargs__(&self) -> (&Py<Filter>, u64, f64) {
        (&self.like, self.distinct, self.fpp)
    }

    #[getter]
    fn count(&self) -> u64 {
        self.parts.count()
    }

    /// The number of each hash's part, in eight bytes.
    fn parts_of(&self, hashes: &[u8]) -> Vec<u8> {
        let hashes = unpack(hashes).into_iter();
        let parts = hashes.map(|hash| self.parts.part_of(hash));
        parts.flat_map(u64::to_ne_bytes).collect()
    }

    fn build(&self, part: u64, hashes: &[u8]) -> PyResult<Vec<u8>> {
        (self.parts.build_part(part, &unpack(hashes))).map_err(to_python)
    }

    /// Takes the parts in rising order.
    fn join(&self, built: &Bound<'_, PyAny>) -> PyResult<Filter> {
        let like = self.like.bind(built.py()).clone();
        let mut parts = Self::new(like, self.distinct, self.fpp)?.parts;
        for part in built.try_iter()? {
            parts.push(part?.extract()?).map_err(to_python)?;
        }
        let filter = parts.finish().map_err(|_| {
            PyRuntimeError::new_err(
                "the table gave other keys when Spark read it again for a retry: \
                 write it out or checkpoint it, and build from that",
            )
        })?;
        Ok(DynFilter::from(filter).into())
    }
}

/// A builder with the kind, seed and key settings of `like`.
fn builder_like(like: &Bound<'_, Filter>, capacity: u64, fpp: f64) -> Builder<DynFilter> {
    let plan = like.get().plan(like.py());
    let builder = DynFilter::builder(capacity).kind(plan.kind()).fpp(fpp);
    (builder.seed(plan.hasher().seed())).key_settings(plan.hasher().key_settings())
}

fn unpack(packet: &[u8]) -> Vec<Prehashed> {
    let words = packet.as_chunks().0.iter().copied().map(u64::from_ne_bytes);
    words.map(Prehashed).collect()
}
