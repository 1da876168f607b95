//! Writes a random module: a function or a kernel, and the functions that it calls.

use std::fmt::Write;

use super::effects::LOCAL_MEMORY;
use super::random::{Abilities, BUFFER_SIZE, Callee, RESULT_TYPE, Type, Writer};
use crate::meaning::Lane;

const MODES: [&str; 4] = [
    r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#,
    r#""denormal-fp-math"="preserve-sign,preserve-sign""#,
    r#""amdgpu-ieee"="false""#,
    r#""amdgpu-dx10-clamp"="false""#,
];

/// The function to check comes first.
pub fn module(seed: u64, abilities: Abilities) -> String {
    let mut writer = Writer::new(seed, abilities);
    writer.palette = (0..=writer.below(3)).map(|_| writer.any_type()).collect();
    writer.is_kernel = abilities.waves && writer.one_in(3);
    writer.memory_space = u32::from(writer.is_kernel || (abilities.waves && writer.one_in(2)));
    let mut callees = String::new();
    for index in 0..writer.pick(&[0, 0, 0, 1, 2]) {
        let mut inner = Writer::new(!seed ^ (index << 16), abilities);
        inner.palette.clone_from(&writer.palette);
        inner.callees.clone_from(&writer.callees);
        (inner.memory_space, inner.is_callee) = (writer.memory_space, true);
        let (text, callee) = inner.function(format!("callee{index}"));
        let entry = format!("ptr @{}", callee.name);
        let table = format!(
            "@{}_table = constant [2 x ptr] [{entry}, {entry}]",
            callee.name
        );
        _ = writeln!(callees, "{text}{table}");
        writer.callees.push(callee);
    }
    writer.crosses_lanes = abilities.waves && writer.one_in(4);
    let (mut text, _) = writer.function("random".into());
    if text.contains("@local") {
        _ = writeln!(text, "{LOCAL_MEMORY}");
    }
    text + &callees
}

/// Hexagon's convention has no vectors of odd lanes.
fn can_pass(ty: Type) -> bool {
    ty.lanes == 1 || matches!(ty.lane.bits(), 1 | 8 | 16 | 32 | 64)
}

