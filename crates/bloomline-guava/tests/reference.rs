//! Every answer and byte, against what real Guava gave. See `data/README.md`.

use std::borrow::Borrow;
use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use bloomline_guava::{
    ByteArrayFunnel, Digest, Funnel, GuavaFilter, IntegerFunnel, LongFunnel, Plan, Sink, Strategy,
    StringFunnel, UnencodedCharsFunnel,
};
use serde_json::Value;

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/data")
        .join(name)
}

fn cases(file: &str, list: &str) -> Vec<Value> {
    let json: Value = serde_json::from_slice(&fs::read(data(file)).unwrap()).unwrap();
    json[list].as_array().unwrap().clone()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

fn numbers(value: &Value) -> Vec<u64> {
    value.as_array().unwrap().iter().map(number).collect()
}

fn range(value: &Value) -> Range<u64> {
    number(&value[0])..number(&value[1])
}

fn unhex(value: &Value) -> Vec<u8> {
    let hex = text(value);
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
    (0..hex.len()).step_by(2).map(byte).collect()
}

fn text_key(keys: &Value, i: u64) -> String {
    match text(&keys["kind"]) {
        "list" => text(&keys["keys"][i as usize]).to_owned(),
        _ => format!("{}{i}{}", text(&keys["prefix"]), text(&keys["suffix"])),
    }
}

fn long_key(keys: &Value, i: u64) -> i64 {
    let [start, step] = ["start", "step"].map(|name| text(&keys[name]).parse::<i64>().unwrap());
    start.wrapping_add(step.wrapping_mul(i as i64))
}

fn bytes_key(keys: &Value, i: u64) -> Vec<u8> {
    let tail = (0..i % 37).map(|j| (number(&keys["salt"]) + 31 * i + 17 * j) as u8);
    (i as u32).to_le_bytes().into_iter().chain(tail).collect()
}

fn plan_of(case: &Value) -> Plan {
    let strategy = [Strategy::Mitz32, Strategy::Mitz64]
        .into_iter()
        .find(|strategy| strategy.to_string() == case["strategy"]);
    let plan = Plan::new(number(&case["n"]), case["fpp"].as_f64().unwrap()).unwrap();
    let plan = plan.with_strategy(strategy.unwrap());
    match text(&case["guava"]) {
        "31.1" if number(&case["n"]) <= 1 => plan.with_k(plan.k() - 1).unwrap(),
        _ => plan,
    }
}

/// Builds the case's filter one key at a time, in a batch, and by merging two halves.
fn check_building<F, K>(case: &Value, funnel: F, keys: &[K], saved: &[u8])
where
    F: Funnel + Copy + PartialEq,
    K: Borrow<F::Key>,
{
    let [single, batch, left, right] = [(); 4].map(|()| plan_of(case).build(funnel).unwrap());

    let new: Vec<_> = keys
        .iter()
        .map(|key| single.insert_if_new(key.borrow()))
        .collect();
    assert_eq!(
        case["putReturnedFalse"],
        new.iter().filter(|new| !**new).count()
    );

    let mut new_in_batch = vec![false; keys.len()];
    batch.insert_many_if_new(keys, &mut new_in_batch);
    assert_eq!(new_in_batch, new);

    let (first, second) = keys.split_at(keys.len() / 2);
    left.insert_many(first);
    right.insert_many(second);
    left.union(&right).unwrap();

    for filter in [single, batch, left] {
        assert!(filter.to_bytes() == saved);
    }
}

fn check_health<F>(case: &Value, filter: &GuavaFilter<F>) {
    let (bits, health) = (filter.plan().bits(), filter.health());
    assert_eq!(case["numBits"], bits);
    assert_eq!(case["k"], filter.k());
    assert_eq!(
        health.fill_ratio,
        number(&case["setBits"]) as f64 / bits as f64
    );
    assert_eq!(
        health.estimated_keys,
        case["approximateElementCount"].as_u64()
    );
    // Java allows `Math.pow` an error in the last place.
    let fpp = case["expectedFpp"].as_f64().unwrap();
    assert!((health.fpp - fpp).abs() <= 2.0 * f64::EPSILON * fpp);
}

fn check_case<F, K>(case: &Value, funnel: F, key: fn(&Value, u64) -> K)
where
    F: Funnel + Copy + PartialEq,
    K: Borrow<F::Key>,
{
    let keys = |name| -> Vec<K> { range(&case[name]).map(|i| key(&case["keys"], i)).collect() };
    let path = data(text(&case["file"]));
    let saved = fs::read(&path).unwrap();
    check_building(case, funnel, &keys("insert"), &saved);

    let loaded = GuavaFilter::load(funnel, &path).unwrap();
    assert!(loaded.to_bytes() == saved);
    check_health(case, &loaded);

    let present = |name| -> Vec<u64> {
        let keys = keys(name);
        let mut found = vec![false; keys.len()];
        loaded.contains_many(&keys, &mut found);
        assert!(
            keys.iter()
                .map(|key| loaded.contains(key.borrow()))
                .eq(found.clone())
        );
        let answers = range(&case[name]).zip(found);
        answers
            .filter_map(|(i, found)| found.then_some(i))
            .collect()
    };
    assert_eq!(present("insert"), Vec::from_iter(range(&case["insert"])));
    assert_eq!(present("probe"), numbers(&case["present"]));
}

#[test]
fn filters_match_byte_for_byte_and_answer_for_answer() {
    let cases = cases("manifest.json", "filters");
    assert_eq!(cases.len(), 42);
    for case in &cases {
        println!("{}", case["file"]);
        match text(&case["funnel"]) {
            "stringFunnel(UTF_8)" => check_case(case, StringFunnel, text_key),
            "unencodedCharsFunnel" => check_case(case, UnencodedCharsFunnel, text_key),
            "longFunnel" => check_case(case, LongFunnel, long_key),
            "integerFunnel" => check_case(case, IntegerFunnel, |keys, i| long_key(keys, i) as i32),
            "byteArrayFunnel" => check_case(case, ByteArrayFunnel, bytes_key),
            other => panic!("unknown funnel {other}"),
        }
    }
}

#[test]
fn the_log_body_experiment_gives_guavas_counts() {
    let keys: Vec<_> = (0..20_000).map(|i| format!("{i}common log body")).collect();
    let (inserted, absent) = keys.split_at(10_000);
    for (strategy, false_positives) in [(Strategy::Mitz64, 110), (Strategy::Mitz32, 102)] {
        let plan = Plan::new(10_000, 0.01).unwrap().with_strategy(strategy);
        let filter = plan.build(StringFunnel).unwrap();
        filter.insert_many(inserted);
        let hits = |keys: &[String]| keys.iter().filter(|key| filter.contains(key)).count();
        assert_eq!((hits(inserted), hits(absent)), (10_000, false_positives));
    }
}

#[test]
fn sizing_matches_guava_33_6() {
    let table = fs::read_to_string(data("sizing.csv")).unwrap();
    let rows: Vec<_> = table.lines().skip(1).collect();
    assert_eq!(rows.len(), 68);
    for row in rows {
        let cells: Vec<_> = row.split(',').collect();
        let [capacity, fpp, _, bits, _, k, _, status] = cells[..] else {
            panic!("bad row {row}");
        };
        let plan = Plan::new(capacity.parse().unwrap(), fpp.parse().unwrap());
        let ours = plan.ok().map(|plan| (plan.bits(), plan.k()));
        let guavas = (status != "rejected").then(|| (bits.parse().unwrap(), k.parse().unwrap()));
        assert_eq!(ours, guavas, "{row}");
    }
}

/// The digest of a Java string, which unlike a `str` may hold half of a surrogate pair.
fn java_string_digest(funnel: &str, big_endian: &[u8]) -> Digest {
    let units = big_endian
        .as_chunks()
        .0
        .iter()
        .map(|pair| u16::from_be_bytes(*pair));
    let units: Vec<_> = units.collect();
    if funnel == "stringFunnel(UTF_8)" {
        let chars = char::decode_utf16(units).map(|char| char.unwrap_or('?'));
        StringFunnel.digest(&chars.collect::<String>())
    } else if let Ok(text) = String::from_utf16(&units) {
        UnencodedCharsFunnel.digest(&text)
    } else {
        units
            .into_iter()
            .fold(&mut Sink::new(), Sink::put_char)
            .finish()
    }
}

#[test]
fn digests_match() {
    let cases = cases("hashes.json", "hashes");
    assert!(cases.len() > 50);
    for case in cases {
        let digest = match text(&case["funnel"]) {
            "byteArrayFunnel" => ByteArrayFunnel.digest(&unhex(&case["hex"])),
            "longFunnel" => LongFunnel.digest(&text(&case["value"]).parse().unwrap()),
            "integerFunnel" => IntegerFunnel.digest(&text(&case["value"]).parse().unwrap()),
            funnel => java_string_digest(funnel, &unhex(&case["utf16be_hex"])),
        };
        assert_eq!(digest.to_bytes()[..], unhex(&case["murmur3_128"]), "{case}");
    }
}

/// Notes the set bits of a saved filter without keeping its bytes.
#[derive(Default)]
struct SetBits {
    bytes_seen: u64,
    positions: Vec<u64>,
}

impl Write for SetBits {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const ZEROS: [u8; 1024] = [0; 1024];
        let bytes = &bytes[..bytes.len().min(ZEROS.len())];
        if !ZEROS.starts_with(bytes) {
            for (offset, byte) in (self.bytes_seen..).zip(bytes).filter(|(at, _)| *at >= 6) {
                // Words are big-endian, so their bytes come in reverse.
                let first_bit = ((offset - 6) ^ 7) * 8;
                let set = (0..8).filter(|bit| byte >> bit & 1 == 1);
                self.positions.extend(set.map(|bit| first_bit + bit));
            }
        }
        self.bytes_seen += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn filters_beyond_2_to_the_32_bits_match() {
    let cases = cases("large.json", "filters");
    assert_eq!(cases.len(), 2);
    for case in cases {
        let keys: Vec<_> = range(&case["insert"])
            .map(|i| long_key(&case["keys"], i))
            .collect();
        let filter = plan_of(&case).build(LongFunnel).unwrap();
        filter.insert_many(&keys);

        let mut found = vec![false; keys.len()];
        filter.contains_many(&keys, &mut found);
        assert!(!found.contains(&false));

        let mut saved = SetBits::default();
        filter.write_to(&mut saved).unwrap();
        saved.positions.sort_unstable();
        assert_eq!(saved.positions, numbers(&case["setBitPositions"]));
    }
}
