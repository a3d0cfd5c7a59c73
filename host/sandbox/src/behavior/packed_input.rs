//! The input of a packed tick. A list is usually put in memory that the guest is asked for, and that
//! call takes as long as a small script's tick. So a guest may offer a block to be used again.
#![expect(unsafe_code, reason = "wasmtime has no other way to choose where a list goes")]

use std::mem::MaybeUninit;

use wasmtime::component::__internal::{
    CanonicalAbiInfo, InstanceType, InterfaceType, LowerContext,
};
use wasmtime::component::{ComponentType, Lower};
use wasmtime::{Result, ValRaw, format_err};

/// A block of a guest's memory, as the guest has described it.
#[derive(Clone, Copy)]
pub struct Room {
    pub address: u32,
    pub words: u32,
}

impl Room {
    #[inline]
    fn write(self, words: &[u32], memory: &mut [u8]) -> Result<()> {
        let rest = memory.get_mut(self.address as usize..);
        let block = rest.and_then(|it| it.get_mut(..size_of_val(words)));
        let block = block.ok_or_else(|| format_err!("it offered memory that it does not have"))?;
        for (bytes, word) in block.as_chunks_mut().0.iter_mut().zip(words) {
            *bytes = word.to_le_bytes();
        }
        Ok(())
    }
}

/// A `list<u32>`, which goes in the room if it fits.
pub struct PackedInput<'a> {
    pub words: &'a [u32],
    pub room: Option<Room>,
}

// SAFETY: its type and its layout are those of a list of `u32`.
unsafe impl ComponentType for PackedInput<'_> {
    type Lower = [ValRaw; 2];

    const ABI: CanonicalAbiInfo = CanonicalAbiInfo::POINTER_PAIR;

    fn typecheck(kind: &InterfaceType, types: &InstanceType) -> Result<()> {
        <[u32]>::typecheck(kind, types)
    }
}

// SAFETY: both values are written whenever it succeeds.
unsafe impl Lower for PackedInput<'_> {
    fn linear_lower_to_flat<T>(
        &self,
        context: &mut LowerContext<T>,
        kind: InterfaceType,
        flat: &mut MaybeUninit<Self::Lower>,
    ) -> Result<()> {
        let Some(room) = self.room.filter(|it| self.words.len() <= it.words as usize) else {
            return self.words.linear_lower_to_flat(context, kind, flat);
        };
        room.write(self.words, context.as_slice_mut())?;
        flat.write([room.address, self.words.len() as u32].map(ValRaw::u32));
        Ok(())
    }

    fn linear_lower_to_memory<T>(
        &self,
        context: &mut LowerContext<T>,
        kind: InterfaceType,
        offset: usize,
    ) -> Result<()> {
        self.words.linear_lower_to_memory(context, kind, offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_room_past_the_end_of_memory_is_refused() {
        let mut memory = [0; 12];
        let mut write = |address| Room { address, words: 2 }.write(&[1, 2], &mut memory).is_ok();
        assert_eq!([4, 5, 12, u32::MAX].map(&mut write), [true, false, false, false]);
        assert_eq!(memory, [0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0]);
    }
}
