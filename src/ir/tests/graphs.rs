//! Dominators and loops, against their definitions on random graphs.

use super::random;
use crate::ir::cfg::{Dominators, Loops};

fn reaches(successors: &[Vec<usize>], from: usize, to: usize, avoiding: usize) -> bool {
    let (mut seen, mut work) = (vec![false; successors.len()], vec![from]);
    while let Some(node) = work.pop() {
        if node != avoiding && !std::mem::replace(&mut seen[node], true) {
            work.extend(&successors[node]);
        }
    }
    seen[to]
}

#[test]
fn dominators_and_loops_match_their_definitions() {
    let mut below = random(2);
    for _ in 0..500 {
        let count = 1 + below(14);
        let graph: Vec<Vec<usize>> = (0..count)
            .map(|_| (0..=below(2)).map(|_| below(count)).collect())
            .collect();
        let tree = Dominators::new(&graph, 0);
        let (nodes, depths) = (tree.reverse_postorder(), Loops::new(&graph, &tree).depths);
        for &a in nodes {
            for &b in nodes {
                assert_eq!(tree.dominates(a, b), !reaches(&graph, 0, b, a), "{graph:?}");
                let common = nodes
                    .iter()
                    .rfind(|&&node| tree.dominates(node, a) && tree.dominates(node, b));
                assert_eq!(Some(&tree.common(a, b)), common, "{graph:?}");
            }
            let is_inside = |header: usize| {
                let mut latches = nodes.iter().filter(|&&latch| {
                    graph[latch].contains(&header) && tree.dominates(header, latch)
                });
                latches.any(|&latch| a == header || reaches(&graph, a, latch, header))
            };
            assert_eq!(
                depths[a] as usize,
                nodes.iter().filter(|&&header| is_inside(header)).count(),
                "{graph:?}"
            );
        }
    }
}

#[test]
fn the_first_successor_comes_first() {
    let tree = Dominators::new(&[vec![2, 1], vec![3], vec![3], vec![], vec![3]], 0);
    assert_eq!(tree.reverse_postorder(), [0, 2, 1, 3]);
    assert_eq!((tree.parent(3), tree.is_reachable(4)), (Some(0), false));
}
