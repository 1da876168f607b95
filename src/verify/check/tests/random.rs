//! Writes a random function as text. This file keeps its values; its neighbours write its lines.

use std::fmt::{self, Write};

use quickcheck::Gen;

use crate::meaning::{Format, Lane, Ty, sign_extend};
use crate::verify::inputs::{self, below};

/// What the target can compile and run.
#[derive(Clone, Copy)]
pub struct Abilities {
    /// Kernels, and operations across lanes.
    pub waves: bool,
    pub stack_space: u32,
}

/// A scalar or a vector, of any size.
#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub lane: Lane,
    pub lanes: u32,
}

impl Type {
    pub const BOOL: Self = Self::int(1);
    pub const I32: Self = Self::int(32);

    pub const fn int(bits: u8) -> Self {
        Self {
            lane: Lane::Int(bits),
            lanes: 1,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self.lane, Lane::Float(_))
    }

    pub fn scalar(self) -> Self {
        Self { lanes: 1, ..self }
    }

    pub fn with(self, lane: Lane) -> Self {
        Self { lane, ..self }
    }

    pub fn bits(self) -> u32 {
        self.lane.bits() * self.lanes
    }

    /// As an intrinsic's name spells it.
    pub fn suffix(self) -> String {
        let lane = Ty {
            lane: self.lane,
            lanes: 1,
        };
        match self.lanes {
            1 => lane.to_string(),
            lanes => format!("v{lanes}{lane}"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lane {
            _ if self.lanes > 1 => write!(out, "<{} x {}>", self.lanes, self.scalar()),
            Lane::Int(bits) => write!(out, "i{bits}"),
            Lane::Float(Format::F16) => out.write_str("half"),
            Lane::Float(Format::F32) => out.write_str("float"),
            Lane::Float(_) => out.write_str("double"),
        }
    }
}

pub struct Writer {
    random: Gen,
    pub abilities: Abilities,
    /// The few types that this function mostly uses, so that its operations feed each other.
    pub palette: Vec<Type>,
    /// The values in scope, the newest last.
    pub values: Vec<(Type, String)>,
    pub text: String,
    pub block: String,
    names: usize,
    /// One operation in this many has flags.
    pub flag_odds: usize,
    pub callees: Vec<Callee>,
    /// The address space of `%memory`.
    pub memory_space: u32,
    pub is_callee: bool,
    pub is_kernel: bool,
    pub crosses_lanes: bool,
}

#[derive(Clone)]
pub struct Callee {
    pub name: String,
    /// The type and the extension of each, but for those that all functions have.
    pub params: Vec<(Type, &'static str)>,
    pub results: Vec<Type>,
    /// As the header declares it.
    pub result: String,
}

pub const BUFFER_SIZE: u32 = 64;

/// Stands for a value of the result's type, which is chosen last.
pub const RESULT_TYPE: &str = "RESULT";

impl Writer {
    pub fn new(seed: u64, abilities: Abilities) -> Self {
        let mut writer = Self {
            random: Gen::from_size_and_seed(1, seed),
            abilities,
            palette: Vec::new(),
            values: Vec::new(),
            text: String::new(),
            block: "entry".into(),
            names: 0,
            flag_odds: 1,
            callees: Vec::new(),
            memory_space: 0,
            is_callee: false,
            is_kernel: false,
            crosses_lanes: false,
        };
        writer.flag_odds = writer.pick(&[2, 8, 1000]);
        writer
    }

    pub fn below(&mut self, limit: usize) -> usize {
        below(&mut self.random, limit)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    /// A word of a list that has spaces between them.
    pub fn word<'a>(&mut self, words: &'a str) -> &'a str {
        self.pick(&words.split_whitespace().collect::<Vec<_>>())
    }

    pub fn int_lane(&mut self) -> Lane {
        match self.one_in(6) {
            true => Lane::Int(self.pick(&[1, 2, 3, 7, 12, 17, 24, 31, 33, 48, 63])),
            false => Lane::Int(self.pick(&[8, 16, 16, 32, 32, 32, 64])),
        }
    }

    pub fn float_lane(&mut self) -> Lane {
        Lane::Float(self.pick(&[Format::F16, Format::F32, Format::F32, Format::F64]))
    }

    pub fn any_type(&mut self) -> Type {
        let lane = if self.one_in(2) {
            self.int_lane()
        } else {
            self.float_lane()
        };
        let lanes = self.pick(&[1, 1, 1, 1, 1, 1, 2, 2, 3, 4]);
        let doubles = lanes == 4 && lane.bits() <= 16 && self.one_in(4);
        Type {
            lane,
            lanes: lanes << u32::from(doubles),
        }
    }

    pub fn usual_type(&mut self) -> Type {
        let index = self.below(self.palette.len());
        self.palette[index]
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn line(&mut self, line: String) {
        _ = writeln!(self.text, "  {line}");
    }

    /// Writes an instruction whose result is for the caller alone.
    pub fn hidden(&mut self, instruction: String) -> String {
        let name = self.name("%v");
        self.line(format!("{name} = {instruction}"));
        name
    }

    pub fn define(&mut self, ty: Type, instruction: String) -> String {
        let name = self.hidden(instruction);
        self.values.push((ty, name.clone()));
        name
    }

    pub fn constant(&mut self, ty: Type) -> String {
        let scalar = ty.scalar();
        if ty.lanes > 1 && self.one_in(3) {
            let lanes: Vec<String> = (0..ty.lanes)
                .map(|_| format!("{scalar} {}", self.constant(scalar)))
                .collect();
            return format!("<{}>", lanes.join(", "));
        }
        if ty.lanes > 1 {
            return format!("splat ({scalar} {})", self.constant(scalar));
        }
        let mut bits = inputs::value(
            &mut self.random,
            Ty {
                lane: ty.lane,
                lanes: 1,
            },
        );
        let Lane::Float(format) = ty.lane else {
            return match ty.bits() {
                1 => (bits == 1).to_string(),
                width => sign_extend(bits, width).to_string(),
            };
        };
        if !self.one_in(3) {
            bits =
                format.encode(self.pick(&[0.0, 0.0, -0.0, 1.0, 1.0, -1.0, 0.5, 2.0, 6.0, 255.0]));
        }
        format!("f0x{bits:0digits$X}", digits = format.bits() as usize / 4)
    }

    /// A value of this type, mostly a recent one.
    pub fn variable(&mut self, ty: Type) -> String {
        let known: Vec<String> = self
            .values
            .iter()
            .filter(|(own, _)| *own == ty)
            .map(|(_, name)| name.clone())
            .collect();
        match known.len() {
            0 => self.convert_to(ty),
            count if self.one_in(2) => known[count - 1 - self.below(count.min(2))].clone(),
            _ => self.pick(&known),
        }
    }

    pub fn operand(&mut self, ty: Type) -> String {
        if self.one_in(3) {
            self.constant(ty)
        } else {
            self.variable(ty)
        }
    }

    pub fn memory_type(&self) -> String {
        format!("ptr addrspace({})", self.memory_space)
    }
}
