//! Splits requests by node, follows a cluster's redirects and reconnects.
//!
//! The `redis` crate's cluster clients are not used, because they may resend a command that has
//! already run, and a second `insert_if_new` would swallow the first one's `true`.

mod survey;

use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use redis::{Cmd, ServerError, ServerErrorKind, Value, cmd};

use super::command::{Command, Reply, Request};
use super::endpoint::Endpoint;
use super::topology::{Node, Topology};
use super::transport::{Pipeline, Resend, Transport};
use crate::{Result, lock};

/// A reconnect, a MOVED and an ASK are each followed at once. Further tries wait for the cluster.
const PROMPT_TRIES: u32 = 4;
const PAUSE: Duration = Duration::from_millis(10);

static ASKING: LazyLock<Command> = LazyLock::new(|| Command::Other(cmd("ASKING")));
/// Leads each pipeline to a standalone server, which answers lookups from its stale copy once it has
/// been demoted. A cluster's replicas redirect them. Unlike `ROLE`, this needs no permission.
static HELLO: LazyLock<Command> = LazyLock::new(|| Command::Other(cmd("HELLO")));

/// A request that has no reply yet.
struct Pending {
    index: usize,
    /// The node that an ASK redirect pointed to.
    ask: Option<Node>,
}

pub(crate) struct Router<T> {
    endpoint: Endpoint,
    transport: T,
    topology: Mutex<Topology>,
    /// A node that failed or disowned a slot. It calls for a new topology, from others if possible.
    suspect: Mutex<Option<Node>>,
}

impl<T: Transport> Router<T> {
    /// Connects on first use.
    pub fn new(endpoint: Endpoint) -> Self {
        Self {
            endpoint,
            transport: T::default(),
            topology: Mutex::new(Topology::standalone()),
            suspect: Mutex::new(Some(Node::Seed)),
        }
    }

    pub async fn send_one(&self, request: Request<'_>, resend: Resend) -> Result<Value> {
        Ok(self.send(&[request], resend).await?.swap_remove(0))
    }

    /// Gives one reply per request, in order, none of them an error unless it is
    /// [impatient](Command::Impatient). This takes one round trip unless slots have moved or a
    /// connection has dropped.
    pub async fn send(&self, requests: &[Request<'_>], resend: Resend) -> Result<Vec<Value>> {
        let mut replies = vec![Reply::NotRun; requests.len()];
        self.send_into(requests, resend, &mut replies).await?;
        Ok(replies.into_iter().map(Reply::into_value).collect())
    }

    /// Like [`send`](Self::send), but after an error `replies` tells how far each request got.
    pub async fn send_into(
        &self,
        requests: &[Request<'_>],
        mut resend: Resend,
        replies: &mut [Reply],
    ) -> Result<()> {
        let (started, runs_once) = (Instant::now(), resend == Resend::Never);
        let mut pending: Vec<_> = (0..requests.len())
            .map(|index| Pending { index, ask: None })
            .collect();
        let mut tries = 0;
        // A MOVED calls for this only in the next call: the node that sent it knows best for now.
        self.refresh_topology().await?;
        while !pending.is_empty() {
            if tries >= PROMPT_TRIES {
                T::sleep(PAUSE).await;
            }
            tries += 1;
            let (pipelines, groups) = self.route(requests, std::mem::take(&mut pending), resend);
            let outcomes = self.transport.exchange(&self.endpoint, &pipelines).await;
            let patient = tries < PROMPT_TRIES || started.elapsed() < self.endpoint.timeout;

            // Every outcome is looked at, so that one call clears out all dead connections.
            let (mut failure, mut dropped) = (None, false);
            for ((Pipeline { node, .. }, group), outcome) in
                pipelines.iter().zip(groups).zip(outcomes)
            {
                let mut values = match outcome {
                    Ok(values) => values.into_iter(),
                    Err(error) => {
                        self.distrust(node);
                        if resend == Resend::Never || !error.is_connection_dropped() {
                            failure = Some(self.endpoint.connection_error(node, &error));
                        }
                        if !error.is_connection_refusal() {
                            for request in &group {
                                replies[request.index] = Reply::InDoubt;
                            }
                        }
                        dropped = true;
                        pending.extend(group);
                        continue;
                    }
                };
                if *node == Node::Seed && values.next().is_some_and(|hello| is_replica(&hello)) {
                    // After a failover, the same name may lead to the new primary.
                    self.distrust(node);
                    // A replica may take writes, or be promoted in the middle of the pipeline.
                    let mut has_written = false;
                    for Pending { index, ask } in &group {
                        let value = values.nth(ask.is_some().into()).unwrap_or_default();
                        let has_run = !matches!(value, Value::ServerError(_) | Value::Nil);
                        if runs_once && has_run && requests[*index].command.is_script() {
                            (replies[*index], has_written) = (Reply::InDoubt, true);
                        }
                    }
                    if tries > 1 || has_written {
                        failure = Some(self.endpoint.replica_error(node));
                    }
                    pending.extend(group);
                    continue;
                }
                for Pending { index, ask } in group {
                    let asking_replies = usize::from(ask.is_some());
                    match values.nth(asking_replies).unwrap_or_default() {
                        Value::ServerError(error) if !gives_up(&requests[index], &error) => {
                            match self.redirect(node, requests[index].slot, &error) {
                                Ok(ask) if patient => pending.push(Pending { index, ask }),
                                Ok(_) => failure = Some(self.endpoint.server_error(node, &error)),
                                Err(error) => failure = Some(error),
                            }
                        }
                        value => replies[index] = Reply::Given(value),
                    }
                }
            }
            if let Some(error) = failure {
                return Err(error);
            }
            if dropped {
                resend = Resend::Never;
                self.refresh_topology().await?;
            }
        }
        Ok(())
    }

    /// Makes a pipeline for each node that has work, and lists the requests that went into each.
    fn route<'a>(
        &self,
        requests: &'a [Request<'a>],
        pending: Vec<Pending>,
        resend: Resend,
    ) -> (Vec<Pipeline<'a>>, Vec<Vec<Pending>>) {
        let mut topology = lock(&self.topology);
        let mut groups: Vec<Vec<Pending>> = Vec::new();
        for request in pending {
            let node = match &request.ask {
                Some(node) => topology.index_of(node),
                None => topology.owner(requests[request.index].slot),
            };
            if groups.len() <= node {
                groups.resize_with(node + 1, Vec::new);
            }
            groups[node].push(request);
        }
        let busy = topology
            .nodes()
            .iter()
            .zip(groups)
            .filter(|(_, group)| !group.is_empty());
        busy.map(|(node, group)| {
            let mut commands = Vec::with_capacity(group.len() + 1);
            if *node == Node::Seed {
                commands.push(&*HELLO);
            }
            for Pending { index, ask } in &group {
                if ask.is_some() {
                    commands.push(&*ASKING);
                }
                commands.push(&requests[*index].command);
            }
            (
                Pipeline {
                    node: node.clone(),
                    commands,
                    resend,
                },
                group,
            )
        })
        .unzip()
    }

