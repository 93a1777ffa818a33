//! Known answers for contact, and the effort that it takes.

mod divisions;
mod fast_bodies;
mod impact_events;
mod impacts;
mod loads;
mod resting;
mod scale;
mod stiffness;
mod tight_fits;
mod turning;
