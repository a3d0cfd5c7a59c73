//! The one error type that reaches users: what went wrong, where, and how to mend it.

use std::fmt;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of failure it is, for programs to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    BatchFailed,
    Blocked,
    Cancelled,
    CompileError,
    Conflict,
    DccFailed,
    GuestFault,
    InternalError,
    InvalidArguments,
    InvalidComponent,
    InvalidFile,
    InvalidHierarchy,
    InvalidLoop,
    InvalidScene,
    InvalidState,
    InvalidValue,
    IoError,
    LicenseRequired,
    NetworkError,
    NoPlayer,
    NotFound,
    PermissionDenied,
    ProviderError,
    /// Another program saved a file during a change, which may be made again.
    #[serde(rename(serialize = "conflict"))]
    SavedMeanwhile,
    Timeout,
    TooLarge,
    UnknownComponent,
    UnknownField,
}

impl Code {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into(), hint: None }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error {
    #[serde(rename = "error")]
    pub code: Code,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Error {
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Puts the place where it happened before the message.
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    pub fn with_code(self, code: Code) -> Self {
        Self { code, ..self }
    }

    pub fn io(action: &str, path: impl fmt::Display, cause: std::io::Error) -> Self {
        Code::IoError.error(format!("cannot {action} {path}: {cause}"))
    }

    /// A name that matches nothing, with the nearest or the known names as the hint.
    pub fn unknown<S: AsRef<str>>(
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        let error = Code::NotFound.error(format!("there is no {what} `{name}`"));
        Self { hint: suggest(name, known), ..error }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error [{}]: {}", self.code, self.message)?;
        self.hint.iter().try_for_each(|hint| write!(f, "\nhint: {hint}"))
    }
}

impl std::error::Error for Error {}

/// The known name that `name` is most likely a misspelling of.
pub fn closest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let name = crate::shorten(name, 80).to_lowercase();
    let distance = |other: &S| strsim::osa_distance(&name, &other.as_ref().to_lowercase());
    let scored = known.into_iter().map(|other| (distance(&other), other));
    let (distance, best) = scored.min_by_key(|(distance, _)| *distance)?;
    (distance <= name.len().div_ceil(3)).then_some(best)
}

/// A hint for an unknown name: the likely one, else the first few that exist.
pub fn suggest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    const LISTED: usize = 30;
    let known: Vec<S> = known.into_iter().collect();
    if let Some(likely) = closest(name, &known) {
        return Some(format!("did you mean `{}`?", likely.as_ref()));
    }
    let listed: Vec<&str> = known.iter().take(LISTED).map(AsRef::as_ref).collect();
    let more = if known.len() > LISTED { ", …" } else { "" };
    (!listed.is_empty()).then(|| format!("choose from: {}{more}", listed.join(", ")))
}
