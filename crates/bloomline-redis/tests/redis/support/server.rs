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
    options: Vec<String>,
    directory: TempDir,
    process: Option<Child>,
}

impl Redis {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    pub fn start_with(options: &[&str]) -> Self {
        // Another process may take a port between our finding it free and the server's binding it.
        for _ in 0..5 {
            let mut redis = Self {
                port: free_port(),
                bus_port: free_port(),
                options: options.iter().map(|&option| option.into()).collect(),
                directory: TempDir::new().unwrap(),
                process: None,
            };
            if redis.spawn() {
                return redis;
            }
        }
        panic!("the server exits at once; it must be Redis 7 or later, or Valkey");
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
        let process = Command::new(&program)
            .args(["--bind", "127.0.0.1", "--save", "", "--logfile", "log"])
            .args([
                "--port",
                &self.port.to_string(),
                "--cluster-port",
                &self.bus_port.to_string(),
            ])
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
