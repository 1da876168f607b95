//! What a function receives besides its arguments, and in which registers.

use bitflags::bitflags;

use super::budget::GroupSize;
use super::cpu::{Cpu, Generation};
use super::registers::{FIRST_TRAP, FIRST_VECTOR};
use super::role::{Role, Stage, System};
use super::survey::Survey;
use crate::ir::{Attribute, Attributes, Function};
use crate::isa::abi::{Implicit, Location};
use crate::target::{Job, Target};

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Inputs: u16 {
        const DISPATCH = 1 << 0;
        const QUEUE = 1 << 1;
        /// The address of the hidden arguments.
        const HIDDEN = 1 << 2;
        const DISPATCH_ID = 1 << 3;
        const GROUP_X = 1 << 4;
        const GROUP_Y = 1 << 5;
        const GROUP_Z = 1 << 6;
        /// An index into the tables of local variables that llc makes. eopt only passes it on.
        const KERNEL_ID = 1 << 7;
        const ITEM_X = 1 << 8;
        const ITEM_Y = 1 << 9;
        const ITEM_Z = 1 << 10;
    }
}

pub const GROUPS: [Inputs; 3] = [Inputs::GROUP_X, Inputs::GROUP_Y, Inputs::GROUP_Z];
pub const ITEMS: [Inputs; 3] = [Inputs::ITEM_X, Inputs::ITEM_Y, Inputs::ITEM_Z];

/// Each input, the intrinsic that reads it, and the `amdgpu-no-` attributes that together decline it.
const READERS: [(Inputs, &str, &[&str]); 11] = [
    (Inputs::DISPATCH, "dispatch.ptr", &["dispatch-ptr"]),
    (Inputs::QUEUE, "queue.ptr", &["queue-ptr"]),
    (Inputs::HIDDEN, "implicitarg.ptr", &["implicitarg-ptr"]),
    (Inputs::DISPATCH_ID, "dispatch.id", &["dispatch-id"]),
    (
        Inputs::GROUP_X,
        "workgroup.id.x",
        &["workgroup-id-x", "cluster-id-x"],
    ),
    (
        Inputs::GROUP_Y,
        "workgroup.id.y",
        &["workgroup-id-y", "cluster-id-y"],
    ),
    (
        Inputs::GROUP_Z,
        "workgroup.id.z",
        &["workgroup-id-z", "cluster-id-z"],
    ),
    (Inputs::KERNEL_ID, "lds.kernel.id", &["lds-kernel-id"]),
    (Inputs::ITEM_X, "workitem.id.x", &["workitem-id-x"]),
    (Inputs::ITEM_Y, "workitem.id.y", &["workitem-id-y"]),
    (Inputs::ITEM_Z, "workitem.id.z", &["workitem-id-z"]),
];

/// The scalar inputs of a callable function: name, first register and width.
const PASSED: [(Inputs, &str, u16, u32); 8] = [
    (Inputs::DISPATCH, "dispatch", 4, 64),
    (Inputs::QUEUE, "queue", 6, 64),
    (Inputs::HIDDEN, "hidden", 8, 64),
    (Inputs::DISPATCH_ID, "dispatch-id", 10, 64),
    (Inputs::GROUP_X, "group-x", 12, 32),
    (Inputs::GROUP_Y, "group-y", 13, 32),
    (Inputs::GROUP_Z, "group-z", 14, 32),
    (Inputs::KERNEL_ID, "kernel-id", 15, 32),
];

/// A callable function finds the three work-item ids here, in ten bits each.
pub const PASSED_ITEMS: u16 = FIRST_VECTOR + 31;

/// From gfx12 on, every function finds the ids of its group in the trap handler's registers.
const IN_TRAP_REGISTERS: [(&str, u16); 3] = [("group-x", 9), ("group-yz", 7), ("cluster", 6)];

/// An input that is computed from others. Its location is a unit that names no register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derived {
    Item(usize),
    /// The three ids, as a call passes them.
    Items,
    Hidden,
    /// What the function declined, or no one gives it.
    Absent,
}

const FIRST_DERIVED: u16 = 128;

