//! `bloomline redis`, against a server that each test starts on loopback.

use bloomline::{BlockedFilter, KeyType};
use bloomline_redis::RedisFilter;

use crate::compressed::pack;
use crate::sandbox::{Outcome, Sandbox, urls};
use crate::server::Redis;

const PASSWORD: &str = "open-sesame";

struct Server {
    _redis: Redis,
    url: String,
}

impl Server {
    fn start() -> Self {
        let redis = Redis::start_with(&["--requirepass", PASSWORD]);
        Self {
            url: format!("redis://:{PASSWORD}@127.0.0.1:{}", redis.port),
            _redis: redis,
        }
    }

    fn redis(&self, arguments: &str) -> String {
        format!("redis {arguments} --url {} --name banned", self.url)
    }
}

#[test]
#[ignore = "needs redis-server"]
fn push_add_and_pull_equal_a_local_build() {
    let sandbox = Sandbox::new();
    let server = Server::start();
    for (name, keys) in [("a", 0..300), ("b", 300..600), ("all", 0..900)] {
        sandbox
            .pipe(urls(keys), &format!("build -n 5M -i -o {name}"))
            .ok();
    }
    sandbox.run(&server.redis("push a")).ok();
    sandbox
        .pipe(urls(600..900).to_uppercase(), &server.redis("add"))
        .ok();
    sandbox.run(&server.redis("push --merge b")).ok();
    sandbox.run(&server.redis("pull -o pulled")).ok();
    assert!(sandbox.read("pulled") == sandbox.read("all"));

    assert_eq!(
        sandbox.pipe(urls(0..1000), &server.redis("query")).ok(),
        urls(0..900)
    );
    assert_eq!(
        sandbox.pipe(urls(0..1000), &server.redis("query -vc")).ok(),
        "100\n"
    );
    let info = sandbox.json(&server.redis("info"));
    assert_eq!(info["capacity"], 5_000_000);
    assert!(info["estimated_keys"].as_u64().unwrap().abs_diff(900) < 10);

    sandbox.run(&server.redis("push b")).ok();
    sandbox
        .pipe(urls(0..300), &server.redis("query"))
        .ends(1, "");
}

#[test]
#[ignore = "needs redis-server"]
fn a_services_filter_of_unspecified_type_is_never_guessed_at() {
    let sandbox = Sandbox::new();
    let server = Server::start();
    let plan = BlockedFilter::builder(100).plan().unwrap();
    let service = RedisFilter::create(&server.url, "banned", plan).unwrap();
    service.insert(&42_u64).unwrap();

    assert_eq!(
        sandbox
            .pipe("42\n43\n", &server.redis("query"))
            .warns("both ways"),
        "42\n"
    );
    sandbox
        .pipe("43\n", &server.redis("add"))
        .fails("--key-type");
    sandbox
        .pipe("43\n", &server.redis("add --key-type int"))
        .ok();
    assert!(service.contains(&43_u64).unwrap());
    assert_eq!(
        sandbox
            .pipe("43\n44\n", &server.redis("query --key-type int"))
            .ok(),
        "43\n"
    );
    sandbox
        .pipe(urls(0..300), &server.redis("add"))
        .warns("over its capacity");
}

#[test]
#[ignore = "needs redis-server"]
fn failures_name_their_cause_and_never_the_password() {
    let sandbox = Sandbox::new();
    let server = Server::start();
    sandbox.run("build -n 100 --kind classic -o f").ok();
    let before = sandbox.read("f");
    sandbox
        .run(&server.redis("push f"))
        .fails("expected blocked, found classic");
    sandbox
        .run(&server.redis("pull -o f"))
        .fails("no filter named");
    assert_eq!(sandbox.read("f"), before);

    let refused = sandbox.run(&server.redis("info").replace(PASSWORD, "wrong-guess"));
    assert!(!refused.stderr().contains("wrong-guess"));
    refused.fails("Redis at 127.0.0.1");

    let with_url = |arguments| {
        let mut command = sandbox.command(arguments);
        Outcome::of(
            command
                .env("BLOOMLINE_REDIS_URL", &server.url)
                .spawn()
                .unwrap(),
        )
    };
    with_url("redis --name other info").fails("no filter named \"other\"");
    assert!(!with_url("redis info --help").ok().contains(PASSWORD));
}

