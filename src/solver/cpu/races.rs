//! Checks the promise on which this backend's parallel loops rest: that no task writes what
//! another task of the same loop reads or writes.
//!
//! The library's own tests run it before every solve. It looks at the rows, constraints and links
//! that the solver will read, and not at the summaries from which the schedule was made.

use std::collections::HashMap;

use super::shared::Shared;
use crate::collision::Row;
use crate::islands::{Family, Group, Schedule};
use crate::joints::Constraint;
use crate::slots::{NONE, indices};

/// Something in one of the arrays of [`Shared`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Item {
    /// A body's motions, response and pose.
    Body(u32),
    Row(u32),
    Constraint(u32),
    Push(u32),
    Outcome(u32),
}

/// What one task of a loop reads and writes.
#[derive(Default)]
struct Task {
    reads: Vec<Item>,
    writes: Vec<Item>,
}

/// Panics if a task writes an item that another reads or writes. Returns the tasks as one.
fn assert_apart(tasks: impl IntoIterator<Item = Task>, what: &str) -> Task {
    let (tasks, mut writers) = (Vec::from_iter(tasks), HashMap::new());
    for (index, task) in tasks.iter().enumerate() {
        writers.extend(task.writes.iter().map(|&item| (item, index)));
    }
    for (index, task) in tasks.iter().enumerate() {
        for item in task.reads.iter().chain(&task.writes) {
            let is_own = writers.get(item).is_none_or(|&writer| writer == index);
            assert!(is_own, "two {what} race for {item:?}");
        }
    }
    joined(tasks)
}

fn joined(tasks: impl IntoIterator<Item = Task>) -> Task {
    tasks.into_iter().fold(Task::default(), |mut all, task| {
        all.reads.extend(task.reads);
        all.writes.extend(task.writes);
        all
    })
}

/// Panics if any parallel loop of `schedule` has a race, however its work is shared out.
pub(super) fn assert_none(schedule: &Schedule, shared: &Shared) {
    assert_apart(schedule.groups.iter().map(|group| group_task(group, schedule, shared)), "groups");
}

/// Checks each loop within a group, and returns all that the group reads and writes.
fn group_task(group: &Group, schedule: &Schedule, shared: &Shared) -> Task {
    let bodies = group.free_bodies().map(|place| Task {
        reads: Vec::new(),
        writes: vec![Item::Body(schedule.bodies[place as usize]), Item::Outcome(place)],
    });
    let trees = schedule.trees[indices(&group.trees)].iter().map(|&tree| tree_task(tree, shared));
    let mut loops = vec![assert_apart(bodies.chain(trees), "bodies or trees")];
    let mechanisms = schedule.mechanisms[indices(&group.mechanisms)].iter();
    loops.push(assert_apart(mechanisms.map(|&it| mechanism_task(it, shared)), "mechanisms"));
    for family in Family::ALL {
        let (part, plan) = (group.part(family), &schedule.jacobi);
        for colour in schedule.colours_of(part) {
            let rows = schedule.rows[indices(colour)].iter();
            let rows = rows.map(|&slot| row_task(family, slot, None, shared));
            loops.push(assert_apart(rows, "rows of a colour"));
        }
        let slots = &schedule.rows[indices(&part.rows)][part.rows.len() - part.jacobi_rows.len()..];
        let rows = slots.iter().zip(&plan.rows[indices(&part.jacobi_rows)]);
        let rows = rows.map(|(&slot, entry)| row_task(family, slot, Some(entry.pushes), shared));
        loops.push(assert_apart(rows, "Jacobi rows"));
        for level in &plan.levels[indices(&part.sum_levels)] {
            let sums = plan.sums[indices(level)].iter().map(|sum| Task {
                reads: (sum.first..sum.first + sum.count).map(Item::Push).collect(),
                writes: vec![match sum.body {
                    NONE => Item::Push(sum.push),
                    body => Item::Body(body),
                }],
            });
            loops.push(assert_apart(sums, "sums"));
        }
    }
    joined(loops)
}

/// A row reads the body at each end, even where that only stands in for an absent one. It writes
/// those that it moves, or under Jacobi its `pushes` for them.
fn row_task(family: Family, slot: u32, pushes: Option<[u32; 4]>, shared: &Shared) -> Task {
    let (own, ends) = if family == Family::Contacts {
        let row = shared.rows.get(slot);
        (Item::Row(slot), vec![(row.body_a, !row.has(Row::ONE_WAY)), (row.body_b, true)])
    } else {
        let (constraint, count) =
            (shared.constraints.get(slot), if family == Family::Constraints { 2 } else { 4 });
        let ends = (0..count)
            .map(|end| (constraint.ends[end].body, constraint.has(Constraint::MOVED << end)));
        (Item::Constraint(slot), ends.collect())
    };
    let mut task = Task { reads: Vec::new(), writes: vec![own] };
    for (end, (body, is_moved)) in ends.into_iter().enumerate() {
        task.reads.push(Item::Body(body));
        if is_moved {
            task.writes.push(pushes.map_or(Item::Body(body), |pushes| Item::Push(pushes[end])));
        }
    }
    task
}

/// A mechanism does what all its constraints would.
fn mechanism_task(mechanism: u32, shared: &Shared) -> Task {
    let constraints = shared.mechanisms.constraints_of(mechanism).iter();
    joined(constraints.map(|&slot| row_task(Family::Constraints, slot, None, shared)))
}

/// A tree writes its links and their constraints, and reads the bodies that they hang from.
fn tree_task(tree: u32, shared: &Shared) -> Task {
    let mut task = Task::default();
    for link in shared.trees.links_of(tree) {
        let place = shared.places[link.body as usize].0;
        task.writes.extend([Item::Body(link.body), Item::Outcome(place)]);
        for slot in link.constraint_slots() {
            task.writes.push(Item::Constraint(slot));
            task.reads
                .push(Item::Body(shared.constraints.get(slot).ends[1 - link.side as usize].body));
        }
    }
    task
}

#[test]
#[should_panic(expected = "two rows race for Body(7)")]
fn a_read_of_what_another_task_writes_is_a_race() {
    let reader = Task { reads: vec![Item::Body(7)], writes: vec![Item::Row(0)] };
    let writer = Task { reads: Vec::new(), writes: vec![Item::Row(1), Item::Body(7)] };
    assert_apart([reader, writer], "rows");
}

#[test]
fn safe_code_cannot_share_the_arrays_between_threads() {
    // A constant of the type's own hides that of a trait, but exists only where the type is `Sync`.
    struct Probe<T>(std::marker::PhantomData<T>);
    trait Otherwise {
        const IS_SYNC: bool = false;
    }
    impl<T> Otherwise for Probe<T> {}
    impl<T: Sync> Probe<T> {
        const IS_SYNC: bool = true;
    }
    let found = [Probe::<Shared>::IS_SYNC, Probe::<crate::thread_pool::Lent<Shared>>::IS_SYNC];
    assert_eq!(found, [false, true]);
}
