//! Runs the IR for lanes that work together, through memory or across the wave.
//!
//! Each lane has an interpreter. They take turns, and each runs up to its next barrier, ballot or
//! read of another lane. That is one of the orders that the IR allows, with one path through its
//! choices. So a difference from the machine code counts only where there could be no other.

mod meeting;
mod member;

use std::cell::RefCell;

use super::sample::Sample;
use super::subject::Subject;
use super::trial::{
    Expectation, FUEL_PER_STEP, IR_STACK, MOST_STEPS, Memories, Mismatch, OTHER_IR_STACK, Verdict,
};
use crate::error::{ErrorKind, Result};
use crate::ir::{Function, Instruction};
use crate::meaning::interpret::{Interpreter, Scalar, Stop};
use crate::verify::partial::{Partial, Pattern};
use meeting::{Meeting, Places};
use member::{Common, Member};

type Scalars = Vec<Scalar<Pattern>>;

enum Progress<'a> {
    Running,
    /// At an instruction that needs the other lanes, with its operands.
    Waiting(&'a Instruction, Meeting, Vec<Scalars>),
    Done(Scalars),
}

struct Team<'a, 'b> {
    subject: &'b Subject<'b>,
    call: &'b [Sample],
    common: &'b RefCell<Common<'b>>,
    places: Places<'b>,
    lanes: Vec<(Interpreter<'a, Partial>, Progress<'a>)>,
    /// The lanes could not have met in any other way.
    is_certain: bool,
}

impl Subject<'_> {
    /// Whether the function, or any that it may call, has an instruction that needs other lanes.
    pub fn has_meetings(&self) -> bool {
        let module = self.job.module;
        let meets = |function: &Function| {
            let mut all = function.blocks.values().flat_map(|own| &own.instructions);
            all.any(|own| Meeting::of(own, module).is_some())
        };
        let mut functions = module.globals.values().filter_map(|own| own.definition());
        self.wave_shape().is_some()
            && (meets(self.job.function) || (self.makes_calls() && functions.any(meets)))
    }

    /// Gives the lanes one memory, and judges them as a whole.
    pub fn try_lanes_together(&self, call: Vec<Sample>, steps: &mut u64) -> Result<Verdict> {
        let before = *steps;
        let Some((expectations, is_certain)) = self.expect_together(&call, IR_STACK, steps)? else {
            return Ok(Ok(0));
        };
        let fuel = (*steps - before) * FUEL_PER_STEP;
        let behaviours = self.behave(&call, fuel, Memories::Shared)?;
        let mut lanes = call.iter().zip(expectations).zip(behaviours);
        let differing = lanes.find(|((sample, expected), did)| !self.meets(sample, expected, did));
        Ok(match differing {
            None => Ok(call.len()),
            Some(_)
                if !is_certain || self.has_stack_objects() && self.moves_with_stack(&call)? =>
            {
                Ok(0)
            }
            Some(((sample, expectation), behaviour)) => Err(Box::new(Mismatch {
                sample: sample.clone(),
                wave: call.clone(),
                behaviour,
                expectation,
            })),
        })
    }

    fn moves_with_stack(&self, call: &[Sample]) -> Result<bool> {
        let with = |stack: u64| self.expect_together(call, stack, &mut 0);
        Ok(with(IR_STACK)? != with(OTHER_IR_STACK)?)
    }

    /// What each lane gives, and whether the IR allows nothing else. `None` if a lane's behaviour is
    /// undefined, or its run too long.
    fn expect_together(
        &self,
        call: &[Sample],
        stack: u64,
        steps: &mut u64,
    ) -> Result<Option<(Vec<Expectation>, bool)>> {
        let (ir_call, common) = (
            self.call(),
            RefCell::new(Common::new(&call[0], self.globals)),
        );
        let mut domains: Vec<Partial> = call.iter().map(|_| Partial::default()).collect();
        let members = call.iter().map(|sample| Member::new(&common, sample));
        let mut members: Vec<Member> = members.collect();
        let lane = |(domain, member)| {
            let member: &mut Member = member;
            let mut interpreter = Interpreter::new(domain, &ir_call).with_outside(member, stack);
            interpreter.steps.most = MOST_STEPS;
            (interpreter, Progress::Running)
        };
        let mut team = Team {
            subject: self,
            call,
            common: &common,
            places: Places::new(self.job.function),
            lanes: domains.iter_mut().zip(&mut members).map(lane).collect(),
            is_certain: true,
        };
        let outcome = team.run();
        let spent = team
            .lanes
            .iter()
            .map(|(own, _)| own.steps.spent.min(MOST_STEPS));
        *steps += spent.sum::<u64>();
        match outcome {
            Ok(()) => {}
            Err(Stop::Refused(fault)) if fault.kind != ErrorKind::Limit => return Err(fault),
            Err(_) => return Ok(None),
        }
        let (mut results, mut is_certain) = (Vec::new(), team.is_certain);
        for (mut interpreter, progress) in team.lanes {
            is_certain &= !interpreter.has_other_results();
            if let Progress::Done(result) = progress {
                results.push(result);
            }
        }
        let common = common.borrow();
        is_certain &= !common.has_race && !domains.iter().any(|own| own.choices.were_made());
        let expectation = |result: Scalars| Expectation {
            result,
            written: common.memory.written.clone(),
            seen: common.memory.seen.clone(),
            has_other_results: false,
        };
        let expectations = results.into_iter().map(expectation).collect();
        Ok((!common.memory.has_strayed).then_some((expectations, is_certain)))
    }
}

