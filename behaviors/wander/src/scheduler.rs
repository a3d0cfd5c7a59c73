//! Which handler runs when: the order of a tick, waits, states and errors.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use playcrew_guest::behavior::events::Delivery;
use playcrew_guest::behavior::report::Level;
use playcrew_guest::behavior::{Happening, Moment, scene};
use playcrew_guest::{Entity, Value as Tree};
use wander_abi::{Handler, Manifest, Trigger, bits};

use crate::heap::METER;
use crate::machine::{Halt, Machine, Run, Waiting, with};
use crate::value::Value;

pub const STEPS_PER_RUN: i32 = 1_000_000;
/// For one source, over all the entities that it scripts.
const STEPS_PER_TICK: u32 = 12_000_000;
const MAX_CALL_DEPTH: i32 = 200;
const MAX_WAITING: usize = 64;
const MAX_STATE_CHANGES: u32 = 32;
const MAX_ERRORS: u32 = 5;

pub fn tick(now: Moment, order: &[Entity], deliveries: &[Delivery]) {
    let from_test = with(|machine| {
        machine.set_clock(now);
        machine.activity_changed = false;
        let input = &mut machine.test_input;
        let key = |(_, it): &(_, Happening)| {
            if let Happening::Key(key) = it { Some(key.clone()) } else { None }
        };
        input.pressed = input.next_tick.iter().filter_map(key).collect();
        std::mem::take(&mut input.next_tick)
    });
    let all = deliveries
        .iter()
        .map(|it| (it.target, &it.what))
        .chain(from_test.iter().map(|(to, it)| (*to, it)));
    let mut inboxes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    all.enumerate()
        .for_each(|(index, (target, what))| inboxes.entry(target).or_default().push((index, what)));

    let mut inbox = Vec::new();
    for &entity in order {
        if with(|machine| machine.activity_changed) && !scene::active(entity) {
            continue;
        }
        inbox.clear();
        inbox
            .extend([None, Some(entity)].iter().filter_map(|target| inboxes.get(target)).flatten());
        inbox.sort_by_key(|(index, _): &(usize, &Happening)| *index);
        for script in (0..)
            .map_while(|nth| with(|machine| machine.scripts_of.get(&entity)?.get(nth).copied()))
        {
            tick_script(script, &inbox);
        }
    }
}

fn tick_script(script: usize, inbox: &[(usize, &Happening)]) {
    let (manifest, started) = with(|machine| {
        machine.scripts[script].state_changes = 0;
        (
            machine.manifest(script).clone(),
            std::mem::replace(&mut machine.scripts[script].started, true),
        )
    });
    let behaviors =
        || (0..manifest.behaviors.len()).map(|behavior| Run { script, behavior, ..Run::default() });
    if started {
        resume_waits(script);
    } else {
        behaviors().for_each(|run| initialize(&manifest, run));
        behaviors().for_each(|run| dispatch(&manifest, &run, Trigger::Start, None));
        for run in behaviors().filter(|run| !manifest.behaviors[run.behavior].states.is_empty()) {
            if state_of(&run).is_none() {
                change_state(&run, 0, 0);
            }
        }
    }
    for (_, happening) in inbox.iter().take_while(|_| with(|machine| machine.spend(script, 1))) {
        let (trigger, other, contact) = match happening {
            Happening::Event(event) => (Trigger::Event, event.sender, None),
            Happening::Collide(it) => (Trigger::Collide, Some(it.other), Some(*it)),
            Happening::TriggerEnter(it) => (Trigger::TriggerEnter, Some(it.other), Some(*it)),
            Happening::TriggerExit(it) => (Trigger::TriggerExit, Some(it.other), Some(*it)),
            Happening::Key(_) => (Trigger::Key, None, None),
            Happening::Action(_) => (Trigger::Action, None, None),
            Happening::Click => (Trigger::Click, None, None),
        };
        behaviors().for_each(|run| {
            dispatch(&manifest, &Run { other, contact, ..run }, trigger, Some(happening))
        });
    }
    for run in behaviors() {
        dispatch(&manifest, &run, Trigger::Tick, None);
        with(|machine| machine.scripts[script].states[run.behavior].1 += machine.dt);
    }
}

fn initialize(manifest: &Manifest, run: Run) {
    for &(var, function) in &manifest.behaviors[run.behavior].initializers {
        let is_set = with(|machine| {
            machine.run = run.clone();
            matches!(machine.own_var(var as usize), Ok(Some(_)))
        });
        if !is_set {
            let value = start(Run { function, ..run.clone() }, Vec::new()).unwrap_or(Value::NONE);
            with(|machine| machine.set_own_var(var as usize, value).unwrap_or(Value::NONE));
        }
    }
}

