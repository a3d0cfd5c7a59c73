//! A list whose copies share the parts that neither has changed.

use triomphe::Arc;

const CHUNK: usize = 16;

#[derive(Clone)]
pub struct Slots<T> {
    chunks: Vec<Arc<[Option<T>; CHUNK]>>,
    count: usize,
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self { chunks: Vec::new(), count: 0 }
    }
}

impl<T: Clone> Slots<T> {
    /// Adds an empty slot, and returns its index.
    pub fn add(&mut self) -> u32 {
        if self.count.is_multiple_of(CHUNK) {
            self.chunks.push(Arc::default());
        }
        self.count += 1;
        self.count as u32 - 1
    }

    #[inline]
    pub fn get(&self, index: u32) -> Option<&T> {
        self.chunks[index as usize / CHUNK][index as usize % CHUNK].as_ref()
    }

    #[inline]
    pub fn slot(&mut self, index: u32) -> &mut Option<T> {
        &mut Arc::make_mut(&mut self.chunks[index as usize / CHUNK])[index as usize % CHUNK]
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.chunks.iter().flat_map(|it| it.iter().flatten())
    }
}
