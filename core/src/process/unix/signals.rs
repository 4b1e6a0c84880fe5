//! The signal masks of our own threads. The app's are never touched.

/// For our own threads: a write to a dead pipe or socket would otherwise kill a C app.
pub(crate) fn shield_thread_from_sigpipe() {
    set_signal_mask(libc::SIG_BLOCK, &[libc::SIGPIPE]);
}

/// A child inherits the mask of the thread that starts it.
pub(crate) fn restore_signal_mask() {
    set_signal_mask(libc::SIG_SETMASK, &[]);
}

fn set_signal_mask(how: i32, signals: &[i32]) {
    let mut set = std::mem::MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initialises the set before the other calls read it, and only this thread's mask changes.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        for signal in signals {
            libc::sigaddset(set.as_mut_ptr(), *signal);
        }
        libc::pthread_sigmask(how, set.as_ptr(), std::ptr::null_mut());
    }
}
