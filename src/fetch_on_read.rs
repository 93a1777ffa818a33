//! A list whose latest values may be on a device, and are fetched when it is first looked at.
//!
//! So after a step on `gpu-resident`, indexing it blocks until the whole list has been read back.
//! Code that must not wait runs within `World::with_current`, which fetches only the slots it names.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::slots::{self, SlotSet};

/// Brings all items up to date but those of the given slots.
pub(crate) type Fetch<T> = Box<dyn Fn(&mut [T], &SlotSet) + Send + Sync>;

pub(crate) struct FetchOnRead<T> {
    /// Empty while the items wait in `stale`.
    fresh: OnceLock<Vec<T>>,
    stale: Mutex<Vec<T>>,
    fetch: Option<Fetch<T>>,
    /// Slots whose item is at least as new as the device's.
    held: SlotSet,
}

impl<T> Default for FetchOnRead<T> {
    fn default() -> Self {
        let (stale, fetch, held) = Default::default();
        Self { fresh: Vec::new().into(), stale, fetch, held }
    }
}

impl<T> FetchOnRead<T> {
    /// Says that the device has moved on, and how to catch up.
    pub fn defer(&mut self, fetch: Fetch<T>) {
        self.resume();
        self.held.clear();
        self.fetch = Some(fetch);
    }

    /// Shows the items as they are until [`resume`](Self::resume). Says whether they are stale.
    pub fn suspend(&mut self) -> bool {
        let is_stale = self.fresh.get().is_none();
        if is_stale {
            self.fresh = self.take_stale().into();
        }
        is_stale
    }

    pub fn resume(&mut self) {
        if let Some(items) = self.fresh.take() {
            self.stale = Mutex::new(items);
        }
    }

    /// Keeps the slot's item from being overwritten by the device's older one.
    pub fn hold(&mut self, slot: u32) {
        if self.fetch.is_some() {
            self.held.insert(slot);
        }
    }

    pub fn holds(&self, slot: u32) -> bool {
        self.held.contains(slot)
    }

    /// Catches up for good, and lets go of the device.
    pub fn settle(&mut self) {
        self.fetch();
        self.fetch = None;
    }

    /// Whether a look would find the items here, and not wait.
    pub fn is_fetched(&self) -> bool {
        self.fresh.get().is_some()
    }

    /// Waits for the items, unless they are here.
    #[inline]
    pub fn fetch(&self) -> &Vec<T> {
        self.fresh.get_or_init(|| self.catch_up())
    }

    /// Fetches nothing.
    pub fn bytes(&self) -> usize {
        let stale = || slots::bytes(&self.stale.lock().unwrap_or_else(PoisonError::into_inner));
        self.fresh.get().map_or_else(stale, slots::bytes)
    }

    fn take_stale(&self) -> Vec<T> {
        std::mem::take(&mut self.stale.lock().unwrap_or_else(PoisonError::into_inner))
    }

    #[cold]
    fn catch_up(&self) -> Vec<T> {
        let mut items = self.take_stale();
        self.fetch.iter().for_each(|fetch| fetch(&mut items, &self.held));
        items
    }
}

impl<T> Deref for FetchOnRead<T> {
    type Target = Vec<T>;

    #[inline]
    fn deref(&self) -> &Vec<T> {
        self.fetch()
    }
}

impl<T> DerefMut for FetchOnRead<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        self.fetch();
        self.fresh.get_mut().expect("looking at the items has fetched them")
    }
}
