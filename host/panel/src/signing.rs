//! Secrets that last only as long as this process, so that a browser never has to send the saved
//! token.

use std::sync::LazyLock;

use ring::hmac::{self, HMAC_SHA256, Key};
use ring::rand::SystemRandom;
use subtle::ConstantTimeEq;

const PARAMETER: &str = "signature=";

static KEY: LazyLock<Key> = LazyLock::new(|| {
    Key::generate(HMAC_SHA256, &SystemRandom::new()).expect("the system has random numbers")
});

fn sign(key: &Key, text: &str) -> String {
    hmac::sign(key, text.as_bytes()).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn constant_time_eq(given: &str, secret: &str) -> bool {
    given.as_bytes().ct_eq(secret.as_bytes()).into()
}

/// A public value that is new each time the server starts.
pub fn challenge() -> String {
    sign(&KEY, "challenge")
}

/// What a page sends in place of the token. `assets/access.js` works out the same.
pub fn page_token(token: &str, port: u16) -> String {
    sign(&Key::new(HMAC_SHA256, token.as_bytes()), &format!("{} {port}", challenge()))
}

/// Signs an address, so that it can be fetched without the token. Images and frames need this,
/// since they send no headers.
pub fn signed(address: &str) -> String {
    let mark = if address.contains('?') { '&' } else { '?' };
    format!("{address}{mark}{PARAMETER}{}", sign(&KEY, address))
}

pub fn is_signed(address: &str) -> bool {
    let bare = address.rsplit_once(PARAMETER).and_then(|it| it.0.strip_suffix(['?', '&']));
    bare.is_some_and(|bare| constant_time_eq(address, &signed(bare)))
}
