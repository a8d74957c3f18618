use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, RedisResult, Value};
use tokio::sync::OnceCell;

use crate::lock;
use crate::net::{Endpoint, Node, Pipeline, Transport};

/// One connection per node, which all tasks share.
#[derive(Default)]
pub(super) struct Tokio {
    connections: Mutex<HashMap<Node, Arc<OnceCell<MultiplexedConnection>>>>,
}

impl Tokio {
    async fn round_trip(
        &self,
        endpoint: &Endpoint,
        pipeline: &Pipeline<'_>,
    ) -> RedisResult<Vec<Value>> {
        let cell = lock(&self.connections)
            .entry(pipeline.node.clone())
            .or_default()
            .clone();
        let mut connection = cell
            .get_or_try_init(|| connect(endpoint, &pipeline.node))
            .await?
            .clone();
        let mut commands = redis::Pipeline::with_capacity(pipeline.commands.len());
        for command in &pipeline.commands {
            commands.add_command(command.to_cmd());
        }
        connection
            .send_packed_commands(&commands, 0, commands.len())
            .await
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
        lock(&self.connections).remove(node);
    }

    async fn sleep(duration: Duration) {
        tokio::time::sleep(duration).await;
    }
}
