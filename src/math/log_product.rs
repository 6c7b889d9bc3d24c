//! Sums of logarithms, taken as products.

/// The logarithm of a product of moderate factors, for the price of few logarithms.
#[derive(Debug, Clone, Copy)]
pub struct LogProduct {
    pending: f64,
    logged: f64,
}

impl Default for LogProduct {
    fn default() -> Self {
        Self {
            pending: 1.0,
            logged: 0.0,
        }
    }
}

impl LogProduct {
    #[inline(always)]
    pub fn times(&mut self, factor: f64) {
        self.pending *= factor;
        if !(1e-150..1e150).contains(&self.pending) {
            *self = Self {
                pending: 1.0,
                logged: self.ln(),
            };
        }
    }

    #[inline(always)]
    pub fn ln(self) -> f64 {
        self.logged + self.pending.ln()
    }
}
