//! Talks to the z3 program.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use super::encode::{Detail, Script, details, script, with_axioms};
use super::formula::{Formula, Model, Value};
use crate::error::{Fault, Result};

const MEGABYTES: u32 = 2048;
const LEAST_WAIT: Duration = Duration::from_millis(20);
const END: &str = "end-of-reply";

#[derive(Debug)]
pub enum Answer {
    Impossible,
    /// The goal holds for these values, by the concrete meanings too.
    Found(Model),
    Unknown,
}

/// Threads stand at both pipes, so that a busy solver cannot hold its caller past a deadline.
struct Process {
    child: Child,
    input: Sender<String>,
    lines: Receiver<String>,
    /// The current deadline, and how long the solver had waited for a core before it.
    waited_before: Option<(Instant, Duration)>,
}

impl Process {
    fn start() -> std::io::Result<Self> {
        let mut child = Command::new("z3")
            .args(["-in", &format!("-memory:{MEGABYTES}")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let mut stdin = child.stdin.take().expect("the input is piped");
        let stdout = BufReader::new(child.stdout.take().expect("the output is piped"));
        let ((input, scripts), (replies, lines)) = (channel::<String>(), channel());
        std::thread::spawn(move || {
            scripts
                .iter()
                .try_for_each(|text| stdin.write_all(text.as_bytes()))
        });
        std::thread::spawn(move || {
            let mut lines = stdout.lines().map_while(|line| line.ok());
            lines.try_for_each(|line| replies.send(line))
        });
        Ok(Self {
            child,
            input,
            lines,
            waited_before: None,
        })
    }

    fn ask(&mut self, script: &str, deadline: Instant) -> Option<String> {
        self.input
            .send(format!("{script}\n(echo \"{END}\")\n"))
            .ok()?;
        let mut reply = String::new();
        loop {
            let left = (deadline + self.grace(deadline)).checked_duration_since(Instant::now())?;
            match self.lines.recv_timeout(left + LEAST_WAIT) {
                Ok(line) if line.contains(END) => return Some(reply),
                Ok(line) => reply = reply + &line + "\n",
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return None,
            }
        }
    }

    /// How long the solver has waited for a core since it was first given this deadline. That time
    /// does not count, so a busy machine proves the same rules. Only Linux tells it.
    fn grace(&mut self, deadline: Instant) -> Duration {
        let statistics = std::fs::read_to_string(format!("/proc/{}/schedstat", self.child.id()));
        let nanoseconds = statistics
            .ok()
            .and_then(|text| text.split(' ').nth(1)?.parse().ok());
        let waited = Duration::from_nanos(nanoseconds.unwrap_or(0));
        self.waited_before.take_if(|(known, _)| *known != deadline);
        waited.saturating_sub(self.waited_before.get_or_insert((deadline, waited)).1)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It may have ended already, and then there is nothing to do.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[derive(Default)]
pub struct Solver {
    /// None before the first question, and after a timeout.
    process: Option<Process>,
}

impl Solver {
    pub fn start() -> Result<Self> {
        let process = Process::start().map_err(|error| {
            Fault::usage(format!("cannot run z3: {error}"))
                .with_help("proofs need the z3 program on the PATH")
        })?;
        let process = Some(process);
        Ok(Self { process })
    }

    #[cfg(test)]
    pub fn for_test() -> Self {
        Self::start().expect("`tests/run` installs z3 and puts it on the PATH")
    }

    /// Looks for values of the variables that set the one bit of `goal`.
    pub fn solve(&mut self, formula: &mut Formula, goal: Value, deadline: Instant) -> Answer {
        match formula.as_constant(goal) {
            Some(word) if word.is_zero() => return Answer::Impossible,
            Some(_) => return Answer::Found(Model::default()),
            None => {}
        }
        let goal_and_axioms = with_axioms(formula, goal);
        for detail in details(formula, goal) {
            match self.query(script(formula, goal_and_axioms, detail), deadline) {
                Some(Answer::Found(model)) if formula.evaluate(goal, &model) == 0 => {}
                Some(answer) => return answer,
                None => {
                    self.process = None;
                    break;
                }
            }
        }
        Answer::Unknown
    }

    /// Whether `goal` is impossible with bit vectors read as integers, which suits orders of sums and products.
    pub fn rules_out_as_integers(
        &mut self,
        formula: &mut Formula,
        goal: Value,
        deadline: Instant,
    ) -> bool {
        let script = Script {
            tactic: "(then simplify (using-params smt :bv.solver 2))",
            ..script(formula, goal, Detail::Arithmetic)
        };
        let answer = self.query(script, deadline);
        if answer.is_none() {
            self.process = None;
        }
        matches!(answer, Some(Answer::Impossible))
    }

    /// `None` if the solver ran out of time, stopped or complained.
    fn query(&mut self, script: Script, deadline: Instant) -> Option<Answer> {
        let Script {
            commands,
            tactic,
            variables,
        } = script;
        let script = format!("(push)\n{commands}(check-sat-using {tactic})");
        tracing::trace!(script);
        let answer = match self.ask(&script, deadline)?.trim() {
            "unsat" => Answer::Impossible,
            "sat" => {
                let questions = variables
                    .iter()
                    .map(|name| format!("(eval {name} :completion true)"));
                let reply = self.ask(&questions.collect::<String>(), deadline)?;
                let values: Vec<u64> = reply.lines().map(literal).collect::<Option<_>>()?;
                Answer::Found(variables.into_iter().zip(values).collect())
            }
            reply => {
                tracing::debug!(reply, "the solver gave no answer");
                return None;
            }
        };
        self.process.as_ref()?.input.send("(pop)\n".into()).ok()?;
        Some(answer)
    }

    pub(super) fn ask(&mut self, script: &str, deadline: Instant) -> Option<String> {
        if self.process.is_none() {
            self.process = Process::start().ok();
        }
        self.process.as_mut()?.ask(script, deadline)
    }
}

fn literal(text: &str) -> Option<u64> {
    match text.trim().split_at_checked(2)? {
        ("#x", digits) => u64::from_str_radix(digits, 16).ok(),
        ("#b", digits) => u64::from_str_radix(digits, 2).ok(),
        _ => text.trim().parse::<bool>().ok().map(u64::from),
    }
}
