//! A `target datalayout` string comes in, and the sizes, alignments and offsets of types go out.
//!
//! Sizes are in bytes and saturate. A scalable vector counts as its least size.

use std::collections::BTreeMap;

use super::Type;

#[derive(Clone, Debug)]
pub struct DataLayout {
    /// By address space.
    pointers: BTreeMap<u32, Pointer>,
    /// ABI alignments, by width in bits.
    integers: BTreeMap<u32, u64>,
    floats: BTreeMap<u32, u64>,
    vectors: BTreeMap<u32, u64>,
    aggregate_align: u64,
    vectors_align_as_elements: bool,
    /// The address space of a function that names none.
    pub program_space: u32,
    /// The address space that `addrspace("G")` means.
    pub global_space: u32,
    /// The address space that `addrspace("A")` means.
    pub stack_space: u32,
}

#[derive(Clone, Copy, Debug)]
struct Pointer {
    bits: u32,
    align: u64,
}

impl Default for DataLayout {
    fn default() -> Self {
        Self {
            pointers: [(0, Pointer { bits: 64, align: 8 })].into(),
            integers: [(1, 1), (8, 1), (16, 2), (32, 4), (64, 4)].into(),
            floats: [(16, 2), (32, 4), (64, 8), (128, 16)].into(),
            vectors: [(64, 8), (128, 16)].into(),
            aggregate_align: 1,
            vectors_align_as_elements: false,
            program_space: 0,
            global_space: 0,
            stack_space: 0,
        }
    }
}

impl DataLayout {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut layout = Self::default();
        if !text.is_empty() {
            for entry in text.split('-') {
                layout
                    .apply(entry)
                    .ok_or_else(|| format!("`{entry}` is not a valid entry of a data layout"))?;
            }
        }
        Ok(layout)
    }

    fn apply(&mut self, entry: &str) -> Option<()> {
        let (kind, rest) = entry.split_at_checked(1)?;
        let mut fields = rest.split(':');
        let first = fields.next()?;
        match kind {
            "e" | "E" if rest.is_empty() => {}
            "v" if rest == "e" => self.vectors_align_as_elements = true,
            "p" => {
                let space = match first
                    .trim_start_matches(char::is_alphabetic)
                    .split('(')
                    .next()?
                {
                    "" => 0,
                    digits => number(digits)?,
                };
                let (bits, align) = (width(fields.next()?)?, alignment(fields.next()?)?);
                self.pointers.insert(space, Pointer { bits, align });
            }
            "i" | "f" | "v" => {
                let table = match kind {
                    "i" => &mut self.integers,
                    "f" => &mut self.floats,
                    _ => &mut self.vectors,
                };
                table.insert(width(first)?, alignment(fields.next()?)?);
            }
            "a" => {
                self.aggregate_align = match fields.next()? {
                    "0" => 1,
                    bits => alignment(bits)?,
                }
            }
            "P" => self.program_space = number(rest)?,
            "G" => self.global_space = number(rest)?,
            "A" => self.stack_space = number(rest)?,
            // Mangling, native widths, and the stack's and functions' alignments size no type.
            "m" | "n" | "s" | "S" | "F" if !rest.is_empty() => return Some(()),
            _ => return None,
        }
        fields.all(|field| number(field).is_some()).then_some(())
    }

    fn pointer(&self, space: u32) -> Pointer {
        *self.pointers.get(&space).unwrap_or(&self.pointers[&0])
    }

    pub fn pointer_bits(&self, space: u32) -> u32 {
        self.pointer(space).bits
    }

    /// The width of an integer, a float or a pointer, or of one lane of them. Other types give 0.
    pub fn scalar_bits(&self, ty: &Type) -> u32 {
        match ty.scalar() {
            Type::Int(bits) => *bits,
            Type::Float(kind) => kind.bits(),
            Type::Ptr(space) => self.pointer_bits(*space),
            _ => 0,
        }
    }

    /// The bytes that a store may write.
    pub fn store_size(&self, ty: &Type) -> u64 {
        self.size_and_align(ty).0
    }

    /// The distance between neighbours in an array.
    pub fn alloc_size(&self, ty: &Type) -> u64 {
        let (size, align) = self.size_and_align(ty);
        round_up(size, align)
    }

    /// The ABI alignment.
    pub fn align(&self, ty: &Type) -> u64 {
        self.size_and_align(ty).1
    }

    pub fn field_offset(&self, packed: bool, fields: &[Type], index: usize) -> u64 {
        let (end, _) = self.end_and_align(packed, &fields[..index]);
        match fields.get(index) {
            Some(field) if !packed => round_up(end, self.align(field)),
            _ => end,
        }
    }

    /// Both at once, so that a nested type is walked only once.
    fn size_and_align(&self, ty: &Type) -> (u64, u64) {
        let bits = u64::from(self.scalar_bits(ty)) * u64::from(ty.lanes());
        let size = bits.div_ceil(8);
        let listed_or_natural = |table: &BTreeMap<u32, u64>| {
            let listed = u32::try_from(bits).ok().and_then(|bits| table.get(&bits));
            listed.copied().unwrap_or(size.next_power_of_two())
        };
        match ty {
            Type::Void | Type::Opaque(_) => (0, 1),
            Type::Int(bits) => {
                let entry = self
                    .integers
                    .range(bits..)
                    .next()
                    .or(self.integers.last_key_value());
                (size, entry.map_or(1, |(_, align)| *align))
            }
            Type::Float(_) => (size, listed_or_natural(&self.floats)),
            Type::Ptr(space) => (size, self.pointer(*space).align),
            Type::Vector { element, .. } if self.vectors_align_as_elements => {
                (size, self.align(element))
            }
            Type::Vector { .. } => (size, listed_or_natural(&self.vectors)),
            Type::Array { length, element } => {
                let (size, align) = self.size_and_align(element);
                (round_up(size, align).saturating_mul(*length), align)
            }
            Type::Struct { packed, fields } => {
                let (end, align) = self.end_and_align(*packed, fields);
                let least = if *packed { 1 } else { self.aggregate_align };
                (round_up(end, align), align.max(least))
            }
        }
    }

    fn end_and_align(&self, packed: bool, fields: &[Type]) -> (u64, u64) {
        fields.iter().fold((0, 1), |(end, widest), field| {
            let (size, align) = self.size_and_align(field);
            let placement = if packed { 1 } else { align };
            (
                round_up(end, placement).saturating_add(round_up(size, align)),
                widest.max(placement),
            )
        })
    }
}

fn round_up(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}

fn number(text: &str) -> Option<u32> {
    text.parse().ok().filter(|&number| number < 1 << 24)
}

fn width(text: &str) -> Option<u32> {
    number(text).filter(|&bits| bits > 0)
}

/// Bits in, bytes out.
fn alignment(text: &str) -> Option<u64> {
    number(text)
        .filter(|&bits| bits >= 8 && bits.is_power_of_two())
        .map(|bits| u64::from(bits / 8))
}
