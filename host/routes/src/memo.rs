//! Results that depend on only a part of a vast level. Each is kept under a hash of that part, so it
//! still holds after an edit elsewhere, and on another machine.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Mutex;

use playcrew_project::locked;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

pub(crate) fn hash(it: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(it)
}

#[derive(Default, Serialize, Deserialize)]
pub struct MemoEntries(BTreeMap<u64, Box<RawValue>>);

impl MemoEntries {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn extend(&mut self, mut other: Self) {
        self.0.append(&mut other.0);
    }
}

#[derive(Default)]
pub struct Memo {
    /// A hash of what bears on all results and is not in the scene, such as the scripts.
    context: u64,
    known: MemoEntries,
    used: Mutex<MemoEntries>,
}

impl Memo {
    pub fn new(context: impl Hash, known: MemoEntries) -> Self {
        Self { context: hash(context), known, used: Mutex::default() }
    }

    /// Takes the entries that have been read or added. The others are of some earlier level.
    pub fn take_used(&self) -> MemoEntries {
        std::mem::take(&mut locked(&self.used))
    }

    /// The result that is kept under a key if it `holds`, or else that of `work`.
    pub(crate) fn remember<T: Serialize + DeserializeOwned>(
        &self,
        key: impl Hash,
        holds: impl FnOnce(&T) -> bool,
        work: impl FnOnce() -> T,
    ) -> T {
        let key = hash((self.context, key));
        let text = locked(&self.used).0.get(&key).or(self.known.0.get(&key)).cloned();
        let kept =
            text.and_then(|it| Some((serde_json::from_str(it.get()).ok().filter(holds)?, it)));
        let (result, text) = kept.unwrap_or_else(|| {
            let result = work();
            let text = to_raw_value(&result).expect("it is plain data");
            (result, text)
        });
        locked(&self.used).0.insert(key, text);
        result
    }
}
