//! An address in the panel. A page's address alone decides what it shows.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use axum::extract::Query;
use axum::http::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/');

#[derive(Clone)]
pub struct Link {
    pub path: String,
    query: BTreeMap<String, String>,
}

impl Link {
    pub fn to(path: impl Into<String>) -> Self {
        Self { path: path.into(), query: BTreeMap::new() }
    }

    pub fn of(uri: &Uri) -> Self {
        Self { path: uri.path().into(), query: Query::try_from_uri(uri).unwrap_or_default().0 }
    }

    pub fn file(path: impl Display) -> String {
        Self::to(format!("/files/{path}")).signed()
    }

    /// For images and frames, which the browser fetches without the token.
    pub fn signed(&self) -> String {
        crate::signing::signed(&self.to_string())
    }

    /// A query parameter's value, or empty text if it is not given.
    pub fn get(&self, key: &str) -> &str {
        self.query.get(key).map_or("", |it| it)
    }

    pub fn parsed<T: FromStr>(&self, key: &str) -> Option<T> {
        self.get(key).parse().ok()
    }

    /// An empty value takes the key away.
    pub fn with(&self, key: &str, value: impl Display) -> Self {
        let mut link = self.clone();
        link.query.insert(key.into(), value.to_string());
        link
    }
}

impl Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escaped = |text| utf8_percent_encode(text, ESCAPED);
        escaped(&self.path).fmt(f)?;
        let given = self.query.iter().filter(|(key, value)| !value.is_empty() && *key != "token");
        given.enumerate().try_for_each(|(place, (key, value))| {
            write!(f, "{}{}={}", if place == 0 { '?' } else { '&' }, escaped(key), escaped(value))
        })
    }
}
