//! `bloomline redis`, against a server that each test starts on loopback.

use bloomline::BlockedFilter;
use bloomline_redis::RedisFilter;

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
    sandbox.run(&server.redis("push f")).fails("--kind blocked");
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

#[test]
fn the_url_and_name_are_required() {
    let sandbox = Sandbox::new();
    sandbox.run("redis info --name banned").fails("--url");
    sandbox.run("redis info --url nonsense").fails("--name");
    sandbox
        .run("redis info --url nonsense --name banned")
        .fails("invalid Redis URL");
}
