use crate::Options;
use crate::error::Result;

pub fn compile(source: &str, _: &Options) -> Result<String> {
    let module = crate::ir::parse(source)?;
    crate::ir::verify(&module)?;
    Ok(module.to_string())
}
