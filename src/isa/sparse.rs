//! A large table of which few cells are ever filled.

use std::sync::OnceLock;

const PAGE_LENGTH: usize = 16;

type Page<T> = [OnceLock<Box<T>>; PAGE_LENGTH];

/// Pages come on first use, since touching fresh memory is most of a small compilation's time.
pub struct Sparse<T>(Vec<OnceLock<Box<Page<T>>>>);

impl<T> Sparse<T> {
    pub fn new(length: usize) -> Self {
        let pages = 0..length.div_ceil(PAGE_LENGTH);
        Self(pages.map(|_| OnceLock::new()).collect())
    }

    pub fn get_or_init(&self, index: usize, make: impl FnOnce() -> T) -> &T {
        let page = self.0[index / PAGE_LENGTH].get_or_init(Box::default);
        page[index % PAGE_LENGTH].get_or_init(|| Box::new(make()))
    }
}
