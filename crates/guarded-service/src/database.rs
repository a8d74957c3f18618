//! SQLite, which alone says what exists. It knows nothing of filters.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior};
use tokio::task::spawn_blocking;

/// `position` counts rows from 1 in the order of their commits. `identity` tells databases apart.
const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS items (
        position INTEGER PRIMARY KEY,
        id INTEGER NOT NULL UNIQUE,
        body TEXT NOT NULL
    ) STRICT;
    CREATE TABLE IF NOT EXISTS identity AS SELECT 'items-' || hex(randomblob(8)) AS name;
    COMMIT;";

pub struct Database {
    name: String,
    path: PathBuf,
    idle_readers: Arc<Mutex<Vec<Connection>>>,
    /// Writers queue here, where they take no thread from the readers.
    writer: Arc<tokio::sync::Mutex<Connection>>,
    _claim: File,
}

impl Database {
    /// Opens or creates the file. Only instances that all pass `shared` can have it open together.
    pub fn open(path: &Path, shared: bool) -> Result<Self> {
        let writer = Connection::open(path)?;
        let path = path.canonicalize()?;
        let claim = claim(&path, shared)?;
        writer.execute_batch(SCHEMA)?;
        Ok(Self {
            name: writer.query_row("SELECT name FROM identity", [], |row| row.get(0))?,
            path,
            idle_readers: Arc::default(),
            writer: Arc::new(writer.into()),
            _claim: claim,
        })
    }

    /// A random name that the database got when it was created.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Runs `query` on a blocking thread. It never waits for a writer.
    pub async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(Table) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (idle, path) = (self.idle_readers.clone(), self.path.clone());
        spawn_blocking(move || {
            let reader = idle.lock().unwrap().pop();
            let reader = reader.map_or_else(|| Connection::open(path), Ok)?;
            let outcome = query(Table(&reader));
            idle.lock().unwrap().push(reader);
            outcome
        })
        .await?
    }

    /// Runs `change` on a blocking thread, and commits if it succeeds. All the while it holds
    /// SQLite's write lock, which keeps out the writers of every process. Once begun it runs to
    /// its end, even if the client hangs up.
    pub async fn write(
        &self,
        change: impl FnOnce(Table) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let mut writer = self.writer.clone().lock_owned().await;
        spawn_blocking(move || {
            let transaction = writer.transaction_with_behavior(TransactionBehavior::Immediate)?;
            change(Table(&transaction))?;
            Ok(transaction.commit()?)
        })
        .await?
    }
}

/// Locks a file beside the database. The system releases it however the process ends.
fn claim(database: &Path, shared: bool) -> Result<File> {
    let mut path = database.as_os_str().to_owned();
    path.push("-lock");
    let file = File::create(path)?;
    let outcome = if shared {
        file.try_lock_shared()
    } else {
        file.try_lock()
    };
    match outcome {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(error)) => Err(error.into()),
        Err(TryLockError::WouldBlock) => bail!(
            "another instance is using it; instances can share a database only if all use Redis"
        ),
    }
}

/// The queries.
pub struct Table<'a>(&'a Connection);

impl Table<'_> {
    pub fn get(&self, id: i64) -> Result<Option<String>> {
        let sql = "SELECT body FROM items WHERE id = ?1";
        let mut select = self.0.prepare_cached(sql)?;
        Ok(select.query_row([id], |row| row.get(0)).optional()?)
    }

    pub fn put(&self, id: i64, body: &str) -> Result<()> {
        let sql =
            "INSERT INTO items (id, body) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET body = ?2";
        self.0.prepare_cached(sql)?.execute((id, body))?;
        Ok(())
    }

    /// The newest row's position, which is the number of rows unless some were deleted.
    pub fn last_position(&self) -> Result<u64> {
        let sql = "SELECT coalesce(max(position), 0) FROM items";
        Ok(self.0.query_row(sql, [], |row| row.get(0))?)
    }

    pub fn for_each_id_after(&self, position: u64, mut visit: impl FnMut(i64)) -> Result<()> {
        let mut select = self.0.prepare("SELECT id FROM items WHERE position > ?1")?;
        for id in select.query_map([position], |row| row.get(0))? {
            visit(id?);
        }
        Ok(())
    }
}
