//! Force fields, against closed forms.

mod air;
mod scenes;
mod sleep;
mod sources;
mod water;
