//! JSON Lines, with the keys in one field.

use std::borrow::Cow;
use std::fmt;

use anyhow::{Result, anyhow, bail};
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::lines::Lines;
use crate::list::key::Sieve;
use crate::list::source::excerpt;

/// `name` is a field of the outermost object, or a JSON pointer if it starts with a slash.
pub fn splitter(name: &str, lines: Lines) -> impl FnMut(&[u8], bool, &mut Sieve) -> Result<usize> {
    let unescape = |step: &str| step.replace("~1", "/").replace("~0", "~");
    let path = match name.strip_prefix('/') {
        Some(pointer) => pointer.split('/').map(unescape).collect(),
        None => vec![name.to_owned()],
    };
    let (mut first_record, mut saw_the_field) = (None, false);
    move |text, is_last, sieve| {
        let rest = lines.for_each(text, false, sieve, |line, sieve| {
            let line = lines.content(text, line)?;
            let record = &text[line.clone()];
            let first = record.trim_ascii_start().first().copied();
            if first.is_none() || first == lines.comment {
                return Ok(());
            }
            let key = key_of(record, name, &path)?;
            first_record.get_or_insert_with(|| excerpt(record));
            saw_the_field |= key.is_some();
            sieve.take_fields(line, key.into_iter().map(Ok))
        })?;
        if let (true, false, Some(first)) = (is_last, saw_the_field, &first_record) {
            sieve.place.line = 1;
            bail!(
                "no record has the field {name:?}; the first is {first}; letter case counts, \
                 a nested field takes a pointer such as /user/id, and `jq -c '.[]'` splits an array"
            );
        }
        Ok(rest)
    }
}

/// A string's text, or a number as it is written, so that no digit is lost. Empty for a null.
fn key_of<'r>(record: &'r [u8], name: &str, path: &[String]) -> Result<Option<Cow<'r, [u8]>>> {
    let mut json = serde_json::Deserializer::from_slice(record);
    let value = Seek(path).deserialize(&mut json);
    let value = match value.and_then(|value| json.end().map(|()| value)) {
        Ok(Some(value)) => value,
        Ok(None) => return Ok(None),
        Err(error) => {
            let mended = without_nan(record).ok_or_else(|| not_json(record, &error))?;
            return Ok(key_of(&mended, name, path)?.map(|key| key.into_owned().into()));
        }
    };
    Ok(Some(match value.get().as_bytes() {
        b"null" => Cow::default(),
        [b'"', text @ .., b'"'] if !text.contains(&b'\\') => text.into(),
        escaped @ [b'"', ..] => match serde_json::from_slice::<String>(escaped) {
            Ok(text) => text.into_bytes().into(),
            Err(_) => bail!("{} has half of a surrogate pair", excerpt(escaped)),
        },
        nested @ [b'{' | b'[', ..] => bail!(
            "{name:?} holds {}, which is not one key; a pointer such as /user/id or /ids/0 reaches inside",
            excerpt(nested)
        ),
        other => other.into(),
    }))
}

/// A record that has `NaN` or `Infinity`, as Python writes them, with empty strings in their place.
#[cold]
fn without_nan(record: &[u8]) -> Option<Vec<u8>> {
    let mut mended = record.to_vec();
    let (mut in_string, mut is_escaped) = (false, false);
    for (at, &byte) in record.iter().enumerate() {
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        let is_here = |word: &&str| !in_string && mended[at..].starts_with(word.as_bytes());
        if let Some(word) = ["NaN", "Infinity", "-Infinity"].into_iter().find(is_here) {
            mended[at..at + word.len()].fill(b' ');
            mended[at..at + 2].fill(b'"');
        }
    }
    (mended != record).then_some(mended)
}

#[cold]
fn not_json(record: &[u8], error: &serde_json::Error) -> anyhow::Error {
    let cause = error.to_string().replace("line 1 column", "byte");
    let hint = if str::from_utf8(record).is_err() {
        "; --encoding names an encoding other than UTF-8"
    } else if error.is_eof() || cause.starts_with("trailing characters") {
        "; each record must be whole on one line, as `jq -c` writes it"
    } else {
        ""
    };
    anyhow!("{} is not valid JSON: {cause}{hint}", excerpt(record))
}

/// Finds the value at a path, and skips the rest of the record without building it.
#[derive(Clone, Copy)]
struct Seek<'p>(&'p [String]);

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = Option<&'de RawValue>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        match self.0 {
            [] => Deserialize::deserialize(json).map(Some),
            _ => json.deserialize_any(self),
        }
    }
}

/// A path that leads into a plain value finds nothing.
macro_rules! nothing_inside {
    ($($visit:ident($($value:ty)?)),*) => {$(
        fn $visit<E: de::Error>(self $(, _: $value)?) -> Result<Self::Value, E> {
            Ok(None)
        }
    )*};
}

impl<'de> Visitor<'de> for Seek<'_> {
    type Value = Option<&'de RawValue>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut found = None;
        while let Some(Name(name)) = object.next_key()? {
            if *name == *self.0[0].as_bytes() {
                found = object.next_value_seed(Seek(&self.0[1..]))?;
            } else {
                object.next_value::<IgnoredAny>()?;
            }
        }
        Ok(found)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Self::Value, A::Error> {
        for _ in 0..self.0[0].parse().unwrap_or(usize::MAX) {
            if array.next_element::<IgnoredAny>()?.is_none() {
                return Ok(None);
            }
        }
        let found = array.next_element_seed(Seek(&self.0[1..]))?;
        while array.next_element::<IgnoredAny>()?.is_some() {}
        Ok(found.flatten())
    }

    nothing_inside!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );
}

/// A field's name, which is copied only if it has escapes.
#[derive(Deserialize)]
#[serde(transparent)]
struct Name<'r>(#[serde(borrow)] Cow<'r, [u8]>);
