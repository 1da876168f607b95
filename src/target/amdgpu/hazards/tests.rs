//! Tries the table on llc's output. It must find nothing there, and must miss none of llc's padding.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use super::super::line::{Line, Tracker, Unit, track};
use super::{Separator, table};
use crate::ir;
use crate::isa::Features;
use crate::target::{Request, Target};

const SOURCE: &str = include_str!("sample.ll");

/// Reports the hazards as lines, and fixes none.
#[derive(Clone)]
struct Finder<'a>(Separator<'a>);

impl Tracker for Finder<'_> {
    fn join(&mut self, other: &Self) -> bool {
        self.0.join(&other.0)
    }

    fn step(&mut self, line: &Line, found: &mut Vec<Line>) {
        let states = self.0.hazards.iter().zip(&self.0.states);
        let open = states.filter(|(hazard, state)| state.shortfall(hazard, line) > 0);
        found.extend(open.map(|(hazard, _)| Line::label(hazard.name)));
        self.0.pass(line);
    }
}

struct Function {
    name: String,
    lines: Vec<Line>,
    is_callable: bool,
}

impl Function {
    /// Each hazard, with the place of the line that suffers it.
    fn hazards(&self, lines: &[Line], features: &Features) -> Vec<(usize, String)> {
        let (generation, hazards) = table::of(features);
        let finder = Finder(Separator::new(generation, &hazards, self.is_callable));
        let found = track(lines, &finder).0.into_iter();
        found
            .filter_map(|(place, line)| Some((place, line.name()?.into())))
            .collect()
    }

    fn around(&self, place: usize) -> String {
        let lines = &self.lines[place.saturating_sub(8)..self.lines.len().min(place + 4)];
        let text = |line: &Line| {
            format!(
                "\n  {} {}",
                line.mnemonic,
                line.words().collect::<Vec<_>>().join(" ")
            )
        };
        format!(
            "in {}, 9th line of:{}",
            self.name,
            lines.iter().map(text).collect::<String>()
        )
    }
}

fn parse(text: &str) -> Line {
    let halves = text.split(" :: ").map(Line::parse);
    let both = halves.reduce(|first, second| Line {
        reads: first.reads | second.reads,
        writes: first.writes | second.writes,
        ..first
    });
    both.expect("a split gives a part")
}

fn compiled_by_llc(source: &str, cpu: &str, attributes: &str) -> Vec<Function> {
    let flags = [format!("-mcpu={cpu}"), format!("-mattr={attributes}")];
    let mut llc = Command::new("llc-22")
        .args(["-mtriple=amdgcn-amd-amdhsa", "-O2"])
        .args(flags)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("the tests need llc-22");
    llc.stdin
        .take()
        .unwrap()
        .write_all(source.as_bytes())
        .unwrap();
    let output = llc.wait_with_output().unwrap();
    assert!(output.status.success());
    let text = String::from_utf8(output.stdout).unwrap();
    let bodies = text.split("; -- Begin function ").skip(1);
    let function = |body: &str| {
        let code = body.split(".Lfunc_end").next().unwrap().lines().skip(1);
        let code = code.map(|line| line.split(';').next().unwrap().trim());
        let code =
            code.filter(|line| line.ends_with(':') || !(line.is_empty() || line.starts_with('.')));
        Function {
            name: body.lines().next().unwrap().into(),
            lines: code.map(parse).collect(),
            is_callable: !body.contains(".amdhsa_kernel"),
        }
    };
    bodies.map(function).collect()
}

fn is_padding(line: &Line) -> bool {
    let moves_nothing = line.starts_with(&["s_mov_b32", "v_mov_b32"])
        && (line.operands[0] == "null" || line.operands[0] == line.operands[1])
        && line.modifiers.is_empty();
    moves_nothing || line.starts_with(&["s_nop", "v_nop", "s_waitcnt_depctr", "s_wait_alu"])
}

