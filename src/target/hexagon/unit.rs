//! The classes of instructions, and which mixes of them one packet can run.

use smallvec::SmallVec;

/// The class of an instruction, which decides its slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Alu,
    Xtype,
    /// An [`Unit::Xtype`] whose predicate result cannot be read in its own packet.
    Late,
    /// It names a control register or the program counter.
    Control,
    Load,
    Store,
    Prefetch,
    /// A store that only slot 0 runs: `allocframe`.
    OpenFrame,
    /// A load that only slot 0 runs: `dealloc_return`.
    CloseFrame,
    Jump,
    JumpToRegister,
    /// A jump that compares a register as its packet writes it.
    NewValueJump,
    /// It has a packet to itself.
    Solo,
    /// Whole packets of text, which are printed as they are.
    Verbatim,
    Vector(Vector),
}

/// HVX has a permuter, a shifter and two multipliers. Each can also add, load or store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vector {
    Alu,
    DoubleAlu,
    Multiply,
    DoubleMultiply,
    Permute,
    PermuteAndShift,
    Shift,
    Load,
    Store,
    UnalignedLoad,
    UnalignedStore,
}

const PERMUTER: u8 = 0b0001;
const SHIFTER: u8 = 0b0010;
const MULTIPLIERS: u8 = 0b1100;
/// Each of four slots, or of four vector resources.
const ANY: &[u8] = &[0b1000, 0b0100, 0b0010, 0b0001];
const UPPER: &[u8] = &[0b1000, 0b0100];

impl Unit {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "alu" => Self::Alu,
            "xtype" => Self::Xtype,
            "late" => Self::Late,
            "control" => Self::Control,
            "load" => Self::Load,
            "store" => Self::Store,
            "prefetch" => Self::Prefetch,
            "solo" | "hvx-solo" => Self::Solo,
            "verbatim" => Self::Verbatim,
            "hvx-alu" => Self::Vector(Vector::Alu),
            "hvx-alu2" => Self::Vector(Vector::DoubleAlu),
            "hvx-mpy" => Self::Vector(Vector::Multiply),
            "hvx-mpy2" => Self::Vector(Vector::DoubleMultiply),
            "hvx-perm" => Self::Vector(Vector::Permute),
            "hvx-perm2" => Self::Vector(Vector::PermuteAndShift),
            "hvx-shift" => Self::Vector(Vector::Shift),
            "hvx-load" => Self::Vector(Vector::Load),
            "hvx-store" => Self::Vector(Vector::Store),
            "hvx-loadu" => Self::Vector(Vector::UnalignedLoad),
            "hvx-storeu" => Self::Vector(Vector::UnalignedStore),
            _ => return None,
        })
    }

    pub fn loads(self) -> bool {
        matches!(
            self,
            Self::Load | Self::Vector(Vector::Load | Vector::UnalignedLoad)
        )
    }

    pub fn stores(self) -> bool {
        matches!(
            self,
            Self::Store | Self::OpenFrame | Self::Vector(Vector::Store | Vector::UnalignedStore)
        )
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(_))
    }

    /// The sets of slots that it can run in, with a bit for each slot.
    fn slots(self) -> &'static [u8] {
        match self {
            Self::Xtype | Self::Late | Self::Jump => UPPER,
            Self::Vector(Vector::Multiply | Vector::DoubleMultiply) => UPPER,
            Self::Control => &[0b1000],
            Self::JumpToRegister => &[0b0100],
            Self::Load | Self::Store | Self::Vector(Vector::Load) => &[0b0010, 0b0001],
            Self::OpenFrame | Self::CloseFrame | Self::NewValueJump | Self::Prefetch => &[0b0001],
            Self::Vector(Vector::Store) => &[0b0001],
            Self::Vector(Vector::UnalignedLoad | Vector::UnalignedStore) => &[0b0011],
            Self::Solo | Self::Verbatim => &[0b1111],
            Self::Alu | Self::Vector(_) => ANY,
        }
    }
}

impl Vector {
    fn resources(self) -> &'static [u8] {
        match self {
            Self::Alu | Self::Load | Self::Store => ANY,
            Self::DoubleAlu => &[MULTIPLIERS, PERMUTER | SHIFTER],
            Self::Multiply => UPPER,
            Self::DoubleMultiply => &[MULTIPLIERS],
            Self::Permute | Self::UnalignedLoad | Self::UnalignedStore => &[PERMUTER],
            Self::PermuteAndShift => &[PERMUTER | SHIFTER],
            Self::Shift => &[SHIFTER],
        }
    }
}

type Wishes = SmallVec<[&'static [u8]; 4]>;

/// Whether one packet can run instructions of these units.
pub fn fit_together(units: &[Unit]) -> bool {
    let count = |test: fn(Unit) -> bool| units.iter().filter(|&&unit| test(unit)).count();
    let stores = count(Unit::stores);
    // Slot 1 stores only beside a store in slot 0.
    let slots = |unit: &Unit| match unit {
        Unit::Store if stores == 1 => &[0b0001],
        _ => unit.slots(),
    };
    let resources = units.iter().filter_map(|unit| match unit {
        Unit::Vector(vector) => Some(vector.resources()),
        _ => None,
    });
    can_seat(&units.iter().map(slots).collect::<Wishes>(), 0)
        && can_seat(&resources.collect::<Wishes>(), 0)
        && count(|unit| unit.is_vector() && unit.loads()) <= 1
        && (stores <= 1 || count(|unit| unit.is_vector() && unit.stores()) == 0)
}

/// Whether each can have one of the sets that it wishes for to itself.
fn can_seat(wishes: &[&[u8]], taken: u8) -> bool {
    let Some((first, rest)) = wishes.split_first() else {
        return true;
    };
    first
        .iter()
        .any(|wish| wish & taken == 0 && can_seat(rest, taken | wish))
}
