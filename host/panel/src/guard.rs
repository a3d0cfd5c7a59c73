//! Checks each request's host, origin and token, and adds security headers to each response.
//!
//! No cookie is used: a browser would send it to every other port of this host.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};

use crate::link::Link;
use crate::{pages, signing};

/// Should markup ever slip into a page, it can run no script and fetch nothing.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; \
connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", CONTENT_SECURITY_POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub struct Guard {
    pub port: u16,
    pub token: String,
}

impl Guard {
    fn is_own_address(&self, authority: &str) -> bool {
        let (host, port) = authority.rsplit_once(':').unwrap_or((authority, "80"));
        ["127.0.0.1", "localhost"].contains(&host.to_lowercase().as_str())
            && port.parse() == Ok(self.port)
    }

    fn is_token(&self, given: &str) -> bool {
        signing::constant_time_eq(given, &self.token)
            || signing::constant_time_eq(given, &signing::page_token(&self.token, self.port))
    }

    fn check(&self, request: &Request) -> Result<(), (StatusCode, &'static str)> {
        let values = |name: HeaderName| {
            request.headers().get_all(name).iter().map(|it| it.to_str().unwrap_or_default())
        };
        if values(header::HOST).next().is_none()
            || !values(header::HOST).all(|it| self.is_own_address(it))
        {
            return Err((
                StatusCode::FORBIDDEN,
                "This server answers only as 127.0.0.1 or localhost.",
            ));
        }
        let is_own_origin =
            |it: &str| it.strip_prefix("http://").is_some_and(|it| self.is_own_address(it));
        if !values(header::ORIGIN).all(is_own_origin) {
            return Err((StatusCode::FORBIDDEN, "This server answers only its own pages."));
        }
        let uri = request.uri();
        let needs_no_token = request.method() == Method::GET
            && (uri.path().starts_with("/assets/")
                || uri.path_and_query().is_some_and(|it| signing::is_signed(it.as_str())));
        let bearers = values(header::AUTHORIZATION).filter_map(|it| it.split_once(' '));
        let mut tokens = bearers
            .filter_map(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer").then_some(token));
        if needs_no_token
            || self.is_token(Link::of(uri).get("token"))
            || tokens.any(|it| self.is_token(it))
        {
            return Ok(());
        }
        Err((
            StatusCode::UNAUTHORIZED,
            "This needs the token. Open the address that `playcrew serve` printed, or send `Authorization: Bearer TOKEN`.",
        ))
    }
}

fn header_contains(request: &Request, name: HeaderName, part: &str) -> bool {
    request.headers().get(name).and_then(|it| it.to_str().ok()).is_some_and(|it| it.contains(part))
}

pub async fn protect(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    // The first release stored the token in this cookie, so a browser that still has it is told to
    // drop it.
    let cookie = format!("playcrew-{}=", guard.port);
    let expiry = header_contains(&request, header::COOKIE, &cookie)
        .then(|| format!("{cookie}; Path=/; Max-Age=0"));
    let is_navigation = header_contains(&request, header::ACCEPT, "text/html")
        && pages::is_view(request.uri().path());
    let mut response = match guard.check(&request) {
        Ok(()) => next.run(request).await,
        Err((status @ StatusCode::UNAUTHORIZED, _)) if is_navigation => {
            (status, Html(pages::blank())).into_response()
        }
        Err(refusal) => refusal.into_response(),
    };
    let headers = response.headers_mut();
    for (name, value) in HEADERS {
        headers.entry(name).or_insert(HeaderValue::from_static(value));
    }
    let challenge = HeaderName::from_static("playcrew-challenge");
    for (name, value) in [(challenge, Some(signing::challenge())), (header::SET_COOKIE, expiry)] {
        headers.extend(value.and_then(|it| it.parse::<HeaderValue>().ok()).map(|it| (name, it)));
    }
    response
}
