//! Measures batch calls against a Redis server that it starts on loopback, for `scripts/medians`.
//!
//! Usage: `bench [KEYS [ROUNDS]]`, most easily through `scripts/bench-redis`.

#[allow(dead_code)]
#[path = "../tests/redis/support/server.rs"]
mod server;

use std::error::Error;
use std::process::Command;
use std::time::Instant;

use bloomline::{BlockedFilter, Key, KeyHasher};
use bloomline_redis::RedisFilter;
use redis::{Cmd, Connection, Value};
use server::Redis;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Lookup<'a> = &'a mut dyn FnMut(&[u64], &mut [bool]) -> Result<()>;

const FPP: f64 = 0.01;
const DEPTHS: [usize; 3] = [100, 1000, 10_000];
/// In a filter this large, few keys of a batch fall in neighbouring blocks.
const LARGE_CAPACITY: u64 = 50_000_000;

/// The usual Bloom filter in Redis: one string, and k bits anywhere in it.
struct Classic {
    connection: Connection,
    hasher: KeyHasher,
    bits: u64,
}

impl Classic {
    /// The best k and size for [`FPP`].
    const K: usize = 7;
    const BITS_PER_KEY: f64 = 9.6;

    fn load(redis: &Redis, keys: &[u64]) -> Self {
        let bits = (keys.len() as f64 * Self::BITS_PER_KEY) as u64;
        let classic = Self {
            connection: redis.connect(),
            hasher: KeyHasher::default(),
            bits,
        };
        let mut bytes = vec![0_u8; bits.div_ceil(8) as usize];
        for bit in keys.iter().flat_map(|&key| classic.offsets(key)) {
            bytes[bit as usize / 8] |= 0x80 >> (bit % 8);
        }
        redis.run(("SET", "classic", bytes));
        classic
    }

    fn offsets(&self, key: u64) -> impl Iterator<Item = u64> + use<> {
        let (hash, bits) = (key.hash_key(&self.hasher), u128::from(self.bits));
        let probes = (0..Self::K as u64)
            .map(move |i| hash.wrapping_add(i.wrapping_mul(hash.rotate_left(32))));
        probes.map(move |probe| ((u128::from(probe) * bits) >> 64) as u64)
    }

    fn by_getbit(&mut self, keys: &[u64], found: &mut [bool]) -> Result<()> {
        let (mut command, mut bytes) = (Cmd::new(), Vec::new());
        for offset in keys.iter().flat_map(|&key| self.offsets(key)) {
            command.clear();
            command
                .arg(("GETBIT", "classic", offset))
                .write_packed_command(&mut bytes);
        }
        self.connection.send_packed_command(&bytes)?;
        for found in found {
            *found = true;
            for _ in 0..Self::K {
                *found &= self.connection.recv_response()? == Value::Int(1);
            }
        }
        Ok(())
    }

    /// The whole batch as one command, which a single string allows.
    fn by_bitfield(&mut self, keys: &[u64], found: &mut [bool]) -> Result<()> {
        let mut command = redis::cmd("BITFIELD_RO");
        command.arg("classic");
        for offset in keys.iter().flat_map(|&key| self.offsets(key)) {
            command.arg(("GET", "u1", offset));
        }
        let bits: Vec<bool> = command.query(&mut self.connection)?;
        for (found, bits) in found.iter_mut().zip(bits.chunks(Self::K)) {
            *found = !bits.contains(&false);
        }
        Ok(())
    }
}

/// Keys a second. Even queries were inserted and odd ones were not, which the answers must show.
fn lookup_rate(queries: &[u64], depth: usize, lookup: Lookup) -> Result<f64> {
    let mut found = vec![false; queries.len()];
    let start = Instant::now();
    for (keys, found) in queries.chunks(depth).zip(found.chunks_mut(depth)) {
        lookup(keys, found)?;
    }
    let rate = queries.len() as f64 / start.elapsed().as_secs_f64();
    assert!(
        found.iter().step_by(2).all(|&found| found),
        "a false negative"
    );
    let false_positives = found
        .iter()
        .skip(1)
        .step_by(2)
        .filter(|&&found| found)
        .count();
    assert!(
        (false_positives as f64) < FPP * queries.len() as f64,
        "over twice the FPP"
    );
    Ok(rate)
}

fn insert_rate(filter: &RedisFilter, keys: &[u64], depth: usize) -> Result<f64> {
    filter.clear()?;
    let start = Instant::now();
    keys.chunks(depth)
        .try_for_each(|keys| filter.insert_many(keys))?;
    Ok(keys.len() as f64 / start.elapsed().as_secs_f64())
}

/// What redis-benchmark gets from a lookup's command. It cannot vary a range, so it reads one
/// block, always in cache.
fn ceiling_rate(redis: &Redis, requests: usize, depth: usize) -> Result<f64> {
    let output = Command::new("redis-benchmark")
        .args([
            "-h",
            "127.0.0.1",
            "-p",
            &redis.port.to_string(),
            "--csv",
            "-c",
            "1",
        ])
        .args(["-n", &requests.to_string(), "-P", &depth.to_string()])
        .args(["GETRANGE", &redis.shard("bench", 0), "12800", "12863"])
        .output()?;
    let report = String::from_utf8(output.stdout)?;
    let rate = report.lines().last().and_then(|row| row.split(',').nth(1));
    Ok(rate
        .ok_or("redis-benchmark printed no rate")?
        .trim_matches('"')
        .parse()?)
}

fn main() -> Result<()> {
    let argument = |index, default| {
        std::env::args()
            .nth(index)
            .map_or(Ok(default), |text| text.parse())
    };
    let (count, rounds): (u64, u64) = (argument(1, 500_000)?, argument(2, 5)?);
    if !(20_000..=100_000_000).contains(&count) || rounds == 0 {
        return Err("KEYS must be from 20000 to 100000000, and ROUNDS at least 1".into());
    }
    let queries: Vec<u64> = (0..count).collect();
    let keys: Vec<u64> = (0..count).map(|key| 2 * key).collect();

    let redis = Redis::start();
    let plan = BlockedFilter::builder(count).fpp(FPP).plan()?;
    let filter = RedisFilter::create(redis.url(), "bench", plan)?;
    let large_plan = BlockedFilter::builder(LARGE_CAPACITY).fpp(FPP).plan()?;
    let large = RedisFilter::create(redis.url(), "large", large_plan)?;
    let mut classic = Classic::load(&redis, &keys);

    println!("{count} keys, FPP {FPP}, in thousands of keys a second.");
    for depth in DEPTHS {
        let sample = |column: &str, rate: f64| println!("{depth}\t{column}\t{}", rate / 1e3);
        let look_up = |lookup: Lookup| lookup_rate(&queries, depth, lookup);
        for _ in 0..rounds {
            sample("Inserts", insert_rate(&filter, &keys, depth)?);
            sample("Large filter's inserts", insert_rate(&large, &keys, depth)?);
            sample(
                "Lookups",
                look_up(&mut |keys, found| Ok(filter.contains_many(keys, found)?))?,
            );
            sample(
                "redis-benchmark",
                ceiling_rate(&redis, queries.len(), depth)?,
            );
            sample(
                "GETBIT",
                look_up(&mut |keys, found| classic.by_getbit(keys, found))?,
            );
            sample(
                "BITFIELD_RO",
                look_up(&mut |keys, found| classic.by_bitfield(keys, found))?,
            );
        }
    }
    Ok(())
}
