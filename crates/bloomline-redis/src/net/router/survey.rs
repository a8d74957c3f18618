//! Questions for every primary.

use redis::{Cmd, FromRedisValue, InfoDict, Value, cmd};

use super::Router;
use crate::net::{Node, Transport};
use crate::{Result, lock};

/// How many keys a server looks at in one step of a scan, while its other clients wait.
const KEYS_PER_SCAN: u32 = 1000;

impl<T: Transport> Router<T> {
    /// Gives `each` the keys that match `pattern`, from every primary, and some of them twice.
    pub async fn scan(&self, pattern: &str, mut each: impl FnMut(&str)) -> Result<()> {
        for node in &self.primaries().await? {
            let mut cursor = 0_u64;
            loop {
                let scan = cmd("SCAN")
                    .arg((cursor, "MATCH", pattern, "COUNT", KEYS_PER_SCAN))
                    .take();
                let keys: Vec<Vec<u8>>;
                (cursor, keys) = self.query(node, scan).await?;
                keys.iter()
                    .flat_map(|key| str::from_utf8(key))
                    .for_each(&mut each);
                if cursor == 0 {
                    break;
                }
            }
        }
        Ok(())
    }

    /// The `maxmemory-policy` of every primary.
    pub async fn eviction_policies(&self) -> Result<Vec<String>> {
        let mut policies = Vec::new();
        for node in &self.primaries().await? {
            let info: InfoDict = self.query(node, cmd("INFO").arg("memory").take()).await?;
            policies.extend(info.get::<String>("maxmemory_policy"));
        }
        Ok(policies)
    }

    async fn primaries(&self) -> Result<Vec<Node>> {
        // No redirect would tell of a node that has joined since the last look.
        let suspect = lock(&self.suspect).take().unwrap_or(Node::Seed);
        self.ask_any_for_topology(&suspect).await?;
        let primaries = lock(&self.topology).primaries();
        let primaries = primaries.ok_or_else(|| self.endpoint.unknown_node(&Node::Seed))?;
        if let Some(node) = primaries.first() {
            self.refuse_hidden_cluster(node).await?;
        }
        Ok(primaries)
    }

    /// Fails in a cluster whose nodes this user may not list, where a survey would miss some.
    async fn refuse_hidden_cluster(&self, node: &Node) -> Result<()> {
        let denial = match self.ask(node, cmd("CLUSTER").arg("SLOTS").take()).await? {
            Value::ServerError(error) if error.code() == "NOPERM" => error,
            _ => return Ok(()),
        };
        let in_two_slots = ("return 0", 2, "bloomline:{a}", "bloomline:{b}");
        match self.ask(node, cmd("EVAL").arg(in_two_slots).take()).await? {
            Value::ServerError(error) if error.code() == "CROSSSLOT" => {
                Err(self.endpoint.server_error(node, &denial))
            }
            _ => Ok(()),
        }
    }

    async fn query<V: FromRedisValue>(&self, node: &Node, command: Cmd) -> Result<V> {
        match self.ask(node, command).await? {
            Value::ServerError(error) => Err(self.endpoint.server_error(node, &error)),
            reply => redis::from_redis_value(reply)
                .map_err(|error| self.endpoint.connection_error(node, &error.into())),
        }
    }
}
