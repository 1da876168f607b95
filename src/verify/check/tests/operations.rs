//! Writes random pure operations, and the idioms that rules look for.

use super::random::{Type, Writer};
use crate::meaning::Lane;

const INT_PREDICATES: &str = "eq ne ugt uge ult ule sgt sge slt sle";
const FLOAT_PREDICATES: &str =
    "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno ogt olt true false";

impl Writer {
    fn flags(&mut self, words: &str) -> String {
        if !self.one_in(self.flag_odds) {
            return String::new();
        }
        let chosen = words.split_whitespace().filter(|_| self.one_in(2));
        chosen.map(|word| format!("{word} ")).collect()
    }

    fn float_flags(&mut self, ty: Type) -> String {
        self.flags(if ty.is_float() {
            "nnan nsz ninf contract"
        } else {
            ""
        })
    }

    /// A call of an intrinsic whose operands and result have one type. `rest` are further operands.
    fn call(&mut self, name: &str, ty: Type, operands: &[String], rest: &str) -> String {
        let operands: Vec<String> = operands.iter().map(|it| format!("{ty} {it}")).collect();
        let (flags, suffix) = (self.float_flags(ty), ty.suffix());
        self.define(
            ty,
            format!(
                "call {flags}{ty} @llvm.{name}.{suffix}({}{rest})",
                operands.join(", ")
            ),
        )
    }

    pub fn operation(&mut self) {
        let ty = self.usual_type();
        match self.below(16) {
            0..=6 if ty.is_float() => self.float_operation(ty),
            0..=6 => self.int_operation(ty),
            7..=9 => self.extrema(ty),
            10..=12 => self.select(ty),
            13 if ty.lanes > 1 => self.vector_operation(ty),
            14 => {
                let other = self.any_type();
                let through = self.convert_to(ty.with(other.lane));
                self.convert(ty.with(other.lane), &through, ty)
            }
            _ => self.convert_to(ty),
        };
    }

    fn int_operation(&mut self, ty: Type) -> String {
        let (a, mut b, width) = (self.variable(ty), self.operand(ty), ty.lane.bits());
        let splat = |number: u32| match ty.lanes {
            1 => number.to_string(),
            _ => format!("splat ({} {number})", ty.scalar()),
        };
        let (name, flags) = match self.below(16) {
            0..=3 => (self.word("add sub mul"), "nuw nsw"),
            4..=6 => (self.word("and xor"), ""),
            7 => ("or", "disjoint"),
            8..=10 => {
                b = match self.below(4) {
                    0 => b,
                    1 => self.hidden(format!("and {ty} {b}, {}", splat((1 << width.ilog2()) - 1))),
                    _ => splat(self.below(width as usize) as u32),
                };
                self.pick(&[("shl", "nuw nsw"), ("lshr", "exact"), ("ashr", "exact")])
            }
            11 => {
                if b.starts_with('%') {
                    b = self.hidden(format!("or {ty} {b}, {}", splat(1)));
                }
                (self.word("udiv sdiv urem srem"), "")
            }
            _ => return self.int_intrinsic(ty, a, b),
        };
        let flags = self.flags(flags);
        let (a, b) = if name == "sub" && self.one_in(2) {
            (b, a)
        } else {
            (a, b)
        };
        self.define(ty, format!("{name} {flags}{ty} {a}, {b}"))
    }

    fn int_intrinsic(&mut self, ty: Type, a: String, b: String) -> String {
        let suffix = ty.suffix();
        match self.below(8) {
            0 | 1 => {
                let (name, poisons) = (self.word("abs abs ctlz cttz"), self.one_in(4));
                self.call(name, ty, &[a], &format!(", i1 {poisons}"))
            }
            2 => {
                let swaps = ty.lane.bits().is_multiple_of(16);
                let name = self.word(if swaps {
                    "ctpop bitreverse bswap"
                } else {
                    "ctpop bitreverse"
                });
                self.call(name, ty, &[a], "")
            }
            3 => {
                let (name, count) = (self.word("fshl fshr"), self.operand(ty));
                self.call(name, ty, &[a, b, count], "")
            }
            4 => {
                let (name, tests) = (
                    self.word("sadd uadd ssub usub smul umul"),
                    ty.with(Lane::Int(1)),
                );
                let pair = format!("{{ {ty}, {tests} }}");
                let both = self.hidden(format!(
                    "call {pair} @llvm.{name}.with.overflow.{suffix}({ty} {a}, {ty} {b})"
                ));
                let wraps = self.define(tests, format!("extractvalue {pair} {both}, 1"));
                let wrapped = self.hidden(format!("extractvalue {pair} {both}, 0"));
                self.define(
                    ty,
                    format!("select {tests} {wraps}, {ty} {b}, {ty} {wrapped}"),
                )
            }
            5 if ty.lane.bits() > 1 => {
                let name = self.word("scmp ucmp");
                self.define(
                    ty,
                    format!("call {ty} @llvm.{name}.{suffix}.{suffix}({ty} {a}, {ty} {b})"),
                )
            }
            _ => {
                let name = self.word("sadd.sat uadd.sat ssub.sat usub.sat");
                self.call(name, ty, &[a, b], "")
            }
        }
    }

