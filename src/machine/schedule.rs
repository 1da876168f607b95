use super::{Function, RegisterFile};

pub fn schedule(_: &mut Function, _: &RegisterFile) {
    todo!()
}