/// The arguments for an `action` on a server that needs no password.
pub fn on(redis: &Redis, action: &str) -> String {
    format!("redis {action} --url {}", redis.url())
}

#[test]
#[ignore = "needs redis-server"]
fn a_first_merge_leaves_no_filter_or_the_whole_one() {
    let sandbox = Sandbox::new();
    let redis = Redis::start_with(&["--maxmemory", "8mb"]);
    sandbox.pipe(urls(0..100), "build -n 10M -o f").ok();
    let merge = on(&redis, "push --merge --create f --name f");
    sandbox.run(&merge).fails("out of memory");
    assert_eq!(redis.keys("*"), [""; 0]);

    // The filter has 12 MB, so this is room for one copy and not for two.
    redis.run(("CONFIG", "SET", "maxmemory", "20mb"));
    sandbox.run(&merge).ok();
    sandbox.run(&merge).fails("out of memory");
    assert_eq!(
        sandbox
            .pipe(urls(0..200), &on(&redis, "query --name f"))
            .ok(),
        urls(0..100)
    );
}

#[test]
#[ignore = "needs redis-server"]
fn a_lost_filter_is_not_made_anew_and_delete_clears_the_leftovers() {
    let sandbox = Sandbox::new();
    let redis = Redis::start();
    sandbox.pipe(urls(0..100), "build -n 1000 -o f").ok();
    for name in ["f", "f:0"] {
        sandbox
            .run(&on(&redis, &format!("push f --name {name}")))
            .ok();
    }
    redis.run(("DEL", "bloomline:{f}"));
    sandbox.run("build -n 1000 -o empty").ok();
    let left = redis.keys("*");
    for (action, words) in [
        ("push --merge f", "--create"),
        ("push --merge --create f", "has lost data"),
        ("push empty", "has lost data"),
        ("create -n 1000", "has lost data"),
        ("dedup -n 1000", "has lost data"),
    ] {
        let action = on(&redis, &format!("{action} --name f"));
        assert_eq!(sandbox.pipe(urls(0..10), &action).fails(words), "");
    }
    assert_eq!(redis.keys("*"), left);
    assert_eq!(sandbox.run(&on(&redis, "list")).ok(), "f:0\n");

    sandbox.run(&on(&redis, "delete --name f")).ok();
    sandbox
        .run(&on(&redis, "delete --name f"))
        .fails("no filter named");
    assert_eq!(redis.keys("*").len(), 2);
    assert_eq!(
        sandbox
            .pipe(urls(0..100), &on(&redis, "query -c --name f:0"))
            .ok(),
        "100\n"
    );
}

#[test]
#[ignore = "needs redis-server"]
fn a_good_filter_is_not_replaced_or_spoilt_by_mistake() {
    let (sandbox, server) = (Sandbox::new(), Server::start());
    sandbox.pipe(urls(0..800), "build -n 1000 -o good").ok();
    sandbox.pipe(urls(800..1600), "build -n 1000 -o more").ok();
    sandbox.run("build -n 1000 -o empty").ok();
    sandbox.write("notes.txt", "precious");
    let good = sandbox.read("good");

    for _ in 0..2 {
        sandbox.run(&server.redis("push empty")).ok();
    }
    sandbox.run(&server.redis("pull -o good")).fails("good");
    sandbox.run(&server.redis("push good")).ok();
    sandbox.run(&server.redis("push empty")).fails("no keys");
    sandbox
        .run(&server.redis("push --merge more"))
        .fails("capacity");
    sandbox
        .run(&server.redis("pull -o notes.txt"))
        .fails("notes.txt");
    sandbox.run(&server.redis("pull -o pulled")).ok();
    assert!(sandbox.read("good") == good && sandbox.read("pulled") == good);
    assert_eq!(sandbox.read("notes.txt"), b"precious");
}

#[test]
#[ignore = "needs redis-server"]
fn a_seed_is_shown_only_on_request() {
    let (sandbox, server) = (Sandbox::new(), Server::start());
    sandbox
        .run(&server.redis("create -n 100 --seed 987654321"))
        .ok();
    for action in ["info", "info --json"] {
        assert!(!sandbox.run(&server.redis(action)).ok().contains("987"));
    }
    let shown = sandbox.json(&server.redis("info --show-seed"));
    assert_eq!(shown["seed"], 987_654_321);
}