    fn float_operation(&mut self, ty: Type) -> String {
        let (a, b, flags) = (self.variable(ty), self.operand(ty), self.float_flags(ty));
        match self.below(12) {
            0..=4 => {
                let name = self.word("fadd fadd fsub fsub fmul fmul fdiv");
                let (a, b) = if self.one_in(3) { (b, a) } else { (a, b) };
                self.define(ty, format!("{name} {flags}{ty} {a}, {b}"))
            }
            5 => self.define(ty, format!("fneg {flags}{ty} {a}")),
            6 => self.call("fabs", ty, &[a], ""),
            7 => self.call("copysign", ty, &[a, b], ""),
            8 | 9 => {
                let (name, c) = (self.word("fma fmuladd"), self.operand(ty));
                self.call(name, ty, &[a, b, c], "")
            }
            _ => {
                let name = self
                    .word("canonicalize canonicalize sqrt floor ceil trunc rint roundeven round");
                self.call(name, ty, &[a], "")
            }
        }
    }

    /// A nest of minimums and maximums, mostly of one family.
    fn extrema(&mut self, ty: Type) -> String {
        let families: &[&str] = match ty.is_float() {
            true => &["minnum maxnum", "minimum maximum", "minimumnum maximumnum"],
            false => &["smin smax", "umin umax"],
        };
        let (mut family, mut value) = (self.pick(families), self.variable(ty));
        for _ in 0..=self.below(3) {
            let (name, other) = (self.word(family), self.operand(ty));
            value = self.call(name, ty, &[value, other], "");
            if self.one_in(5) {
                family = self.pick(families);
            }
        }
        value
    }

    fn compare(&mut self, ty: Type, a: &str, b: &str) -> String {
        let (name, flags, predicate) = match ty.is_float() {
            true => ("fcmp", self.flags("nnan nsz"), self.word(FLOAT_PREDICATES)),
            false => ("icmp", self.flags("samesign"), self.word(INT_PREDICATES)),
        };
        self.define(
            ty.with(Lane::Int(1)),
            format!("{name} {flags}{predicate} {ty} {a}, {b}"),
        )
    }

    /// A test for each of this many lanes.
    pub fn condition(&mut self, lanes: u32) -> String {
        let ty = Type {
            lanes,
            ..self.usual_type()
        };
        let (a, b, tests) = (self.variable(ty), self.operand(ty), ty.with(Lane::Int(1)));
        match self.below(6) {
            0 => {
                let (first, second) = (self.compare(ty, &a, &b), self.condition(lanes));
                let name = self.word("and or xor");
                self.define(tests, format!("{name} {tests} {first}, {second}"))
            }
            1 if ty.is_float() => {
                let (classes, suffix) = (self.below(1024), ty.suffix());
                self.define(
                    tests,
                    format!("call {tests} @llvm.is.fpclass.{suffix}({ty} {a}, i32 {classes})"),
                )
            }
            _ => self.compare(ty, &a, &b),
        }
    }

    fn select(&mut self, ty: Type) -> String {
        let (a, b) = (self.variable(ty), self.operand(ty));
        let lanes = self.pick(&[1, ty.lanes, ty.lanes]);
        let test = match lanes == ty.lanes && self.one_in(2) {
            true => self.compare(ty, &a, &b),
            false => self.condition(lanes),
        };
        let (a, b) = if self.one_in(2) { (b, a) } else { (a, b) };
        let (tests, flags) = (
            Type {
                lanes,
                ..Type::BOOL
            },
            self.float_flags(ty),
        );
        let chosen = self.define(
            ty,
            format!("select {flags}{tests} {test}, {ty} {a}, {ty} {b}"),
        );
        match self.one_in(8) {
            true => self.define(ty, format!("freeze {ty} {chosen}")),
            false => chosen,
        }
    }

