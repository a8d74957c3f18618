//! `docs/format.md` in plain scalar code. It shares nothing with the library.

use std::net::{IpAddr, Ipv6Addr};

use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Debug)]
pub enum Value {
    Bytes(Vec<u8>),
    Integer(i128),
    Address(IpAddr),
    Pair(Box<(Value, Value)>),
}

pub struct Hasher {
    mixed: u64,
    secret: Vec<u64>,
    settings: u64,
}

pub fn mum(a: u64, b: u64) -> u64 {
    let product = a as u128 * b as u128;
    (product >> 64) as u64 ^ product as u64
}

fn mum_of_halves(a: u64, b: u64) -> u64 {
    let [ah, al, bh, bl] = [a >> 32, a & 0xffffffff, b >> 32, b & 0xffffffff];
    (ah * bh) ^ (al * bl) ^ ((ah * bl) ^ (al * bh)).rotate_left(32)
}

fn number(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rev()
        .fold(0, |high, &byte| high << 8 | byte as u64)
}

impl Hasher {
    pub fn new(seed: u64, settings: u64) -> Self {
        Self::with_secret(seed, settings, 0)
    }

    pub fn of(file: &File) -> Self {
        let mut hashers = (0..4).map(|secret| Self::with_secret(file.seed, file.settings, secret));
        (hashers.find(|hasher| hasher.fingerprint() == file.fingerprint)).unwrap()
    }

    /// Variants 1 to 3 are the secrets of the first release, in the format's order.
    pub fn with_secret(seed: u64, settings: u64, variant: u64) -> Self {
        let mut z = seed.wrapping_add(0x9e3779b97f4a7c15);
        z = (z ^ z >> 30).wrapping_mul(0xbf58476d1ce4e5b9);
        z = (z ^ z >> 27).wrapping_mul(0x94d049bb133111eb);
        let mixed = z ^ z >> 31;

        let balanced = Vec::from_iter((0..=255u8).filter(|byte| byte.count_ones() == 4));
        let (mut state, mut secret) = (mixed, Vec::<u64>::new());
        while secret.len() < 4 {
            let word = number(&[(); 8].map(|()| {
                state = state.wrapping_add(0xa0761d6478bd642f);
                let mix = if variant < 2 { mum } else { mum_of_halves };
                let kept = u64::MAX >> (variant % 2 * 32);
                balanced[((mix(state, state ^ 0xe7037ed1a0b428db) & kept) % 70) as usize]
            }));
            if word % 2 == 1 && secret.iter().all(|other| (other ^ word).count_ones() == 32) {
                secret.push(word);
            }
        }
        Self {
            mixed,
            secret,
            settings,
        }
    }

    fn hash(&self, bytes: &[u8], extra: u64) -> u64 {
        let (s, n) = (&self.secret, bytes.len());
        let u32 = |i: usize| number(&bytes[i..i + 4]);
        let u64 = |i: usize| number(&bytes[i..i + 8]);
        let mut x = self.mixed ^ extra ^ s[0];
        let (a, b) = match n {
            0 => (0, 0),
            1..4 => (number(&[bytes[n - 1], bytes[n / 2], bytes[0]]), 0),
            4..=16 => {
                let d = n / 8 * 4;
                (u32(0) << 32 | u32(d), u32(n - 4) << 32 | u32(n - 4 - d))
            }
            _ => {
                let (mut i, mut y, mut z) = (0, x, x);
                while n - i > 48 {
                    x = mum(u64(i) ^ s[1], u64(i + 8) ^ x);
                    y = mum(u64(i + 16) ^ s[2], u64(i + 24) ^ y);
                    z = mum(u64(i + 32) ^ s[3], u64(i + 40) ^ z);
                    i += 48;
                }
                x ^= y ^ z;
                while n - i > 16 {
                    x = mum(u64(i) ^ s[1], u64(i + 8) ^ x);
                    i += 16;
                }
                (u64(n - 16), u64(n - 8))
            }
        };
        mum(s[1] ^ n as u64, mum(a ^ s[1], b ^ x))
    }

    pub fn fingerprint(&self) -> u64 {
        self.hash("bloomline fingerprint ".repeat(4).as_bytes(), 0)
    }

