use super::{Function, RegisterFile};

pub fn allocate(_: &mut Function, _: &RegisterFile) -> Result<(), String> {
    todo!()
}
