//! Moves that keep a function's meaning pass, and their unsound twins do not.

use super::compare;
use crate::machine::Function;

/// `|` parts packets and labels, and `;` the words of a packet.
fn text(short: &str) -> String {
    let item = |item: &str| match item.ends_with(':') {
        true => format!("{item}\n"),
        false => format!("{{\n{}\n}}\n", item.replace(';', "\n")),
    };
    let items = short.split('|').map(str::trim);
    "f:\n".to_owned() + &items.map(item).collect::<String>()
}

fn agree(in_order: &str, packed: &str) -> bool {
    compare(&text(in_order), &text(packed), &Function::default()).is_ok()
}

const GUARDED: &str = "p0 = cmp.eq(r0,#0) | if (p0) jump:nt .LBB_2 | .LBB_1: | r2 = add(r2,r3) \
    | memw(r1+#0) = r2 | .LBB_2: | memw(r1+#4) = r4 | jumpr r31";

#[test]
fn a_step_moves_up_only_if_the_other_side_spares_its_register() {
    let moved = |register: &str| {
        format!(
            "p0 = cmp.eq(r0,#0); {register} = add(r2,r3); if (p0.new) jump:nt .LBB_2 \
             | memw(r1+#0) = {register} | .LBB_2: | memw(r1+#4) = r4; jumpr r31"
        )
    };
    assert!(agree(GUARDED, &moved("r5")));
    assert!(!agree(GUARDED, &moved("r4")));
    assert!(!agree(GUARDED, &moved("r16")));
}

#[test]
fn a_store_moves_up_only_under_its_own_condition() {
    let moved = |condition: &str| {
        format!(
            "p0 = cmp.eq(r0,#0); r2 = add(r2,r3) \
             | {condition}memw(r1+#0) = r2; memw(r1+#4) = r4; jumpr r31"
        )
    };
    assert!(agree(GUARDED, &moved("if (!p0) ")));
    assert!(!agree(GUARDED, &moved("if (p0) ")));
    assert!(!agree(GUARDED, &moved("")));
}

#[test]
fn a_load_passes_only_the_stores_that_it_misses() {
    let passes = |address: &str| {
        let (store, load) = ("memw(r1+#0) = r2", format!("r16 = memh({address})"));
        let in_order = format!("{store} | {load} | jumpr r31");
        agree(&in_order, &format!("{store}; {load}; jumpr r31"))
    };
    assert!(passes("r1+#4") && passes("r1+#-2"));
    assert!(!passes("r1+#2") && !passes("r3+#4"));
}

#[test]
fn a_post_increment_adds_its_own_step() {
    let in_order = "r17 = memw(r16+#0) | r16 = add(r16,#4) | jumpr r31";
    assert!(agree(in_order, "r17 = memw(r16++#4); jumpr r31"));
    assert!(!agree(in_order, "r17 = memw(r16++#8); jumpr r31"));
}

#[test]
fn a_new_value_jump_keeps_the_sense_of_its_compare() {
    let rest = "jump:nt .LBB_1 | r16 = #1 | .LBB_1: | jumpr r31";
    let in_order = format!("r2 = add(r0,r1) | p0 = !cmp.gt(r2,#3) | if (p0) {rest}");
    let merged = |test: &str| format!("r2 = add(r0,r1); if ({test}) {rest}");
    assert!(agree(&in_order, &merged("!cmp.gt(r2.new,#3)")));
    assert!(!agree(&in_order, &merged("cmp.gt(r2.new,#3)")));
    assert!(!agree(&in_order, &merged("!cmp.gt(r2,#3)")));
}
