//! Talks to the z3 program.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use super::formula::Value;
use super::solver::Answer;

const MEGABYTES: u32 = 2048;
const LEAST_WAIT: Duration = Duration::from_millis(5);
const END: &str = "end-of-reply";

/// Threads stand at both pipes, so that a busy solver cannot hold its caller past a limit.
pub struct Z3 {
    child: Child,
    input: Sender<String>,
    lines: Receiver<String>,
    started: Instant,
}

impl Z3 {
    pub fn start() -> std::io::Result<Self> {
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
            started: Instant::now(),
        })
    }

    /// The time that the program has spent on a core, so that a busy machine proves the same rules.
    /// Only Linux tells it, and elsewhere this is the time since the start.
    pub fn clock(&self) -> Duration {
        let statistics = std::fs::read_to_string(format!("/proc/{}/schedstat", self.child.id()));
        let nanoseconds = statistics
            .ok()
            .and_then(|text| text.split(' ').next()?.parse().ok());
        nanoseconds.map_or_else(|| self.started.elapsed(), Duration::from_nanos)
    }

    /// `None` if the clock reaches `limit`, or the program stops. It is then of no further use.
    pub fn ask(&mut self, script: &str, limit: Duration) -> Option<String> {
        self.input
            .send(format!("{script}\n(echo \"{END}\")\n"))
            .ok()?;
        let (mut reply, mut wait) = (String::new(), LEAST_WAIT);
        loop {
            match self.lines.recv_timeout(wait) {
                Ok(line) if line.contains(END) => return Some(reply),
                Ok(line) => reply = reply + &line + "\n",
                Err(RecvTimeoutError::Timeout) => {
                    wait = limit.checked_sub(self.clock())?.max(LEAST_WAIT);
                }
                Err(RecvTimeoutError::Disconnected) => return None,
            }
        }
    }

    /// A model has values for the `variables`. `None` as for [`Self::ask`], and if the program complains.
    pub fn decide(
        &mut self,
        commands: &str,
        tactic: &str,
        variables: &[Value],
        limit: Duration,
    ) -> Option<Answer> {
        let script = format!("(push)\n{commands}(check-sat-using {tactic})");
        tracing::trace!(script);
        let answer = match self.ask(&script, limit)?.trim() {
            "unsat" => Answer::Impossible,
            "sat" => {
                let questions = variables
                    .iter()
                    .map(|name| format!("(eval {name} :completion true)"));
                let reply = self.ask(&questions.collect::<String>(), limit)?;
                let values: Vec<u64> = reply.lines().map(literal).collect::<Option<_>>()?;
                Answer::Found(variables.iter().copied().zip(values).collect())
            }
            reply => {
                tracing::debug!(reply, "the solver gave no answer");
                return None;
            }
        };
        self.input.send("(pop)\n".into()).ok()?;
        Some(answer)
    }
}

impl Drop for Z3 {
    fn drop(&mut self) {
        // It may have ended already, and then there is nothing to do.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// The low 64 bits. Only the stand-in for a wide product has more, and no model keeps that.
fn literal(text: &str) -> Option<u64> {
    let bits = match text.trim().split_at_checked(2)? {
        ("#x", digits) => u128::from_str_radix(digits, 16).ok(),
        ("#b", digits) => u128::from_str_radix(digits, 2).ok(),
        _ => text.trim().parse::<bool>().ok().map(u128::from),
    };
    bits.map(|bits| bits as u64)
}
