//! The other forms that some words have: predicated, post-incrementing, or merged with a jump.

use super::{Condition, Piece, Source, Word};
use crate::target::hexagon::registers::Register;
use crate::target::hexagon::spell::immediate;
use crate::target::hexagon::unit::Unit;

impl Word {
    /// The name and the operands of `d = name(a,b)`, as text.
    fn as_operation(&self) -> Option<(Register, String, Vec<String>)> {
        let (None, Some(&Piece::Write(to))) = (self.condition, self.pieces.first()) else {
            return None;
        };
        let text = self.to_string();
        let (name, operands) = text
            .split_once(" = ")?
            .1
            .strip_suffix(')')?
            .split_once('(')?;
        let operands = operands.split(',').map(String::from).collect();
        Some((to, name.into(), operands))
    }

    /// The register and the constant of `r = add(r,#n)`.
    pub fn as_increment(&self) -> Option<(Register, i32)> {
        match self.pieces.as_slice() {
            [
                Piece::Write(to),
                Piece::Text(name),
                Piece::Read(from),
                Piece::Text(rest),
            ] if to == from && name == " = add(" && self.condition.is_none() => {
                Some((*to, number(rest.strip_prefix(',')?.strip_suffix(')')?)?))
            }
            _ => None,
        }
    }

    /// The access that also adds `step` to its base afterwards.
    pub fn incrementing(&self, step: i32) -> Option<Self> {
        let (address, base) = (self.address?, self.base()?);
        let (reach, scaled) = match self.unit.is_vector() {
            true => (4, step / address.size),
            false => (8, step),
        };
        let mentions = self.pieces.iter().filter(|piece| match piece {
            Piece::Read(own) | Piece::Write(own) => own.bits() & base.bits() != 0,
            _ => false,
        });
        let fits = step % address.size == 0 && (-reach..reach).contains(&(step / address.size));
        if !fits || address.offset != 0 || mentions.count() > 1 || self.stored_number().is_some() {
            return None;
        }
        let mut word = self.clone();
        let Piece::Text(rest) = &mut word.pieces[address.piece + 1] else {
            return None;
        };
        *rest = format!("++#{scaled}{}", rest.strip_prefix("+#0")?);
        word.pieces[address.piece] = Piece::Update(base);
        word.writes |= base.bits();
        Some(word)
    }

    /// The immediate that a store writes, with its marks.
    fn stored_number(&self) -> Option<&str> {
        match self.pieces.last()? {
            Piece::Text(text) if self.unit == Unit::Store => {
                text.find(") = #").map(|at| &text[at + ") = ".len()..])
            }
            _ => None,
        }
    }

    /// The word under a condition, whose fields are narrower than the plain word's.
    pub fn predicated(&self, condition: Condition) -> Option<Self> {
        let word = match self.unit {
            _ if self.condition.is_some() => None,
            Unit::Alu => self.narrowed_operation(),
            Unit::Load | Unit::Store => self.narrowed_access(),
            _ => None,
        };
        Some(word?.under(condition))
    }

    fn narrowed_operation(&self) -> Option<Self> {
        let line = |text: String| Some(Self::new(&text, Unit::Alu));
        match self.as_transfer() {
            Some((to, Source::Number(number))) => {
                return line(format!("{to} = {}", immediate(number, 12)));
            }
            Some(_) => return Some(self.clone()),
            None => {}
        }
        let (to, name, operands) = self.as_operation()?;
        let are_registers = operands.iter().all(|own| Register::parse(own).is_some());
        match (name.as_str(), operands.as_slice()) {
            ("add" | "sub" | "and" | "or" | "xor" | "combine", _)
            | ("sxtb" | "sxth" | "zxtb" | "zxth" | "aslh" | "asrh", _)
                if are_registers =>
            {
                Some(self.clone())
            }
            ("add", [from, constant]) => {
                let constant = immediate(number(constant)?, 8);
                line(format!("{to} = add({from},{constant})"))
            }
            _ => None,
        }
    }

