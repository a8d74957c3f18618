//! From whatever a batch call was given to batches of hashes.

use std::ops::Range;
use std::time::{Duration, Instant};

use bloomline::{KeyHasher, KeySorts};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};

use crate::arrow::{Array, Schema, Stream};
use crate::batch::{Batch, ROWS, Sink};
use crate::column::{Column, Integers, Layout, Number, Places, Rows};
use crate::error::to_python;
use crate::key::Hashed;
use crate::locked::Gil;
use crate::{key, list};

/// Taking the GIL to look for Ctrl-C can cost a busy interpreter's 5 ms turn, so it is done seldom.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Hands `sink` all of `keys`, in order.
pub fn read(keys: &Bound<'_, PyAny>, hasher: &KeyHasher, sink: &mut Sink<'_>) -> PyResult<()> {
    read_to_ask(keys, hasher, false, sink)
}

/// As [`read`]. For a filter that `refuses_text`, it learns which text outside a column spells a value.
pub fn read_to_ask(
    keys: &Bound<'_, PyAny>,
    hasher: &KeyHasher,
    refuses_text: bool,
    sink: &mut Sink<'_>,
) -> PyResult<()> {
    let mut reader = Reader {
        hasher,
        sink,
        batch: Batch::default(),
        is_column: false,
        refuses_text,
        signals_seen: Instant::now(),
    };
    if keys.is_exact_instance_of::<PyList>() {
        return reader.objects(keys);
    }
    for part in parts(keys.py())?.call1((keys,))?.try_iter()? {
        let part = part?.cast_into::<PyTuple>()?;
        let content = part.get_item(1)?;
        let form = part.get_item(0)?;
        reader.is_column = form.ne("iterable")?;
        match form.extract()? {
            "numbers" => reader.numbers(&content)?,
            "arrow array" => reader.arrow_array(&content)?,
            "arrow stream" => reader.arrow_stream(&content)?,
            "columns" => reader.columns(content.cast()?)?,
            _ => reader.objects(&content)?,
        }
    }
    Ok(())
}

/// Does the imports ahead of time: a child that was forked in the middle of one would hang.
pub fn prepare(py: Python<'_>) -> PyResult<()> {
    parts(py)?;
    key::prepare(py)
}

fn parts(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
    static PARTS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    PARTS.import(py, "bloomline._sources", "parts")
}

struct Reader<'a, 'sink> {
    hasher: &'a KeyHasher,
    sink: &'a mut Sink<'sink>,
    batch: Batch,
    is_column: bool,
    refuses_text: bool,
    signals_seen: Instant,
}

impl Reader<'_, '_> {
    fn objects(&mut self, keys: &Bound<'_, PyAny>) -> PyResult<()> {
        let outcome = match keys.cast_exact::<PyList>() {
            Ok(list) => self.list(list),
            Err(_) => keys.try_iter()?.try_for_each(|key| self.object(&key?)),
        };
        // As in a set, the keys before a bad one go in. An iterator could not give them again.
        let flushed = self.flush(Some(keys.py()));
        outcome.and(flushed)
    }

    fn list(&mut self, list: &Bound<'_, PyList>) -> PyResult<()> {
        let mut next = 0;
        // Hashing an object may run Python code, and that may change the list.
        while next < list.len() {
            if self.batch.rows() == 0 && !self.refuses_text {
                list::hash_leading_text(self.hasher, list, next, &mut self.batch.hashes);
                if self.batch.rows() > 0 {
                    self.batch.sorts = self.batch.sorts.join(KeySorts::TEXT).map_err(to_python)?;
                    next += self.batch.rows();
                    self.flush_if_full(list.py())?;
                    continue;
                }
            }
            self.object(&list.get_item(next)?)?;
            next += 1;
        }
        Ok(())
    }

    #[inline(always)]
    fn object(&mut self, key: &Bound<'_, PyAny>) -> PyResult<()> {
        // Compiled apart for common keys, whose sorts then stay out of memory.
        match key::hash_common(self.hasher, key) {
            Some(hashed) => self.push(key, Some(hashed)),
            None => self.push(key, key::hash_any(self.hasher, key, 0)?),
        }
    }

    #[inline(always)]
    fn push(&mut self, key: &Bound<'_, PyAny>, hashed: Option<Hashed>) -> PyResult<()> {
        if let Some(hashed) = hashed
            && hashed.sorts != self.batch.sorts
        {
            self.meet(key, hashed.sorts)?;
        }
        self.batch.push(hashed);
        self.flush_if_full(key.py())
    }

    /// A new sort starts a new batch, so that its refusal spares the keys before it.
    fn meet(&mut self, key: &Bound<'_, PyAny>, mut sorts: KeySorts) -> PyResult<()> {
        if self.refuses_text && !self.is_column && sorts == KeySorts::TEXT {
            sorts = KeySorts::to_ask_for(key.extract::<&str>()?);
            self.batch.spares_text = true;
        }
        let joined = self.batch.sorts.join(sorts).map_err(to_python)?;
        if joined != self.batch.sorts {
            self.flush(Some(key.py()))?;
            self.batch.sorts = joined;
        }
        Ok(())
    }

