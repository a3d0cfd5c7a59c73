//! Turns bytes into text by one rule, however an editor saved them.

use std::borrow::Cow;

use crate::{Code, Result, line_and_column};

/// Decodes UTF-8, or UTF-16 if a byte-order mark says so. The mark is dropped and CRLF becomes LF.
/// Invalid bytes become U+FFFD, and the flag says whether there were any.
pub fn decode_text(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text }, is_malformed)
}

/// A file's text, with LF endings and no byte-order mark, and the name that errors call it.
#[derive(Clone, Debug)]
pub struct TextFile {
    pub name: String,
    pub text: String,
}

impl TextFile {
    /// Like [`decode_text`], but invalid bytes are an error that names their line.
    pub fn decode(name: impl ToString, bytes: &[u8]) -> Result<Self> {
        let name = name.to_string();
        let (text, is_malformed) = decode_text(bytes);
        if is_malformed {
            let (line, column) = line_and_column(&text, text.find('\u{fffd}').unwrap_or(0));
            let error = Code::InvalidFile.error("the text is not UTF-8");
            return Err(error.at(format!("{name}:{line}:{column}")).hint("save the file as UTF-8"));
        }
        Ok(Self { name, text: text.into() })
    }
}
