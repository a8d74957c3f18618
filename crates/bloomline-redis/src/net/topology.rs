//! Which node serves which slot. A standalone server is a cluster of one.

use std::sync::Arc;

use redis::Value;

const SLOTS: u16 = 16_384;

/// The slot of the keys whose hash tag, the part in braces, is `tag`.
pub(crate) fn slot_of(tag: &str) -> u16 {
    crc16::State::<crc16::XMODEM>::calculate(tag.as_bytes()) % SLOTS
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    /// The server that the URL names.
    Seed,
    /// A server that the cluster has named.
    Member { host: Arc<str>, port: u16 },
}

pub(super) struct Topology {
    nodes: Vec<Node>,
    /// For each slot, an index into `nodes`.
    owners: Vec<u16>,
    /// Whether a primary's address is unknown. Its slots go to the seed, which serves or disowns them.
    has_unknown_primary: bool,
}

impl Topology {
    pub fn standalone() -> Self {
        Self {
            nodes: vec![Node::Seed],
            owners: vec![0; SLOTS.into()],
            has_unknown_primary: false,
        }
    }

    /// Reads a reply to `CLUSTER SLOTS`, or gives `None` if it is anything else.
    pub fn from_reply(reply: &Value, node_at: impl Fn(&str, u16) -> Option<Node>) -> Option<Self> {
        let number = |value: &Value| redis::from_redis_value_ref::<u16>(value).ok();
        let Value::Array(ranges) = reply else {
            return None;
        };
        let mut topology = Self::standalone();
        for range in ranges {
            let [first, last, members @ ..] = range.as_sequence()? else {
                return None;
            };
            // The primary comes first. Replicas get no commands, as they may lag, but they can
            // tell where a slot went when its primary is gone.
            for (rank, member) in members.iter().enumerate() {
                let [host, port, ..] = member.as_sequence()? else {
                    return None;
                };
                let host: String = redis::from_redis_value_ref(host).unwrap_or_default();
                let Some(node) = node_at(&host, number(port)?) else {
                    topology.has_unknown_primary |= rank == 0;
                    continue;
                };
                let index = topology.index_of(&node);
                if rank == 0 {
                    let slots = number(first)?.into()..=number(last)?.into();
                    topology.owners.get_mut(slots)?.fill(index as u16);
                }
            }
        }
        Some(topology)
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The nodes that serve a slot, unless one of them is unknown.
    pub fn primaries(&self) -> Option<Vec<Node>> {
        let serving = (0..)
            .zip(&self.nodes)
            .filter(|(index, _)| self.owners.contains(index));
        (!self.has_unknown_primary).then(|| serving.map(|(_, node)| node.clone()).collect())
    }

    /// The index in [`nodes`](Self::nodes) of the node that serves `slot`.
    pub fn owner(&self, slot: u16) -> usize {
        self.owners[usize::from(slot)].into()
    }

    pub fn assign(&mut self, slot: u16, node: &Node) {
        self.owners[usize::from(slot)] = self.index_of(node) as u16;
    }

    /// The index of `node`, which is added if it is new.
    pub fn index_of(&mut self, node: &Node) -> usize {
        self.nodes
            .iter()
            .position(|known| known == node)
            .unwrap_or_else(|| {
                self.nodes.push(node.clone());
                self.nodes.len() - 1
            })
    }
}
