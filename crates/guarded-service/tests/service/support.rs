//! The real binary, and a client for it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use rusqlite::Connection;
use tempfile::TempDir;

use crate::server::wait_until;

/// Ids that no test stores.
pub const ABSENT: Range<i64> = -500..0;

/// A database in a folder of its own.
pub struct Site(TempDir);

impl Site {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn database(&self) -> PathBuf {
        self.0.path().join("items.db")
    }

    fn spawn(&self, filter: &str, log: Stdio) -> (Child, Option<String>) {
        let mut process = Command::new(env!("CARGO_BIN_EXE_guarded-service"))
            .args(["--listen", "127.0.0.1:0", "--filter", filter, "--database"])
            .arg(self.database())
            .stdout(Stdio::piped())
            .stderr(log)
            .spawn()
            .unwrap();
        let line = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .next();
        let address = line.map(|line| line.unwrap().replace("listening on http://", ""));
        (process, address)
    }

    pub fn start(&self, filter: &str) -> Service {
        let (process, address) = self.spawn(filter, Stdio::inherit());
        let address = address.expect("the service did not start");
        Service {
            client: Client { address },
            process,
        }
    }

    /// The message with which the service refuses to start.
    pub fn refusal(&self, filter: &str) -> String {
        let (mut process, address) = self.spawn(filter, Stdio::piped());
        if address.is_some() {
            process.kill().unwrap();
        }
        let output = process.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    }

    /// Adds rows as another program would, past the service.
    pub fn import(&self, ids: Range<i64>) {
        let mut database = Connection::open(self.database()).unwrap();
        let transaction = database.transaction().unwrap();
        for id in ids {
            let sql = "INSERT INTO items (id, body) VALUES (?1, ?2)";
            transaction.execute(sql, (id, body_of(id))).unwrap();
        }
        transaction.commit().unwrap();
    }

    pub fn ids(&self) -> Vec<i64> {
        let database = Connection::open(self.database()).unwrap();
        let mut select = database.prepare("SELECT id FROM items").unwrap();
        let ids = select.query_map([], |row| row.get(0)).unwrap();
        ids.map(Result::unwrap).collect()
    }
}

/// Dropping it sends SIGKILL, so every restart in the tests follows a crash.
pub struct Service {
    client: Client,
    process: Child,
}

impl Service {
    /// Kills it in the middle of writes from `first` up, and gives the ids that it acknowledged.
    pub fn kill_while_writing(self, first: i64) -> Vec<i64> {
        let (client, next) = (self.client.clone(), AtomicI64::new(first));
        let write_until_refused = || {
            let ids = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            Vec::from_iter(ids.take_while(|&id| client.put(id) == Some(204)))
        };
        thread::scope(|scope| {
            let writers = [(); 4].map(|()| scope.spawn(write_until_refused));
            wait_until("writes are under way", || next.load(Relaxed) > first + 30);
            drop(self);
            writers.map(|writer| writer.join().unwrap()).concat()
        })
    }
}

impl std::ops::Deref for Service {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[derive(Clone)]
pub struct Client {
    address: String,
}

impl Client {
    /// The status and body of the response.
    pub fn request(&self, method: &str, path: &str, body: &str) -> io::Result<(u16, String)> {
        let mut stream = TcpStream::connect(&self.address)?;
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        let head = format!("{method} {path} HTTP/1.0\r\nContent-Length: {}", body.len());
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
        let mut response = String::new();
        stream.read_to_string(&mut response)?;
        let (head, body) = response
            .split_once("\r\n\r\n")
            .ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok((head[9..12].parse().unwrap(), body.into()))
    }

    pub fn get(&self, id: i64) -> (u16, String) {
        self.request("GET", &format!("/items/{id}"), "").unwrap()
    }

    /// The status, unless the service died first.
    pub fn put(&self, id: i64) -> Option<u16> {
        let response = self.request("PUT", &format!("/items/{id}"), &body_of(id));
        response.ok().map(|(status, _)| status)
    }

    pub fn put_all(&self, ids: Range<i64>) {
        ids.for_each(|id| assert_eq!(self.put(id), Some(204), "id {id}"));
    }

    /// One field of `/stats`.
    pub fn stat<T: std::str::FromStr<Err: std::fmt::Debug>>(&self, name: &str) -> T {
        let (_, json) = self.request("GET", "/stats", "").unwrap();
        let (_, rest) = json.split_once(&format!("\"{name}\":")).unwrap();
        rest.split([',', '}']).next().unwrap().parse().unwrap()
    }

    pub fn assert_finds(&self, ids: impl IntoIterator<Item = i64>) {
        for id in ids {
            assert_eq!(self.get(id), (200, body_of(id)));
        }
    }

    /// Looks up the `ABSENT` ids, and gives how many reached the database.
    pub fn queries_for_absent_ids(&self) -> u64 {
        let before: u64 = self.stat("queries");
        ABSENT.for_each(|id| assert_eq!(self.get(id), (404, format!("no item {id}\n"))));
        self.stat::<u64>("queries") - before
    }

    /// The service picks its own seed. At 1%, over 30 of 500 has a chance below 1e-14.
    pub fn assert_guarded(&self) {
        wait_until("the filter is trusted", || !self.stat::<bool>("suspect"));
        let queries = self.queries_for_absent_ids();
        assert!(queries <= 30, "{queries} absent ids reached the database");
    }
}

fn body_of(id: i64) -> String {
    format!("item {id}")
}
