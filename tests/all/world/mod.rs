//! A world's own API: edits, events, queries, sleep and snapshots.

mod allocations;
mod body_edits;
mod changing;
mod edit_audit;
mod free_motion;
mod gravity_scale;
mod queries;
mod refusals;
mod repeatability;
mod sensors;
mod sleeping;
mod starting_asleep;
