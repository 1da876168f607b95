//! Seeded modules of min, max, select and arithmetic, in which every value stays in use.

use std::fmt::Write;

#[derive(Clone, Copy)]
pub struct Workload {
    pub name: &'static str,
    pub runs: usize,
    pub functions: usize,
    pub steps: usize,
    /// Of the first function. The others take turns.
    flavour: usize,
}

pub const ALL: [Workload; 4] = [
    Workload {
        name: "one-small-function",
        runs: 20,
        functions: 1,
        steps: 12,
        flavour: 0,
    },
    Workload {
        name: "2000-functions",
        runs: 3,
        functions: 2000,
        steps: 24,
        flavour: 0,
    },
    Workload {
        name: "long-float-function",
        runs: 3,
        functions: 1,
        steps: 20_000,
        flavour: 0,
    },
    Workload {
        name: "long-integer-function",
        runs: 3,
        functions: 1,
        steps: 20_000,
        flavour: 1,
    },
];

/// How far back an operand may lie.
const WINDOW: usize = 8;

struct Flavour {
    ty: &'static str,
    suffix: &'static str,
    extrema: [&'static str; 4],
    arithmetic: [&'static str; 3],
    compare: &'static str,
    constants: [&'static str; 3],
}

const FLAVOURS: [Flavour; 2] = [
    Flavour {
        ty: "float",
        suffix: "f32",
        extrema: ["minnum", "maxnum", "minimum", "maximum"],
        arithmetic: ["fadd", "fsub", "fmul"],
        compare: "fcmp olt",
        constants: ["0.5", "3.0", "-6.0"],
    },
    Flavour {
        ty: "i32",
        suffix: "i32",
        extrema: ["smin", "smax", "umin", "umax"],
        arithmetic: ["add", "sub", "xor"],
        compare: "icmp slt",
        constants: ["7", "255", "-128"],
    },
];

impl Workload {
    pub fn tenth(&self) -> Option<Self> {
        match (self.functions, self.steps) {
            (functions @ 1000.., _) => Some(Self {
                functions: functions / 10,
                ..*self
            }),
            (_, steps @ 1000..) => Some(Self {
                steps: steps / 10,
                ..*self
            }),
            _ => None,
        }
    }

    pub fn text(&self) -> String {
        let mut state: u64 = 1;
        let mut below = |bound: usize| {
            state = state
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            (state >> 33) as usize % bound
        };
        let mut text = String::new();
        for index in 0..self.functions {
            let Flavour {
                ty,
                suffix,
                extrema,
                arithmetic,
                compare,
                constants,
            } = &FLAVOURS[(self.flavour + index) % 2];
            let params: Vec<String> = (0..WINDOW).map(|param| format!("{ty} %v{param}")).collect();
            _ = writeln!(text, "define {ty} @f{index}({}) {{", params.join(", "));
            for value in WINDOW..WINDOW + self.steps {
                let (a, b) = (
                    format!("%v{}", value - 1),
                    format!("%v{}", value - 2 - below(WINDOW - 1)),
                );
                let operation = match below(8) {
                    0..=2 => format!(
                        "call {ty} @llvm.{}.{suffix}({ty} {a}, {ty} {b})",
                        extrema[below(4)]
                    ),
                    3 => {
                        _ = writeln!(
                            text,
                            "  %test{value} = {compare} {ty} {a}, {}",
                            constants[below(3)]
                        );
                        format!("select i1 %test{value}, {ty} {a}, {ty} {b}")
                    }
                    4 => format!("{} {ty} {a}, {}", arithmetic[below(3)], constants[below(3)]),
                    _ => format!("{} {ty} {a}, {b}", arithmetic[below(3)]),
                };
                _ = writeln!(text, "  %v{value} = {operation}");
            }
            _ = writeln!(text, "  ret {ty} %v{}\n}}", WINDOW + self.steps - 1);
        }
        text
    }
}
