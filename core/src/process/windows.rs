//! Job objects, which the system ends when the app's last handle to them closes.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, CREATE_SUSPENDED, OpenThread, ResumeThread, THREAD_SUSPEND_RESUME,
};

pub(super) struct Group(OwnedHandle);

impl Group {
    /// A process without a console has no gentler signal than its closed stdin.
    pub(super) fn ask_to_stop(&self) {}
}

pub(super) struct Reaper;

impl Reaper {
    /// Windows leaves no zombies.
    pub(super) fn reap(self) {}
}

pub(super) fn wait_for_exit(child: &mut Child) -> Option<ExitStatus> {
    child.wait().ok()
}

/// # Safety
/// `handle` must be a failure value, or a new handle that nothing else owns.
unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    succeeded(i32::from(!handle.is_null() && handle != INVALID_HANDLE_VALUE))?;
    // SAFETY: it is no failure value, so by the caller's promise it is ours.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn succeeded(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// The job ends with the app at once, so there is no time of grace.
pub(super) fn spawn_in_group(
    command: &mut Command,
    _outputs: [&io::PipeReader; 2],
    _grace: std::time::Duration,
) -> io::Result<(Child, Group, Reaper)> {
    // SAFETY: null asks for default attributes and no name, and the handle is new.
    let group = Group(unsafe { owned(CreateJobObjectW(std::ptr::null(), std::ptr::null())) }?);
    let job = group.0.as_raw_handle();
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    let size = size_of_val(&limits) as u32;
    // SAFETY: the pointer and size describe `limits`, which has the type that this class of information takes.
    succeeded(unsafe {
        SetInformationJobObject(job, JobObjectExtendedLimitInformation, (&raw const limits).cast(), size)
    })?;

    // Suspended, so that it starts nothing before it is in the job.
    let mut child = command.creation_flags(CREATE_NO_WINDOW | CREATE_SUSPENDED).spawn()?;
    // SAFETY: both handles are open.
    let assigned = succeeded(unsafe { AssignProcessToJobObject(job, child.as_raw_handle()) });
    assigned.and_then(|()| resume(child.id())).inspect_err(|_| _ = child.kill())?;
    Ok((child, group, Reaper))
}

/// The standard library keeps the new thread's handle to itself, so the thread is looked up.
fn resume(process: u32) -> io::Result<()> {
    // SAFETY: the call takes no pointers, and the handle is new.
    let snapshot = unsafe { owned(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0)) }?;
    let mut entry = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    // SAFETY: the snapshot is open, and `entry` is writable and states its size.
    succeeded(unsafe { Thread32First(snapshot.as_raw_handle(), &mut entry) })?;
    while entry.th32OwnerProcessID != process {
        // SAFETY: as above.
        succeeded(unsafe { Thread32Next(snapshot.as_raw_handle(), &mut entry) })?;
    }
    // SAFETY: the call takes no pointers, and the handle is new.
    let thread = unsafe { owned(OpenThread(THREAD_SUSPEND_RESUME, 0, entry.th32ThreadID)) }?;
    // SAFETY: the handle is open, with the right to resume.
    succeeded(i32::from(unsafe { ResumeThread(thread.as_raw_handle()) } != u32::MAX))
}

/// Windows cannot tell without risk of blocking, so every request that was written counts as read.
pub(crate) struct Backlog;

impl Backlog {
    pub(crate) fn unread_bytes(&self) -> u64 {
        0
    }

    pub(crate) fn release(&self) {}
}

pub(super) fn pipe_stdin(command: &mut Command) -> io::Result<(ChildStdin, Backlog)> {
    let (reader, writer) = io::pipe()?;
    command.stdin(Stdio::from(reader));
    Ok((OwnedHandle::from(writer).into(), Backlog))
}

/// A pipe's size is fixed when it is made.
pub(crate) fn widen<T>(_pipe: &T) {}

/// Windows has no such signal.
pub(crate) fn shield_thread_from_sigpipe() {}

/// Windows has no signal masks.
pub(super) fn restore_signal_mask() {}

/// There is no `fork` to guard against.
pub(crate) type Unshared<T> = Box<T>;

/// Every app gets the person's variables here, so there is no profile to read.
pub(super) fn read_profile() -> crate::Result<std::collections::HashMap<String, String>> {
    Ok(std::collections::HashMap::new())
}
