//! Tells a request's handler that its client has gone, which the MCP transport does not.

use std::sync::{Arc, Weak};

use axum::body::Body;
use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use futures_util::StreamExt;

/// [`watch`] puts this in a request's extensions.
#[derive(Clone)]
pub struct Connection(Weak<()>);

impl Connection {
    pub fn is_closed(&self) -> bool {
        self.0.strong_count() == 0
    }
}

/// A middleware. When the connection closes, axum drops this future or the response's body, and the
/// last strong reference with it.
pub async fn watch(mut request: Request, next: Next) -> Response {
    let open = Arc::new(());
    request.extensions_mut().insert(Connection(Arc::downgrade(&open)));
    let response = next.run(request).await;
    response
        .map(|body| Body::from_stream(body.into_data_stream().inspect(move |_| drop(open.clone()))))
}
