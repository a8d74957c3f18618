//! The database behind its filter. The filter must hold the id of every committed row:
//!
//! 1. An id goes in the filter before its row commits. A crash between the two leaves a false
//!    positive, which costs one query.
//! 2. A filter is never restored, only rebuilt from the table: at every start, when the table
//!    outgrows it, and after any fault.
//! 3. Inserts and rebuilds both hold the database's write lock, so no id goes into a filter that
//!    a rebuild is about to replace.
//! 4. An error is not an answer. Lookups go to the database until a rebuild succeeds.

use std::fmt::Display;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, RwLock};
use std::time::Duration;

use anyhow::{Context, Result};
use bloomline::BlockedFilter;
use bloomline_redis::Error::{Connection, Timeout};
use tokio::runtime::Handle;

use crate::database::Database;
use crate::filter::{IdFilter, Mode};

const FPP: f64 = 0.01;
const MIN_CAPACITY: u64 = 1000;
const AUDIT_PERIOD: Duration = Duration::from_secs(1);
/// Rows that an audit checks once more. If Redis goes back in time, it loses the newest first.
const AUDIT_OVERLAP: u64 = 100;

pub struct Items {
    database: Database,
    mode: Mode,
    filter: RwLock<IdFilter>,
    /// Whether the filter may lack ids.
    suspect: AtomicBool,
    /// The position of the newest row that the filter is known to have held.
    audited: AtomicU64,
    lookups: AtomicU64,
    queries: AtomicU64,
}

pub struct Stats {
    pub lookups: u64,
    /// The lookups that reached the database.
    pub queries: u64,
    pub capacity: u64,
    pub suspect: bool,
}

impl Items {
    pub async fn start(database: Database, mode: Mode) -> Result<Arc<Self>> {
        let items = Arc::new(Self {
            database,
            mode,
            filter: RwLock::new(IdFilter::None),
            suspect: AtomicBool::new(false),
            audited: AtomicU64::new(0),
            lookups: AtomicU64::new(0),
            queries: AtomicU64::new(0),
        });
        if !matches!(items.mode, Mode::None) {
            items.rebuild().await?;
            tokio::spawn(items.clone().audit_forever());
        }
        Ok(items)
    }

    pub async fn get(&self, id: i64) -> Result<Option<String>> {
        self.lookups.fetch_add(1, Relaxed);
        if !self.suspect.load(Acquire) {
            match self.filter().contains(id).await {
                Ok(false) => return Ok(None),
                Ok(true) => {}
                Err(error) => self.distrust(error),
            }
        }
        self.queries.fetch_add(1, Relaxed);
        self.database.read(move |table| table.get(id)).await
    }

    /// Stores nothing if the filter cannot take the id, as other instances may still trust it.
    pub async fn put(self: &Arc<Self>, id: i64, body: String) -> Result<()> {
        let items = self.clone();
        let write = self.database.write(move |table| {
            Handle::current()
                .block_on(items.filter().insert(id))
                .inspect_err(|error| items.distrust(error))?;
            table.put(id, &body)
        });
        write.await
    }

    pub fn stats(&self) -> Stats {
        Stats {
            lookups: self.lookups.load(Relaxed),
            queries: self.queries.load(Relaxed),
            capacity: self.filter().capacity(),
            suspect: self.suspect.load(Acquire),
        }
    }

    /// Replaces the filter by one with room for twice the rows. Lookups carry on; writes wait.
    async fn rebuild(self: &Arc<Self>) -> Result<()> {
        let items = self.clone();
        let rebuild = self.database.write(move |table| {
            let rows = table.last_position()?;
            // Clients choose the ids, so they must not be able to work out false positives.
            let builder = BlockedFilter::builder(MIN_CAPACITY.max(2 * rows)).random_seed();
            let mut ids = builder.fpp(FPP).build()?;
            table.for_each_id_after(0, |id| ids.insert(&id))?;

            let publish = items.mode.publish(items.database.name(), ids);
            let filter = Handle::current().block_on(publish)?;
            *items.filter.write().unwrap() = filter;
            items.audited.store(rows, Relaxed);
            items.suspect.store(false, Release);
            eprintln!("built the filter from {rows} rows");
            Ok(())
        });
        rebuild.await.context("cannot build the filter")
    }

    async fn audit_forever(self: Arc<Self>) {
        loop {
            tokio::time::sleep(AUDIT_PERIOD).await;
            if let Err(error) = self.audit().await {
                eprintln!("the audit failed: {error:#}");
            }
        }
    }

    /// Rebuilds the filter if it is suspect or full. It also looks for the two faults that give no
    /// error: rows that another program added, and a Redis that came back with old data.
    async fn audit(self: &Arc<Self>) -> Result<()> {
        let from = self.audited.load(Relaxed).saturating_sub(AUDIT_OVERLAP);
        let read = self.database.read(move |table| {
            let (rows, mut recent) = (table.last_position()?, Vec::new());
            table.for_each_id_after(from, |id| recent.push(id))?;
            Ok((rows, recent))
        });
        let (rows, recent) = read.await?;

        let filter = self.filter();
        match filter.contains_all(&recent).await {
            Ok(true) => self.audited.store(rows, Relaxed),
            Ok(false) => self.distrust("the filter lacks a recent row"),
            Err(error) => {
                self.distrust(&error);
                // A rebuild would read the whole table only to fail.
                if matches!(error, Connection { .. } | Timeout { .. }) {
                    return Err(error.into());
                }
            }
        }
        if self.suspect.load(Acquire) || rows > filter.capacity() {
            self.rebuild().await?;
        }
        Ok(())
    }

    fn distrust(&self, reason: impl Display) {
        if !self.suspect.swap(true, Release) {
            eprintln!("bypassing the filter until it is rebuilt: {reason}");
        }
    }

    fn filter(&self) -> IdFilter {
        self.filter.read().unwrap().clone()
    }
}
