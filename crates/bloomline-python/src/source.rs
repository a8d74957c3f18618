//! From whatever a batch call was given to batches of hashes.

use std::time::{Duration, Instant};

use bloomline::KeyHasher;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};

use crate::arrow::{Array, Schema, Stream};
use crate::batch::{Batch, ROWS, Sink};
use crate::column::{Column, Integers, Values};
use crate::{key, list};

/// Taking the GIL to look for Ctrl-C can cost a busy interpreter's 5 ms turn, so it is done seldom.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Hands `sink` all of `keys`, in order.
pub fn read(keys: &Bound<'_, PyAny>, hasher: &KeyHasher, sink: &mut Sink<'_>) -> PyResult<()> {
    static PARTS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

    let mut reader = Reader {
        hasher,
        sink,
        batch: Batch::default(),
        signals_seen: Instant::now(),
    };
    if keys.is_exact_instance_of::<PyList>() {
        return reader.objects(keys);
    }
    let py = keys.py();
    for part in PARTS
        .import(py, "bloomline._sources", "parts")?
        .call1((keys,))?
        .try_iter()?
    {
        let part = part?.cast_into::<PyTuple>()?;
        let content = part.get_item(1)?;
        match part.get_item(0)?.extract()? {
            "integers" => reader.integers(&content)?,
            "arrow array" => reader.arrow_array(&content)?,
            "arrow stream" => reader.arrow_stream(&content)?,
            _ => reader.objects(&content)?,
        }
    }
    Ok(())
}

struct Reader<'a, 'sink> {
    hasher: &'a KeyHasher,
    sink: &'a mut Sink<'sink>,
    batch: Batch,
    signals_seen: Instant,
}

impl Reader<'_, '_> {
    fn objects(&mut self, keys: &Bound<'_, PyAny>) -> PyResult<()> {
        self.batch.clear();
        let outcome = match keys.cast_exact::<PyList>() {
            Ok(list) => self.list(list),
            Err(_) => keys.try_iter()?.try_for_each(|key| self.object(&key?)),
        };
        // As in a set, the keys before a bad one go in. An iterator could not give them again.
        let flushed = self.flush(keys.py());
        outcome.and(flushed)
    }

    fn list(&mut self, list: &Bound<'_, PyList>) -> PyResult<()> {
        let mut start = 0;
        while start < list.len() {
            list::hash_rows(self.hasher, list, start, &mut self.batch)?;
            start += self.batch.rows();
            self.flush(list.py())?;
            list.py().check_signals()?;
        }
        Ok(())
    }

    #[inline(always)]
    fn object(&mut self, key: &Bound<'_, PyAny>) -> PyResult<()> {
        self.batch.push(key::hash_unless_null(self.hasher, key)?);
        if self.batch.rows() == ROWS {
            self.flush(key.py())?;
            key.py().check_signals()?;
        }
        Ok(())
    }

    fn flush(&mut self, py: Python<'_>) -> PyResult<()> {
        let outcome = (self.sink)(Some(py), &self.batch);
        self.batch.clear();
        outcome
    }

    /// Takes a contiguous numpy array, whether it is signed, and its validity bits if it has any.
    fn integers(&mut self, part: &Bound<'_, PyAny>) -> PyResult<()> {
        let (array, signed, validity): (Bound<'_, PyAny>, bool, Option<&[u8]>) = part.extract()?;
        let buffer = PyUntypedBuffer::get(&array)?;
        let (rows, width) = (buffer.item_count(), buffer.item_size());
        if !buffer.is_c_contiguous() || rows == 0 {
            return Err(PyValueError::new_err("the array changed while it was read"));
        }
        // SAFETY: the buffer is contiguous and not empty, and its owner keeps it until it is
        // dropped. As with numpy's own functions, no other thread may write to it during the call.
        let bytes = unsafe { std::slice::from_raw_parts(buffer.buf_ptr().cast(), rows * width) };
        let column = Column {
            places: 0..rows,
            validity,
            values: Values::Integers(Integers {
                bytes,
                width,
                signed,
            }),
            dictionary: None,
        };
        part.py().detach(|| self.column(&column))
    }

    fn arrow_array(&mut self, capsules: &Bound<'_, PyAny>) -> PyResult<()> {
        let (schema, array): (Bound<'_, PyAny>, Bound<'_, PyAny>) = capsules.extract()?;
        let (schema, array) = (Schema::take(&schema)?, Array::take(&array)?);
        let column = array.column(schema.layouts()?)?;
        capsules.py().detach(|| self.column(&column))
    }

    fn arrow_stream(&mut self, capsule: &Bound<'_, PyAny>) -> PyResult<()> {
        let mut stream = Stream::take(capsule)?;
        // A producer may wait for threads of its own, and they for the GIL.
        capsule.py().detach(move || {
            let layouts = stream.schema()?.layouts()?;
            while let Some(array) = stream.next_array()? {
                self.column(&array.column(layouts)?)?;
                self.check_signals()?;
            }
            Ok(())
        })
    }

    /// Call it without the GIL.
    fn column(&mut self, column: &Column<'_>) -> PyResult<()> {
        for start in column.places.clone().step_by(ROWS) {
            let places = start..column.places.end.min(start + ROWS);
            column.hash(self.hasher, places, &mut self.batch)?;
            (self.sink)(None, &self.batch)?;
            self.check_signals()?;
        }
        Ok(())
    }

    fn check_signals(&mut self) -> PyResult<()> {
        check_signals(&mut self.signals_seen)
    }
}

/// Lets Ctrl-C stop work that is done without the GIL.
pub fn check_signals(last_seen: &mut Instant) -> PyResult<()> {
    if last_seen.elapsed() >= SIGNAL_INTERVAL {
        Python::try_attach(|py| py.check_signals()).transpose()?;
        *last_seen = Instant::now();
    }
    Ok(())
}
