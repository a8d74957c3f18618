//! Every loader refuses a bad file, and says what is wrong with it.

use bloomline::kind::Kind;
use bloomline::{Error, Filter};

use crate::kinds::{assert_refused, empty};
use crate::reference::{File, crc32};

test_kinds!(all: every_cut_and_every_flipped_byte_is_noticed, foreign_and_newer_files_are_told_apart, impossible_headers_are_refused);

/// `map` exists for some kinds only, so it is picked by the file's kind.
#[cfg(feature = "mmap")]
#[allow(unsafe_code)]
fn map(kind: u64, path: &std::path::Path) -> Option<Result<(), Error>> {
    // SAFETY: the file is the caller's own, and does not change while it is mapped.
    unsafe {
        match kind {
            1 => Some(bloomline::BlockedFilter::map(path).map(drop)),
            2 => Some(bloomline::ClassicFilter::map(path).map(drop)),
            3 => Some(bloomline::CompactFilter::map(path).map(drop)),
            4 => Some(bloomline::CountingFilter::map(path).map(drop)),
            5 => Some(bloomline::ScalableFilter::map(path).map(drop)),
            7 => Some(bloomline::WordFilter::map(path).map(drop)),
            9 => Some(bloomline::CuckooFilter::map(path).map(drop)),
            _ => None,
        }
    }
}

fn sound<K: Kind>() -> File {
    // A scalable filter grows to hold them, and a cuckoo filter takes what fits.
    let mut filter = empty::<K>(20, 0.01);
    (0..100).for_each(|key| _ = filter.try_insert(&key));
    File::parse(&filter.to_bytes())
}

#[track_caller]
fn assert_all_refuse<K: Kind>(bytes: &[u8], words: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    assert_refused(Filter::<K>::from_bytes(bytes), words);
    assert_refused(Filter::<K>::read_from(bytes), words);
    assert_refused(Filter::<K>::load(&file), words);
    #[cfg(feature = "mmap")]
    if let Some(outcome) = map(sound::<K>().kind, file.path()) {
        assert_refused(outcome, words);
    }
    #[cfg(feature = "serde")]
    {
        let error = serde_json::from_str::<Filter<K>>(&format!("{bytes:?}")).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

/// A change to a file, after which its checksums are made right, and the error's words.
type Forgery = (fn(&mut File), &'static str);

fn check_forgeries<K: Kind>(forgeries: &[Forgery]) {
    for (forge, words) in forgeries {
        let mut file = sound::<K>();
        forge(&mut file);
        assert_all_refuse::<K>(&file.encode(), words);
    }
}

fn every_cut_and_every_flipped_byte_is_noticed<K: Kind>() {
    let bytes = sound::<K>().encode();
    for length in [0, 5, 100, bytes.len() - 5, bytes.len() - 1] {
        assert_all_refuse::<K>(&bytes[..length], "truncated");
    }
    for index in 0..bytes.len() {
        assert_refused(Filter::<K>::from_bytes(&bytes[..index]), "truncated");
        assert_refused(Filter::<K>::read_from(&bytes[..index]), "truncated");

        let mut flipped = bytes.clone();
        flipped[index] ^= 1 << (index % 8);
        match (index, Filter::<K>::from_bytes(&flipped)) {
            // A header that claims to be longer than the file looks like one that was cut.
            (0..8, Err(Error::NotAFilter)) | (12..16, Err(Error::Truncated)) => {}
            (8.., Err(Error::Damaged { .. })) => {}
            (_, outcome) => panic!("byte {index}: {outcome:?}"),
        }
    }
}

fn foreign_and_newer_files_are_told_apart<K: Kind>() {
    assert_all_refuse::<K>(b"ada\ngrace\n", "not a bloomline filter");
    assert_all_refuse::<K>(&[0; 4096], "not a bloomline filter");
    check_forgeries::<K>(&[
        (
            |file| file.version = 2,
            "newer bloomline: its format version is 2",
        ),
        (|file| file.kind = 99, "newer bloomline: its kind is 99"),
        (|file| file.layout = 3, "newer bloomline: its layout is 3"),
        (|file| file.settings = 9, "newer bloomline: its key setting"),
        (
            |file| file.settings = 1 << 40,
            "newer bloomline: its key setting",
        ),
        (|file| file.fingerprint ^= 1, "different hash function"),
        (|file| file.seed ^= 1, "different hash function"),
        (
            |file| (file.kind, file.layout) = (file.kind % 6 + 1, 1),
            "wrong kind",
        ),
    ]);
}

fn impossible_headers_are_refused<K: Kind>() {
    check_forgeries::<K>(&[
        (|file| file.version = 0, "damaged"),
        (|file| file.arrays[0].k = 0, "damaged: k must be"),
        (|file| file.arrays[0].k = 65, "damaged: k must be"),
        (|file| file.arrays[0].k += 1 << 32, "damaged"),
        (
            |file| file.arrays[0].capacity = 0,
            "damaged: capacity must be",
        ),
        (|file| file.arrays[0].blocks = 0, "damaged: the block count"),
        (
            |file| file.arrays[0].blocks = u64::MAX,
            "damaged: the block count",
        ),
        (|file| file.arrays.clear(), "damaged"),
        (|file| file.arrays.push(file.arrays[0].clone()), "damaged"),
        (|file| file.state[4] = 1, "damaged"),
    ]);

    let mut bytes = sound::<K>().encode();
    bytes[88..92].fill(0xff);
    let end = usize::from(u16::from_le_bytes([bytes[12], bytes[13]])) - 4;
    let checksum = crc32(&bytes[..end]);
    bytes[end..end + 4].copy_from_slice(&checksum);
    assert_all_refuse::<K>(&bytes, "damaged");
}

#[test]
fn impossible_growth_is_refused() {
    check_forgeries::<kind!(scalable)>(&[
        (
            |file| file.state[0] = f64::NAN.to_bits(),
            "damaged: fpp must be",
        ),
        (
            |file| file.state[0] = 1.5f64.to_bits(),
            "damaged: fpp must be",
        ),
        (|file| file.state[1] = u64::MAX, "room"),
        (|file| file.arrays[1].capacity += 1, "do not double"),
        (
            |file| {
                file.arrays
                    .iter_mut()
                    .for_each(|layer| layer.capacity <<= 30)
            },
            "too small",
        ),
    ]);
}

#[test]
fn impossible_windows_are_refused() {
    check_forgeries::<kind!(rotating)>(&[
        (|file| file.state[0] = u64::MAX, "damaged: window must be"),
        (|file| file.state[1] = 1, "damaged"),
        (|file| file.arrays[2].k -= 1, "differ in shape"),
        (|file| file.arrays[1].capacity = 1, "differ in shape"),
    ]);
}