    fn vector_operation(&mut self, ty: Type) -> String {
        let (a, scalar, lanes) = (self.variable(ty), ty.scalar(), ty.lanes as usize);
        let index = match self.one_in(3) {
            true => {
                let any = self.variable(Type::I32);
                self.hidden(format!("and i32 {any}, {}", (1 << lanes.ilog2()) - 1))
            }
            false => self.below(lanes).to_string(),
        };
        let lane = match self.below(3) {
            0 => self.define(scalar, format!("extractelement {ty} {a}, i32 {index}")),
            1 => self.reduce(ty, &a),
            _ => {
                let mask: Vec<String> = (0..lanes)
                    .map(|_| format!("i32 {}", self.below(2 * lanes)))
                    .collect();
                let (b, mask) = (self.operand(ty), mask.join(", "));
                return self.define(
                    ty,
                    format!("shufflevector {ty} {a}, {ty} {b}, <{lanes} x i32> <{mask}>"),
                );
            }
        };
        let into = self.variable(ty);
        self.define(
            ty,
            format!("insertelement {ty} {into}, {scalar} {lane}, i32 {index}"),
        )
    }

    fn reduce(&mut self, ty: Type, vector: &str) -> String {
        let name = self.word(match ty.is_float() {
            true => "fmin fmax fminimum fmaximum fadd fmul",
            false => "add mul and or xor smin smax umin umax",
        });
        let (scalar, flags, suffix) = (ty.scalar(), self.float_flags(ty), ty.suffix());
        let start = match name {
            "fadd" | "fmul" => format!("{scalar} {}, ", self.operand(scalar)),
            _ => String::new(),
        };
        self.define(
            scalar,
            format!(
                "call {flags}{scalar} @llvm.vector.reduce.{name}.{suffix}({start}{ty} {vector})"
            ),
        )
    }

    /// A value of this type, made from one of whatever type.
    pub fn convert_to(&mut self, to: Type) -> String {
        let index = self.below(self.values.len());
        let (from, value) = self.values[index].clone();
        self.convert(from, &value, to)
    }

    fn convert(&mut self, from: Type, value: &str, to: Type) -> String {
        if from.bits() == to.bits()
            && (from.lane == to.lane || self.one_in(2) || from.lanes != to.lanes)
        {
            return self.define(to, format!("bitcast {from} {value} to {to}"));
        }
        if from.lanes != to.lanes {
            let (regrouped, value) = self.with_lanes(from, value, to.lanes);
            return self.convert(regrouped, &value, to);
        }
        let widens = to.bits() > from.bits();
        let (name, flags) = match (from.is_float(), to.is_float()) {
            (true, true) => (if widens { "fpext" } else { "fptrunc" }, ""),
            (true, false) if self.one_in(2) => {
                let (name, suffixes) = (
                    self.word("fptosi fptoui"),
                    [to, from].map(Type::suffix).join("."),
                );
                return self.define(
                    to,
                    format!("call {to} @llvm.{name}.sat.{suffixes}({from} {value})"),
                );
            }
            (true, false) => (self.word("fptosi fptoui"), ""),
            (false, true) => self.pick(&[("sitofp", ""), ("uitofp", "nneg")]),
            _ if from == to => ("bitcast", ""),
            _ if widens => self.pick(&[("sext", ""), ("zext", "nneg")]),
            _ => ("trunc", "nuw nsw"),
        };
        let flags = self.flags(flags);
        self.define(to, format!("{name} {flags}{from} {value} to {to}"))
    }

    fn with_lanes(&mut self, from: Type, value: &str, lanes: u32) -> (Type, String) {
        let (to, count) = (Type { lanes, ..from }, from.lanes as usize);
        let instruction = if lanes == 1 {
            format!("extractelement {from} {value}, i32 {}", self.below(count))
        } else if from.lanes == 1 {
            let (rest, index) = (self.constant(to), self.below(lanes as usize));
            format!("insertelement {to} {rest}, {from} {value}, i32 {index}")
        } else {
            let mask: Vec<String> = (0..lanes)
                .map(|_| format!("i32 {}", self.below(count)))
                .collect();
            format!(
                "shufflevector {from} {value}, {from} poison, <{lanes} x i32> <{}>",
                mask.join(", ")
            )
        };
        (to, self.define(to, instruction))
    }
}