#[test]
#[ignore = "needs redis-server"]
fn create_takes_a_size_and_a_time_to_live() {
    let sandbox = Sandbox::new();
    let redis = Redis::start();
    let create = on(&redis, "create -n 100k -p 0.1% --ttl 24h --name f");
    sandbox.run(&create).ok();
    sandbox.pipe("ada\n", &on(&redis, "add --name f")).ok();
    sandbox.run(&create).ok();
    sandbox.pipe("ada\n", &on(&redis, "query --name f")).ok();
    sandbox
        .run(&create.replace("100k", "200k"))
        .fails("differs in its size");
    sandbox
        .run(&create.replace("0.1%", "1e-30"))
        .fails("raise --fpp");

    let info = sandbox.json(&on(&redis, "info --name f"));
    assert_eq!(info["capacity"], 100_000);
    assert!((0.0009..=0.001).contains(&info["planned_fpp"].as_f64().unwrap()));
    assert!((80_000..=86_400).contains(&info["ttl_seconds"].as_u64().unwrap()));

    sandbox.run(&on(&redis, "pull -o f --name f")).ok();
    sandbox.run(&on(&redis, "push f --ttl 1h --name f")).ok();
    assert!((1..=3600).contains(&redis.query::<i64>(("TTL", "bloomline:{f}"))));

    sandbox.run(&on(&redis, "create -n 100 --name g")).ok();
    sandbox
        .run(&on(&redis, "create -n 100 --ttl 1h --name g"))
        .warns("never expires");
}

#[test]
#[ignore = "needs redis-server"]
fn addresses_in_an_untyped_filter_are_taken_both_ways() {
    let (sandbox, server) = (Sandbox::new(), Server::start());
    let address = |last: u8| std::net::Ipv4Addr::new(10, 0, 0, last);
    let plan = BlockedFilter::builder(100).fpp(1e-4).plan().unwrap();
    let service = RedisFilter::create(&server.url, "banned", plan).unwrap();
    service.insert(&address(1)).unwrap();

    let lines = "10.0.0.1\n10.0.0.2\n";
    assert_eq!(
        sandbox
            .pipe(lines, &server.redis("query"))
            .warns("both ways"),
        "10.0.0.1\n"
    );
    assert_eq!(
        sandbox
            .pipe(lines, &server.redis("dedup"))
            .warns("both ways"),
        "10.0.0.2\n"
    );
    sandbox
        .pipe("10.0.0.3\n", &server.redis("add --key-type ip"))
        .ok();
    assert!(service.contains(&address(2)).unwrap() && service.contains(&address(3)).unwrap());

    sandbox.run(&server.redis("pull -o f")).ok();
    sandbox
        .run(&server.redis("push f --key-type ip"))
        .warns("as another type");
    assert_eq!(sandbox.json(&server.redis("info"))["key_type"], "ip");
}

#[test]
#[ignore = "needs redis-server"]
fn lists_are_read_as_for_a_file() {
    let (sandbox, server) = (Sandbox::new(), Server::start());
    sandbox
        .run(&server.redis("create -n 100 -p 1e-4 --normalize"))
        .ok();
    sandbox.write("list", pack("gzip", b"caf\xe9:7 # old\n"));
    let flags = "--encoding latin1 --delimiter : --field 1 --comment #";
    sandbox
        .run(&server.redis(&format!("add list {flags}")))
        .ok();

    let (known, new) = ("{\"id\":\"cafe\\u0301\"}\n", "{\"id\":\"tea\"}\n");
    let records = pack("zstd", [known, new].concat());
    assert_eq!(
        sandbox
            .pipe(&records, &server.redis("query --json-field id"))
            .ok(),
        known
    );
    assert_eq!(
        sandbox
            .pipe(&records, &server.redis("dedup --json-field id"))
            .ok(),
        new
    );
    // Whole records are what one most often de-duplicates.
    sandbox.pipe(&records, &server.redis("dedup")).ok();
    sandbox
        .pipe(&records, &server.redis("add"))
        .warns("--json-field");
    sandbox
        .pipe(b"PK\x03\x04", &server.redis("add"))
        .fails("zip");
}

