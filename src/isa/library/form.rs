//! The forms that an operand may take: a register, a constant, or one of those under a modifier.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Bank, Class, CostModel};
use crate::rules::{Expr, Guard, Head, Kinds};

pub const RESOURCE_COUNT: usize = 4;

/// A number for each resource that operands compete for, such as an instruction's one literal.
pub type Resources = [u8; RESOURCE_COUNT];

/// What holds the variable of a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Carrier {
    Register(Bank),
    Constant,
    Symbol,
    /// The address of a stack object.
    Frame,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Form {
    /// The operand's value, in terms of one variable.
    pub pattern: Expr,
    pub carrier: Carrier,
    pub guards: Vec<Guard>,
    /// How the operand is written. `{}` stands for the carrier.
    pub text: String,
    /// Texts that an instruction's syntax may place elsewhere, as `{a.NAME}`. The first of a name counts.
    pub attributes: Vec<(Arc<str>, Arc<str>)>,
    pub uses: Resources,
    #[serde(skip)]
    pub cost: f32,
    /// Its cost in the built-in model for speed.
    #[serde(skip)]
    pub usual_cost: f32,
}

impl Form {
    /// The class of an operand in this form holds one of these.
    pub fn demand(&self) -> Kinds {
        match (&self.pattern, self.carrier) {
            (Expr::Apply(Head::Op(operator), _), _) => Kinds::of(operator.op),
            (Expr::Var(_), Carrier::Constant) => Kinds::CONSTANT,
            (Expr::Var(_), Carrier::Symbol | Carrier::Frame) => Kinds::OTHER,
            _ => Kinds::ANY,
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(key, _)| &**key == name)
            .map(|(_, text)| &**text)
    }
}

/// A form apart from any cost model.
#[derive(Clone, Serialize, Deserialize)]
pub struct FormRecord {
    /// Its costs are yet to be set.
    pub form: Form,
    pub classes: Vec<Class>,
}

impl FormRecord {
    pub fn priced(self, costs: &CostModel) -> Form {
        let total = costs.total(&self.classes);
        Form {
            cost: total.cost,
            usual_cost: total.usual.0,
            ..self.form
        }
    }
}