    pub fn hash_key(&self, key: &Value) -> u64 {
        let as_text = self.settings & 255 == 1;
        match key {
            Value::Bytes(bytes) if self.settings & 255 == 5 => self.hash(bytes, 0),
            Value::Bytes(bytes) => self.hash_text(bytes),
            Value::Integer(value) if as_text => self.hash(value.to_string().as_bytes(), 0),
            Value::Integer(value) if self.is_set(10) && (-1 << 63..1 << 64).contains(value) => {
                let sign = if *value < 0 { self.secret[1] } else { 0 };
                let seeded = *value as u64 ^ self.mixed ^ self.secret[0] ^ sign;
                mum(seeded, 0x9e3779b97f4a7c15).wrapping_mul(0xbf58476d1ce4e5b9)
            }
            Value::Integer(value) => self.hash(&value.to_le_bytes()[..8], (value >> 64) as u64),
            Value::Address(address) => match address.to_canonical() {
                address if as_text => self.hash(address.to_string().as_bytes(), 0),
                IpAddr::V4(address) => self.hash(&address.octets(), 0),
                IpAddr::V6(address) => self.hash(&address.octets(), 0),
            },
            Value::Pair(parts) => self.tuple(&[&parts.0, &parts.1].map(|part| self.hash_key(part))),
        }
    }

    pub fn tuple(&self, parts: &[u64]) -> u64 {
        self.hash(
            &Vec::from_iter(parts.iter().flat_map(|h| h.to_le_bytes())),
            0,
        )
    }

    pub fn sequence(&self, parts: &[u64]) -> u64 {
        let mut h = self.hash(&[], 4);
        for part in parts {
            h = self.hash(&[h.to_le_bytes(), part.to_le_bytes()].concat(), 4);
        }
        h
    }

    /// `None` inside `depth` times `Some`.
    pub fn none(&self, depth: u64) -> u64 {
        self.hash(&[], 3).wrapping_add(depth)
    }

    pub fn boolean(&self, value: bool) -> u64 {
        match self.settings & 255 {
            1 => self.hash(if value { b"true" } else { b"false" }, 0),
            _ => self.hash(&[], 1 + value as u64),
        }
    }

    /// Takes a number with no exponent and no spare zeros.
    pub fn decimal(&self, text: &str) -> u64 {
        let Some((whole, fraction)) = text.split_once('.') else {
            return match self.settings & 255 {
                1 => self.hash(text.as_bytes(), 0),
                _ => self.hash_key(&Value::Integer(integer(text).unwrap())),
            };
        };
        let sign = if text.starts_with('-') { "-" } else { "" };
        let digits = [whole, fraction].concat();
        let digits = [sign, digits.trim_start_matches(['-', '0'])].concat();
        let places = (fraction.len() as u64).to_le_bytes();
        match (self.settings & 255, digits.parse::<i128>()) {
            (1, _) => self.hash(text.as_bytes(), 0),
            (_, Ok(narrow)) => self.hash(&[&narrow.to_le_bytes()[..], &places].concat(), 6),
            _ => self.hash(&[digits.as_bytes(), &places].concat(), 6),
        }
    }

    pub fn timestamp(&self, nanoseconds: i128, is_zoned: bool, text: &str) -> u64 {
        match self.settings & 255 {
            1 => self.hash(text.as_bytes(), 0),
            _ => self.hash(
                &[&nanoseconds.to_le_bytes()[..], &[is_zoned as u8]].concat(),
                5,
            ),
        }
    }

    pub fn socket(&self, address: IpAddr, port: u16) -> u64 {
        match (self.settings & 255, address.to_canonical()) {
            (1, IpAddr::V4(address)) => self.hash(format!("{address}:{port}").as_bytes(), 0),
            (1, IpAddr::V6(address)) => self.hash(format!("[{address}]:{port}").as_bytes(), 0),
            (3, address) => self.hash_key(&Value::Address(address)),
            _ => {
                let parts = (Value::Address(address), Value::Integer(port.into()));
                self.hash_key(&Value::Pair(parts.into()))
            }
        }
    }

    pub fn uuid(&self, value: u128) -> u64 {
        match self.settings & 255 {
            1 => self.hash(hyphenated(&format!("{value:032x}")).as_bytes(), 0),
            _ => self.hash(&value.to_be_bytes(), 0),
        }
    }

    fn is_set(&self, bit: u32) -> bool {
        self.settings >> bit & 1 == 1
    }

