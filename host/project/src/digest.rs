//! A small hash whose values may be stored, and the seeds that are derived with it.

/// The digest of no bytes.
pub const EMPTY: u64 = 0xcbf2_9ce4_8422_2325;

/// FNV-1a. It is written out because stored digests must not change with a library.
pub fn extend(digest: u64, bytes: impl IntoIterator<Item = u8>) -> u64 {
    bytes
        .into_iter()
        .fold(digest, |sum, byte| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// A seed whose random stream is independent of that of `seed`, and differs for each `number`.
pub fn derived_seed(seed: u64, number: u32) -> u64 {
    extend(0x9e37_79b9_7f4a_7c15, seed.to_le_bytes().into_iter().chain(number.to_le_bytes()))
}
