//! A Redis process of one's own. The benchmark, and the tests of the command and the example
//! service, use this too.

use std::net::TcpListener;
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use redis::{FromRedisValue, ToRedisArgs};
use tempfile::TempDir;

pub struct Redis {
    pub port: u16,
    /// The cluster bus, which is unused in a standalone server.
    pub bus_port: u16,
    /// Open beside `port`, if the server was started with [`Certificates::options`].
    pub tls_port: u16,
    options: Vec<String>,
    directory: TempDir,
    process: Option<Child>,
}

impl Redis {
    pub fn start() -> Self {
        Self::start_with(&[""; 0])
    }

    pub fn start_with(options: &[impl AsRef<str>]) -> Self {
        // Another process may take a port between our finding it free and the server's binding it.
        for _ in 0..5 {
            let mut redis = Self {
                port: free_port(),
                bus_port: free_port(),
                tls_port: free_port(),
                options: options
                    .iter()
                    .map(|option| option.as_ref().into())
                    .collect(),
                directory: TempDir::new().unwrap(),
                process: None,
            };
            if redis.spawn() {
                return redis;
            }
        }
        panic!("the server exits at once; it must be Redis 7 or later, or Valkey");
    }

    /// A primary, and a replica that is in step with it.
    pub fn with_replica() -> (Self, Self) {
        let primary = Self::start_with(&["--repl-diskless-sync-delay", "0"]);
        let replica = Self::start();
        replica.run(("REPLICAOF", "127.0.0.1", primary.port));
        wait_until("the replica is in step", || {
            primary.replication().contains("state=online")
        });
        (primary, replica)
    }

    /// Has this primary change places with its replica.
    pub fn fail_over(&self) {
        self.run("FAILOVER");
        wait_until("the failover has ended", || {
            let state = self.replication();
            state.contains("role:slave") && state.contains("no-failover")
        });
    }

    pub fn replication(&self) -> String {
        self.query(("INFO", "replication"))
    }

    /// Kills the server, as a crash would.
    pub fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    pub fn restart(&mut self) {
        self.stop();
        wait_until("the server has its port back", || self.spawn());
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub fn tls_url(&self) -> String {
        format!("rediss://127.0.0.1:{}", self.tls_port)
    }

    pub fn connect(&self) -> redis::Connection {
        redis::Client::open(self.url())
            .unwrap()
            .get_connection()
            .unwrap()
    }

    pub fn query<T: FromRedisValue>(&self, command: impl ToRedisArgs) -> T {
        redis::Cmd::new()
            .arg(command)
            .query(&mut self.connect())
            .unwrap()
    }

    pub fn run(&self, command: impl ToRedisArgs) {
        self.query(command)
    }

    /// The number that follows `prefix` on a line of `INFO`, or 0 if there is no such line.
    pub fn statistic(&self, prefix: &str) -> u64 {
        let info: String = self.query(("INFO", "everything"));
        let rest = info.lines().find_map(|line| line.strip_prefix(prefix));
        rest.map_or(0, |rest| rest.split(',').next().unwrap().parse().unwrap())
    }

    /// The keys that match `pattern`, sorted.
    pub fn keys(&self, pattern: &str) -> Vec<String> {
        let mut keys: Vec<String> = self.query(("KEYS", pattern));
        keys.sort();
        keys
    }

    /// The Redis key of one shard of the filter `name`.
    pub fn shard(&self, name: &str, shard: usize) -> String {
        self.keys(&format!("bloomline:{{{name}:{shard}}}:*"))
            .remove(0)
    }

    fn spawn(&mut self) -> bool {
        let log = self.directory.path().join("log");
        fs::write(&log, "").unwrap();
        let program = env::var("REDIS_SERVER").unwrap_or("redis-server".into());
        let has_tls = self
            .options
            .iter()
            .any(|option| option == "--tls-cert-file");
        let process = Command::new(&program)
            .args(["--bind", "127.0.0.1", "--save", "", "--logfile", "log"])
            .args([
                "--port",
                &self.port.to_string(),
                "--cluster-port",
                &self.bus_port.to_string(),
            ])
            .args(
                has_tls
                    .then(|| ["--tls-port".into(), self.tls_port.to_string()])
                    .iter()
                    .flatten(),
            )
            .args(&self.options)
            .current_dir(&self.directory)
            .spawn()
            .unwrap_or_else(|error| {
                panic!("cannot run {program} (apt-get install redis-server): {error}")
            });
        let process = self.process.insert(process);
        let ready = || {
            fs::read_to_string(&log)
                .unwrap()
                .contains("Ready to accept connections")
        };
        wait_until("the server is up", || {
            ready() || process.try_wait().unwrap().is_some()
        });
        ready()
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A new certificate authority, and a server certificate from it for 127.0.0.1.
pub struct Certificates(TempDir);

impl Certificates {
    pub fn generate() -> Self {
        let directory = TempDir::new().unwrap();
        for arguments in [
            "-subj /CN=authority -keyout ca.key -out ca.pem",
            "-subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
        ] {
            let output = Command::new("openssl")
                .args("req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(' '))
                .args(arguments.split(' '))
                .current_dir(&directory)
                .output()
                .expect("cannot run openssl (apt-get install openssl)");
            assert!(output.status.success(), "{output:?}");
        }
        Self(directory)
    }

    /// The authority's certificate, in PEM.
    pub fn authority(&self) -> Vec<u8> {
        fs::read(self.0.path().join("ca.pem")).unwrap()
    }

    pub fn options(&self) -> Vec<String> {
        let mut options = vec!["--tls-auth-clients".into(), "no".into()];
        for (option, file) in [
            ("--tls-cert-file", "server.pem"),
            ("--tls-key-file", "server.key"),
            ("--tls-ca-cert-file", "ca.pem"),
        ] {
            options.extend([
                option.into(),
                self.0.path().join(file).display().to_string(),
            ]);
        }
        options
    }
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}