    /// Takes Unicode from the compiler and the crate, so it holds only for characters of long standing.
    pub fn hash_text(&self, mut bytes: &[u8]) -> u64 {
        let key_type = self.settings & 255;
        if key_type == 4 && bytes.len() == 16 {
            return self.hash(bytes, 0);
        }
        if self.is_set(9) {
            bytes = match str::from_utf8(bytes) {
                Ok(text) => text.trim_matches(char::is_whitespace).as_bytes(),
                Err(_) => bytes.trim_ascii(),
            };
        }
        let lower = |text: &str| String::from_iter(text.chars().flat_map(char::to_lowercase));
        let fold = |text: String| match self.is_set(8) {
            true => lower(&lower(&text).to_uppercase()),
            false => text,
        };
        let normalize = |text: String| match self.is_set(11) {
            true => text.nfd().collect(),
            false => text,
        };
        let bytes = Vec::from_iter(bytes.utf8_chunks().flat_map(|chunk| {
            let text = normalize(fold(normalize(chunk.valid().into())));
            [text.as_bytes(), chunk.invalid()].concat()
        }));
        let typed = match (key_type, str::from_utf8(&bytes)) {
            (2, Ok(text)) => integer(text).map(|value| self.hash_key(&Value::Integer(value))),
            (3, Ok(text)) => address(text).map(|value| self.hash_key(&Value::Address(value))),
            (4, Ok(text)) => uuid(text).map(|value| self.uuid(value)),
            (5, Ok(text)) => hex(text).map(|bytes| self.hash(&bytes, 0)),
            _ => None,
        };
        typed.unwrap_or(self.hash(&bytes, 0))
    }
}

pub fn integer(text: &str) -> Option<i128> {
    let wide = text.parse::<u128>().map(|wide| wide as i128);
    text.parse().or(wide).ok()
}

fn address(mut text: &str) -> Option<IpAddr> {
    if text.starts_with('[') && text.ends_with(']') {
        text = &text[1..text.len() - 1];
    }
    let bare = text.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "-._~".contains(c));
    match bare.strip_suffix('%') {
        Some(address) if bare != text => address.parse::<Ipv6Addr>().ok().map(IpAddr::V6),
        _ => text.parse().ok(),
    }
}

fn uuid(text: &str) -> Option<u128> {
    let text = text.to_ascii_lowercase();
    let digits = text
        .trim_start_matches("urn:uuid:")
        .replace(['-', '{', '}'], "");
    let value = u128::from_str_radix(&digits, 16).ok()?;
    let digits = format!("{value:032x}");
    let spellings = [hyphenated(&digits), digits]
        .map(|bare| [format!("{{{bare}}}"), format!("urn:uuid:{bare}"), bare]);
    spellings.as_flattened().contains(&text).then_some(value)
}

fn hex(text: &str) -> Option<Vec<u8>> {
    let digits: Vec<u32> = text
        .chars()
        .map(|c| c.to_digit(16))
        .collect::<Option<_>>()?;
    let byte = |pair: &[u32]| Some((pair[0] * 16 + pair.get(1)?) as u8);
    digits.chunks(2).map(byte).collect()
}

pub fn hyphenated(digits: &str) -> String {
    [0..8, 8..12, 12..16, 16..20, 20..32]
        .map(|group| &digits[group])
        .join("-")
}

#[rustfmt::skip]
const ORDERS: [&str; 16] = [
    "1aef38d540c6297b", "05491c7d32f8ae6b", "68c5bae7df194023", "e1976dc84fb30a25",
    "ef08a9327b4d65c1", "f9ecb78d423a0651", "e74cad9280163fb5", "4b57f1de3a8c9620",
    "12cbe7f03a86594d", "0c9548b2e31afd76", "9f8e2b146ca5730d", "c945b6308a2d1ef7",
    "7593ebf2864cd1a0", "7b91862e0435acdf", "c130a98b7de2456f", "f72a416c5bd8930e",
];

const SALTS: [u32; 16] = [
    0xd59c01bb, 0x8a2ecb2f, 0x6eb13b47, 0x8d6d10c5, 0xa28a49db, 0x45a9d243, 0x80f8fcb3, 0x53a30f69,
    0x59f14a29, 0x3175dd9f, 0xf1c031e5, 0x2c286105, 0x4baf75cd, 0x41c69bab, 0x3c62c303, 0x7eaca6d5,
];

pub fn scale(h: u64, n: u64) -> usize {
    ((h as u128 * n as u128) >> 64) as usize
}

pub fn next(h: u64) -> u64 {
    h.wrapping_mul(0xd1342543de82ef95).wrapping_add(1)
}

#[derive(Clone)]
pub struct Array {
    pub capacity: u64,
    pub blocks: u64,
    pub k: u64,
    pub bytes: Vec<u8>,
}

