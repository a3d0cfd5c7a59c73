//! Finds the smallest change to a `param` that opens the way, or makes a cause of death a fair challenge.

use playcrew_playtest::Playtest;
use playcrew_project::Result;
use playcrew_results::{
    COMPLETION, Config, Edit, FAIR_COMPLETION, Fingerprint, Number, Target, Targets,
};
use playcrew_sandbox::Kind;
use playcrew_scene::EntityRef;
use playcrew_verify::tune::{self, Parameter};

use crate::fault::Fault;
use crate::players::persona;
use crate::review::Reviewed;
use crate::stage::Job;

/// The params of entities within this many metres of a finding are tried.
const NEAR: f32 = 8.0;
const MAX_PARAMS: usize = 6;
/// The search stays this share of a range away from an end at zero, since a hazard with no speed or
/// no size has been removed, not made easier.
const ZERO_MARGIN: f64 = 0.1;

impl Reviewed {
    /// A playtest of the last stage by one persona, which keeps to the route.
    pub(crate) fn playtest_as(&self, name: &str) -> Result<Playtest> {
        let level = &self.stages[self.stages.len() - 1].playtest;
        let config = Config { persona: persona(name), ..level.config.clone() };
        let playtest = Playtest::new(
            level.game.clone(),
            config,
            &Kind::Policy.built_in(&level.config.policy)?,
        )?;
        _ = playtest.guide.set(self.guide.clone());
        Ok(playtest)
    }

    /// The last stage, with one block's objects as the level has them.
    fn with_block(&self, fault: &Fault) -> Result<Playtest> {
        let [first, last] = [0, self.stages.len() - 1].map(|at| &self.stages[at].playtest);
        let mut scene = last.game.loaded().scene().clone();
        for entity in fault.objects().iter().filter_map(|it| first.game.loaded().scene().get(it.id))
        {
            _ = scene.put(entity.clone());
        }
        last.of(last.game.with_scene(scene))
    }

    /// `None` if no param near the finding is enough.
    pub(crate) fn tuned(&self, fault: &Fault, job: Job) -> Result<Option<Vec<Edit>>> {
        let (playtest, metric, target) = match &fault.tunable {
            Some(it) => {
                let metric = Fingerprint::Deaths(it.cause.clone()).to_string();
                (self.playtest_as(it.persona)?, metric, Target::between(None, Some(it.limit)))
            }
            None if fault.blocks_the_way() => (
                self.with_block(fault)?,
                COMPLETION.into(),
                Target::between(Some(FAIR_COMPLETION), None),
            ),
            None => return Ok(None),
        };
        let (game, rules) = (&*playtest.game, &playtest.rules);
        let distance = |id| match fault.objects().iter().any(|it| it.id == id) {
            true => 0.0,
            false => 0.1 + rules.initial().bounds(id).distance(fault.position),
        };
        let is_suitable =
            |id| distance(id) < NEAR && Some(id) != rules.player && !rules.goals.contains(&id);
        let mut scripts = Vec::from_iter(game.scripts().filter(|it| is_suitable(it.entity())));
        scripts.sort_by(|a, b| distance(a.entity()).total_cmp(&distance(b.entity())));
        let ranges = scripts
            .iter()
            .flat_map(|script| script.param_ranges().into_iter().map(|it| (script.entity(), it)));
        let parameter = |(id, (name, range @ [min, max])): (u32, (&str, [f64; 2]))| {
            let mut it =
                Parameter::new(game, &EntityRef::Id(id), &format!("vars.{name}"), range).ok()?;
            let margin = (max - min) * ZERO_MARGIN;
            it.min = if min == 0.0 { margin.min(it.value) } else { min };
            it.max = if max == 0.0 { (-margin).max(it.value) } else { max };
            (it.min < it.max).then_some(it)
        };
        let parameters = Vec::from_iter(ranges.filter_map(parameter).take(MAX_PARAMS));
        if parameters.is_empty() {
            return Ok(None);
        }
        (job.announce)("Tuning");
        let targets = Targets([(metric, target)].into());
        let found = tune::search(&playtest, &parameters, &targets, job.progress)?;
        let changed =
            parameters.into_iter().zip(found.values).filter(|(it, value)| it.value != *value);
        let edits = changed.map(|(it, to)| Edit::Set {
            id: it.entity,
            entity: it.entity_name,
            param: it.name,
            from: Number(it.value),
            to: Number(to),
        });
        Ok(Some(Vec::from_iter(edits)).filter(|it| found.met && !it.is_empty()))
    }
}
