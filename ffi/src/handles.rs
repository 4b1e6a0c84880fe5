//! The table behind every handle. A handle is a key of a slot map, so one that was freed finds nothing.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use slotmap::{DefaultKey, Key, KeyData, SlotMap};
use toolberth::bridge::Output;
use toolberth::{Chat, Error, Host, Operation, Reply, Result};

use crate::boundary::finish;
use crate::error::{Failure, invalid};
use crate::operation::SharedInbox;
use crate::status::tberth_status;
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

/// Made on first use. A `LazyLock` would not do: a `fork` could catch it half made.
type Table = Option<SlotMap<DefaultKey, Object>>;

/// Nothing waits, and no object is dropped, while this is locked.
fn table() -> MutexGuard<'static, Table> {
    static TABLE: Mutex<Table> = Mutex::new(None);
    #[cfg(unix)]
    fork::watch();
    TABLE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `from_ffi` alone would also take a number that is one bit off a handle.
fn key(handle: tberth_handle) -> DefaultKey {
    let key = KeyData::from_ffi(handle);
    if key.as_ffi() == handle { key.into() } else { DefaultKey::null() }
}

fn find<T: Kind>(table: &Table, handle: tberth_handle) -> Result<T> {
    let object = table.as_ref().and_then(|objects| objects.get(key(handle))).ok_or_else(|| stale(T::NAME))?;
    T::of(object).cloned().ok_or_else(|| invalid(format!("the handle is {}, not {}", object.name(), T::NAME)))
}

fn stale(wanted: &str) -> Error {
    invalid(format!("the handle of {wanted} was freed, or never was one"))
}

pub(crate) fn insert(object: impl Into<Object>) -> tberth_handle {
    let object = object.into();
    table().get_or_insert_default().insert(object).data().as_ffi()
}

pub(crate) fn get<T: Kind>(handle: tberth_handle) -> Result<T> {
    find(&table(), handle)
}

/// Ends the handle and gives its object. One of another kind is left alone.
pub(crate) fn take<T: Kind>(handle: tberth_handle) -> Result<T> {
    let mut table = table();
    let object = find(&table, handle)?;
    table.get_or_insert_default().remove(key(handle));
    Ok(object)
}

pub(crate) fn remove(handle: tberth_handle) -> Option<Object> {
    table().as_mut()?.remove(key(handle))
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