/// The bits of each mask of a word filter: 512 for k = 1, then as many for k = 2, and so on.
pub static WORD_MASKS: std::sync::LazyLock<Vec<Vec<u64>>> = std::sync::LazyLock::new(|| {
    let mut g = 0;
    let draw = |index: usize| {
        let mut bits = Vec::new();
        while bits.len() <= index / 512 {
            g = next(g);
            if !bits.contains(&(g >> 58)) {
                bits.push(g >> 58);
            }
        }
        bits
    };
    (0..8 * 512).map(draw).collect()
});

impl Array {
    /// The bits of the mask of `h`, in the block that `picker` picks.
    fn mask(&self, h: u64, picker: u64) -> Vec<usize> {
        let digits = ORDERS[(h >> 5 & 15) as usize].chars().take(self.k as usize);
        let lanes =
            digits.map(|d| (d.to_digit(16).unwrap() as usize + 16 - (h & 15) as usize) % 16);
        let bit = |lane: usize| ((h as u32).wrapping_mul(SALTS[lane]) >> 27) as usize;
        lanes
            .map(|lane| 512 * scale(picker, self.blocks) + 32 * lane + bit(lane))
            .collect()
    }

    /// The same in layout 2.
    fn picked(&self, h: u64) -> Vec<usize> {
        let picks = h.wrapping_mul(0xd1342543de82ef95);
        let bit = |i: usize| {
            let pick = (picks >> (8 * i) & 255) as usize;
            let lane = i + 8 * (pick >> 7);
            512 * scale(h, self.blocks) + 32 * lane + 31 - pick % 32
        };
        (0..8).map(bit).collect()
    }

    fn anywhere(&self, h: u64) -> Vec<usize> {
        let hashes = std::iter::successors(Some(h), |&g| Some(next(g)));
        hashes
            .take(self.k as usize)
            .map(|g| scale(g, 512 * self.blocks))
            .collect()
    }

    fn in_one_word(&self, h: u64) -> Vec<usize> {
        let words = 8 * self.blocks;
        let mask = &WORD_MASKS[512 * (self.k as usize - 1) + (h >> 23 & 511) as usize];
        let rotated = mask.iter().map(|bit| ((bit + 64 - h % 64) % 64) as usize);
        rotated.map(|bit| 64 * scale(h, words) + bit).collect()
    }

    fn missing(&self, bits: &[usize]) -> u64 {
        bits.iter()
            .filter(|&&i| self.bytes[i / 8] >> (i % 8) & 1 == 0)
            .count() as u64
    }

    fn has(&self, h: u64, picker: u64) -> bool {
        self.missing(&self.mask(h, picker)) == 0
    }

    fn set(&mut self, bits: Vec<usize>) {
        bits.into_iter()
            .for_each(|i| self.bytes[i / 8] |= 1 << (i % 8));
    }

    fn cost(&self, mask: &[usize]) -> u64 {
        let block = &self.bytes[mask[0] / 512 * 64..][..64];
        let set = block
            .iter()
            .map(|byte| byte.count_ones() as u64)
            .sum::<u64>();
        let crowding = (0..set + self.missing(mask)).fold(1u64 << 24, |c, _| (c * 16840405) >> 24);
        self.k * crowding + (self.missing(mask) << 24)
    }

    fn counter(&self, bit: usize) -> u8 {
        self.bytes[bit / 8] >> (bit & 4) & 15
    }

    fn count(&mut self, h: u64, change: i8) {
        for bit in self.mask(h, h) {
            if self.counter(bit) != 15 {
                self.bytes[bit / 8] = self.bytes[bit / 8].wrapping_add_signed(change << (bit & 4));
            }
        }
    }
}

const BLOCKED: u64 = 1;
const CLASSIC: u64 = 2;
const COMPACT: u64 = 3;
const COUNTING: u64 = 4;
const SCALABLE: u64 = 5;
const ROTATING: u64 = 6;
const WORD: u64 = 7;

/// A filter as its file describes it. Nothing is checked, so tests can also forge files with it.
#[derive(Clone)]
pub struct File {
    pub version: u64,
    pub kind: u64,
    pub layout: u64,
    pub settings: u64,
    pub seed: u64,
    pub fingerprint: u64,
    pub state: [u64; 5],
    pub arrays: Vec<Array>,
}

pub fn crc32(bytes: &[u8]) -> [u8; 4] {
    let step = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb88320);
    (!bytes
        .iter()
        .fold(!0, |crc, &byte| (0..8).fold(crc ^ byte as u32, step)))
    .to_le_bytes()
}

