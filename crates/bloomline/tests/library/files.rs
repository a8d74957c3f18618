//! Saving, loading and mapping.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};

use bloomline::kind::Kind;
use bloomline::{BlockedFilter, Error, FileInfo, Filter};

use crate::kinds::{assert_refused, builder, filled};
use crate::measure::scramble;

test_kinds!(every: a_loaded_filter_goes_on_as_if_never_saved, short_and_interrupted_io_changes_nothing, a_stream_holds_several_filters, io_errors_are_passed_on);

fn a_loaded_filter_goes_on_as_if_never_saved<K: Kind>() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut original = builder::<K>(1400).fpp(0.003).seed(99).build().unwrap();
    original
        .try_insert_many(&Vec::from_iter(0..1000u64))
        .unwrap();
    original.save(&file).unwrap();
    let mut loaded = Filter::<K>::load(&file).unwrap();
    assert_eq!(loaded.health(), original.health());

    let (info, bytes) = (FileInfo::read(&file).unwrap(), original.to_bytes());
    assert_eq!(fs::read(&file).unwrap(), bytes);
    assert!(info.version == 1 && bytes.ends_with(&info.checksum.to_le_bytes()));
    assert!(format!("{original:?}").contains(&format!("{:?}", info.kind)));

    for filter in [&mut original, &mut loaded] {
        filter
            .try_insert_many(&Vec::from_iter(1000..2000u64))
            .unwrap();
    }
    assert_eq!(loaded.to_bytes(), original.to_bytes());
}

/// Moves 1 to 7 bytes a call, and is often interrupted.
struct Trickle<T> {
    inner: T,
    calls: u64,
}

impl<T> Trickle<T> {
    fn allowance(&mut self, wanted: usize) -> io::Result<usize> {
        self.calls += 1;
        match scramble(self.calls) >> 61 {
            0 => Err(ErrorKind::Interrupted.into()),
            bytes => Ok(wanted.min(bytes as usize)),
        }
    }
}

impl<T: Read> Read for Trickle<T> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let length = self.allowance(bytes.len())?;
        self.inner.read(&mut bytes[..length])
    }
}

impl<T: Write> Write for Trickle<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.allowance(bytes.len())?;
        self.inner.write(&bytes[..length])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn short_and_interrupted_io_changes_nothing<K: Kind>() {
    // Large enough for a reader's buffer to grow more than once.
    let (filter, mut written) = (filled::<K>(600_000, 50_000), Vec::new());
    filter
        .write_to(Trickle {
            inner: &mut written,
            calls: 0,
        })
        .unwrap();
    assert!(written == filter.to_bytes());
    let loaded = Filter::<K>::read_from(Trickle {
        inner: &written[..],
        calls: 0,
    })
    .unwrap();
    assert!(written == loaded.to_bytes());
}

fn a_stream_holds_several_filters<K: Kind>() {
    let files = [
        filled::<K>(10, 50).to_bytes(),
        filled::<K>(500, 1).to_bytes(),
    ];
    let mut stream = &files.concat()[..];
    assert_refused(Filter::<K>::from_bytes(stream), "stray bytes");
    for file in &files {
        assert_eq!(
            &Filter::<K>::read_from(&mut stream).unwrap().to_bytes(),
            file
        );
    }
    assert!(stream.is_empty());
}

fn io_errors_are_passed_on<K: Kind>() {
    let (filter, folder) = (filled::<K>(100, 100), tempfile::tempdir().unwrap());
    let missing = folder.path().join("no/such.bloom");
    let mut one_short = vec![0; filter.to_bytes().len() - 1];
    for outcome in [
        filter.write_to(&mut one_short[..]),
        filter.write_to(io::BufWriter::new(&mut one_short[..])),
        filter.save(&missing),
        filter.save(&folder),
        Filter::<K>::load(&missing).map(drop),
        Filter::<K>::load(&folder).map(drop),
    ] {
        assert!(matches!(outcome, Err(Error::Io(_))), "{outcome:?}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
#[cfg(unix)]
fn saving_follows_a_link_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [link, target] = ["link", "target"].map(|name| folder.path().join(name));
    fs::write(&target, "old").unwrap();
    fs::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
    symlink("target", &link).unwrap();

    let filter = filled::<kind!(blocked)>(10, 10);
    filter.save(&link).unwrap();
    assert!(link.is_symlink() && BlockedFilter::load(&target).unwrap() == filter);
    assert_eq!(
        target.metadata().unwrap().permissions().mode() & 0o777,
        0o640
    );
}

#[test]
fn blocks_are_aligned_however_a_filter_comes_to_be() {
    for capacity in [1, 1000, 2_000_000] {
        let filter = filled::<kind!(blocked)>(capacity, 100);
        let shifted = [&[0], &filter.to_bytes()[..]].concat();
        let copies = [
            filter.clone(),
            BlockedFilter::from_bytes(&shifted[1..]).unwrap(),
            BlockedFilter::read_from(&shifted[1..]).unwrap(),
        ];
        for copy in copies.iter().chain([&filter]) {
            assert!(copy.as_bytes().as_ptr().addr() % 64 == 0 && *copy == filter);
        }
    }
}

#[cfg(feature = "serde")]
test_kinds!(every: serde_carries_the_file);

#[cfg(feature = "serde")]
fn serde_carries_the_file<K: Kind>() {
    let filter = filled::<K>(100, 300);
    let loaded: Filter<K> = serde_json::from_str(&serde_json::to_string(&filter).unwrap()).unwrap();
    assert_eq!(loaded.to_bytes(), filter.to_bytes());
}

#[cfg(feature = "mmap")]
#[allow(unsafe_code)]
mod mapping {
    use super::*;
    use crate::kinds::{answers, has_all};

    #[test]
    fn a_mapped_filter_answers_alike_and_verifies_on_request() {
        macro_rules! check {
            ($($kind:ident)*) => {$(
                let (filter, file) = (filled::<kind!($kind)>(1000, 1500), tempfile::NamedTempFile::new().unwrap());
                // SAFETY: the file is ours, and is written only while nothing maps it.
                let map = || unsafe { Filter::<kind!($kind)>::map(&file) }.unwrap();
                let mut bytes = filter.to_bytes();
                fs::write(&file, &bytes).unwrap();
                map().verify().unwrap();
                assert_eq!(answers(&map(), 0..9000), answers(&filter, 0..9000));
                assert_eq!(map().to_bytes(), bytes);

                bytes[500] ^= 1;
                fs::write(&file, &bytes).unwrap();
                assert_refused(map().verify(), "bits fail their checksum");
            )*};
        }
        check!(blocked word classic compact counting scalable);
    }

    #[test]
    #[cfg(unix)]
    fn a_mapping_is_aligned_outlives_a_save_and_clones_to_a_writable_filter() {
        let file = tempfile::NamedTempFile::new().unwrap();
        filled::<kind!(blocked)>(1000, 1000).save(&file).unwrap();
        // SAFETY: the file is ours, and is only ever replaced by `save`.
        let mapped = unsafe { BlockedFilter::map(&file) }.unwrap();
        assert_eq!(mapped.as_bytes().as_ptr().addr() % 64, 0);

        let mut copy = BlockedFilter::clone(&mapped);
        copy.clear();
        copy.save(&file).unwrap();
        assert!(has_all(&mapped, 0..1000));
    }
}
