//! Calls each Hexagon intrinsic that clang's headers name, and compares its results under qemu with those of llc's code.

#[allow(dead_code, unused_imports, reason = "the test files use the rest")]
mod harness;

use std::fs;
use std::process::Command;

/// One `Q6_` macro.
struct Intrinsic {
    result: String,
    name: String,
    /// Each type and name. The name of an immediate, such as `Iu5`, gives its range.
    params: Vec<(String, String)>,
}

/// Those that every cpu has, and whose names hold none of `left_out`.
fn intrinsics(header: &str, newest: u32, left_out: &[&str]) -> Vec<Intrinsic> {
    let folder = Command::new("clang-22")
        .arg("-print-resource-dir")
        .output()
        .unwrap();
    let folder = String::from_utf8(folder.stdout).unwrap();
    let text = fs::read_to_string(format!("{}/include/{header}", folder.trim())).unwrap();
    let (mut found, mut is_present) = (Vec::new(), true);
    for line in text.lines() {
        if let Some((_, version)) = line
            .strip_prefix("#if ")
            .and_then(|test| test.split_once("_ARCH__ >= "))
        {
            is_present = version.parse().is_ok_and(|version: u32| version <= newest);
        }
        let Some((_, prototype)) = line.split_once("C Intrinsic Prototype: ") else {
            continue;
        };
        let (head, params) = prototype.trim_end_matches(')').split_once('(').unwrap();
        let split = |text: &str| {
            text.trim()
                .rsplit_once(' ')
                .map(|(ty, name)| (ty.into(), name.into()))
        };
        let (result, name): (String, String) = split(head).unwrap();
        if is_present && !left_out.iter().any(|part| name.contains(part)) {
            let params = params.split(',').filter_map(split).collect();
            found.push(Intrinsic {
                result,
                name,
                params,
            });
        }
    }
    found
}

fn statement(
    Intrinsic {
        result,
        name,
        params,
    }: &Intrinsic,
) -> String {
    let argument = |(index, (ty, name)): (usize, &(String, String))| match name.as_bytes() {
        [b'I', b'u' | b'U', b'1' | b'2'] => "1".into(),
        [b'I', b's' | b'S', ..] => format!("-{}", 5 + index),
        _ if name.contains(':') || name == "Iu6_2" => "12".into(),
        [b'I', ..] => (3 + index).to_string(),
        _ => format!("in[{index}].{ty}_"),
    };
    let arguments: Vec<String> = params.iter().enumerate().map(argument).collect();
    match result.as_str() {
        "void" => format!(
            "{name}({}, (HVX_Vector *)out++, {});",
            arguments[0], arguments[2]
        ),
        _ => format!("out++->{result}_ = {name}({});", arguments.join(", ")),
    }
}

fn compare(build: &str, header: &str, types: &str, intrinsics: &[Intrinsic]) {
    let (count, statements) = (intrinsics.len(), intrinsics.iter().map(statement));
    let statements = statements.collect::<Vec<_>>().join("\n");
    let program = format!(
        "// build: {build}
        #include <{header}>
        typedef union {{ {types} unsigned words[SIZE / 4]; }} Any;
        void harness_report(long long), each(Any *restrict out, const Any *restrict in);
        #ifdef CALLEE
        void each(Any *restrict out, const Any *restrict in) {{ {statements} }}
        #else
        static Any in[4], out[{count}];
        void harness_main(void) {{
          unsigned state = 1;
          for (int round = 0; round < 8; round++) {{
            /* Later rounds have small numbers, and equal ones. */
            for (int i = 0; i < SIZE; i++) {{
              state = state * 1664525 + 1013904223;
              in[i % 4].words[i / 4] = (int)(state ^ state >> 15) >> (round < 3 ? 0 : 22 + round);
            }}
            each(out, in);
            for (int i = 0; i < {count}; i++) {{
              unsigned long long sum = 0;
              for (int word = 0; word < SIZE / 4; word++) sum = sum * 0x100000001b3 + out[i].words[word];
              harness_report(sum);
            }}
          }}
        }}
        #endif"
    );
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("all.c");
    fs::write(&path, program).unwrap();
    if let Err(complaint) = harness::Build::all_in(&path).unwrap()[0].check() {
        let number = complaint
            .split_once("report ")
            .and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
        let name = number.map_or("", |number: usize| &intrinsics[number % count].name);
        panic!("{name}: {complaint}");
    }
}

#[test]
fn scalar_intrinsics_give_llcs_results() {
    let refused = ["_circ", "Q6_dm", "Q6_R_dm"];
    // qemu 7.2 runs none of these.
    let unrun = ["Q6_dc", "Q6_l2fetch", "tlbmatch"];
    let all = intrinsics("hexagon_protos.h", 67, &[&refused[..], &unrun].concat());
    assert!(all.len() > 800);
    let types = "int Word32_, Byte_; unsigned UWord32_; long long Word64_, UWord64_; float Float32_; double Float64_;";
    compare("hexagonv67 -O1 -DSIZE=8", "hexagon_protos.h", types, &all);
}

#[test]
fn hvx_intrinsics_give_llcs_results() {
    let all = intrinsics("hvx_hexagon_protos.h", 66, &["carry", "gather", "scatter"]);
    assert!(all.len() > 350);
    let types = "int Word32_; long long Word64_; HVX_Vector HVX_Vector_, HVX_VectorPred_; HVX_VectorPair HVX_VectorPair_;";
    let build = "hexagonv67+hvxv67+hvx-length128b -O1 -mhvx -mhvx-length=128b -DSIZE=256";
    compare(build, "hexagon_types.h", types, &all);
}
