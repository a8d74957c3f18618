//! An HTTP service whose Bloom filter spares its database the ids that do not exist.
//!
//! Start reading at `items.rs`, which has the rules that keep the filter right.

mod database;
mod filter;
mod http;
mod items;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use tokio::net::TcpListener;

use database::Database;
use filter::Mode;
use items::Items;

/// Each runs one SQLite call at a time, so this also bounds the open connections.
const DATABASE_THREADS: usize = 8;

/// Serves GET and PUT on /items/ID, and counters on /stats.
#[derive(Parser)]
struct Options {
    /// none, embedded, or the URL of a Redis that instances share
    #[arg(long, default_value = "embedded")]
    filter: String,
    /// The SQLite file, created if it is missing
    #[arg(long, default_value = "items.db")]
    database: PathBuf,
    /// The address to serve on; port 0 takes a free one
    #[arg(long, default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
}

fn main() -> ExitCode {
    let Err(error) = run(Options::parse()) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn run(options: Options) -> Result<()> {
    let mode = Mode::parse(&options.filter)?;
    let database = Database::open(&options.database, mode.is_shared())
        .with_context(|| format!("cannot open {}", options.database.display()))?;
    tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .max_blocking_threads(DATABASE_THREADS)
        .build()?
        .block_on(serve(database, mode, options.listen))
}

async fn serve(database: Database, mode: Mode, address: SocketAddr) -> Result<()> {
    let listener = TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address}"))?;
    let items = Items::start(database, mode).await?;
    println!("listening on http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, http::router(items)).await?)
}
