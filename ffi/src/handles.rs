//! The table behind every handle. A handle is a slot's generation above its index, and the slot knows the kind.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use toolberth::bridge::Output;
use toolberth::{Chat, Error, Host, Operation, Reply, Result};

use crate::boundary::finish;
use crate::error::{Failure, invalid, tberth_status};
use crate::operation::SharedInbox;
use crate::value::Value;

/// A handle of any kind.
pub type tberth_handle = u64;
/// A list of servers and everything that runs them.
pub type tberth_host = tberth_handle;
/// One conversation with a model.
pub type tberth_chat = tberth_handle;
/// Everything between a person's message and the model's last word on it.
pub type tberth_reply = tberth_handle;
/// Work that has started. Wait for it, read its messages one by one, or add it to an inbox.
pub type tberth_operation = tberth_handle;
/// One ordered queue for the messages of many operations.
pub type tberth_inbox = tberth_handle;
/// A JSON value, such as a tool's result. It never changes, and outlives its host.
pub type tberth_value = tberth_handle;
/// A failure, with its cause and its cure.
pub type tberth_error = tberth_handle;

pub(crate) trait Kind: Clone + Into<Object> {
    const NAME: &str;
    fn of(object: &Object) -> Option<&Self>;
}

macro_rules! kinds {
    ($($variant:ident($type:ty) $name:literal,)*) => {
        pub(crate) enum Object { $($variant($type)),* }

        impl Object {
            fn name(&self) -> &'static str {
                match self { $(Self::$variant(_) => $name),* }
            }
        }

        $(impl From<$type> for Object {
            fn from(inner: $type) -> Self {
                Self::$variant(inner)
            }
        }

        impl Kind for $type {
            const NAME: &str = $name;
            fn of(object: &Object) -> Option<&Self> {
                if let Object::$variant(inner) = object { Some(inner) } else { None }
            }
        })*
    };
}

kinds! {
    Host(Host) "a host",
    Chat(Chat) "a chat",
    Reply(Reply) "a reply",
    Operation(Arc<Operation<Output>>) "an operation",
    Inbox(Arc<SharedInbox>) "an inbox",
    Value(Arc<Value>) "a value",
    Error(Arc<Failure>) "an error",
}

impl From<Output> for Object {
    fn from(output: Output) -> Self {
        match output {
            Output::Json(json) => Value::of(json).into(),
            Output::Result(result) => Value::of_result(result).into(),
            Output::Chat(chat) => chat.into(),
            Output::Reply(reply) => reply.into(),
        }
    }
}

struct Slot {
    generation: u32,
    object: Option<Object>,
}

struct Table {
    slots: Vec<Slot>,
    vacant: Vec<u32>,
}

/// Nothing waits, and no object is dropped, while this is locked.
fn table() -> MutexGuard<'static, Table> {
    static TABLE: Mutex<Table> = Mutex::new(Table { slots: Vec::new(), vacant: Vec::new() });
    #[cfg(unix)]
    fork::watch();
    TABLE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Table {
    fn slot(&mut self, handle: tberth_handle) -> Option<&mut Slot> {
        self.slots.get_mut(handle as u32 as usize).filter(|slot| u64::from(slot.generation) == handle >> 32)
    }

    fn get<T: Kind>(&mut self, handle: tberth_handle) -> Result<T> {
        let object = self.slot(handle).and_then(|slot| slot.object.as_ref()).ok_or_else(|| stale(T::NAME))?;
        T::of(object).cloned().ok_or_else(|| invalid(format!("the handle is {}, not {}", object.name(), T::NAME)))
    }

    fn remove(&mut self, handle: tberth_handle) -> Option<Object> {
        let slot = self.slot(handle)?;
        let object = slot.object.take()?;
        // A slot that has run out of generations is never used again.
        if let Some(next) = slot.generation.checked_add(1) {
            slot.generation = next;
            self.vacant.push(handle as u32);
        }
        Some(object)
    }
}

fn stale(wanted: &str) -> Error {
    invalid(format!("the handle of {wanted} was freed, or never was one"))
}

pub(crate) fn insert(object: impl Into<Object>) -> tberth_handle {
    let object = object.into();
    let mut table = table();
    let index = table.vacant.pop().unwrap_or_else(|| {
        table.slots.push(Slot { generation: 1, object: None });
        u32::try_from(table.slots.len() - 1).expect("memory runs out before indices do")
    });
    let slot = &mut table.slots[index as usize];
    slot.object = Some(object);
    u64::from(slot.generation) << 32 | u64::from(index)
}

pub(crate) fn get<T: Kind>(handle: tberth_handle) -> Result<T> {
    table().get(handle)
}

/// Ends the handle and gives its object. One of another kind is left alone.
pub(crate) fn take<T: Kind>(handle: tberth_handle) -> Result<T> {
    let mut table = table();
    table.get(handle).inspect(|_| drop(table.remove(handle)))
}

pub(crate) fn remove(handle: tberth_handle) -> Option<Object> {
    table().remove(handle)
}

/// Releases a handle of any kind. Zero is ignored.
///
/// A host is closed first, which blocks as `tberth_host_close` does; its chats and replies then give `TBERTH_CLOSED`.
/// An operation is cancelled, and so are those in an inbox.
///
/// Any thread, even while another waits on the handle: that wait ends. Text borrowed from the handle ends with it.
#[unsafe(no_mangle)]
pub extern "C" fn tberth_free(handle: tberth_handle) -> tberth_status {
    finish(None, || {
        match remove(handle) {
            Some(Object::Host(host)) => host.close(),
            Some(Object::Operation(operation)) => operation.cancel(),
            Some(Object::Inbox(inbox)) => inbox.close(),
            None if handle != 0 => return Err(stale("anything")),
            _ => {}
        }
        Ok(())
    })
}

/// The forking thread holds the table through `fork`, or the child could inherit it locked by a thread that is gone.
#[cfg(unix)]
mod fork {
    use std::cell::Cell;
    use std::mem::ManuallyDrop;
    use std::sync::MutexGuard;
    use std::sync::atomic::{AtomicBool, Ordering};

    thread_local! {
        // Without a destructor, so that it is still there while the thread exits.
        static HELD: Cell<Option<ManuallyDrop<MutexGuard<'static, super::Table>>>> = const { Cell::new(None) };
    }

    pub(super) fn watch() {
        extern "C" fn hold() {
            HELD.set(Some(ManuallyDrop::new(super::table())));
        }
        extern "C" fn release() {
            drop(HELD.take().map(ManuallyDrop::into_inner));
        }
        static WATCHING: AtomicBool = AtomicBool::new(false);
        if !WATCHING.load(Ordering::Relaxed) && !WATCHING.swap(true, Ordering::Relaxed) {
            // SAFETY: the handlers only lock and unlock a mutex, on the thread that forks.
            unsafe { libc::pthread_atfork(Some(hold), Some(release), Some(release)) };
        }
    }
}
