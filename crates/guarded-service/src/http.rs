//! The routes.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use crate::items::{Items, Stats};

pub fn router(items: Arc<Items>) -> Router {
    Router::new()
        .route("/items/{id}", get(get_item).put(put_item))
        .route("/stats", get(stats))
        .with_state(items)
}

async fn get_item(State(items): State<Arc<Items>>, Path(id): Path<i64>) -> Response {
    match items.get(id).await {
        Ok(Some(body)) => body.into_response(),
        Ok(None) => (StatusCode::NOT_FOUND, format!("no item {id}\n")).into_response(),
        Err(error) => unavailable(&error),
    }
}

async fn put_item(State(items): State<Arc<Items>>, Path(id): Path<i64>, body: String) -> Response {
    match items.put(id, body).await {
        Ok(()) => StatusCode::NO_CONTENT.into_response(),
        Err(error) => unavailable(&error),
    }
}

async fn stats(State(items): State<Arc<Items>>) -> impl IntoResponse {
    let Stats {
        lookups,
        queries,
        capacity,
        suspect,
    } = items.stats();
    let json = format!(
        r#"{{"lookups":{lookups},"queries":{queries},"capacity":{capacity},"suspect":{suspect}}}"#
    );
    ([(CONTENT_TYPE, "application/json")], json + "\n")
}

/// The cause names internal addresses, so it goes to the log and not to the client.
fn unavailable(error: &anyhow::Error) -> Response {
    eprintln!("a request failed: {error:#}");
    let body = "the database or Redis is unavailable; try again\n";
    (StatusCode::SERVICE_UNAVAILABLE, body).into_response()
}
