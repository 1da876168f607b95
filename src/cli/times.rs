//! Sums the time spent in the library's tracing spans, by name, for `--time-passes`.

use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tracing::Subscriber;
use tracing::span::Id;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::LookupSpan;

struct Row {
    name: &'static str,
    count: usize,
    time: Duration,
}

#[derive(Clone)]
pub struct Times {
    /// In the order that the spans first ended.
    rows: Arc<Mutex<Vec<Row>>>,
    started: Instant,
}

impl Times {
    /// Listens to the spans of every thread from now on.
    pub fn start() -> Self {
        let times = Self {
            rows: Arc::default(),
            started: Instant::now(),
        };
        tracing::subscriber::set_global_default(tracing_subscriber::registry().with(times.clone()))
            .expect("nothing else listens to spans");
        times
    }

    pub fn print(&self) {
        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        let mut table = format!("{:<16} {:>7} {:>10}\n", "stage", "count", "ms");
        for Row { name, count, time } in self.rows().iter() {
            table += &format!("{name:<16} {count:>7} {:>10.3}\n", milliseconds(*time));
        }
        let elapsed = milliseconds(self.started.elapsed());
        _ = writeln!(
            std::io::stderr(),
            "{table}{:<24} {elapsed:>10.3}",
            "elapsed"
        );
    }

    fn rows(&self) -> MutexGuard<'_, Vec<Row>> {
        self.rows.lock().expect("adding to a row does not panic")
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Times {
    fn on_enter(&self, id: &Id, context: Context<S>) {
        if let Some(span) = context.span(id) {
            span.extensions_mut().replace(Instant::now());
        }
    }

    fn on_exit(&self, id: &Id, context: Context<S>) {
        let Some(span) = context.span(id) else { return };
        let Some(entered) = span.extensions_mut().remove::<Instant>() else {
            return;
        };
        let (name, time) = (span.name(), entered.elapsed());
        let mut rows = self.rows();
        match rows.iter_mut().find(|row| row.name == name) {
            Some(row) => {
                row.count += 1;
                row.time += time;
            }
            None => rows.push(Row {
                name,
                count: 1,
                time,
            }),
        }
    }
}
