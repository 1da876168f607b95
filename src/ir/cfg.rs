//! Graph facts: successor lists come in, and dominators, block order and loop depths go out.
//!
//! Nodes are indices, so every stage's control flow can use this. Nothing here recurses.

const NONE: usize = usize::MAX;

/// The dominator tree of the nodes that the entry reaches.
#[derive(Clone, Debug)]
pub struct Dominators {
    reverse_postorder: Vec<usize>,
    tree: Vec<TreeNode>,
}

#[derive(Clone, Copy, Debug)]
struct TreeNode {
    parent: usize,
    /// A farther ancestor, spaced so that any climb takes logarithmic time.
    jump: usize,
    depth: usize,
    /// A subtree holds the numbers `number..number + size`. An unreachable node has size 0.
    number: usize,
    size: usize,
}

impl Dominators {
    pub fn new(successors: &[Vec<usize>], entry: usize) -> Self {
        let search = Search::new(successors, entry);
        let parents = immediate_dominators(&search, &predecessors(successors));
        let unreachable = TreeNode {
            parent: NONE,
            jump: NONE,
            depth: 0,
            number: NONE,
            size: 0,
        };
        let mut tree = vec![unreachable; successors.len()];
        for (&node, &parent) in search.preorder.iter().zip(&parents).rev() {
            tree[node].size += 1;
            if node != entry {
                let parent = search.preorder[parent];
                tree[node].parent = parent;
                tree[parent].size += tree[node].size;
            }
        }
        tree[entry].number = 0;
        tree[entry].jump = entry;
        let mut numbers_used = vec![1; successors.len()];
        for &node in &search.preorder[1..] {
            let parent = tree[node].parent;
            let near = tree[parent];
            let far = tree[near.jump];
            let equal_strides = near.depth - far.depth == far.depth - tree[far.jump].depth;
            tree[node].jump = if equal_strides { far.jump } else { parent };
            tree[node].depth = near.depth + 1;
            tree[node].number = near.number + numbers_used[parent];
            numbers_used[parent] += tree[node].size;
        }
        let mut reverse_postorder = search.postorder;
        reverse_postorder.reverse();
        Self {
            reverse_postorder,
            tree,
        }
    }

    /// The reachable nodes. Where there is a choice, a node's first successor comes earlier.
    pub fn reverse_postorder(&self) -> &[usize] {
        &self.reverse_postorder
    }

    /// The reachable nodes, each followed by all that it dominates.
    pub fn preorder(&self) -> Vec<usize> {
        let mut order = vec![0; self.reverse_postorder.len()];
        for &node in &self.reverse_postorder {
            order[self.tree[node].number] = node;
        }
        order
    }

    /// For each node, the joins where its dominance ends. None if they are over `most` in all.
    pub fn frontiers(
        &self,
        predecessors: &[Vec<usize>],
        mut most: usize,
    ) -> Option<Vec<Vec<usize>>> {
        let mut frontiers = vec![Vec::new(); self.tree.len()];
        for &join in &self.reverse_postorder {
            for &source in &predecessors[join] {
                let mut node = source;
                while self.is_reachable(source)
                    && node != self.tree[join].parent
                    && frontiers[node].last() != Some(&join)
                {
                    most = most.checked_sub(1)?;
                    frontiers[node].push(join);
                    node = self.tree[node].parent;
                }
            }
        }
        Some(frontiers)
    }

    /// Whether every cycle is a natural loop.
    pub fn is_reducible(&self, successors: &[Vec<usize>]) -> bool {
        let mut is_passed = vec![false; successors.len()];
        self.reverse_postorder.iter().all(|&from| {
            is_passed[from] = true;
            let mut backwards = successors[from].iter().filter(|&&to| is_passed[to]);
            backwards.all(|&to| self.dominates(to, from))
        })
    }

    pub fn is_reachable(&self, node: usize) -> bool {
        self.tree[node].size > 0
    }

    /// The immediate dominator. The entry and unreachable nodes have none.
    pub fn parent(&self, node: usize) -> Option<usize> {
        Some(self.tree[node].parent).filter(|&parent| parent != NONE)
    }

    /// Every node dominates itself. An unreachable one has no other relation.
    pub fn dominates(&self, above: usize, below: usize) -> bool {
        let TreeNode { number, size, .. } = self.tree[above];
        above == below || (number..number + size).contains(&self.tree[below].number)
    }

    /// The nearest common dominator. If one node is unreachable, this is the other.
    pub fn common(&self, mut a: usize, b: usize) -> usize {
        if !self.is_reachable(a) {
            return b;
        }
        while self.is_reachable(b) && !self.dominates(a, b) {
            let TreeNode { parent, jump, .. } = self.tree[a];
            a = if self.dominates(jump, b) {
                parent
            } else {
                jump
            };
        }
        a
    }
}

/// A depth-first search.
struct Search {
    preorder: Vec<usize>,
    postorder: Vec<usize>,
    /// Each node's place in `preorder`.
    places: Vec<usize>,
    /// By place, the place of the node that it was reached from.
    parents: Vec<usize>,
}