    /// Acts on an error reply. `Ok` means that the command did not run and can be tried again: at
    /// the node given, for an ASK, or else at the slot's owner.
    fn redirect(&self, source: &Node, slot: u16, error: &ServerError) -> Result<Option<Node>> {
        let target = || {
            let (_slot, address) = error.details()?.split_once(' ')?;
            let (host, port) = address.rsplit_once(':')?;
            let node = self
                .endpoint
                .node_named_by(source, host, port.parse().ok()?);
            Some(node.ok_or_else(|| self.endpoint.unknown_node(source)))
        };
        match (error.kind(), target()) {
            (Some(ServerErrorKind::Moved), Some(owner)) => {
                *lock(&self.suspect) = Some(source.clone());
                lock(&self.topology).assign(slot, &owner?);
                return Ok(None);
            }
            (Some(ServerErrorKind::Ask), Some(importer)) => return importer.map(Some),
            (Some(ServerErrorKind::TryAgain), _) => return Ok(None),
            (Some(ServerErrorKind::ReadOnly | ServerErrorKind::ClusterDown), _) => {
                self.distrust(source);
            }
            _ => {}
        }
        Err(self.endpoint.server_error(source, error))
    }

    fn distrust(&self, node: &Node) {
        self.transport.disconnect(node);
        *lock(&self.suspect) = Some(node.clone());
    }

    async fn refresh_topology(&self) -> Result<()> {
        let Some(suspect) = lock(&self.suspect).take() else {
            return Ok(());
        };
        self.ask_any_for_topology(&suspect).await
    }

    /// Asks one node after another, and `suspect` last.
    async fn ask_any_for_topology(&self, suspect: &Node) -> Result<()> {
        let mut nodes = lock(&self.topology).nodes().to_vec();
        // The seed is usually a member too, under another name, so it may be the suspect.
        nodes.retain(|node| node != suspect);
        nodes.sort_by_key(|node| *node == Node::Seed);
        for node in &nodes {
            if self.ask_for_topology(node).await.is_ok() {
                return Ok(());
            }
        }
        self.ask_for_topology(suspect).await
    }

    async fn ask_for_topology(&self, node: &Node) -> Result<()> {
        let reply = self.ask(node, cmd("CLUSTER").arg("SLOTS").take()).await?;
        // A standalone server refuses the command. So may a cluster, whose redirects then teach
        // the slots one at a time.
        let node_at = |host: &str, port| self.endpoint.node_named_by(node, host, port);
        if let Some(topology) = Topology::from_reply(&reply, node_at) {
            *lock(&self.topology) = topology;
        }
        Ok(())
    }

    /// Sends a command without keys to one node. The reply may be the server's error.
    async fn ask(&self, node: &Node, command: Cmd) -> Result<Value> {
        let command = Command::Other(command);
        let pipeline = [Pipeline {
            node: node.clone(),
            commands: vec![&command],
            resend: Resend::Never,
        }];
        let mut outcomes = self.transport.exchange(&self.endpoint, &pipeline).await;
        let mut replies = outcomes.swap_remove(0).map_err(|error| {
            self.transport.disconnect(node);
            self.endpoint.connection_error(node, &error)
        })?;
        Ok(replies.swap_remove(0))
    }
}

fn gives_up(request: &Request<'_>, error: &ServerError) -> bool {
    matches!(request.command, Command::Impatient(_))
        && error.kind() == Some(ServerErrorKind::TryAgain)
}

/// Whether a reply to [`HELLO`] comes from a replica outside a cluster.
fn is_replica(hello: &Value) -> bool {
    let is = |value: &Value, text: &str| matches!(value, Value::BulkString(bytes) if bytes == text.as_bytes());
    let says = |field, text| {
        let mut fields = hello.as_map_iter().into_iter().flatten();
        fields.any(|(name, value)| is(name, field) && is(value, text))
    };
    says("role", "replica") && !says("mode", "cluster")
}