    fn narrowed_access(&self) -> Option<Self> {
        let stored = self.stored_number();
        if stored.is_some_and(|text| !number(text).is_some_and(|own| (-32..32).contains(&own))) {
            return None;
        }
        let Some(address) = self.address else {
            // A sum of registers has a predicated form. A register plus a symbol has none.
            return (!self.extended).then(|| self.clone());
        };
        let mut word = self.clone();
        if word.extended || (0..64 * address.size).contains(&address.offset) {
            return Some(word);
        }
        match &mut word.pieces[address.piece + 1] {
            Piece::Text(rest) if stored.is_none() => rest.insert(1, '#'),
            _ => return None,
        }
        word.extended = true;
        Some(word)
    }

    /// What a jump tests in place of this compare, in a packet that writes `fresh`, and whether
    /// that is the compare's own sense.
    pub fn as_new_value_test(&self, fresh: Register) -> Option<(String, bool)> {
        let (_, name, operands) = self.as_operation()?;
        let (plain, new) = (name.trim_start_matches('!'), format!("{fresh}.new"));
        let holds = plain == name;
        let is_fresh = |operand: &String| Register::parse(operand) == Some(fresh);
        let [first, second] = operands.as_slice() else {
            return None;
        };
        let fits = |least: i32| match number(second) {
            Some(constant) => (least..32).contains(&constant),
            None => Register::parse(second).is_some(),
        };
        Some(match (plain, is_fresh(first), is_fresh(second)) {
            ("tstbit", true, false) if second == "#0" => (format!("tstbit({new},#0)"), holds),
            ("bitsclr", true, false) if second == "#1" => (format!("tstbit({new},#0)"), !holds),
            ("cmp.eq" | "cmp.gt", true, false) if fits(-1) => {
                (format!("{plain}({new},{second})"), holds)
            }
            ("cmp.gtu", true, false) if fits(0) => (format!("{plain}({new},{second})"), holds),
            ("cmp.eq", false, true) => (format!("{plain}({new},{first})"), holds),
            ("cmp.gt" | "cmp.gtu", false, true) => (format!("{plain}({first},{new})"), holds),
            _ => return None,
        })
    }

    /// `sfmake` gives the floats of seven significant bits from 2^-6 to just under 2^10.
    pub fn as_made_float(&self) -> Option<Self> {
        const LEAST: u32 = (127 - 6) << 23;
        const STEP: u32 = 1 << 17;
        if self.condition.is_some() || !self.extended {
            return None;
        }
        let (to, Source::Number(number)) = self.as_transfer()? else {
            return None;
        };
        let above = ((number & i32::MAX) as u32).checked_sub(LEAST)?;
        let sign = if number < 0 { "neg" } else { "pos" };
        (above.is_multiple_of(STEP) && above / STEP < 1024).then(|| {
            let line = format!("{to} = sfmake(#{}):{sign}", above / STEP);
            Self::new(&line, Unit::Xtype)
        })
    }

    /// One word for both arms of a select. It cannot read a `.new` predicate.
    pub fn as_mux(&self, other: &Self) -> Option<Self> {
        let condition = self.condition.filter(|condition| !condition.new)?;
        let (yes, no) = if condition.holds {
            (self, other)
        } else {
            (other, self)
        };
        let ((to, yes), (_, no)) = (yes.as_transfer()?, no.as_transfer()?);
        let [yes, no] = [yes, no].map(|source| match source {
            Source::Register(register) => register.to_string(),
            Source::Number(number) => immediate(number, 8),
        });
        // Of two immediates, only the first can be extended.
        let is_encodable = to.count == 1 && !(yes.starts_with('#') && no.starts_with("##"));
        let line = || format!("{to} = mux({},{yes},{no})", condition.predicate);
        is_encodable.then(|| Self::new(&line(), Unit::Alu))
    }
}

fn number(immediate: &str) -> Option<i32> {
    let digits = immediate.strip_prefix('#')?;
    digits.trim_start_matches('#').parse().ok()
}
