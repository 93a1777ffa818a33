//! Questions about a mechanism's graph: in which order to eliminate its joints, and which of them
//! lie in loops.

use std::collections::{BTreeSet, VecDeque};

use super::Bond;

/// A joint with this many fewer rows beneath it goes first, though it has one more neighbour. So a
/// long chain is cut into stretches, and no joint row has far to look for the locks' answer.
const ROWS_PER_NEIGHBOUR: usize = 8;

/// For each link, the bonds with locks that it has.
pub(super) fn bonds_on_links(graph: &[Bond], links: u32) -> Vec<Vec<usize>> {
    let mut on_link = vec![Vec::new(); links as usize];
    for (index, bond) in graph.iter().enumerate().filter(|(_, bond)| bond.has_locks()) {
        bond.links().for_each(|link| on_link[link].push(index));
    }
    on_link
}

/// The bonds with locks, by least degree (Tinney and Walker 1967). `None` once eliminating them has
/// joined more than `most` pairs.
pub(super) fn order(graph: &[Bond], on_link: &[Vec<usize>], most: usize) -> Option<Vec<usize>> {
    let mut pairs: usize = on_link.iter().map(|bonds| bonds.len().pow(2) / 2).sum();
    (pairs <= most).then_some(())?;
    let neighbours_of = |(index, bond): (usize, &Bond)| {
        let near = bond.links().flat_map(|link| &on_link[link]);
        near.copied().filter(|&other| other != index).collect()
    };
    let mut neighbours: Vec<BTreeSet<usize>> =
        graph.iter().enumerate().map(neighbours_of).collect();
    let mut heights = vec![0; graph.len()];
    let rank = |bond: usize, neighbours: &[BTreeSet<usize>], heights: &[usize]| {
        (ROWS_PER_NEIGHBOUR * neighbours[bond].len() + heights[bond], bond)
    };
    let locked = (0..graph.len()).filter(|&bond| graph[bond].has_locks());
    let mut queue: BTreeSet<_> = locked.map(|bond| rank(bond, &neighbours, &heights)).collect();
    let mut order = Vec::new();
    while let Some((_, bond)) = queue.pop_first() {
        let near = std::mem::take(&mut neighbours[bond]);
        pairs += near.len().pow(2) / 2;
        (pairs <= most).then_some(())?;
        for &other in &near {
            queue.remove(&rank(other, &neighbours, &heights));
            neighbours[other].extend(near.iter().filter(|&&third| third != other));
            neighbours[other].remove(&bond);
            heights[other] = heights[other].max(heights[bond] + 1);
            queue.insert(rank(other, &neighbours, &heights));
        }
        order.push(bond);
    }
    Some(order)
}

/// For each bond, whether its locks lie in a loop. All that the solver does not move is one body.
pub(super) fn in_loops(graph: &[Bond], links: u32) -> Vec<bool> {
    let ends = |bond: usize| graph[bond].ends.map(|end| end.min(links) as usize);
    let across = |bond: usize, body: usize| ends(bond)[usize::from(ends(bond)[0] == body)];
    let locked = || (0..graph.len()).filter(|&bond| graph[bond].has_locks());
    let mut on_body = vec![Vec::new(); links as usize + 1];
    locked().for_each(|bond| ends(bond).into_iter().for_each(|end| on_body[end].push(bond)));

    // Each body's depth in a spanning forest, and the bond to its parent.
    let mut places: Vec<Option<(usize, usize)>> = vec![None; on_body.len()];
    let mut is_spanning = vec![false; graph.len()];
    for start in 0..on_body.len() {
        let mut queue = VecDeque::from_iter(places[start].is_none().then_some((start, 0)));
        places[start].get_or_insert((0, 0));
        while let Some((body, depth)) = queue.pop_front() {
            for &bond in &on_body[body] {
                let other = across(bond, body);
                if places[other].is_none() {
                    (places[other], is_spanning[bond]) = (Some((depth + 1, bond)), true);
                    queue.push_back((other, depth + 1));
                }
            }
        }
    }

    let mut looped = vec![false; graph.len()];
    for closer in locked().filter(|&bond| !is_spanning[bond]) {
        looped[closer] = true;
        let mut bodies = ends(closer);
        while bodies[0] != bodies[1] {
            let deeper = usize::from(places[bodies[1]] > places[bodies[0]]);
            let (_, bond) = places[bodies[deeper]].unwrap_or_default();
            (looped[bond], bodies[deeper]) = (true, across(bond, bodies[deeper]));
        }
    }
    looped
}
