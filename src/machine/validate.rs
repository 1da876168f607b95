use super::Function;

pub fn validate(_: &Function) -> Result<(), String> {
    todo!()
}
