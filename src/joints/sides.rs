//! Finds the bodies that go along when one side of a joint is moved.

use std::collections::BTreeSet;

/// A joint, as one of its bodies sees it.
#[derive(Clone, Copy)]
pub(crate) struct Attachment {
    /// The body at its far end, or `None` if that must stay where it is.
    pub to: Option<u32>,
    /// Whether it forbids moving one end alone, as a hinge does and a rope does not.
    pub is_firm: bool,
}

/// `start` and all that is firmly attached to it, or `None` if any of that is held in place.
/// What hangs from those bodies more loosely is included too, unless something else holds it.
pub(crate) fn free_side(
    start: u32,
    attachments: impl Fn(u32) -> Vec<Attachment>,
) -> Option<Vec<u32>> {
    let (mut side, mut held) = (BTreeSet::new(), BTreeSet::new());
    let mut gather = |first: u32, only_firm: bool, side: &mut BTreeSet<u32>| {
        let (mut found, mut waiting) = (BTreeSet::new(), vec![Some(first)]);
        while let Some(next) = waiting.pop() {
            let Some(body) = next.filter(|body| !held.contains(body)) else {
                held.extend(found);
                return false;
            };
            if !side.contains(&body) && found.insert(body) {
                let followed = attachments(body).into_iter().filter(|it| it.is_firm || !only_firm);
                waiting.extend(followed.map(|it| it.to));
            }
        }
        side.extend(found);
        true
    };
    if !gather(start, true, &mut side) {
        return None;
    }
    let loose = side.iter().flat_map(|&body| attachments(body)).filter_map(|it| it.to);
    for body in loose.collect::<Vec<_>>() {
        gather(body, false, &mut side);
    }
    Some(side.into_iter().collect())
}
