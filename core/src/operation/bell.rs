//! Something that any event loop can wait on.

pub(super) use platform::Bell;
pub use platform::Descriptor;

#[cfg(unix)]
mod platform {
    use std::io::{self, PipeReader, PipeWriter, Read, Write};
    use std::os::fd::{AsRawFd, RawFd};

    /// A file descriptor, or on Windows an event handle.
    pub type Descriptor = RawFd;

    pub(crate) struct Bell(PipeReader, PipeWriter);

    impl Bell {
        pub(crate) fn new() -> io::Result<Self> {
            let (reader, writer) = io::pipe()?;
            rustix::io::ioctl_fionbio(&reader, true)?;
            rustix::io::ioctl_fionbio(&writer, true)?;
            Ok(Self(reader, writer))
        }

        pub(crate) fn ring(&self) {
            _ = (&self.1).write(&[1]);
        }

        pub(crate) fn silence(&self) {
            while matches!((&self.0).read(&mut [0; 64]), Ok(64)) {}
        }

        pub(crate) fn descriptor(&self) -> Descriptor {
            self.0.as_raw_fd()
        }
    }
}

#[cfg(windows)]
mod platform {
    use std::io;
    use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle, RawHandle};

    use windows_sys::Win32::System::Threading::{CreateEventW, ResetEvent, SetEvent};

    /// A file descriptor, or on Windows an event handle.
    pub type Descriptor = RawHandle;

    pub(crate) struct Bell(OwnedHandle);

    impl Bell {
        pub(crate) fn new() -> io::Result<Self> {
            // SAFETY: null asks for default attributes and no name, and nobody else owns the new handle.
            let event =
                unsafe { HandleOrNull::from_raw_handle(CreateEventW(std::ptr::null(), 1, 0, std::ptr::null())) };
            event.try_into().map(Self).map_err(|_| io::Error::last_os_error())
        }

        pub(crate) fn ring(&self) {
            // SAFETY: the handle is an open event for as long as `self` lives.
            unsafe { SetEvent(self.descriptor()) };
        }

        pub(crate) fn silence(&self) {
            // SAFETY: the handle is an open event for as long as `self` lives.
            unsafe { ResetEvent(self.descriptor()) };
        }

        pub(crate) fn descriptor(&self) -> Descriptor {
            self.0.as_raw_handle()
        }
    }
}
