//! Keeps freed memory from counting against the container's limit.

/// Left alone, glibc raises both thresholds to fit the largest block yet freed. Unpacked fetches then lie among
/// long-lived state, and the holes that they leave stay resident.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code)]
pub fn return_large_blocks() {
    const LARGE_BYTES: libc::c_int = 1 << 20;
    // SAFETY: mallopt takes no pointers, and changes only where later blocks are put.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE_BYTES);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * LARGE_BYTES);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn return_large_blocks() {}
