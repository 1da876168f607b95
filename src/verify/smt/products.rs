//! What the solver is told of integer products and quotients whose circuits are left out.

use crate::meaning::{BitOp, Domain};

/// One application of `Mul` or `UDiv`.
#[derive(Clone, Copy)]
pub struct Product<V> {
    pub op: BitOp,
    pub args: [V; 2],
    pub result: V,
}

/// One bit that is set for any true applications: equal operands give equal results, at any two widths.
pub fn axioms<D: Domain>(d: &mut D, products: &[Product<D::Value>]) -> D::Value {
    let mut all = d.constant(1, 1);
    for (index, &one) in products.iter().enumerate() {
        for &other in products[..index].iter().filter(|other| other.op == one.op) {
            let mut pair = [one, other];
            pair.sort_by_key(|product| d.width(product.result));
            let holds = agree(d, pair[0], pair[1]);
            all = d.and(all, holds);
        }
    }
    all
}

fn agree<D: Domain>(d: &mut D, narrow: Product<D::Value>, wide: Product<D::Value>) -> D::Value {
    // The low bits of a product follow from those of its operands. A quotient needs them all.
    let same = |d: &mut D, short: D::Value, long: D::Value| {
        let (short, long) = match narrow.op {
            BitOp::Mul => (short, d.extract(long, 0, d.width(short))),
            _ => (d.extend(short, d.width(long), false), long),
        };
        d.bits(BitOp::Eq, short, long)
    };
    let ([a, b], [x, y]) = (narrow.args, wide.args);
    let (first, second) = (same(d, a, x), same(d, b, y));
    let straight = d.and(first, second);
    let applies = if narrow.op == BitOp::Mul {
        let (first, second) = (same(d, a, y), same(d, b, x));
        let crossed = d.and(first, second);
        d.or(straight, crossed)
    } else {
        let nonzero = d.at_least(b, 1);
        d.and(straight, nonzero)
    };
    let (exempt, results) = (d.not(applies), same(d, narrow.result, wide.result));
    d.or(exempt, results)
}