impl Team<'_, '_> {
    fn run(&mut self) -> std::result::Result<(), Stop> {
        for ((interpreter, _), sample) in self.lanes.iter_mut().zip(self.call) {
            interpreter.start(sample.defined_values(self.subject))?;
        }
        loop {
            (0..self.lanes.len()).try_for_each(|index| self.advance(index))?;
            if !self.meet()? {
                return Ok(());
            }
        }
    }

    /// Runs one lane as far as it can go alone.
    fn advance(&mut self, index: usize) -> std::result::Result<(), Stop> {
        let (interpreter, progress) = &mut self.lanes[index];
        while let Progress::Running = progress {
            let instruction = interpreter.next_instruction();
            self.common.borrow_mut().commuting = self.places.commuting_update(instruction);
            let meeting = Meeting::of(instruction, self.subject.job.module);
            match (interpreter.step(), meeting) {
                // The instruction is refused for want of an answer, and has only left its operands.
                (Err(Stop::Refused(fault)), Some(meeting)) => {
                    let operands = self.common.borrow_mut().question.take().ok_or(fault)?;
                    *progress = Progress::Waiting(instruction, meeting, operands);
                }
                (outcome, _) => *progress = outcome?.map_or(Progress::Running, Progress::Done),
            }
        }
        Ok(())
    }

    /// Lets the lanes that wait at one instruction go on. Says whether any waited.
    fn meet(&mut self) -> std::result::Result<bool, Stop> {
        let place = |(_, progress): &(_, Progress<'_>)| match progress {
            Progress::Waiting(instruction, ..) => Some(instruction.span),
            _ => None,
        };
        let mut places: Vec<_> = self.lanes.iter().filter_map(place).collect();
        places.dedup();
        if places.is_empty() {
            return Ok(false);
        }
        let (first, is_only_way) = self.places.first(&places);
        let is_guest = |&index: &usize| place(&self.lanes[index]) == Some(first);
        let guests: Vec<usize> = (0..self.lanes.len()).filter(is_guest).collect();
        let (mut offers, mut occasion) = (Vec::new(), None);
        for &index in &guests {
            let progress = std::mem::replace(&mut self.lanes[index].1, Progress::Running);
            if let Progress::Waiting(instruction, meeting, operands) = progress {
                offers.push((self.call[index].lane(), operands));
                occasion = Some((instruction, meeting));
            }
        }
        let (instruction, meeting) = occasion.expect("a lane waits there");
        if meeting == Meeting::Barrier {
            self.is_certain &= guests.len() == self.lanes.len();
            self.common.borrow_mut().synchronise();
        } else {
            self.is_certain &= is_only_way;
        }
        let answer = meeting.answer(instruction, &offers);
        self.is_certain &= answer.is_some();
        for index in guests {
            let any = || offers[0].1[0].clone();
            self.common.borrow_mut().answer = Some(answer.clone().unwrap_or_else(any));
            self.lanes[index].0.step()?;
        }
        Ok(true)
    }
}