impl File {
    pub fn parse(bytes: &[u8]) -> Self {
        let field = |offset: usize, size: usize| number(&bytes[offset..offset + size]);
        let mut body = &bytes[field(12, 4) as usize..];
        let array = |index| {
            let [capacity, blocks, k] = [96, 104, 112].map(|offset| field(offset + 24 * index, 8));
            let bytes = body.split_off(..64 * blocks as usize).unwrap().to_vec();
            Array {
                capacity,
                blocks,
                k,
                bytes,
            }
        };
        Self {
            version: field(8, 4),
            kind: field(16, 4),
            layout: field(20, 4),
            settings: field(24, 8),
            seed: field(32, 8),
            fingerprint: field(40, 8),
            state: [48, 56, 64, 72, 80].map(|offset| field(offset, 8)),
            arrays: (0..field(88, 8) as usize).map(array).collect(),
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let length = (96 + 24 * self.arrays.len() + 4).next_multiple_of(64);
        let mut file = vec![0x89, 0x42, 0x4c, 0x4d, 0x4c, 0x4e, 0x0d, 0x0a];
        for half in [self.version, length as u64, self.kind, self.layout] {
            file.extend((half as u32).to_le_bytes());
        }
        let mut words = vec![self.settings, self.seed, self.fingerprint];
        words.extend(self.state);
        words.push(self.arrays.len() as u64);
        words.extend(
            self.arrays
                .iter()
                .flat_map(|array| [array.capacity, array.blocks, array.k]),
        );
        file.extend(words.into_iter().flat_map(u64::to_le_bytes));
        file.resize(length - 4, 0);
        file.extend(crc32(&file));
        self.arrays
            .iter()
            .for_each(|array| file.extend(&array.bytes));
        file.extend(crc32(&file[length..]));
        file
    }

    pub fn contains(&self, h: u64) -> bool {
        let first = &self.arrays[0];
        match self.kind {
            BLOCKED if self.layout == 2 => first.missing(&first.picked(h)) == 0,
            CLASSIC => first.missing(&first.anywhere(h)) == 0,
            WORD => first.missing(&first.in_one_word(h)) == 0,
            COMPACT => first.has(h, h) || first.has(h, next(h)),
            COUNTING => first
                .mask(h, h)
                .into_iter()
                .all(|bit| first.counter(bit) != 0),
            ROTATING => self.arrays.iter().step_by(2).any(|keys| keys.has(h, h)),
            _ => self.arrays.iter().any(|layer| layer.has(h, h)),
        }
    }

    /// Returns whether the key was absent. `size` gives the blocks and k for a capacity and a rate.
    pub fn insert(&mut self, h: u64, size: fn(u64, f64) -> (u64, u64)) -> bool {
        let (absent, layers) = (!self.contains(h), self.arrays.len());
        if self.kind == SCALABLE && absent && self.state[1] == 0 {
            let capacity = 2 * self.arrays[layers - 1].capacity;
            let rate = f64::from_bits(self.state[0]) * 0.1 * 0.875f64.powi(layers as i32);
            let (blocks, k) = size(capacity, rate);
            self.arrays.push(Array {
                capacity,
                blocks,
                k,
                bytes: vec![0; 64 * blocks as usize],
            });
            self.state[1] = capacity;
        }
        match (self.kind, &mut self.arrays[..]) {
            (COMPACT | SCALABLE, _) if !absent => {}
            (BLOCKED, [array]) if self.layout == 2 => array.set(array.picked(h)),
            (CLASSIC, [array]) => array.set(array.anywhere(h)),
            (WORD, [array]) => array.set(array.in_one_word(h)),
            (COMPACT, [array]) => {
                let masks = [array.mask(h, h), array.mask(h, next(h))];
                array.set(
                    masks
                        .into_iter()
                        .min_by_key(|mask| array.cost(mask))
                        .unwrap(),
                );
            }
            (COUNTING, [array]) => array.count(h, 1),
            (SCALABLE, [.., last]) => {
                last.set(last.mask(h, h));
                self.state[1] -= 1;
            }
            (ROTATING, [keys, tally, ..]) => {
                keys.set(keys.mask(h, h));
                let bit = scale(next(h), tally.capacity);
                tally.set(Vec::from_iter((bit < 8 * tally.bytes.len()).then_some(bit)));
            }
            (_, arrays) => arrays[0].set(arrays[0].mask(h, h)),
        }
        absent
    }

    pub fn remove(&mut self, h: u64) -> bool {
        let present = self.contains(h);
        if present {
            self.arrays[0].count(h, -1);
        }
        present
    }

    pub fn rotate(&mut self) {
        self.arrays.rotate_right(2);
        self.arrays[..2]
            .iter_mut()
            .for_each(|array| array.bytes.fill(0));
    }
}