impl Writer {
    fn extension(&mut self, ty: Type) -> &'static str {
        match ty.lanes == 1 && !ty.is_float() && ty.bits() < 32 && !self.is_kernel {
            true => self.pick(&["", "", "signext ", "zeroext "]),
            false => "",
        }
    }

    /// Also gives its type and its extension. A random caller could keep no promise.
    fn parameter(&mut self) -> (String, (Type, &'static str)) {
        let ty = self.usual_type();
        let is_packed = self.is_kernel && ty.lane.bits() == 1;
        let ty = if can_pass(ty) && !is_packed {
            ty
        } else {
            ty.scalar()
        };
        let (name, extension) = (self.name("%a"), self.extension(ty));
        self.values.push((ty, name.clone()));
        let promise = match ty.lane {
            _ if self.is_callee || !self.one_in(8) => String::new(),
            Lane::Float(_) => format!(
                "noundef nofpclass({}) ",
                self.word("nan snan inf nzero sub")
            ),
            Lane::Int(8..) => format!("noundef range({} -7, 100) ", ty.scalar()),
            Lane::Int(_) => String::new(),
        };
        let is_uniform = !self.is_callee && !self.is_kernel && self.one_in(4);
        let place = if is_uniform { "inreg " } else { "" };
        let text = format!("{ty} {place}{extension}{promise}{name}");
        (text, (ty, extension))
    }

    /// The last few values.
    fn results(&mut self) -> Vec<(Type, String)> {
        let count = self.pick(&[1, 1, 1, 2, 3]);
        // PTX has no place for a vector of booleans within a struct.
        let fits = |ty: Type| can_pass(ty) && (count == 1 || ty.lanes == 1 || ty.lane.bits() > 1);
        let passable = self.values.iter().rev().filter(|(ty, _)| fits(*ty));
        passable.take(count).cloned().collect()
    }

    /// Returns the values, and gives their type.
    fn finish(&mut self, results: &[(Type, String)]) -> String {
        if self.is_kernel {
            let has_whole_bytes = |(ty, _): &&(Type, String)| ty.bits().is_multiple_of(8);
            for (index, (ty, name)) in (1..).zip(results.iter().filter(has_whole_bytes)) {
                let offset = index * BUFFER_SIZE;
                let at = format!("getelementptr i8, ptr addrspace(1) %memory, i32 {offset}");
                let at = self.hidden(at);
                self.line(format!("store {ty} {name}, ptr addrspace(1) {at}, align 4"));
            }
            self.line("ret void".into());
            return "void".into();
        }
        if let [(ty, name)] = results {
            self.line(format!("ret {ty} {name}"));
            return ty.to_string();
        }
        let types: Vec<String> = results.iter().map(|(ty, _)| ty.to_string()).collect();
        let (whole, mut so_far) = (format!("{{ {} }}", types.join(", ")), "poison".to_owned());
        for (index, (ty, name)) in results.iter().enumerate() {
            so_far = self.hidden(format!(
                "insertvalue {whole} {so_far}, {ty} {name}, {index}"
            ));
        }
        self.line(format!("ret {whole} {so_far}"));
        whole
    }

    /// Every function has `%own`, which differs between lanes, `%same`, and a lane's own `%memory`.
    fn common_parameters(&mut self) -> String {
        let (memory, promise) = (self.memory_type(), self.pick(&["", "noalias "]));
        if !self.is_kernel {
            let place = if self.is_callee { "" } else { "inreg " };
            return format!("i32 %own, i32 {place}%same, {memory} {promise}%memory");
        }
        let row = format!("[{} x i8]", 4 * BUFFER_SIZE);
        self.line("%item = call i32 @llvm.amdgcn.workitem.id.x()".into());
        self.line("%group = call i32 @llvm.amdgcn.workgroup.id.x()".into());
        self.line("%same = add i32 %given, %group".into());
        self.line(format!(
            "%memory = getelementptr {row}, {memory} %rows, i32 %item"
        ));
        self.line(format!("%own = load i32, {memory} %memory"));
        self.values.push((Type::I32, "%own".into()));
        format!("i32 %given, {memory} {promise}%rows")
    }

    /// The lines that make and fill the stack's buffer, if the function uses it.
    fn stack(&mut self) -> String {
        if !self.text.contains("%stack") {
            return String::new();
        }
        let space = format!("addrspace({})", self.abilities.stack_space);
        let mut text = format!("  %stack = alloca [{BUFFER_SIZE} x i8], align 16, {space}\n");
        for word in 0..BUFFER_SIZE / 8 {
            let bits = self.constant(Type::int(64));
            _ = writeln!(
                text,
                "  %word{word} = getelementptr i64, ptr {space} %stack, i32 {word}"
            );
            _ = writeln!(text, "  store i64 {bits}, ptr {space} %word{word}");
        }
        text
    }

    fn function(&mut self, name: String) -> (String, Callee) {
        let count = self.pick(&[2, 3, 3, 4, 9]);
        let (mut texts, params): (Vec<_>, Vec<_>) = (0..count).map(|_| self.parameter()).unzip();
        texts.push(self.common_parameters());
        let statements = match self.is_callee {
            true => self.pick(&[1, 2, 4]),
            false => self.pick(&[2, 3, 4, 6, 8, 12, 20]),
        };
        self.statements(statements, 0);
        let results = self.results();
        let ty = self.finish(&results);
        let (result, zero) = match results[..] {
            _ if self.is_kernel => ("amdgpu_kernel void".into(), ty),
            [(only, _)] => (
                format!("{}{ty}", self.extension(only)),
                ty + " zeroinitializer",
            ),
            _ => (ty.clone(), ty + " zeroinitializer"),
        };
        let has_modes = !self.is_callee && self.callees.is_empty();
        let modes = MODES.into_iter().filter(|_| has_modes && self.one_in(6));
        let modes = modes.collect::<Vec<_>>().join(" ");
        let (stack, body) = (self.stack(), self.text.replace(RESULT_TYPE, &zero));
        let texts = texts.join(", ");
        let text =
            format!("define {result} @{name}({texts}) {modes} {{\nentry:\n{stack}{body}}}\n");
        let callee = Callee {
            name,
            params,
            results: results.into_iter().map(|(ty, _)| ty).collect(),
            result,
        };
        (text, callee)
    }
}