impl Search {
    fn new(successors: &[Vec<usize>], entry: usize) -> Self {
        let mut search = Self {
            preorder: vec![entry],
            postorder: Vec::new(),
            places: vec![NONE; successors.len()],
            parents: vec![0],
        };
        search.places[entry] = 0;
        let mut stack = vec![(entry, successors[entry].iter())];
        while let Some((node, rest)) = stack.last_mut() {
            // Going last successor first puts the first one earliest in reverse postorder.
            match rest.next_back() {
                Some(&next) if search.places[next] == NONE => {
                    search.places[next] = search.preorder.len();
                    search.preorder.push(next);
                    search.parents.push(search.places[*node]);
                    stack.push((next, successors[next].iter()));
                }
                Some(_) => {}
                None => {
                    search.postorder.push(*node);
                    stack.pop();
                }
            }
        }
        search
    }
}

/// Lengauer and Tarjan's algorithm, over places in preorder.
fn immediate_dominators(search: &Search, predecessors: &[Vec<usize>]) -> Vec<usize> {
    let count = search.preorder.len();
    let mut forest = Forest {
        ancestors: vec![NONE; count],
        least: (0..count).collect(),
        semidominators: (0..count).collect(),
        path: Vec::new(),
    };
    let mut waiting = vec![Vec::new(); count];
    let mut dominators = vec![0; count];
    for node in (1..count).rev() {
        for &predecessor in &predecessors[search.preorder[node]] {
            if search.places[predecessor] != NONE {
                let least = forest.least_above(search.places[predecessor]);
                forest.semidominators[node] =
                    forest.semidominators[node].min(forest.semidominators[least]);
            }
        }
        waiting[forest.semidominators[node]].push(node);
        let parent = search.parents[node];
        forest.ancestors[node] = parent;
        for below in waiting[parent].drain(..) {
            let least = forest.least_above(below);
            let deferred = forest.semidominators[least] < forest.semidominators[below];
            dominators[below] = if deferred { least } else { parent };
        }
    }
    for node in 1..count {
        if dominators[node] != forest.semidominators[node] {
            dominators[node] = dominators[dominators[node]];
        }
    }
    dominators
}

struct Forest {
    ancestors: Vec<usize>,
    least: Vec<usize>,
    semidominators: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    /// The node with the least semidominator on the way to the root, which it shortens.
    fn least_above(&mut self, start: usize) -> usize {
        let mut node = start;
        while self.ancestors[node] != NONE && self.ancestors[self.ancestors[node]] != NONE {
            self.path.push(node);
            node = self.ancestors[node];
        }
        while let Some(node) = self.path.pop() {
            let above = self.ancestors[node];
            if self.semidominators[self.least[above]] < self.semidominators[self.least[node]] {
                self.least[node] = self.least[above];
            }
            self.ancestors[node] = self.ancestors[above];
        }
        self.least[start]
    }
}

/// The sources of each node's edges in rising order, once for each edge.
pub fn predecessors(successors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (from, targets) in successors.iter().enumerate() {
        for &to in targets {
            predecessors[to].push(from);
        }
    }
    predecessors
}

/// The natural loops, each named by its header.
pub struct Loops {
    /// How many loops hold each node. Back edges to one header make one loop.
    pub depths: Vec<u32>,
    /// For a header, the blocks of its loop.
    pub sizes: Vec<usize>,
    is_header: Vec<bool>,
    /// For a header, this is the loop around its own.
    enclosing_header: Vec<usize>,
}

impl Loops {
    pub fn new(successors: &[Vec<usize>], dominators: &Dominators) -> Self {
        let predecessors = predecessors(successors);
        let mut enclosing_header = vec![NONE; successors.len()];
        let mut outermost: Vec<usize> = (0..successors.len()).collect();
        let mut is_header = vec![false; successors.len()];
        let mut work = Vec::new();
        // Inner loops come first, and each then stands for its whole body.
        for &header in dominators.reverse_postorder().iter().rev() {
            work.extend(
                predecessors[header]
                    .iter()
                    .filter(|&&from| dominators.dominates(header, from)),
            );
            is_header[header] = !work.is_empty();
            while let Some(mut node) = work.pop() {
                while outermost[node] != node {
                    outermost[node] = outermost[outermost[node]];
                    node = outermost[node];
                }
                if node != header && dominators.is_reachable(node) {
                    outermost[node] = header;
                    enclosing_header[node] = header;
                    work.extend(&predecessors[node]);
                }
            }
        }
        let mut depths: Vec<u32> = is_header.iter().map(|&starts| starts.into()).collect();
        for &node in dominators.reverse_postorder() {
            if enclosing_header[node] != NONE {
                depths[node] += depths[enclosing_header[node]];
            }
        }
        let mut sizes = vec![1; successors.len()];
        for &node in dominators.reverse_postorder().iter().rev() {
            if enclosing_header[node] != NONE {
                sizes[enclosing_header[node]] += sizes[node];
            }
        }
        Self {
            depths,
            sizes,
            is_header,
            enclosing_header,
        }
    }

    /// The header of the loop that holds this header's loop.
    pub fn around(&self, header: usize) -> Option<usize> {
        Some(self.enclosing_header[header]).filter(|&outer| outer != NONE)
    }

    /// The header of the smallest loop that holds the node.
    pub fn innermost(&self, node: usize) -> Option<usize> {
        match self.is_header[node] {
            true => Some(node),
            false => self.around(node),
        }
    }
}