fn state_of(run: &Run) -> Option<u32> {
    with(|machine| machine.scripts[run.script].states[run.behavior].0)
}

fn dispatch(manifest: &Manifest, base: &Run, trigger: Trigger, happening: Option<&Happening>) {
    for handler in
        manifest.behaviors[base.behavior].handlers.iter().filter(|it| it.trigger == trigger)
    {
        let in_state =
            handler.state.is_none() || trigger != Trigger::Start && handler.state == state_of(base);
        let is_waiting = |machine: &mut Machine| {
            machine.scripts[base.script]
                .waiting
                .iter()
                .any(|it| it.run.function == handler.function)
        };
        if !in_state
            || !passes_filter(handler, happening)
            || trigger == Trigger::Tick && with(is_waiting)
        {
            continue;
        }
        if let Some(Happening::Event(event)) = happening {
            with(|machine| machine.payload = Some(Tree::from_atoms(event.payload.clone())));
        }
        start(Run { function: handler.function, state: handler.state, ..base.clone() }, Vec::new());
    }
}

fn passes_filter(handler: &Handler, happening: Option<&Happening>) -> bool {
    let Some((filter, happening)) = handler.filter.as_ref().zip(happening) else { return true };
    match happening {
        Happening::Event(event) => event.name == *filter,
        Happening::Key(name) | Happening::Action(name) => name == filter,
        Happening::Collide(it) | Happening::TriggerEnter(it) | Happening::TriggerExit(it) => {
            scene::tags(it.other).is_ok_and(|tags| tags.contains(filter))
                || scene::name(it.other).is_ok_and(|name| name.eq_ignore_ascii_case(filter))
        }
        Happening::Click => true,
    }
}

impl Waiting {
    fn pass_a_tick(&mut self, dt: f64) {
        self.run.wait_left -= if self.run.waits_in_frames { 1.0 } else { dt };
        self.due = self.run.wait_left <= 1e-9;
    }
}

fn resume_waits(script: usize) {
    with(|machine| {
        machine.scripts[script].waiting.iter_mut().for_each(|it| it.pass_a_tick(machine.dt))
    });
    let take_due = |machine: &mut Machine| {
        let waiting = &mut machine.scripts[script].waiting;
        Some(waiting.remove(waiting.iter().position(|it| it.due)?))
    };
    while let Some(Waiting { run, locals, .. }) = with(take_due) {
        start(run, locals);
    }
}

/// Runs compiled code to its end, or to a halt and the line of that.
fn execute(run: Run, locals: Vec<Value>) -> Result<Value, (Halt, u32)> {
    let (script, function) = (run.script, run.function);
    let entry = with(|machine| {
        (machine.run, machine.stack, machine.hit, machine.halt_line) = (run, locals, None, None);
        machine.programs[machine.scripts[script].program].entry
    });
    METER.steps.store(STEPS_PER_RUN, Relaxed);
    METER.depth.store(MAX_CALL_DEPTH, Relaxed);
    let result = entry(function);
    with(|machine| {
        machine.payload = None;
        machine.spend(script, STEPS_PER_RUN.abs_diff(METER.steps.load(Relaxed)) + 20);
        if result.bits() != bits::HALT {
            return Ok(result);
        }
        let halt = match machine.halt.take().unwrap_or(Halt::Overrun) {
            Halt::Overrun if METER.depth.load(Relaxed) < 0 => {
                format!("calls are nested over {MAX_CALL_DEPTH} deep; look for endless recursion")
                    .into()
            }
            Halt::Overrun => format!(
                "this ran for over {STEPS_PER_RUN} steps without a wait; look for an endless loop"
            )
            .into(),
            halt => halt,
        };
        Err((halt, machine.halt_line.unwrap_or(0)))
    })
}

