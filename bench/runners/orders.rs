//! The driver's orders, as `bench/README.md` describes them.

use std::time::Instant;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub struct Order {
    pub count: u32,
    line: String,
}

/// `None` when stdin closes.
pub fn next() -> Option<Order> {
    let line = std::io::stdin().lines().next()?.ok()?;
    let (count, line) = line.split_once('\t')?;
    Some(Order { count: count.parse().ok()?, line: line.into() })
}

impl Order {
    /// The verb and its fields.
    pub fn words(&self) -> Vec<&str> {
        self.line.split('\t').collect()
    }

    pub fn report(&self, started: Instant, size: usize) {
        println!("{} {size}", started.elapsed().as_secs_f64() / f64::from(self.count));
    }
}

/// Repeats an expression that gives a size, and reports. A macro, so that the expression can await.
macro_rules! timed {
    ($order:expr, $operation:expr) => {{
        let (started, mut size) = (std::time::Instant::now(), 0);
        for _ in 0..$order.count {
            size += $operation;
        }
        $order.report(started, size);
    }};
}
pub(crate) use timed;
