use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::Redis;

/// Stands between a client and a test server, to count round trips and to cut the line.
pub struct Proxy {
    pub url: String,
    line: Arc<Mutex<Line>>,
}

#[derive(Default)]
struct Line {
    round_trips: usize,
    awaiting_reply: bool,
    /// A long request comes in pieces, and the replies to its first commands may pass between them.
    is_within_request: bool,
    /// The round trip whose commands are the last to arrive, and whose reply does not.
    last: Option<usize>,
}

impl Line {
    /// Notes bytes that travel one way or the other, and tells whether they get through.
    fn passes(&mut self, bytes: &[u8], is_request: bool) -> bool {
        if is_request {
            self.round_trips += usize::from(!self.awaiting_reply && !self.is_within_request);
            self.is_within_request = !bytes.ends_with(b"\r\n");
        }
        self.awaiting_reply = is_request;
        self.last
            .is_none_or(|last| self.round_trips < last + usize::from(is_request))
    }
}

impl Proxy {
    pub fn to(redis: &Redis) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("redis://{}", listener.local_addr().unwrap());
        let proxy = Self {
            url,
            line: Arc::default(),
        };
        let (port, line) = (redis.port, proxy.line.clone());
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
                relay(&client, &server, true, line.clone());
                relay(&server, &client, false, line.clone());
            }
        });
        proxy
    }

    pub fn round_trips_of(&self, call: impl FnOnce()) -> usize {
        let before = self.line.lock().unwrap().round_trips;
        call();
        self.line.lock().unwrap().round_trips - before
    }

    /// Lets the commands of so many more round trips through, and then nothing, not even the last
    /// reply. To the server, that is a client that died.
    pub fn cut_after(&self, round_trips: usize) {
        let mut line = self.line.lock().unwrap();
        line.last = Some(line.round_trips + round_trips);
    }

    pub fn mend(&self) {
        *self.line.lock().unwrap() = Line::default();
    }
}

fn relay(from: &TcpStream, to: &TcpStream, is_request: bool, line: Arc<Mutex<Line>>) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    to.set_nodelay(true).unwrap();
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 20];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let passes = line.lock().unwrap().passes(&buffer[..length], is_request);
            if !passes || to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Both);
    });
}
