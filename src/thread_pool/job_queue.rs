//! The memory through which a loop's leader hands tasks to spinning helpers.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// How long a helper waits for another loop before it parks.
const PATIENCE: Duration = Duration::from_micros(400);
/// Spins between offers of the core to another thread.
const SPINS: u32 = 64;

type Task<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// One thread's share of a loop, on a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct Worker {
    /// The unclaimed indices: the first in the high half, the end in the low half.
    range: AtomicU64,
    taken: AtomicBool,
}

impl Worker {
    /// The owner takes from the front and others from the back, so they meet only at the end.
    fn claim(&self, own: bool) -> Option<usize> {
        let split = |range: u64| ((range >> 32) as usize, range as u32 as usize);
        let shrink = |range| {
            let (first, end) = split(range);
            (first < end).then(|| if own { range + (1 << 32) } else { range - 1 })
        };
        let (first, end) = split(self.range.fetch_update(AcqRel, Relaxed, shrink).ok()?);
        Some(if own { first } else { end - 1 })
    }
}

pub(super) struct JobQueue {
    workers: Box<[Worker]>,
    /// Points to the leader's `Task`, which is alive while any claimed index is unfinished.
    task: AtomicPtr<()>,
    unfinished: AtomicUsize,
    closed: AtomicBool,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl JobQueue {
    pub fn new(workers: usize) -> Self {
        Self {
            workers: (0..workers).map(|_| Worker::default()).collect(),
            task: AtomicPtr::default(),
            unfinished: AtomicUsize::new(0),
            closed: AtomicBool::new(false),
            panic: Mutex::new(None),
        }
    }

    pub fn workers(&self) -> usize {
        self.workers.len()
    }

    /// Takes `worker` for its helper, if that has left and so must be called.
    pub fn reserve(&self, worker: usize) -> bool {
        let taken = &self.workers[worker].taken;
        !taken.load(Relaxed) && !taken.swap(true, Acquire)
    }

    /// Runs a loop from worker 0, and returns when all of it is done.
    ///
    /// # Safety
    /// No other call of `lead` may be running on this job queue.
    pub unsafe fn lead(&self, count: usize, task: Task) {
        self.task.store((&raw const task).cast_mut().cast(), Relaxed);
        self.unfinished.store(count, Relaxed);
        let edge = |worker: usize| (count * worker / self.workers()) as u64;
        for (index, worker) in self.workers.iter().enumerate() {
            worker.range.store(edge(index) << 32 | edge(index + 1), Release);
        }
        self.work(0);
        let mut spins = 0;
        while self.unfinished.load(Acquire) != 0 {
            pause(&mut spins);
        }
        let panic = self.panic.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }

    /// A helper's whole life.
    pub fn serve(&self, worker: usize) {
        while !self.closed.load(Acquire) {
            self.help(worker);
            std::thread::park();
        }
    }

    /// Tells the helpers to end when they next wake.
    pub fn close(&self) {
        self.closed.store(true, Release);
    }

    /// Works from a worker until loops stop coming.
    pub fn help(&self, worker: usize) {
        let (mut idle_since, mut spins) = (None, 0);
        loop {
            if self.work(worker) {
                (idle_since, spins) = (None, 0);
            } else if pause(&mut spins)
                && idle_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE
            {
                return self.workers[worker].taken.store(false, Release);
            }
        }
    }

    /// Runs every index that it can claim, and says whether there was one.
    fn work(&self, worker: usize) -> bool {
        let mut finished = 0;
        for other in (worker..self.workers()).chain(0..worker) {
            while let Some(index) = self.workers[other].claim(other == worker) {
                // SAFETY: the claim saw the leader's release of the range, which follows its store
                // of the pointer, and the leader stays in `lead` until this index is counted below.
                let task = unsafe { *self.task.load(Relaxed).cast::<Task>() };
                if let Err(panic) = catch_unwind(AssertUnwindSafe(|| task(index, worker))) {
                    *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
                }
                finished += 1;
            }
        }
        if finished > 0 {
            self.unfinished.fetch_sub(finished, Release);
        }
        finished > 0
    }
}

/// Waits a moment, and says whether it yielded the core.
fn pause(spins: &mut u32) -> bool {
    *spins = (*spins + 1) % SPINS;
    if *spins == 0 {
        std::thread::yield_now()
    } else {
        std::hint::spin_loop()
    }
    *spins == 0
}
