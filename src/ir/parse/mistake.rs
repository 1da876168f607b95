//! A syntax error comes in. If the file is not current LLVM IR at all, an error that says so goes out.

use super::Parser;
use super::lexer::Token;
use crate::error::{Fault, Span};

const C_OPENINGS: &[&str] = &[
    "#include",
    "#define",
    "#if",
    "#pragma",
    "typedef ",
    "struct ",
    "static ",
    "extern ",
    "template",
    "namespace ",
    "int ",
    "void ",
    "float ",
    "double ",
    "unsigned ",
    "char ",
    "long ",
    "const ",
    "__global__",
    "__device__",
    "__kernel",
    "kernel ",
    "inline ",
    "using ",
    "class ",
    "enum ",
    "bool ",
    "short ",
    "uint",
    "int8_t",
    "int16_t",
    "int32_t",
    "int64_t",
    "size_t",
    "__attribute__",
    "__host__",
];
const ASSEMBLY_OPENINGS: &[&str] = &[
    ".text", ".globl", ".section", ".file", ".version", ".target", ".amdgcn_", ".visible",
    ".p2align", ".global", ".type", ".amdhsa_", ".entry", ".func", "s_", "v_", "jumpr ",
];
const MLIR_OPENINGS: &[&str] = &[
    "module {",
    "module attributes",
    "func.func",
    "tt.func",
    "llvm.func",
];

impl Parser<'_> {
    /// Lexing stops at a bad character, so a name may only seem to lack its definition.
    pub fn undefined(&self, span: Span, complaint: &str) -> Fault {
        match self.tokens[..] {
            [.., (Token::Invalid, invalid), _] => {
                Fault::malformed(invalid, "this text is not part of LLVM IR")
            }
            _ => self.complain(span, complaint),
        }
    }

    pub fn explain(&self, fault: Fault, seen_ir: bool) -> Fault {
        let Some(span) = fault.span else { return fault };
        if !seen_ir && let Some((what, help)) = other_language(self.text) {
            return Fault::malformed(span, format!("this is {what}, not LLVM text IR"))
                .with_help(help);
        }
        let line_length = self.text[span.start as usize..]
            .find('\n')
            .unwrap_or(self.text.len());
        let rest_of_line = span.start as usize..span.start as usize + line_length;
        let star = self.tokens.iter().find(|(token, span)| {
            *token == Token::Star && rest_of_line.contains(&(span.start as usize))
        });
        match star {
            Some(&(_, span)) => Fault::unsupported(
                span,
                "typed pointers, which LLVM 15 replaced with `ptr`",
            )
            .with_help(
                "use clang 15 or later, or convert the file with `opt -S` from LLVM 17 or later",
            ),
            None => fault,
        }
    }
}

fn other_language(text: &str) -> Option<(&'static str, &'static str)> {
    if text.starts_with("BC") && text.contains('\0') {
        return Some(("LLVM bitcode", "turn it into text with `llvm-dis`"));
    }
    if text.contains('\0') {
        return Some(("a binary file", "write text IR with `clang -S -emit-llvm`"));
    }
    text.lines().find_map(|line| {
        let line = line.trim_start_matches(['\u{FEFF}', ' ', '\t']);
        let opens = |openings: &[&str]| openings.iter().any(|opening| line.starts_with(opening));
        if opens(ASSEMBLY_OPENINGS) {
            Some(("assembly", "add `-emit-llvm` to the clang command that wrote it"))
        } else if opens(MLIR_OPENINGS) {
            Some(("MLIR", "translate it with `mlir-translate --mlir-to-llvmir`, or take Triton's `llir` stage"))
        } else if opens(C_OPENINGS) {
            Some(("C or C++ source", "compile it first with `clang -O2 -S -emit-llvm`"))
        } else {
            None
        }
    })
}
