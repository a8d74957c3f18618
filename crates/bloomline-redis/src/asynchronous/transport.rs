use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, RedisResult, Value};
use tokio::runtime;
use tokio::sync::OnceCell;

use crate::lock;
use crate::net::{Endpoint, Node, Pipeline, Reuse, Transport};

/// One connection per node, which all tasks of a runtime share. Each runtime has its own, as a
/// connection works only while the runtime that made it runs.
#[derive(Default)]
pub(super) struct Tokio {
    lines: Mutex<HashMap<(runtime::Id, Node), Arc<Line>>>,
}

struct Line {
    connection: OnceCell<MultiplexedConnection>,
    last_used: Mutex<Instant>,
}

impl Default for Line {
    fn default() -> Self {
        Self {
            connection: OnceCell::new(),
            last_used: Mutex::new(Instant::now()),
        }
    }
}

impl Line {
    async fn suits(&self, pipeline: &Pipeline<'_>) -> bool {
        let reuse = pipeline.reuse(*lock(&self.last_used));
        match (self.connection.get(), reuse) {
            (None, _) | (_, Reuse::AtOnce) => true,
            (Some(connection), Reuse::AfterPing) => {
                let ping = redis::cmd("PING");
                connection.clone().send_packed_command(&ping).await.is_ok()
            }
            (_, Reuse::Never) => false,
        }
    }
}

impl Tokio {
    async fn line_for(&self, pipeline: &Pipeline<'_>) -> Arc<Line> {
        let key = (runtime::Handle::current().id(), pipeline.node.clone());
        let line = lock(&self.lines).entry(key.clone()).or_default().clone();
        if line.suits(pipeline).await {
            return line;
        }
        let mut lines = lock(&self.lines);
        let current = lines.entry(key).or_default();
        // Another task may have replaced it already.
        if Arc::ptr_eq(current, &line) {
            *current = Arc::default();
        }
        current.clone()
    }

    async fn round_trip(
        &self,
        endpoint: &Endpoint,
        pipeline: &Pipeline<'_>,
    ) -> RedisResult<Vec<Value>> {
        let line = self.line_for(pipeline).await;
        let sent = Instant::now();
        let mut connection = line
            .connection
            .get_or_try_init(|| connect(endpoint, &pipeline.node))
            .await?
            .clone();
        let mut commands = redis::Pipeline::with_capacity(pipeline.commands.len());
        for command in &pipeline.commands {
            commands.add_command(command.to_cmd());
        }
        let replies = connection
            .send_packed_commands(&commands, 0, commands.len())
            .await?;
        *lock(&line.last_used) = sent;
        Ok(replies)
    }
}

async fn connect(endpoint: &Endpoint, node: &Node) -> RedisResult<MultiplexedConnection> {
    // The one timeout in `exchange` also covers the wait for another task that is connecting.
    let config = AsyncConnectionConfig::new()
        .set_connection_timeout(None)
        .set_response_timeout(None);
    endpoint
        .client(node)?
        .get_multiplexed_async_connection_with_config(&config)
        .await
}

impl Transport for Tokio {
    async fn exchange(
        &self,
        endpoint: &Endpoint,
        pipelines: &[Pipeline<'_>],
    ) -> Vec<RedisResult<Vec<Value>>> {
        let mut trips = Vec::with_capacity(pipelines.len());
        for pipeline in pipelines {
            trips.push(tokio::time::timeout(
                endpoint.timeout,
                self.round_trip(endpoint, pipeline),
            ));
        }
        let outcomes = join_all(trips).await.into_iter();
        outcomes
            .map(|outcome| outcome.map_err(io::Error::from)?)
            .collect()
    }

    fn disconnect(&self, node: &Node) {
        lock(&self.lines).retain(|(_, connected), _| connected != node);
    }

    async fn sleep(duration: Duration) {
        tokio::time::sleep(duration).await;
    }
}
