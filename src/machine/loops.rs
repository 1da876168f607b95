//! The innermost loops that have one way in.

use super::Path;

pub struct Loop {
    /// The only block outside the loop that leads into it.
    pub entrance: usize,
    pub blocks: Vec<usize>,
}

pub fn innermost_loops(function: &super::Function, path: Path) -> Vec<Loop> {
    let predecessors = function.predecessors(path);
    // The header whose walk met each block. Later headers go first, so inner loops do.
    let mut claims: Vec<Option<usize>> = vec![None; predecessors.len()];
    let mut loops = Vec::new();
    for (header, sources) in predecessors.iter().enumerate().rev() {
        let (mut work, outside): (Vec<usize>, Vec<usize>) =
            sources.iter().partition(|&&source| source >= header);
        if work.is_empty() {
            continue;
        }
        let mut is_simple = claims[header].replace(header).is_none();
        let mut blocks = vec![header];
        while let Some(block) = work.pop() {
            match claims[block] {
                None if block > header => {
                    claims[block] = Some(header);
                    blocks.push(block);
                    work.extend(&predecessors[block]);
                }
                claim => is_simple &= claim == Some(header),
            }
        }
        if let (true, &[entrance]) = (is_simple, &outside[..]) {
            loops.push(Loop { entrance, blocks });
        }
    }
    loops
}
