//! The `exact` backend, against closed forms.

mod contacts;
mod joints;
pub mod kit;
