//! Gives rows colours, so that no two rows of a colour share a body that moves.
//!
//! A row keeps its colour for life. Its choice depends only on the rows of its own two bodies, so
//! an island is coloured the same whatever else is in the world.

use crate::collision::{Contacts, Link};
use crate::slots::SlotSet;

#[derive(Default)]
pub(crate) struct Colouring {
    /// Per body, a bit for each colour that one of its rows has.
    used: Vec<u32>,
    /// Rows without a colour.
    uncoloured: SlotSet,
    /// Whether an uncoloured row might find a colour now.
    worth_trying: bool,
    queue: Vec<(bool, [u32; 2], u32)>,
}

impl Colouring {
    /// Takes note of a row, with the colour that it has or without one.
    pub fn add(&mut self, row: u32, link: &Link) {
        let bodies = link.bodies[0].max(link.bodies[1]) as usize + 1;
        if self.used.len() < bodies {
            self.used.resize(bodies, 0);
        }
        if link.colour == Link::UNCOLOURED {
            self.uncoloured.insert(row);
            self.worth_trying = true;
        } else {
            link.solved_bodies()
                .iter()
                .for_each(|&body| self.used[body as usize] |= 1 << link.colour);
        }
    }

    pub fn remove(&mut self, row: u32, link: &Link) {
        if link.colour == Link::UNCOLOURED {
            return self.uncoloured.remove(row);
        }
        link.solved_bodies()
            .iter()
            .for_each(|&body| self.used[body as usize] &= !(1 << link.colour));
        self.worth_trying = true;
    }

    /// Whether a row could have the colour that `link` names, under a cap of `colours`.
    pub fn admits(&self, link: &Link, colours: u32) -> bool {
        let taken = |&body: &u32| {
            self.used.get(body as usize).is_some_and(|used| used >> link.colour & 1 == 1)
        };
        link.colour == Link::UNCOLOURED
            || (u32::from(link.colour) < colours && !link.solved_bodies().iter().any(taken))
    }

    /// Colours every row that can be, with at most `colours` colours.
    pub fn update(&mut self, contacts: &mut Contacts, colours: u32) {
        if !std::mem::take(&mut self.worth_trying) || colours == 0 {
            return;
        }
        self.queue.clear();
        for row in self.uncoloured.iter() {
            let link = &contacts.links[row as usize];
            if self.choose(link, colours).is_some() {
                self.queue.push((!link.anchored, link.bodies, row));
            }
        }
        // By body and not by slot, which depends on the rest of the world.
        self.queue.sort_unstable();
        for index in 0..self.queue.len() {
            let (.., row) = self.queue[index];
            let link = &mut contacts.links[row as usize];
            if let Some(colour) = self.choose(link, colours) {
                link.colour = colour;
                self.uncoloured.remove(row);
                self.add(row, link);
            }
        }
    }

    /// Rows against the ground fill the colours from the top, which is kept for them. They are
    /// then never left to Jacobi, and come last in a sweep, so that nothing is pushed through it.
    fn choose(&self, link: &Link, colours: u32) -> Option<u8> {
        let used = link.solved_bodies().iter().fold(0, |all, &body| all | self.used[body as usize]);
        let offered = if link.anchored { colours } else { colours - 1 };
        let free = !used & ((1u64 << offered) - 1) as u32;
        (free != 0).then(|| if link.anchored { free.ilog2() } else { free.trailing_zeros() } as u8)
    }
}
