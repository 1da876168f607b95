//! Records that stay bytes until they are asked for. A compilation needs few of a target's entries.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub trait Record: Serialize + DeserializeOwned {}

impl<T: Serialize + DeserializeOwned> Record for T {}

/// Read from the executable, these borrow its bytes.
#[derive(Default, Serialize, Deserialize)]
struct Strings {
    /// Where each ends, in four bytes.
    #[serde(borrow)]
    ends: Cow<'static, [u8]>,
    #[serde(borrow)]
    bytes: Cow<'static, [u8]>,
}

impl Strings {
    fn ends(&self) -> &[[u8; 4]] {
        self.ends.as_chunks().0
    }

    fn get(&self, index: usize) -> &[u8] {
        let end = |index: usize| u32::from_le_bytes(self.ends()[index]) as usize;
        &self.bytes[index.checked_sub(1).map_or(0, end)..end(index)]
    }

    fn push(&mut self, string: &[u8]) -> usize {
        self.bytes.to_mut().extend_from_slice(string);
        let end = self.bytes.len() as u32;
        self.ends.to_mut().extend(end.to_le_bytes());
        self.ends().len() - 1
    }
}

#[derive(Serialize, Deserialize)]
#[serde(bound(serialize = "", deserialize = "'de: 'static"))]
pub struct Table<T>(Strings, PhantomData<T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Strings::default(), PhantomData)
    }
}

impl<T: Record> Table<T> {
    pub fn count(&self) -> usize {
        self.0.ends().len()
    }

    pub fn get(&self, index: usize) -> T {
        postcard::from_bytes(self.0.get(index)).expect("a record reads as it was written")
    }

    pub fn iter(&self) -> impl Iterator<Item = T> {
        (0..self.count()).map(|index| self.get(index))
    }

    /// Gives the record's index.
    pub fn push(&mut self, record: &T) -> usize {
        let bytes = postcard::to_allocvec(record).expect("every record can be written");
        self.0.push(&bytes)
    }
}

/// Records by name.
#[derive(Serialize, Deserialize)]
#[serde(bound(serialize = "", deserialize = "'de: 'static"))]
pub struct Directory<T> {
    /// In order.
    names: Strings,
    records: Table<T>,
}

impl<T> Default for Directory<T> {
    fn default() -> Self {
        Self {
            names: Strings::default(),
            records: Table::default(),
        }
    }
}

impl<T: Record> Directory<T> {
    pub fn count(&self) -> usize {
        self.records.count()
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        let mut left: Range<usize> = 0..self.count();
        while !left.is_empty() {
            let middle = left.start.midpoint(left.end);
            match self.names.get(middle).cmp(name.as_bytes()) {
                Ordering::Less => left.start = middle + 1,
                Ordering::Greater => left.end = middle,
                Ordering::Equal => return Some(middle),
            }
        }
        None
    }

    pub fn at(&self, position: usize) -> T {
        self.records.get(position)
    }

    pub fn get(&self, name: &str) -> Option<T> {
        self.position(name).map(|position| self.at(position))
    }

    pub fn iter(&self) -> impl Iterator<Item = T> {
        self.records.iter()
    }
}

impl<T: Record> From<BTreeMap<Arc<str>, T>> for Directory<T> {
    fn from(map: BTreeMap<Arc<str>, T>) -> Self {
        let mut directory = Self::default();
        for (name, record) in map {
            directory.names.push(name.as_bytes());
            directory.records.push(&record);
        }
        directory
    }
}
