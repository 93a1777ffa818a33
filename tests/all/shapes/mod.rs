//! Making shapes, and how each kind meets the others.

pub mod kit;
mod making;
mod resting;
mod seams;
