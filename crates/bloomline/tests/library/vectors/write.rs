//! Has the scalar reference write `keys.tsv`, and the files that hold its samples.

use std::net::SocketAddr;

use bloomline::{Prehashed, StaticFilter};

use super::samples::{FILES, bytes_of_length};
use super::{TABLE, nanoseconds, numbers, unescape, unhex};
use crate::golden::{is_adding, path_of};
use crate::reference::{File, Hasher, Value, integer};
use crate::{cuckoo, static_filter};

fn hash_of_part(field: &str, hasher: &Hasher) -> u64 {
    let (name, value) = field.split_once(':').unwrap();
    let of_integer = |value| hasher.hash_key(&Value::Integer(value));
    match name {
        "int" => of_integer(integer(value).unwrap()),
        "text" => hasher.hash_text(unescape(value).as_bytes()),
        "bytes" => hasher.hash_key(&Value::Bytes(unhex(value))),
        "uuid" => hasher.uuid(u128::from_str_radix(&value.replace('-', ""), 16).unwrap()),
        "ip" => hasher.hash_key(&Value::Address(value.parse().unwrap())),
        "socket" => {
            let socket: SocketAddr = value.parse().unwrap();
            hasher.socket(socket.ip(), socket.port())
        }
        "bool" => hasher.boolean(value == "true"),
        "decimal" | "float" if value.contains('.') => {
            hasher.decimal(value.trim_end_matches('0').trim_end_matches('.'))
        }
        "decimal" | "float" => hasher.decimal(value),
        "date" | "time" | "instant" => {
            hasher.timestamp(nanoseconds(value), name == "instant", value)
        }
        "none" => hasher.none(0),
        "sequence" => hasher.sequence(&Vec::from_iter(numbers(value).into_iter().map(of_integer))),
        _ => panic!("no such type of key: {field}"),
    }
}

fn hash_of(key: &str, hasher: &Hasher) -> u64 {
    match &Vec::from_iter(key.split('\t').map(|field| hash_of_part(field, hasher)))[..] {
        [hash] => *hash,
        parts => hasher.tuple(parts),
    }
}

/// A file's bytes. `make` gives them if the file is yet to be added.
fn golden(name: &str, make: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    if is_adding(name) {
        std::fs::write(path_of(name), make()).unwrap();
    }
    std::fs::read(path_of(name)).unwrap()
}

fn parse(name: &str) -> File {
    File::parse(&std::fs::read(path_of(name)).unwrap())
}

struct Table(String);

impl Table {
    fn add(&mut self, name: &str, inserted: &[String], asked: impl IntoIterator<Item = String>) {
        let file = parse(name);
        let hasher = Hasher::of(&file);
        let inserted = inserted.iter().map(|key| (key.clone(), "inserted"));
        for (key, yes) in inserted.chain(asked.into_iter().map(|key| (key, "present"))) {
            let h = hash_of(&key, &hasher);
            let found = match file.kind {
                8 => static_filter::reference::ask(&file, h).1,
                9 => cuckoo::reference::copies(&file.arrays[0], h) > 0,
                _ => file.contains(h),
            };
            let answer = if found { yes } else { "absent" };
            self.0 += &format!("{name}.bloom\t{h:016x}\t{answer}\t{key}\n");
        }
    }

    fn add_kinds(&mut self) {
        let blocked = "blocked blocked-layout-2 blocked-text blocked-integer";
        let others = "word classic compact counting cuckoo scalable rotating";
        for name in blocked.split(' ').chain(others.split(' ')) {
            // These reach each layer of the scalable filter, and each bucket of the rotating one.
            let members = [0, 2, 5, 20, 50, 70].map(bytes_of_length);
            let more = ["int:0", "int:-30", "ip:10.0.0.1", "int:7\ttext:/home"].map(String::from);
            self.add(
                name,
                &[],
                members.into_iter().chain(more).chain(strangers()),
            );
        }
        for name in ["blocked-seeded-32bit", "scalable-seeded-32bit"] {
            let members = (0..4).map(|length| format!("text:{}", "k".repeat(20 * length)));
            self.add(name, &[], members.chain(strangers()));
        }
    }

    fn add_samples(&mut self) {
        for (name, shape, settings, secret, samples) in FILES {
            let keys = samples.iter().flat_map(|list| list.split(' '));
            let keys = Vec::from_iter(keys.map(|key| match key.strip_prefix("length:") {
                Some(length) => bytes_of_length(length.parse().unwrap()),
                None => key.replace('|', "\t"),
            }));
            let seed = settings + 7 * secret;
            let hasher = Hasher::with_secret(seed, settings, secret);
            let mut file = parse(shape);
            (file.seed, file.settings, file.fingerprint) = (seed, settings, hasher.fingerprint());
            file.arrays[0].bytes.fill(0);
            for key in &keys {
                file.insert(hash_of(key, &hasher), |_, _| unreachable!());
            }
            assert!(golden(name, || file.encode()) == file.encode(), "{name}");
            self.add(name, &keys, strangers());
        }
    }

    /// Rows of both answers for the narrow section, the wide one, each later layer and the list.
    fn add_static(&mut self, name: &str, fpp: f64) {
        let hasher = Hasher::new(0, 0);
        let ids = (0..).map(|id| (id, hasher.hash_key(&Value::Integer(id))));
        let crowded = ids.clone().filter(|&(_, h)| static_filter::crowds(h));
        let ids = Vec::from_iter(crowded.take(600).zip(ids).flat_map(<[_; 2]>::from));
        let members = ids[..1000].iter().map(|&(_, h)| Prehashed(h));
        let build = || StaticFilter::from_keys(members, fpp).unwrap().to_bytes();
        let file = File::parse(&golden(name, build));

        let place = |h| {
            let (array, found) = static_filter::reference::ask(&file, h);
            let is_narrow = array == 0 && static_filter::reference::is_narrow(&file, h);
            (if is_narrow { 0 } else { array + 1 }, found)
        };
        for wanted in (0..5).flat_map(|part| [(part, true), (part, false)]) {
            let there = ids.iter().filter(|&&(_, h)| place(h) == wanted);
            let keys = Vec::from_iter(there.take(5).map(|(id, _)| format!("int:{id}")));
            assert!(!keys.is_empty(), "{name}: {wanted:?}");
            self.add(name, &[], keys);
        }
    }
}

fn strangers() -> impl Iterator<Item = String> {
    (1000..1004).map(|id| format!("int:{id}"))
}

#[test]
fn the_reference_wrote_the_table() {
    let mut table = Table("# file\thash\tanswer\tkey, or the parts of a tuple\n".into());
    table.add_kinds();
    table.add_samples();
    table.add_static("keys-static-1-plane", 0.01);
    table.add_static("keys-static-2-planes", 0.0013);
    if std::env::var_os("BLOOMLINE_ADD_GOLDEN").is_some() {
        return std::fs::write(path_of("keys").with_extension("tsv"), table.0).unwrap();
    }
    assert!(table.0.lines().eq(TABLE.lines()));
}