/// Starts or resumes a run and acts on how it ends.
fn start(run: Run, locals: Vec<Value>) -> Option<Value> {
    let may_run = with(|machine| {
        // A resumed run's locals are in no root, so it must not be collected round.
        locals.is_empty().then(|| machine.collect_garbage());
        !machine.scripts[run.script].disabled
    });
    match may_run.then(|| execute(run.clone(), locals))? {
        Ok(value) => return Some(value),
        Err((Halt::GoTo(state), line)) => change_state(&run, state, line),
        Err((Halt::Suspend(point), line)) => with(|machine| match machine.script().waiting.len() {
            MAX_WAITING => {
                machine.fail(line, &format!("over {MAX_WAITING} runs are waiting at once"))
            }
            _ => {
                let waiting = machine.suspended(point);
                machine.script().waiting.push(waiting);
            }
        }),
        Err((Halt::Error(message), line)) => with(|machine| machine.fail(line, &message)),
        Err((Halt::Stop | Halt::Overrun, _)) => {}
    }
    with(Machine::collect_garbage);
    None
}

fn change_state(from: &Run, state: u32, line: u32) {
    let base = Run { script: from.script, behavior: from.behavior, ..Run::default() };
    let old = state_of(&base);
    let manifest = with(|machine| {
        machine.run = base.clone();
        machine.script().state_changes += 1;
        if machine.script().state_changes > MAX_STATE_CHANGES {
            machine.fail(
                line,
                &format!("the state changed over {MAX_STATE_CHANGES} times in one tick"),
            );
            return None;
        }
        machine
            .script()
            .waiting
            .retain(|it| it.run.behavior != base.behavior || it.run.state.is_none());
        Some(machine.manifest(base.script).clone())
    });
    let Some(manifest) = manifest else { return };
    let handlers = &manifest.behaviors[base.behavior].handlers;
    if let Some(exit) = handlers.iter().find(|it| it.trigger == Trigger::Exit && it.state == old) {
        match execute(Run { function: exit.function, ..base.clone() }, Vec::new()) {
            Err((Halt::GoTo(_), line)) => {
                with(|machine| machine.fail(line, "`go to` is ignored in `on exit`"))
            }
            Err((Halt::Error(message), line)) => with(|machine| machine.fail(line, &message)),
            _ => {}
        }
    }
    with(|machine| machine.scripts[base.script].states[base.behavior] = (Some(state), 0.0));
    if let Some(enter) =
        handlers.iter().find(|it| it.trigger == Trigger::Enter && it.state == Some(state))
    {
        start(Run { function: enter.function, state: Some(state), ..base }, Vec::new());
    }
}

/// Says whether the test has ended.
pub fn run_test(number: u32, test: u32, now: Moment) -> bool {
    let ready = with(|machine| {
        machine.set_clock(now);
        let Some(mut waiting) = machine.test.take() else {
            let script = machine
                .scripts
                .iter()
                .position(|it| it.number == number)
                .expect("the host attached it");
            let test = &machine.manifest(script).tests[test as usize];
            return Some((
                Run {
                    script,
                    behavior: test.behavior as usize,
                    function: test.function,
                    ..Run::default()
                },
                Vec::new(),
            ));
        };
        waiting.pass_a_tick(machine.dt);
        if waiting.due {
            return Some((waiting.run, waiting.locals));
        }
        machine.test = Some(waiting);
        None
    });
    match ready.map(|(run, locals)| execute(run, locals)) {
        Some(Err((Halt::Suspend(point), _))) => {
            with(|machine| machine.test = Some(machine.suspended(point)))
        }
        Some(Err((Halt::Error(message), line))) => {
            with(|machine| machine.say(Level::Error, line, &message))
        }
        _ => {}
    }
    with(|machine| machine.test.is_none())
}

impl Machine {
    fn suspended(&mut self, resume_point: u32) -> Waiting {
        Waiting {
            run: Run { resume_point, ..self.run.clone() },
            locals: std::mem::take(&mut self.stack),
            due: false,
        }
    }

    fn fail(&mut self, line: u32, message: &str) {
        self.say(Level::Error, line, message);
        self.script().errors += 1;
        if self.script().errors == MAX_ERRORS {
            self.script().disabled = true;
            self.say(
                Level::Warning,
                line,
                &format!("the script is disabled on this entity after {MAX_ERRORS} errors"),
            );
        }
    }

    /// Counts steps against the tick's budget, and says whether the script may go on.
    fn spend(&mut self, script: usize, steps: u32) -> bool {
        let program = self.scripts[script].program;
        self.steps_taken[program] += steps;
        if self.steps_taken[program] > STEPS_PER_TICK && !self.scripts[script].disabled {
            self.scripts
                .iter_mut()
                .filter(|it| it.program == program)
                .for_each(|it| it.disabled = true);
            self.run.script = script;
            self.say(Level::Error, 0, &format!("the script took over {STEPS_PER_TICK} steps in one tick, and is disabled on every entity"));
        }
        !self.scripts[script].disabled
    }
}
