//! Seeded functions of four words that give one: straight lines, two-armed branches and loops.

use std::fmt::Write;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Straight,
    Branch,
    Loop,
}

const SHAPES: [Shape; 4] = [Shape::Straight, Shape::Straight, Shape::Branch, Shape::Loop];
pub const COUNT: usize = 160;

pub fn shape(function: usize) -> Shape {
    SHAPES[function % SHAPES.len()]
}

pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<'a>(&mut self, words: &[&'a str]) -> &'a str {
        words[self.below(words.len())]
    }
}

struct Writer {
    dice: Dice,
    ty: &'static str,
    text: String,
    count: usize,
}

impl Writer {
    fn value(&mut self, operation: String) -> String {
        self.count += 1;
        _ = writeln!(self.text, "  %v{} = {operation}", self.count);
        format!("%v{}", self.count)
    }

    fn constant(&mut self) -> &'static str {
        self.dice.pick(match self.ty {
            "float" => &["0.0", "1.0", "0.5", "6.0", "-3.0", "255.0"],
            _ => &["1", "3", "16", "255", "-128", "1000", "65535", "100000"],
        })
    }

    fn extremum(&mut self, name: &str, a: &str, b: &str) -> String {
        let (ty, suffix) = (self.ty, if self.ty == "float" { "f32" } else { "i32" });
        self.value(format!(
            "call {ty} @llvm.{name}.{suffix}({ty} {a}, {ty} {b})"
        ))
    }

    fn test(&mut self, a: &str, b: &str) -> String {
        let test = self.dice.pick(match self.ty {
            "float" => &["fcmp olt", "fcmp oge", "fcmp une"],
            _ => &["icmp slt", "icmp ugt", "icmp eq"],
        });
        self.value(format!("{test} {} {a}, {b}", self.ty))
    }

    /// One operation or idiom, of `a` and perhaps `b`.
    fn step(&mut self, a: &str, b: &str) -> String {
        let (ty, is_float, constant) = (self.ty, self.ty == "float", self.constant());
        let (extrema, operators): (&[[&str; 2]], &[&str]) = match is_float {
            true => (
                &[["minnum", "maxnum"], ["minimum", "maximum"]],
                &["fadd", "fsub", "fmul"],
            ),
            false => (
                &[["smin", "smax"], ["umin", "umax"]],
                &["add", "sub", "mul", "and", "or", "xor"],
            ),
        };
        let ([min, max], operator) = (extrema[self.dice.below(2)], self.dice.pick(operators));
        match self.dice.below(9) {
            0 | 1 => {
                let name = self.dice.pick(&[min, max]);
                self.extremum(name, a, b)
            }
            2 => {
                let (low, high) = match is_float {
                    true => ("0.0", self.dice.pick(&["1.0", "6.0"])),
                    false => ("0", self.dice.pick(&["63", "255", "1000"])),
                };
                let raised = self.extremum(max, a, low);
                self.extremum(min, &raised, high)
            }
            3 => {
                let (other, arm) = (
                    self.dice.pick(&[b, constant]),
                    self.dice.pick(&[b, b, constant]),
                );
                let test = self.test(a, other);
                self.value(format!("select i1 {test}, {ty} {a}, {ty} {arm}"))
            }
            4 => {
                let count = 1 + self.dice.below(24);
                let unary = match is_float {
                    true if count.is_multiple_of(2) => format!("fneg float {a}"),
                    true => format!("call float @llvm.fabs.f32(float {a})"),
                    false => format!(
                        "{} i32 {a}, {count}",
                        self.dice.pick(&["shl", "lshr", "ashr"])
                    ),
                };
                let changed = self.value(unary);
                self.value(format!("{operator} {ty} {changed}, {b}"))
            }
            5 | 6 => self.value(format!("{operator} {ty} {a}, {constant}")),
            _ => self.value(format!("{operator} {ty} {a}, {b}")),
        }
    }

    /// Two chains of steps from the first and the last of the values, which a last step joins.
    fn steps(&mut self, values: &[String], least: usize) -> String {
        let mut known = values.to_vec();
        let mut ends = [values[0].clone(), values[values.len() - 1].clone()];
        for _ in 0..least + self.dice.below(least + 1) {
            let (chain, other) = (self.dice.below(2), self.dice.below(known.len()));
            ends[chain] = self.step(&ends[chain], &known[other]);
            known.push(ends[chain].clone());
        }
        let sum = if self.ty == "float" { "fadd" } else { "add" };
        self.value(format!("{sum} {} {}, {}", self.ty, ends[0], ends[1]))
    }

    fn body(&mut self, shape: Shape) {
        let ty = self.ty;
        let mut values = Vec::from(
            ["a", "b", "c", "d"].map(|name| self.value(format!("bitcast i32 %{name} to {ty}"))),
        );
        let result = match shape {
            Shape::Straight => self.steps(&values, 5),
            Shape::Branch => {
                let test = self.test(&values[0], &values[1]);
                _ = writeln!(self.text, "  br i1 {test}, label %yes, label %no");
                let [yes, no] = ["yes", "no"].map(|label| {
                    _ = writeln!(self.text, "{label}:");
                    let result = self.steps(&values, 2);
                    self.text += "  br label %join\n";
                    result
                });
                self.text += "join:\n";
                values.push(self.value(format!("phi {ty} [{yes}, %yes], [{no}, %no]")));
                self.steps(&values, 1)
            }
            Shape::Loop => {
                self.text += "  %low = and i32 %d, 15\n  %rounds = add nuw i32 %low, 1\n  br label %loop\nloop:\n";
                self.text += "  %round = phi i32 [0, %entry], [%next, %loop]\n";
                values.push(self.value(format!(
                    "phi {ty} [{}, %entry], [%carried, %loop]",
                    values[3]
                )));
                let result = self.steps(&values, 3);
                _ = writeln!(self.text, "  %carried = bitcast {ty} {result} to {ty}");
                self.text +=
                    "  %next = add nuw i32 %round, 1\n  %again = icmp ult i32 %next, %rounds\n";
                self.text += "  br i1 %again, label %loop, label %end\nend:\n";
                result
            }
        };
        let word = self.value(format!("bitcast {ty} {result} to i32"));
        _ = writeln!(self.text, "  ret i32 {word}\n}}");
    }
}

/// The same functions for any `prefix`, which their numbers follow in their names.
pub fn module(prefix: &str) -> String {
    let function = |index: usize| {
        let mut writer = Writer {
            dice: Dice(0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(index as u64 + 1)),
            ty: ["i32", "float"][index / SHAPES.len() % 2],
            text: format!(
                "define i32 @{prefix}{index}(i32 %a, i32 %b, i32 %c, i32 %d) {{\nentry:\n"
            ),
            count: 0,
        };
        writer.body(shape(index));
        writer.text
    };
    (0..COUNT).map(function).collect()
}
