use std::sync::Arc;

use crate::isa::{Features, Isa, Source};
use crate::target::{FAMILIES, SHARED_RULES};

const DECLARATIONS: &str = "(version 1) (cpu old) (cpu new old wide) (bank r (home 32))\n";

fn planted(entries: &str) -> Result<super::Library, String> {
    let own = Source {
        name: "planted.rules",
        text: format!("{DECLARATIONS}{entries}").leak(),
    };
    let costs = &FAMILIES[0].library().costs;
    super::library(&SHARED_RULES[..1], &[own], costs).map_err(|error| error.to_string())
}

#[test]
fn each_stored_library_is_what_its_files_compile_to() {
    for family in FAMILIES {
        let stored = family.library();
        let fresh = super::library(SHARED_RULES, family.rules, &stored.costs).unwrap();
        assert!(fresh.rules.count() > 1000);
        for library in [&fresh, &**stored] {
            assert!(postcard::to_allocvec(library).unwrap() == family.compiled);
        }
    }
}

#[test]
fn a_form_holds_only_where_all_that_it_wraps_does() {
    let library = planted(
        r##"(kind inner (form ?x r "{}") (form ?x constant "#{}" (when wide)))
           (kind outer (form ?x inner "{}") (form (not ?x) inner "~{}" (when old)))
           (inst copy (r (?a outer)) (ctpop.i32 ?a) "copy {d}, {a}" (cost literal))"##,
    );
    let library = Arc::new(library.unwrap());
    let texts = |features: Features| {
        let isa = Isa::new(library.clone(), features);
        let forms = isa.instruction("copy").unwrap().forms[0].iter();
        Vec::from_iter(forms.map(|form| form.text.clone())).join(" ")
    };
    assert_eq!(texts(Features::default()), "{}");
    assert_eq!(texts(library.cpu("old").unwrap()), "{} ~{}");
    assert_eq!(texts(library.cpu("new").unwrap()), "{} #{} ~{} ~#{}");
}

#[test]
fn a_wrong_entry_is_located_whether_or_not_a_cpu_has_it() {
    let copy = |kind: &str, clauses: &str| {
        format!(r#"(inst copy (r (?a {kind})) (ctpop.i32 ?a) "copy" {clauses})"#)
    };
    let valid = copy("k", "(cost literal)");
    let cases = [
        (copy("r", ""), "has no `cost`"),
        (copy("r", "(cost dear)"), "no such class"),
        (copy("r", "(cost literal) (when narow)"), "`narow`"),
        (copy("r", "(cost literal) (variants i32 v)"), "no variant"),
        (copy("r", "(cost literal)").repeat(2), "already defined"),
        (valid.clone(), "no bank or kind"),
        (
            format!(r#"(kind k (form ?x s "{{}}" (when (not always)))) {valid}"#),
            "no bank or kind",
        ),
        (
            format!(
                r#"(when wide (kind k (default (a "0")))) (kind k (form ?x r "{{}}")) {valid}"#
            ),
            "a default must hold",
        ),
        ("(table t (1)) (table t (2))".to_owned(), "already defined"),
        ("(rul r (add.i32 ?x 0) = ?x)".to_owned(), "`rul`"),
    ];
    for (entries, cause) in cases {
        let error = planted(&entries).err().unwrap_or_default();
        let is_located = error.contains("planted.rules:2:");
        assert!(is_located && error.contains(cause), "{entries}\n{error}");
    }
}