    #[inline(always)]
    fn flush_if_full(&mut self, py: Python<'_>) -> PyResult<()> {
        if self.batch.rows() == ROWS {
            self.flush(Some(py))?;
            py.check_signals()?;
        }
        Ok(())
    }

    fn flush(&mut self, gil: Gil<'_>) -> PyResult<()> {
        let sorts = self.batch.sorts;
        self.batch.sorts = match self.is_column {
            _ if self.batch.hashes.is_empty() => KeySorts::default(),
            true => sorts.of_column(),
            false => sorts,
        };
        let outcome = (self.sink)(gil, &self.batch);
        self.batch.clear();
        self.batch.sorts = sorts;
        outcome
    }

    /// Takes a contiguous numpy array, its kind, the nanoseconds in a tick if it holds times, and
    /// its validity bits if it has any.
    fn numbers(&mut self, part: &Bound<'_, PyAny>) -> PyResult<()> {
        let (array, kind, tick, validity): (Bound<'_, PyAny>, &str, u64, Option<&[u8]>) =
            part.extract()?;
        let buffer = PyUntypedBuffer::get(&array)?;
        let (rows, width) = (buffer.item_count(), buffer.item_size());
        let integers = Integers::new(width, kind != "u");
        let layout = Layout::Numbers(match kind {
            "i" | "u" => Number::Integer(integers),
            "b" => Number::Boolean,
            "f" if width == 4 => Number::Float32,
            "f" => Number::Float64,
            "zoned" => Number::ZonedTime(integers, tick),
            _ => Number::LocalTime(integers, tick),
        });
        if rows == 0 {
            return Ok(());
        }
        if !buffer.is_c_contiguous() {
            return Err(changed());
        }
        // SAFETY: the buffer is contiguous and not empty, and its owner keeps it until it is
        // dropped. As with numpy's own functions, no other thread may write to it during the call.
        let bytes = unsafe { std::slice::from_raw_parts(buffer.buf_ptr().cast(), rows * width) };
        let mut column = Column::new(&layout, 0..rows);
        (column.items, column.validity) = (bytes, validity);
        part.py().detach(|| self.column(&column))
    }

    fn arrow_array(&mut self, part: &Bound<'_, PyAny>) -> PyResult<()> {
        let ((schema, array), may_wrap_polars): ((Bound<'_, PyAny>, Bound<'_, PyAny>), _) =
            part.extract()?;
        let (schema, array) = (Schema::take(&schema)?, Array::take(&array)?);
        let layout = schema.layout(may_wrap_polars)?;
        let column = array.column(&layout)?;
        part.py().detach(|| self.column(&column))
    }

    fn arrow_stream(&mut self, part: &Bound<'_, PyAny>) -> PyResult<()> {
        let (capsule, may_wrap_polars): (Bound<'_, PyAny>, _) = part.extract()?;
        let mut stream = Stream::take(&capsule)?;
        // A producer may wait for threads of its own, and they for the GIL.
        part.py().detach(move || {
            let layout = stream.schema()?.layout(may_wrap_polars)?;
            while let Some(array) = stream.next_array()? {
                self.column(&array.column(&layout)?)?;
                self.check_signals()?;
            }
            Ok(())
        })
    }

    /// Takes a frame's columns, which are read one after another and then joined into rows.
    fn columns(&mut self, columns: &Bound<'_, PyList>) -> PyResult<()> {
        let (hasher, mut rows) = (self.hasher, Rows::new(columns.len())?);
        for (part, column) in columns.iter().enumerate() {
            read(&column, hasher, &mut |_, batch| {
                rows.extend(hasher, part, batch)
            })?;
        }
        let count = rows.count().ok_or_else(changed)?;
        columns.py().detach(|| {
            self.in_batches(0..count, |run, batch| {
                rows.hash(hasher, run, batch);
                Ok(())
            })
        })
    }

    /// Call it without the GIL.
    fn column(&mut self, column: &Column<'_>) -> PyResult<()> {
        let hasher = self.hasher;
        self.in_batches(column.places.clone(), |run, batch| {
            column.hash(hasher, &Places::Run(run), batch)
        })
    }

    fn in_batches(
        &mut self,
        all: Range<usize>,
        fill: impl Fn(Range<usize>, &mut Batch) -> PyResult<()>,
    ) -> PyResult<()> {
        for start in all.clone().step_by(ROWS) {
            fill(start..all.end.min(start + ROWS), &mut self.batch)?;
            self.flush(None)?;
            self.check_signals()?;
        }
        Ok(())
    }

    /// Lets Ctrl-C stop work that is done without the GIL.
    fn check_signals(&mut self) -> PyResult<()> {
        if self.signals_seen.elapsed() >= SIGNAL_INTERVAL {
            Python::try_attach(|py| py.check_signals()).transpose()?;
            self.signals_seen = Instant::now();
        }
        Ok(())
    }
}

fn changed() -> PyErr {
    PyValueError::new_err("the keys changed while they were read")
}