impl Derived {
    const ALL: [Self; 6] = [
        Self::Item(0),
        Self::Item(1),
        Self::Item(2),
        Self::Items,
        Self::Hidden,
        Self::Absent,
    ];

    fn unit(self) -> u16 {
        FIRST_DERIVED + Self::ALL.iter().take_while(|&&other| other != self).count() as u16
    }

    pub fn at(location: Location) -> Option<Self> {
        let mut all = Self::ALL.into_iter();
        all.find(|input| location == Location::Register(input.unit()))
    }
}

pub fn declines(attributes: &Attributes, name: &str) -> bool {
    attributes.0.iter().any(|attribute| {
        matches!(attribute, Attribute::Pair(key, _) if key.strip_prefix("amdgpu-no-") == Some(name))
    })
}

impl Inputs {
    pub fn read_by(intrinsic: &str) -> Self {
        let name = intrinsic.strip_prefix("llvm.amdgcn.");
        let readers = READERS.iter().filter(|(_, reader, _)| name == Some(reader));
        readers.map(|&(input, ..)| input).collect()
    }

    /// Those that a function with these attributes may read.
    pub fn accepted(attributes: &Attributes) -> Self {
        let is_declined = |names: &[&str]| names.iter().all(|name| declines(attributes, name));
        let accepted = READERS.iter().filter(|(.., names)| !is_declined(names));
        accepted.map(|&(input, ..)| input).collect()
    }

    /// Whether the convention keeps this scalar register for one of the inputs.
    pub fn occupy(self, unit: u16) -> bool {
        PASSED.iter().any(|&(input, _, first, width)| {
            self.contains(input) && (first..first + width as u16 / 32).contains(&unit)
        })
    }

    fn has_item(self) -> bool {
        ITEMS.iter().any(|&item| self.contains(item))
    }
}

/// The registers that the hardware fills as it starts a kernel's wave.
#[derive(Clone, Copy, Debug, Default)]
pub struct Launch {
    pub stack_descriptor: Option<u16>,
    pub dispatch: Option<u16>,
    pub queue: Option<u16>,
    pub arguments: Option<u16>,
    pub dispatch_id: Option<u16>,
    pub flat_stack: Option<u16>,
    /// The count of those above, with any padding.
    pub user_scalars: u16,
    pub groups: [bool; 3],
    /// The first scalar register after the ids of the group. On gfx10 it holds the offset of the wave's stack.
    pub end: u16,
    /// How many work-item ids arrive.
    pub dimensions: usize,
    pub has_hidden: bool,
}

impl Launch {
    /// As in llc, a kernel gets whatever its attributes do not decline.
    pub fn new(target: &Target, function: &Function, sizes: GroupSize, read: Inputs) -> Self {
        let cpu = Cpu::new(&target.features);
        let wanted = Inputs::accepted(&function.attributes) | read;
        let has_descriptors =
            cpu.buffer_stack && matches!(System::of(target), System::Hsa | System::Mesa);
        let has_hidden = wanted.contains(Inputs::HIDDEN);
        let mut next = 0;
        let mut take = |is_wanted: bool, count: u16| {
            next += count * u16::from(is_wanted);
            is_wanted.then(|| next - count)
        };
        let has_flat_stack =
            has_descriptors && !declines(&function.attributes, "flat-scratch-init");
        let varies = |&axis: &usize| wanted.contains(ITEMS[axis]) && sizes.extents[axis] > 1;
        let mut launch = Self {
            stack_descriptor: take(has_descriptors, 4),
            dispatch: take(wanted.contains(Inputs::DISPATCH), 2),
            queue: take(wanted.contains(Inputs::QUEUE), 2),
            arguments: take(has_hidden || !function.params.is_empty(), 2),
            dispatch_id: take(wanted.contains(Inputs::DISPATCH_ID), 2),
            flat_stack: take(has_flat_stack, 2),
            groups: GROUPS.map(|group| (wanted | Inputs::GROUP_X).contains(group)),
            dimensions: 1 + (1..3).rfind(varies).unwrap_or(0),
            has_hidden,
            ..Self::default()
        };
        let groups = launch.groups.iter().filter(|&&is_on| is_on).count() as u16;
        let is_padded = target.features.has("sixteen-launch-scalars") && cpu.lanes == 32;
        launch.user_scalars = if is_padded {
            next.max(16 - groups)
        } else {
            next
        };
        launch.end = launch.user_scalars + groups * u16::from(cpu.generation < Generation::Gfx12);
        launch
    }

