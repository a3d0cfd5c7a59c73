//! Who is let in, and what a browser may do with what it is given.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use super::link::Link;

/// Should markup ever slip into a page, it can run no script and fetch nothing.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; \
connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", POLICY),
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
    fn is_ours(&self, authority: &str) -> bool {
        let (host, port) = authority.rsplit_once(':').unwrap_or((authority, "80"));
        ["127.0.0.1", "localhost"].contains(&host.to_lowercase().as_str())
            && port.parse() == Ok(self.port)
    }

    fn is_token(&self, given: &str) -> bool {
        given.as_bytes().ct_eq(self.token.as_bytes()).into()
    }

    /// Cookies are shared by all of a host's ports, so each server needs a name of its own.
    fn cookie_name(&self) -> String {
        format!("playcrew-{}=", self.port)
    }

    /// Whether the token came in the address.
    fn check(&self, request: &Request) -> Result<bool, (StatusCode, &'static str)> {
        let values = |name: HeaderName| {
            request.headers().get_all(name).iter().map(|it| it.to_str().unwrap_or_default())
        };
        if values(header::HOST).next().is_none() || !values(header::HOST).all(|it| self.is_ours(it))
        {
            return Err((
                StatusCode::FORBIDDEN,
                "This server answers only as 127.0.0.1 or localhost.",
            ));
        }
        let is_own_origin =
            |it: &str| it.strip_prefix("http://").is_some_and(|it| self.is_ours(it));
        if !values(header::ORIGIN).all(is_own_origin) {
            return Err((StatusCode::FORBIDDEN, "This server answers only its own pages."));
        }
        let is_in_address = self.is_token(Link::of(request.uri()).get("token"));
        let bearers = values(header::AUTHORIZATION).filter_map(|it| it.split_once(' '));
        let (name, cookies) =
            (self.cookie_name(), values(header::COOKIE).flat_map(|it| it.split(';')));
        // A browser sends the cookie unasked, so a change must also say which page it is from.
        let takes_cookie =
            request.method() == Method::GET || values(header::ORIGIN).next().is_some();
        let mut tokens = bearers
            .filter_map(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer").then_some(token))
            .chain(cookies.filter_map(|it| it.trim().strip_prefix(&name)).filter(|_| takes_cookie));
        match is_in_address || tokens.any(|it| self.is_token(it)) {
            true => Ok(is_in_address),
            false => Err((
                StatusCode::UNAUTHORIZED,
                "This needs the token. Open the address that `playcrew serve` printed, or send `Authorization: Bearer TOKEN`.",
            )),
        }
    }
}

pub async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let verdict = guard.check(&request);
    let mut response = match verdict {
        Ok(_) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    let headers = response.headers_mut();
    for (name, value) in HEADERS {
        headers.entry(name).or_insert(HeaderValue::from_static(value));
    }
    if verdict == Ok(true) {
        let cookie =
            format!("{}{}; Path=/; HttpOnly; SameSite=Lax", guard.cookie_name(), guard.token);
        headers.extend(cookie.parse().map(|it| (header::SET_COOKIE, it)));
    }
    response
}
