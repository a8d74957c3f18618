use std::collections::HashMap;
use std::pin::pin;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use redis::{Connection, ConnectionLike, RedisResult, Value};

use crate::lock;
use crate::net::{Endpoint, Node, Pipeline, Reuse, Transport};

/// Runs the shared async logic on this thread. No runtime is needed: [`Blocking`] blocks where an
/// async transport would yield, so the first poll finishes.
pub(super) fn run<F: Future>(future: F) -> F::Output {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => unreachable!("the blocking transport never yields"),
    }
}

/// A pool that grows to one connection per node for each thread that is in a call at once.
#[derive(Default)]
pub(super) struct Blocking {
    /// Each connection with the time of its last use, the latest last.
    idle: Mutex<HashMap<Node, Vec<(Connection, Instant)>>>,
}

impl Blocking {
    fn take_idle(&self, pipeline: &Pipeline<'_>) -> Option<Connection> {
        let (mut connection, last_used) = lock(&self.idle).get_mut(&pipeline.node)?.pop()?;
        let usable = match pipeline.reuse(last_used) {
            Reuse::AtOnce => true,
            Reuse::AfterPing => connection.req_command(&redis::cmd("PING")).is_ok(),
            Reuse::Never => false,
        };
        if !usable {
            // The others have been idle for longer still.
            self.disconnect(&pipeline.node);
        }
        usable.then_some(connection)
    }

    fn write(&self, endpoint: &Endpoint, pipeline: &Pipeline<'_>) -> RedisResult<Connection> {
        let idle = self.take_idle(pipeline);
        let mut connection = idle.map_or_else(|| connect(endpoint, &pipeline.node), Ok)?;
        let mut bytes = Vec::new();
        for command in &pipeline.commands {
            command.pack(&mut bytes);
        }
        connection.send_packed_command(&bytes)?;
        Ok(connection)
    }

    /// Only a connection that gave all its replies goes back to the pool.
    fn read(
        &self,
        mut connection: Connection,
        pipeline: &Pipeline<'_>,
        sent: Instant,
    ) -> RedisResult<Vec<Value>> {
        let mut replies = Vec::with_capacity(pipeline.commands.len());
        for _ in &pipeline.commands {
            replies.push(connection.recv_response()?);
        }
        lock(&self.idle)
            .entry(pipeline.node.clone())
            .or_default()
            .push((connection, sent));
        Ok(replies)
    }
}

fn connect(endpoint: &Endpoint, node: &Node) -> RedisResult<Connection> {
    let connection = endpoint
        .client(node)?
        .get_connection_with_timeout(endpoint.timeout)?;
    connection.set_read_timeout(Some(endpoint.timeout))?;
    connection.set_write_timeout(Some(endpoint.timeout))?;
    Ok(connection)
}

impl Transport for Blocking {
    async fn exchange(
        &self,
        endpoint: &Endpoint,
        pipelines: &[Pipeline<'_>],
    ) -> Vec<RedisResult<Vec<Value>>> {
        // The server counts idle time from its reply, which may wait while other nodes are read.
        let sent = Instant::now();
        let written: Vec<_> = pipelines
            .iter()
            .map(|pipeline| self.write(endpoint, pipeline))
            .collect();
        let in_flight = written.into_iter().zip(pipelines);
        in_flight
            .map(|(connection, pipeline)| self.read(connection?, pipeline, sent))
            .collect()
    }

    fn disconnect(&self, node: &Node) {
        lock(&self.idle).remove(node);
    }

    async fn sleep(duration: Duration) {
        std::thread::sleep(duration);
    }
}