    pub fn of(job: Job) -> Self {
        let read = Survey::of(job.target).needs(job.id);
        Self::new(
            job.target,
            job.function,
            GroupSize::of(job.module, job.function),
            read,
        )
    }

    /// The unit of an input that a call would pass in a scalar register.
    fn unit(&self, input: Inputs) -> u16 {
        let unit = match input {
            Inputs::DISPATCH => self.dispatch,
            Inputs::QUEUE => self.queue,
            Inputs::HIDDEN => Some(Derived::Hidden.unit()),
            Inputs::DISPATCH_ID => self.dispatch_id,
            _ => GROUPS.iter().position(|&group| group == input).map(|axis| {
                let earlier = self.groups[..axis].iter().filter(|&&is_on| is_on);
                self.user_scalars + earlier.count() as u16
            }),
        };
        unit.unwrap_or(Derived::Absent.unit())
    }
}

fn implicit(job: Job, name: &'static str, unit: u16, width: u32) -> Implicit {
    let uniform = !name.starts_with("item");
    Implicit {
        name,
        width,
        bank: job.isa.bank(if uniform { "s" } else { "v" }),
        location: Location::Register(unit),
        uniform,
    }
}

/// The scalar inputs among these that calls pass on this cpu.
fn passed(job: Job, inputs: Inputs) -> impl Iterator<Item = (Inputs, &'static str, u16, u32)> {
    let has_groups = !job.isa.has("gfx12-insts");
    let is_passed =
        move |input: Inputs| inputs.contains(input) && (has_groups || !GROUPS.contains(&input));
    PASSED
        .into_iter()
        .filter(move |&(input, ..)| is_passed(input))
}

/// What a call passes to a function that needs these inputs.
pub fn for_callee(job: Job, needs: Inputs) -> Vec<Implicit> {
    let scalars = passed(job, needs).map(|(_, name, unit, width)| implicit(job, name, unit, width));
    let items = needs
        .has_item()
        .then(|| implicit(job, "items", PASSED_ITEMS, 32));
    scalars.chain(items).collect()
}

/// What the function and its callees read.
pub fn received(job: Job) -> Vec<Implicit> {
    let (role, needs) = (Role::of(job.function), Survey::of(job.target).needs(job.id));
    let mut inputs = Vec::new();
    let is_computing = matches!(role.stage(), None | Some(Stage::Compute));
    if is_computing && job.isa.has("gfx12-insts") && GROUPS.iter().any(|&id| needs.contains(id)) {
        let in_trap_registers = IN_TRAP_REGISTERS.iter();
        inputs
            .extend(in_trap_registers.map(|&(name, at)| implicit(job, name, FIRST_TRAP + at, 32)));
    }
    if role.is_shader() {
        return inputs;
    }
    let launch = (role == Role::Kernel).then(|| Launch::of(job));
    let accepted = Inputs::accepted(&job.function.attributes);
    inputs.extend(passed(job, needs).map(|(input, name, unit, width)| {
        let unit = match launch {
            Some(launch) => launch.unit(input),
            None if accepted.contains(input) => unit,
            None => Derived::Absent.unit(),
        };
        implicit(job, name, unit, width)
    }));
    if needs.has_item() {
        let unit = launch.map_or(PASSED_ITEMS, |_| Derived::Items.unit());
        inputs.push(implicit(job, "items", unit, 32));
        let names = ["item-x", "item-y", "item-z"].into_iter().enumerate();
        inputs
            .extend(names.map(|(axis, name)| implicit(job, name, Derived::Item(axis).unit(), 32)));
    }
    if let Some(unit) = launch.and_then(|launch| launch.arguments) {
        inputs.push(implicit(job, "arguments", unit, 64));
    }
    inputs
}
