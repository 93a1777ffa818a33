//! The repository itself: its manual, its benchmarks and the files of its releases.

mod imports;
mod manual;
mod peer_search;
#[cfg(feature = "cli")]
mod released;
