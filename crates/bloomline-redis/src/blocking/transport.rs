use std::collections::HashMap;
use std::pin::pin;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use redis::{Connection, RedisResult, Value};

use crate::lock;
use crate::net::{Endpoint, Node, Pipeline, Transport};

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
    idle: Mutex<HashMap<Node, Vec<Connection>>>,
}

impl Blocking {
    fn write(&self, endpoint: &Endpoint, pipeline: &Pipeline<'_>) -> RedisResult<Connection> {
        let idle = lock(&self.idle).get_mut(&pipeline.node).and_then(Vec::pop);
        let mut connection = idle.map_or_else(|| connect(endpoint, &pipeline.node), Ok)?;
        let mut bytes = Vec::new();
        for command in &pipeline.commands {
            command.pack(&mut bytes);
        }
        connection.send_packed_command(&bytes)?;
        Ok(connection)
    }

    /// Only a connection that gave all its replies goes back to the pool.
    fn read(&self, mut connection: Connection, pipeline: &Pipeline<'_>) -> RedisResult<Vec<Value>> {
        let mut replies = Vec::with_capacity(pipeline.commands.len());
        for _ in &pipeline.commands {
            replies.push(connection.recv_response()?);
        }
        lock(&self.idle)
            .entry(pipeline.node.clone())
            .or_default()
            .push(connection);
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
        let written: Vec<_> = pipelines
            .iter()
            .map(|pipeline| self.write(endpoint, pipeline))
            .collect();
        let in_flight = written.into_iter().zip(pipelines);
        in_flight
            .map(|(connection, pipeline)| self.read(connection?, pipeline))
            .collect()
    }

    fn disconnect(&self, node: &Node) {
        lock(&self.idle).remove(node);
    }

    async fn sleep(duration: Duration) {
        std::thread::sleep(duration);
    }
}
