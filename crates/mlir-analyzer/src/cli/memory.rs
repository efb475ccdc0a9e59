//! The program's allocator.

/// Returns free pages to the system, which the allocator does by itself only while it is busy.
pub(super) fn give_back() {
    // SAFETY: it has no precondition, and touches only memory that is free.
    #[expect(unsafe_code)]
    let collect = || unsafe { libmimalloc_sys::mi_collect(true) };
    // Each thread has a heap of its own.
    rayon::spawn_broadcast(move |_| collect());
    collect();
}

/// Huge pages make a short run quicker, but in a long one they hold on to much that is free.
pub(super) fn prefer_small_pages() {
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(true);
}
