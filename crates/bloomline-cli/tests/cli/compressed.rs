//! Compressed lists, and files that are no lists.

use std::io::Read;

use crate::lines::utf16;
use crate::sandbox::{Sandbox, urls};

const FORMATS: [&str; 4] = ["gzip", "zstd", "xz", "bzip2"];

pub fn pack(format: &str, plain: impl AsRef<[u8]>) -> Vec<u8> {
    let plain = plain.as_ref();
    let mut encoder: Box<dyn Read> = match format {
        "gzip" => Box::new(flate2::read::GzEncoder::new(
            plain,
            flate2::Compression::fast(),
        )),
        "xz" => Box::new(liblzma::read::XzEncoder::new(plain, 0)),
        "bzip2" => Box::new(bzip2::read::BzEncoder::new(
            plain,
            bzip2::Compression::fast(),
        )),
        _ => {
            let mut encoder = zstd::stream::read::Encoder::new(plain, 1).unwrap();
            encoder.include_checksum(true).unwrap();
            Box::new(encoder)
        }
    };
    let mut packed = Vec::new();
    encoder.read_to_end(&mut packed).unwrap();
    packed
}

#[test]
fn every_member_of_an_archive_is_read() {
    let sandbox = Sandbox::new();
    let list = urls(0..3000);
    sandbox.write("plain", &list);
    sandbox.run("build plain -o clean").ok();
    for format in FORMATS {
        let members = ["", &list[..1000], "", &list[1000..]];
        let archive = members.map(|member| pack(format, member)).concat();
        sandbox.write("archive", &archive);
        sandbox.run("build archive -o f").ok();
        assert!(sandbox.read("f") == sandbox.read("clean"), "{format}");
        assert!(
            sandbox.pipe(&archive, "query clean").ok() == list,
            "{format}"
        );
    }
}

#[test]
fn every_command_unpacks_and_then_decodes() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "t",
        pack("gzip", utf16("id,key\n1,a\n2,a\n", u16::to_le_bytes)),
    );
    for command in [
        "dedup t --column key",
        "dedup t --column key --kind blocked",
    ] {
        assert_eq!(sandbox.run(command).ok(), "id,key\n1,a\n");
    }
    sandbox.run("build -n 99 --kind counting -o f").ok();
    sandbox.run("add f t --column key").ok();
    assert_eq!(sandbox.pipe("a\n", "query f").ok(), "a\n");
    sandbox.run("remove f t --column key").ok();
    sandbox.pipe("a\n", "query f").ends(1, "");
}

#[test]
fn a_cut_or_damaged_archive_saves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.run("build -n 9999 -o f").ok();
    let before = sandbox.read("f");
    for format in FORMATS {
        let whole = pack(format, urls(0..300));
        let (middle, last) = (whole.len() / 2, whole.len() - 1);
        let mut damaged = whole.clone();
        damaged[middle] ^= 0x10;
        let cut_in_second = [&whole, &whole[..middle]].concat();
        for archive in [&whole[..middle], &whole[..last], &damaged, &cut_in_second] {
            sandbox.write("archive", archive);
            for command in [
                "build archive -o f",
                "add f archive",
                "dedup -n 999 archive",
            ] {
                sandbox
                    .run(command)
                    .fails(&format!("cannot unpack the {format} data"));
            }
            assert!(sandbox.read("f") == before, "{format}");
        }
    }
}

#[test]
fn an_archive_of_one_endless_line_is_refused() {
    let gigabyte = pack("zstd", vec![b'x'; 1 << 20]).repeat(1000);
    Sandbox::new()
        .pipe(gigabyte, "build -o f")
        .fails(":1: the line is longer");
}

#[test]
fn zeros_may_follow_an_archive_but_text_may_not() {
    let sandbox = Sandbox::new();
    for format in FORMATS {
        let padded = [pack(format, "a\n"), vec![0; 1001]].concat();
        assert_eq!(sandbox.pipe(&padded, "dedup -n 999").ok(), "a\n");
        let joined = [padded, pack("gzip", "b\n"), urls(0..9).into()].concat();
        let printed = sandbox
            .pipe(joined, "dedup -n 999")
            .fails("not compressed follow");
        assert_eq!(printed, "a\nb\n");
    }
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_window_may_have_2_gib() {
    // A zstd frame of one raw block, as `zstd --long=31` starts it when it reads a pipe.
    let frame = |window_log: u8| {
        [
            &[
                0x28,
                0xb5,
                0x2f,
                0xfd,
                0,
                (window_log - 10) << 3,
                0x11,
                0,
                0,
            ][..],
            b"a\n",
        ]
        .concat()
    };
    assert_eq!(Sandbox::new().pipe(frame(31), "dedup -n 999").ok(), "a\n");
    Sandbox::new()
        .pipe(frame(32), "dedup -n 999")
        .fails("window is over 2 GiB");
}

#[test]
fn keys_that_start_like_a_signature_are_keys() {
    for list in [
        "BZ\nCA\n",
        "BZh9\n",
        "BZh91AY is a key\n",
        "x^2\n",
        "PAR1\n",
        "PK\n",
    ] {
        assert_eq!(Sandbox::new().pipe(list, "dedup -n 999").ok(), list);
    }
}

#[test]
fn other_formats_are_refused_by_name() {
    let sandbox = Sandbox::new();
    let mut tar = vec![0; 1024];
    tar[..8].copy_from_slice(b"list.txt");
    tar[257..263].copy_from_slice(b"ustar\0");
    for (file, cause) in [
        (&b"PK\x03\x04\x14\0\0\0\x08\0"[..], "zip"),
        (b"PAR1\x15\x04\x15\x20", "Parquet"),
        (b"\xff\xfe\0\0a\0\0\0\n\0\0\0", "UTF-32"),
        (b"\0\0\xfe\xff\0\0\0a\0\0\0\n", "UTF-32"),
        (&pack("gzip", &tar), "tar -xO"),
        (&pack("gzip", pack("xz", "a\n")), "an archive in an archive"),
    ] {
        sandbox.write("file", file);
        sandbox.run("build file -o f").fails(cause);
    }
    assert_eq!(sandbox.file_names(), ["file"]);
}