#[test]
#[ignore = "needs redis-server"]
fn quick_integers_are_stored_and_honoured() {
    let (sandbox, server) = (Sandbox::new(), Server::start());
    sandbox
        .run(&server.redis("create -n 100 --quick-integers"))
        .ok();
    sandbox.pipe("42\n", &server.redis("add")).ok();
    assert_eq!(sandbox.json(&server.redis("info"))["quick_integers"], true);
    assert!(
        RedisFilter::open(&server.url, "banned")
            .unwrap()
            .contains(&42_u64)
            .unwrap()
    );
    sandbox.run(&server.redis("pull -o f")).ok();
    assert_eq!(sandbox.pipe("42\n43\n", "query f --mmap").ok(), "42\n");
    sandbox.pipe("7\n", "build -n 100 --key-type int -o f").ok();
    sandbox
        .run(&server.redis("push --merge f"))
        .fails("key settings");
}

#[test]
#[ignore = "needs redis-server"]
fn a_listed_name_stays_on_its_line() {
    let sandbox = Sandbox::new();
    let redis = Redis::start();
    assert_eq!(sandbox.run(&on(&redis, "list")).ok(), "");
    let plan = BlockedFilter::builder(100).plan().unwrap();
    RedisFilter::create(redis.url(), "a\nb", plan).unwrap();
    assert_eq!(sandbox.run(&on(&redis, "list")).ok(), "\"a\\nb\"\n");
    assert_eq!(sandbox.json(&on(&redis, "list"))[0], "a\nb");
}

#[cfg(feature = "tls")]
#[test]
#[ignore = "needs redis-server"]
fn tls_works_with_the_systems_roots_or_a_private_authority() {
    let sandbox = Sandbox::new();
    let certificates = crate::server::Certificates::generate();
    let redis = Redis::start_with(&certificates.options());
    sandbox.write("ca.pem", certificates.authority());
    let create = format!("redis create -n 100 --name f --url {}", redis.tls_url());
    sandbox.run(&create).fails("certificate");
    sandbox
        .run(&format!("{create} --cacert missing.pem"))
        .fails("missing.pem");
    sandbox.run(&format!("{create} --cacert ca.pem")).ok();

    let mut with_roots = sandbox.command(&create);
    with_roots.env("SSL_CERT_FILE", sandbox.path("ca.pem"));
    Outcome::of(with_roots.spawn().unwrap()).ok();

    with_roots.args(["--cacert", "ca.pem"]);
    with_roots.env("SSL_CERT_FILE", "missing.pem");
    Outcome::of(with_roots.spawn().unwrap()).fails("the system's store");
}

#[test]
fn the_url_and_name_are_required() {
    let sandbox = Sandbox::new();
    sandbox.run("redis info --name banned").fails("--url");
    sandbox.run("redis info --url nonsense").fails("--name");
    sandbox
        .run("redis info --url nonsense --name banned")
        .fails("invalid Redis URL");
}

#[test]
#[ignore = "needs redis-server"]
fn a_running_query_follows_a_push_with_another_seed() {
    let (sandbox, server) = (Sandbox::new(), Server::start());
    let push = |seed, key_type| {
        let builder = BlockedFilter::builder(100_000).seed(seed);
        let mut filter = builder.key_type(key_type).build().unwrap();
        filter.extend(0..100_000);
        RedisFilter::push(&server.url, "banned", &filter).unwrap();
    };
    let lines: String = (0..100_000).map(|key| format!("{key}\n")).collect();
    let query_across = |before, after| {
        push(1, before);
        let mut query = sandbox.converse(&server.redis("query -v --key-type int"));
        assert_eq!(query.ask("-1\n"), "-1");
        push(2, after);
        query.end_with(&lines)
    };
    for key_type in [KeyType::Unspecified, KeyType::Integer] {
        assert_eq!(query_across(key_type, key_type).ok(), "");
    }
    query_across(KeyType::Integer, KeyType::Unspecified).fails("changed the filter's key type");
}

#[test]
#[ignore = "needs redis-server"]
fn flags_that_an_existing_filter_overrules_are_named() {
    let (sandbox, server) = (Sandbox::new(), Server::start());
    for _ in 0..2 {
        sandbox.run(&server.redis("create -n 1000 --ttl 1h")).ok();
    }
    let longer = sandbox.run(&server.redis("create -n 1000 --ttl 7d"));
    longer.warns("keeps its expiry");
    let tighter = sandbox.run(&server.redis("dedup -n 1000"));
    tighter.fails("leave out --capacity");
}
