//! Release 1 reads the start of many stories, and this build reads the rest from what release 1 stored.
//!
//! The final alerts must be those of `scan` over the whole. Only the keys that both builds write are compared.

mod expected;
mod kafka;
mod sidecar;
mod stories;