/// Gives the hazards that neither llc's code nor the `others` meet. `EOPT_HAZARDS` names another source.
fn compare_with_llc(cpu: &str, attributes: &str, others: &[&str]) -> BTreeSet<String> {
    let source = match std::env::var("EOPT_HAZARDS") {
        Ok(path) => std::fs::read_to_string(path).unwrap(),
        Err(_) => SOURCE.into(),
    };
    let request = Request {
        cpu: Some(cpu.into()),
        features: attributes.split_terminator(',').map(String::from).collect(),
        ..Request::default()
    };
    let features = Target::new(&request, &ir::parse("").unwrap())
        .unwrap()
        .features;
    let (mut seen, mut faults) = (BTreeSet::new(), Vec::new());
    for function in compiled_by_llc(&source, cpu, attributes) {
        let lines = &function.lines;
        for (place, name) in function.hazards(lines, &features) {
            faults.push(format!(
                "llc does not pad where {name}, {}",
                function.around(place)
            ));
        }
        for place in (0..lines.len()).filter(|&place| is_padding(&lines[place])) {
            let mut fewer = lines.clone();
            fewer.remove(place);
            let found = function.hazards(&fewer, &features);
            // Before it frees its registers, a kernel waits for a reason of its own.
            if found.is_empty() && !fewer[place].starts_with(&["s_sendmsg"]) {
                faults.push(format!(
                    "nothing needs llc's padding {}",
                    function.around(place)
                ));
            }
            seen.extend(found.into_iter().map(|(_, name)| name));
        }
        let is_kept = |line: &&Line| line.unit != Unit::Wait || line.mnemonic != "s_waitcnt_vscnt";
        let fewer: Vec<Line> = lines.iter().filter(is_kept).cloned().collect();
        seen.extend(
            function
                .hazards(&fewer, &features)
                .into_iter()
                .map(|(_, name)| name),
        );

        let bare = fewer.into_iter().filter(|line| !is_padding(line)).collect();
        let ours = super::separate(bare, &features, function.is_callable);
        assert_eq!(function.hazards(&ours, &features), [], "{}", function.name);
    }
    assert!(faults.is_empty(), "{cpu}: {}", faults.join("\n"));
    for text in others {
        let function = Function {
            name: text.to_string(),
            lines: text.split("; ").map(parse).collect(),
            is_callable: false,
        };
        let found = function.hazards(&function.lines, &features);
        assert_ne!(found, [], "{text}");
        seen.extend(found.into_iter().map(|(_, name)| name));
        let ours = super::separate(function.lines.clone(), &features, false);
        assert_eq!(function.hazards(&ours, &features), [], "{text}");
    }
    let (_, hazards) = table::of(&features);
    let names = hazards.iter().map(|hazard| hazard.name.to_owned());
    names.filter(|name| !seen.contains(name)).collect()
}

macro_rules! cpus {
    ($($test:ident $cpu:literal $attributes:literal $others:expr;)*) => {$(
        #[test]
        fn $test() {
            assert_eq!(compare_with_llc($cpu, $attributes, &$others), BTreeSet::new());
        }
    )*};
}

const PERMUTATION: &str = "v_cmpx_eq_u32 0, v0; v_nop; v_permlanex16_b32 v1, v2, s0, s1";
const MATRICES: &str = "v_wmma_i32_16x16x16_iu4 v[0:7], v8, v9, v[0:7]; v_wmma_i32_16x16x16_iu4 v[8:15], v16, v1, v[8:15]";
const SCALAR_RUN: &str = "s_load_dword s0, s[4:5], 0x0; s_load_dword s4, s[6:7], 0x0";

// Each cpu, with lines for the hazards that llc's code keeps clear of.
cpus! {
    gfx942 "gfx942" "" [
        "v_dot4_u32_u8 v0, v1, v2, v3; s_nop 1; v_not_b32 v4, v0",
        "s_mov_b32 m0, s0; s_sendmsg sendmsg(MSG_INTERRUPT)",
        "v_mov_b32_sdwa v0, v1 dst_sel:WORD_1; v_not_b32 v0, v0",
        "global_load_dword v0, v[2:3], off; global_load_dword v2, v[4:5], off",
        "v_cmpx_eq_u32 vcc, 0, v0; s_nop 3; v_mov_b32_dpp v1, v2 row_shr:1",
        SCALAR_RUN,
    ];
    gfx1010 "gfx1010" "" [
        "s_load_dword s0, s[4:5], 0x0; v_readfirstlane_b32 s4, v0",
        "again:; v_cmpx_eq_u32 0, v0; v_not_b32 v0, v0; s_mov_b32 s0, exec_lo; s_branch again",
        "global_atomic_fmin v[0:1], v2, off; s_denorm_mode 15",
        PERMUTATION,
        SCALAR_RUN,
    ];
    gfx1030 "gfx1030" "" [];
    gfx1100 "gfx1100" "" [PERMUTATION, MATRICES];
    gfx1100_wave64 "gfx1100" "+wavefrontsize64" [PERMUTATION, MATRICES];
    gfx1200 "gfx1200" "" [PERMUTATION, MATRICES];
    gfx1250 "gfx1250" "" [PERMUTATION];
}
