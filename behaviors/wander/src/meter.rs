//! A run's budget of steps, and why a run ends early.

use std::cell::Cell;
use std::mem::offset_of;

use wander_abi::{STEPS_PER_RUN, offset};

use crate::value::Value;

/// Since allocating is charged, this also bounds what one run can add to the heap.
const BYTES_PER_STEP: usize = 32;

/// What compiled code reads and writes in place.
#[repr(C)]
pub struct Registers {
    pub steps: Cell<i32>,
    pub constants: Cell<*const Cell<Value>>,
    pub vars: Cell<*const *mut Value>,
    pub has_hit: Cell<bool>,
    pub me: Cell<Value>,
    pub dt: Cell<Value>,
    pub tick_steps: Cell<u32>,
    pub state: Cell<u32>,
}

const _: () = assert!(
    size_of::<Registers>() <= wander_abi::REGISTERS.end - wander_abi::REGISTERS.start
        && offset_of!(Registers, steps) == offset::STEPS
        && offset_of!(Registers, constants) == offset::CONSTANTS
        && offset_of!(Registers, vars) == offset::VARS
        && offset_of!(Registers, has_hit) == offset::HAS_HIT
        && offset_of!(Registers, tick_steps) == offset::TICK_STEPS
        && offset_of!(Registers, state) == offset::STATE
        && offset_of!(Registers, me) == offset::SELF
        && offset_of!(Registers, dt) == offset::DT
);

pub struct FixedRegisters;

pub const REGISTERS: FixedRegisters = FixedRegisters;

impl std::ops::Deref for FixedRegisters {
    type Target = Registers;

    #[inline(always)]
    fn deref(&self) -> &Registers {
        // SAFETY: the linker puts nothing there, zeros are valid, and a guest has one thread.
        unsafe { &*std::ptr::with_exposed_provenance(wander_abi::REGISTERS.start) }
    }
}

/// Why a run ends before its last line.
pub enum Halt {
    Error(String),
    Stop,
    GoTo(u32),
    Suspend,
}

thread_local! {
    static REASON: Cell<Option<Halt>> = const { Cell::new(None) };
}

/// The run is ending. The reason is kept aside, so that a result fits in a register.
pub struct Halted;

pub type Outcome<T = Value> = Result<T, Halted>;

impl From<Halt> for Halted {
    #[cold]
    fn from(reason: Halt) -> Self {
        REASON.set(Some(reason));
        Self
    }
}

impl From<String> for Halted {
    #[cold]
    fn from(message: String) -> Self {
        Halt::Error(message).into()
    }
}

impl From<&str> for Halted {
    #[cold]
    fn from(message: &str) -> Self {
        String::from(message).into()
    }
}

impl Halted {
    /// With no other reason on record, the steps ran out.
    pub fn reason(self) -> Halt {
        REASON.take().unwrap_or_else(|| {
            let advice = "look for an endless loop, or a string or list that only grows";
            Halt::Error(format!("this ran for over {STEPS_PER_RUN} steps without a wait; {advice}"))
        })
    }
}

pub fn renew() {
    REGISTERS.steps.set(STEPS_PER_RUN);
}

pub fn steps_taken() -> u32 {
    (STEPS_PER_RUN - REGISTERS.steps.get()) as u32
}

#[inline]
pub fn charge(steps: usize) -> Outcome<()> {
    let left = REGISTERS.steps.get().saturating_sub_unsigned(steps as u32).max(-1);
    REGISTERS.steps.set(left);
    if left < 0 { Err(Halted) } else { Ok(()) }
}

#[inline]
pub fn charge_bytes(bytes: usize) -> Outcome<()> {
    charge(bytes / BYTES_PER_STEP)
}
