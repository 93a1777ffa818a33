//! Parallel loops that are cheap enough to run a hundred times in a millisecond.
//!
//! A sweep over one colour takes tens of microseconds, which is less than it takes to wake a
//! thread. So helpers stay awake, spinning, for as long as loops keep coming, and park after that.
//! The calling thread works too, and never waits for a helper that has not arrived.

mod cells;
mod disjoint;
mod job_queue;

use std::sync::Arc;
use std::thread::JoinHandle;

pub(crate) use cells::{Lent, cells, elements, field, field_at, quad_pair, quads};
pub(crate) use disjoint::Disjoint;
use job_queue::JobQueue;

/// Hands a job to a pool that the application owns.
pub(crate) type Spawn = Box<dyn Fn(Box<dyn FnOnce() + Send>) + Send + Sync>;

/// The threads of one world.
pub(crate) struct ThreadPool {
    job_queue: Arc<JobQueue>,
    /// Started by the first loop that is worth sharing. `None` where the system gave no thread.
    helpers: Vec<Option<JoinHandle<()>>>,
    /// With a pool, a helper is a job that ends where a thread would park.
    pool: Option<Spawn>,
}

impl ThreadPool {
    pub fn new(threads: usize) -> Self {
        Self { job_queue: Arc::new(JobQueue::new(threads)), helpers: Vec::new(), pool: None }
    }

    /// Ends its own threads, and takes its helpers from `pool` from now on.
    pub fn borrow_from(&mut self, pool: Spawn) {
        *self = Self::new(self.threads());
        self.pool = Some(pool);
    }

    pub fn threads(&self) -> usize {
        self.job_queue.workers()
    }

    /// Calls `task(index, thread)` once for each index below `count`. Calls that overlap in time
    /// have different `thread` numbers, all below [`Self::threads`].
    ///
    /// Loops of equal length give each thread much the same indices, which keeps caches warm.
    pub fn run(&mut self, count: usize, task: impl Fn(usize, usize) + Sync) {
        if count < 2 || self.threads() == 1 {
            return (0..count).for_each(|index| task(index, 0));
        }
        self.call_helpers();
        // SAFETY: `&mut self` makes this the job queue's only loop.
        unsafe { self.job_queue.lead(count, &task) }
    }

    fn call_helpers(&mut self) {
        if let Some(spawn) = &self.pool {
            for worker in (1..self.threads()).filter(|&worker| self.job_queue.reserve(worker)) {
                let job_queue = Arc::clone(&self.job_queue);
                spawn(Box::new(move || job_queue.help(worker)));
            }
            return;
        }
        for worker in self.helpers.len() + 1..self.threads() {
            let (job_queue, thread) = (Arc::clone(&self.job_queue), std::thread::Builder::new());
            self.helpers.push(
                thread
                    .name(format!("rockfall-{worker}"))
                    .spawn(move || job_queue.serve(worker))
                    .ok(),
            );
        }
        for (worker, helper) in (1..).zip(&self.helpers) {
            if let Some(helper) = helper.as_ref().filter(|_| self.job_queue.reserve(worker)) {
                helper.thread().unpark();
            }
        }
    }

    /// Calls `task(first index, chunk)` for each chunk of `size` items.
    pub fn chunks<T: Send>(
        &mut self,
        items: &mut [T],
        size: usize,
        task: impl Fn(usize, &mut [T]) + Sync,
    ) {
        let length = items.len();
        let items = Disjoint::new(items);
        self.run(length.div_ceil(size), |index, _| {
            let first = index * size;
            // SAFETY: chunks do not overlap, and each index is run once.
            task(first, unsafe { items.slice(first..length.min(first + size)) });
        });
    }

    /// Like [`Self::chunks`], with one entry of `notes` per chunk to collect results in. Returns
    /// those entries, in an order that does not depend on the threads.
    pub fn chunks_noting<'n, T: Send, N: Send + Default>(
        &mut self,
        items: &mut [T],
        size: usize,
        notes: &'n mut Vec<N>,
        task: impl Fn(usize, &mut [T], &mut N) + Sync,
    ) -> &'n mut [N] {
        let count = items.len().div_ceil(size);
        if notes.len() < count {
            notes.resize_with(count, N::default);
        }
        let shared = Disjoint::new(notes);
        self.chunks(items, size, |first, chunk| {
            // SAFETY: each chunk has a note of its own.
            task(first, chunk, unsafe { shared.get_mut(first / size) });
        });
        &mut notes[..count]
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        self.job_queue.close();
        for helper in self.helpers.drain(..).flatten() {
            helper.thread().unpark();
            _ = helper.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::ThreadPool;

    #[test]
    fn every_item_is_visited_once_per_loop() {
        let mut pool = ThreadPool::new(4);
        let mut visits = vec![0; 301];
        for round in 0..2000 {
            pool.chunks(&mut visits, 1 + round % 40, |_, chunk| {
                chunk.iter_mut().for_each(|count| *count += 1);
            });
        }
        assert!(visits.iter().all(|&count| count == 2000));
    }

    #[test]
    fn a_panic_in_a_task_reaches_the_caller() {
        let mut pool = ThreadPool::new(2);
        let failing = AssertUnwindSafe(|| pool.run(64, |index, _| assert_ne!(index, 63)));
        assert!(catch_unwind(failing).is_err());
    }
}
