use super::{Redis, wait_until};

const OPTIONS: [&str; 4] = [
    "--cluster-enabled",
    "yes",
    "--repl-diskless-sync-delay",
    "0",
];

pub struct Cluster {
    pub nodes: Vec<Redis>,
}

/// A slot on its way from one node to another.
pub struct Migration<'a> {
    cluster: &'a Cluster,
    slot: u16,
    source: &'a Redis,
    target: &'a Redis,
}

impl Cluster {
    /// Three primaries with a third of the slots each.
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    pub fn start_with(options: &[String]) -> Self {
        let options = [&OPTIONS.map(String::from), options].concat();
        let mut cluster = Self { nodes: Vec::new() };
        for (epoch, slots) in [(1, (0, 5460)), (2, (5461, 10_922)), (3, (10_923, 16_383))] {
            let node = Redis::start_with(&options);
            node.run(("CLUSTER", "SET-CONFIG-EPOCH", epoch));
            node.run(("CLUSTER", "ADDSLOTSRANGE", slots));
            cluster.join(node);
        }
        cluster.wait_until_whole();
        cluster
    }

    pub fn url(&self) -> String {
        self.nodes[0].url()
    }

    /// Adds a replica of `primary` as the last node.
    pub fn add_replica(&mut self, primary: usize) {
        self.join(Redis::start_with(&OPTIONS));
        self.wait_until_whole();
        let replica = self.nodes.last().unwrap();
        replica.run(("CLUSTER", "REPLICATE", id(&self.nodes[primary])));
        wait_until("the replica is in step", || {
            replica.replication().contains("master_link_status:up")
        });
    }

    /// Starts to move the slot of `key` from the node that holds the key to the next one.
    pub fn migrate(&self, key: &str) -> Migration<'_> {
        let holder = self
            .nodes
            .iter()
            .position(|node| !node.keys(key).is_empty())
            .unwrap();
        let (source, target) = (
            &self.nodes[holder],
            &self.nodes[(holder + 1) % self.nodes.len()],
        );
        let slot = source.query(("CLUSTER", "KEYSLOT", key));
        target.run(("CLUSTER", "SETSLOT", slot, "IMPORTING", id(source)));
        source.run(("CLUSTER", "SETSLOT", slot, "MIGRATING", id(target)));
        Migration {
            cluster: self,
            slot,
            source,
            target,
        }
    }

    pub fn keys(&self, pattern: &str) -> Vec<String> {
        self.nodes
            .iter()
            .flat_map(|node| node.keys(pattern))
            .collect()
    }

    pub fn holder(&self, key: &str) -> &Redis {
        let holder = self.nodes.iter().find(|node| !node.keys(key).is_empty());
        holder.unwrap()
    }

    pub fn delete(&self, key: &str) {
        self.holder(key).run(("DEL", key));
    }

    fn join(&mut self, node: Redis) {
        for member in &self.nodes {
            node.run(("CLUSTER", "MEET", "127.0.0.1", member.port, member.bus_port));
        }
        self.nodes.push(node);
    }

    fn wait_until_whole(&self) {
        let ids: Vec<_> = self.nodes.iter().map(id).collect();
        wait_until("the cluster has formed", || {
            self.nodes.iter().all(|node| {
                let known: String = node.query(("CLUSTER", "NODES"));
                node.query::<String>(("CLUSTER", "INFO"))
                    .contains("cluster_state:ok")
                    && ids.iter().all(|id| known.contains(id))
            })
        });
    }
}

impl Migration<'_> {
    /// From here until [`finish`](Self::finish), the source answers ASK.
    pub fn move_keys(&self) {
        let keys: Vec<String> = self
            .source
            .query(("CLUSTER", "GETKEYSINSLOT", self.slot, 100));
        for key in keys {
            self.source
                .run(("MIGRATE", "127.0.0.1", self.target.port, key, 0, 30_000));
        }
    }

    /// From here on, the source answers MOVED.
    pub fn finish(self) {
        self.move_keys();
        for node in [self.target, self.source]
            .into_iter()
            .chain(&self.cluster.nodes)
        {
            node.run(("CLUSTER", "SETSLOT", self.slot, "NODE", id(self.target)));
        }
    }
}

fn id(node: &Redis) -> String {
    node.query(("CLUSTER", "MYID"))
}
