//! Keys that try the corners of each encoding and setting. A space parts keys, and `|` a tuple's parts.

const INTEGERS: &str = "int:0 int:42 int:-1 int:4294967296 int:9223372036854775807 \
    int:-9223372036854775808 int:18446744073709551615";
const WIDE: &str = "int:18446744073709551616 int:-9223372036854775809 \
    int:170141183460469231731687303715884105727 int:-170141183460469231731687303715884105728";
const LENGTHS: &str = "length:0 length:1 length:2 length:3 length:4 length:7 length:8 length:15 \
    length:16 length:17 length:32 length:33 length:48 length:49 length:96 length:97";
const TEXTS: &str = "text: text:abc text:a%00b text:%C3%A9 text:%E4%B8%AD text:%F0%9F%A6%80";
const IDENTIFIERS: &str = "uuid:67e55044-10b1-426f-9247-bb680e5fe0c8 ip:10.0.0.1 \
    ip:::ffff:10.0.0.2 ip:::1 ip::: ip:2001:db8:0:0:1:0:0:1 ip:2001:db8:0:1:1:1:1:1";
const TUPLES: &str = "int:42|text:abc text:ab|text:c text:%20%C3%89|ip:10.0.0.1|int:-1";
const VALUES: &str = "bool:false bool:true decimal:-1.50 decimal:7.00 decimal:1200 decimal:0.001 \
    decimal:1.234567890123456789012345678901234567891 float:0.1 float:-2.5 float:3.0 \
    float:0.30000000000000004 date:2024-02-29 date:1969-12-31 date:2024-02-29|decimal:19.90";
const TIMES: &str = "time:2024-02-29T13:00:00.25 time:1969-12-31T23:59:59.999999 \
    time:2024-03-01T00:00:00";
const INSTANTS: &str = "instant:1970-01-01T00:00:01.5Z instant:1969-12-31T23:59:59Z \
    instant:2024-02-29T00:00:00Z int:7|instant:2024-02-29T13:00:00.000001Z";
const SOCKETS: &str = "socket:10.0.0.1:80 socket:[::1]:80";
const CONTAINERS: &str = "none: int:1|none: sequence: sequence:1,2";

const SPELT_INTEGERS: &str = "text:+042 text:-0 text:-7 bytes:3939 text:4.0 text:1_000 text:+-1 \
    text:- text:%D9%A4 text:340282366920938463463374607431768211455 \
    text:340282366920938463463374607431768211456 text:-170141183460469231731687303715884105729";
const SPELT_ADDRESSES: &str = "text:10.0.0.3 text:010.0.0.4 text:10.0.5 text:10.0.0.256 \
    text:[10.0.0.6] text:[::FFFF:a00:7] text:2001:DB8::8 text:fe80::9%25eth0 text:fe80::9%25 \
    text:10.0.0.1%25eth0 text:1:2:3:4:5:6:7:: text:1::2::3 text:::1.2.3.4 text:localhost";
const SPELT_UUIDS: &str = "text:{67E55044-10B1-426F-9247-BB680E5FE0C9} \
    text:URN:UUID:67e5504410b1426f9247bb680e5fe0ca text:67e5504410b1426f9247bb680e5fe0cb \
    text:67e55044-10b1426f-9247-bb680e5fe0cc text:%20SIXTEEN-BYTES!%20 length:16";
const SPELT_HEX: &str = "text: text:616263 text:00fFAb bytes:3030 bytes:2041";
const CASES: &str = "text:Example.ORG text:Stra%C3%9Fe text:%E1%BA%9E text:%CE%9F%CE%94%CE%9F%CE%A3 \
    text:%CF%82 text:%C4%B0 text:%C4%B1 text:%EF%AC%83 text:%E2%84%AA text:%F0%90%90%80 \
    text:%F0%90%95%B0 text:%E1%BE%88 bytes:41ff42c389";
const SPACES: &str = "text:%20a%20b%09%0D%0A text:%0Bc%C2%85 text:%C2%A0d%E3%80%80 \
    text:%E2%80%8Be text:%1Ff text:%20%20 bytes:200bff0b20";
const MARKS: &str = "text:%C3%89 text:E%CC%81x text:%E2%84%AB text:%ED%95%9C%EA%B0%80 \
    text:q%CC%87%CC%A3 text:%E1%BB%87 text:%CE%B1%CD%85%CC%81 text:%C2%BD bytes:c3a9ffc3a9";

const OLD: &str = "blocked";
const NEW: &str = "blocked-layout-2";

/// A file's name, the golden file whose shape it has, its key settings, its secret and its keys.
/// Types that some languages lack have files of their own, so that those can rebuild the others.
#[rustfmt::skip]
pub const FILES: [(&str, &str, u64, u64, &[&str]); 21] = [
    ("keys-plain",       NEW,    0x000, 0, &[INTEGERS, LENGTHS, TEXTS, IDENTIFIERS, TUPLES]),
    ("keys-layout-1",    OLD,    0x000, 0, &[INTEGERS, TEXTS]),
    ("keys-word",        "word", 0x000, 0, &[INTEGERS, TEXTS]),
    ("keys-values",      NEW,    0x000, 0, &[WIDE, VALUES, TIMES]),
    ("keys-instants",    NEW,    0x000, 0, &[INSTANTS]),
    ("keys-containers",  NEW,    0x000, 0, &[SOCKETS, CONTAINERS]),
    ("keys-text",        NEW,    0x001, 0, &[INTEGERS, IDENTIFIERS, TUPLES]),
    ("keys-text-values", NEW,    0x001, 0, &[WIDE, VALUES, SOCKETS]),
    ("keys-integer",     NEW,    0x002, 0, &[INTEGERS, SPELT_INTEGERS]),
    ("keys-ip",          NEW,    0x003, 0, &[IDENTIFIERS, SPELT_ADDRESSES]),
    ("keys-uuid",        NEW,    0x304, 0, &[IDENTIFIERS, SPELT_UUIDS]),
    ("keys-hex",         NEW,    0x305, 0, &[SPELT_HEX]),
    ("keys-ignore-case", NEW,    0x100, 0, &[CASES]),
    ("keys-trim",        NEW,    0x200, 0, &[SPACES]),
    ("keys-normalize",   NEW,    0x800, 0, &[MARKS]),
    ("keys-all-flags",   OLD,    0xf02, 0, &[CASES, SPACES, MARKS, TUPLES, "text:%20+42%20"]),
    ("keys-quick",       OLD,    0x400, 0, &[INTEGERS, TUPLES]),
    ("keys-quick-wide",  OLD,    0x400, 0, &[WIDE, "decimal:7.00"]),
    ("keys-secret-1",    OLD,    0x000, 1, &["int:42 text:abc length:49"]),
    ("keys-secret-2",    OLD,    0x000, 2, &["int:42 text:abc length:49"]),
    ("keys-secret-3",    OLD,    0x000, 3, &["int:42 text:abc length:49"]),
];

/// As the golden file of each kind holds them.
pub fn bytes_of_length(length: u8) -> String {
    let digits = (0..length).map(|byte| format!("{:02x}", byte ^ length));
    format!("bytes:{}", String::from_iter(digits))
}
