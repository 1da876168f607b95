//! Sums the time spent in the library's tracing spans, by name, for `--time-passes`.

use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use tracing::level_filters::LevelFilter;
use tracing::span::Id;
use tracing::{Level, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::{LookupSpan, SpanRef};

use super::stats::Stats;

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
    stats: Option<Stats>,
}

impl Times {
    /// Listens to the spans of every thread from now on. `with_stats` adds the tables of [`Stats`].
    pub fn start(with_stats: bool) -> Self {
        let times = Self {
            rows: Arc::default(),
            started: Instant::now(),
            stats: with_stats.then(Stats::default),
        };
        let detail = if with_stats {
            Level::TRACE
        } else {
            Level::INFO
        };
        let listener = tracing_subscriber::registry()
            .with(times.clone())
            .with(times.stats.clone());
        tracing::subscriber::set_global_default(listener.with(LevelFilter::from(detail)))
            .expect("nothing else listens to spans");
        times
    }

    pub fn print(&self) {
        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        let mut table = format!("{:<18} {:>7} {:>10}\n", "stage", "count", "ms");
        for Row { name, count, time } in self.rows().iter() {
            table += &format!("{name:<18} {count:>7} {:>10.3}\n", milliseconds(*time));
        }
        let elapsed = milliseconds(self.started.elapsed());
        let stats = self.stats.as_ref().map(Stats::tables).unwrap_or_default();
        _ = write!(
            std::io::stderr(),
            "{table}{:<26} {elapsed:>10.3}\n{stats}",
            "elapsed"
        );
    }

    fn rows(&self) -> MutexGuard<'_, Vec<Row>> {
        self.rows.lock().expect("adding to a row does not panic")
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Times {
    fn on_enter(&self, id: &Id, context: Context<S>) {
        let is_stage = |span: &SpanRef<S>| *span.metadata().level() == Level::INFO;
        if let Some(span) = context.span(id).filter(is_stage) {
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
